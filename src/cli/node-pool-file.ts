import { messageOf, UserError } from '../base/errors.ts';
import { hasErrors, inFileOrder, type SourceFile } from '../hcl/diagnostic.ts';
import { readDocument } from '../hcl/document.ts';
import { decodeFile } from '../jobspec/decode-body.ts';
import { withDefaults } from '../jobspec/defaults.ts';
import { attr, block, label, one } from '../jobspec/fields.ts';
import { bool, duration, isObject, text, textMap } from '../jobspec/kinds.ts';
import type { NodePoolSpec } from '../model/node-pool.ts';
import { formatDiagnostics } from '../render/diagnostics.ts';

const schedulerConfig = block({
  SchedulerAlgorithm: attr('scheduler_algorithm', text),
  MemoryOversubscriptionEnabled: attr('memory_oversubscription_enabled', bool, { default: null }),
});

const nodePool = block({
  Name: label(),
  Description: attr('description', text),
  Meta: attr('meta', textMap),
  NodeIdentityTTL: attr('node_identity_ttl', duration),
  SchedulerConfiguration: one('scheduler_config', schedulerConfig),
});

const poolFile = block({ pool: one('node_pool', nodePool) });

export function poolFromHcl(file: SourceFile): NodePoolSpec {
  const document = readDocument(file, { unknownNames: 'refuse' });
  const found = [...document.diagnostics];
  const draft = decodeFile(poolFile, document.body, (diagnostic) => found.push(diagnostic));
  if (hasErrors(found)) throw notAPool(file, formatDiagnostics(inFileOrder(found)));
  const { pool } = withDefaults(poolFile, draft);
  if (!pool) throw notAPool(file, 'It has no node_pool block.');
  return pool;
}

/** In the API's shape. The cluster checks all but the name. */
export function poolFromJson(file: SourceFile): Pick<NodePoolSpec, 'Name'> {
  let pool: unknown;
  try {
    pool = JSON.parse(file.text);
  } catch (error) {
    throw notAPool(file, messageOf(error));
  }
  if (!isObject(pool) || typeof pool.Name !== 'string') throw notAPool(file, 'It is not an object with a Name.');
  return { ...pool, Name: pool.Name };
}

const notAPool = ({ name }: SourceFile, why: string): UserError =>
  new UserError(`${name} does not describe a node pool.`, { code: 'invalid', why });
