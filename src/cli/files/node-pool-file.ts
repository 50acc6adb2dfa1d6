import type { SourceFile } from '../../hcl/diagnostic.ts';
import { attr, block, label, one } from '../../jobspec/fields.ts';
import { bool, duration, text, textMap } from '../../jobspec/kinds.ts';
import type { NodePoolSpec } from '../../model/nodes/node-pool.ts';
import { notASpec, objectIn, specFromHcl } from './spec-file.ts';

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

const POOL = { noun: 'node pool', schema: block({ pool: one('node_pool', nodePool) }) };

export function poolFromHcl(file: SourceFile): NodePoolSpec {
  const { pool } = specFromHcl(POOL, file, { unknownNames: 'refuse' });
  if (!pool) throw notASpec(POOL, file, 'It has no node_pool block.');
  return pool;
}

/** In the API's shape. The cluster checks all but the name. */
export function poolFromJson(file: SourceFile): Pick<NodePoolSpec, 'Name'> {
  const pool = objectIn(POOL, file);
  if (typeof pool.Name !== 'string') throw notASpec(POOL, file, 'It has no Name.');
  return { ...pool, Name: pool.Name };
}
