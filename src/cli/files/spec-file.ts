import { isObject } from '../../base/collections.ts';
import { messageOf, UserError } from '../../base/errors.ts';
import { errorAt, hasErrors, inFileOrder, type SourceFile } from '../../hcl/diagnostic.ts';
import { type ReadOptions, readDocument } from '../../hcl/document.ts';
import { decodeFile } from '../../jobspec/decode-body.ts';
import { withDefaults } from '../../jobspec/defaults.ts';
import type { Block, Stored, Written } from '../../jobspec/fields.ts';
import { decodeJson, withUnknownFields } from '../../jobspec/from-json.ts';
import { originOf } from '../../jobspec/origins.ts';
import type { Problem } from '../../jobspec/problem.ts';
import { checkFields } from '../../jobspec/validate.ts';
import { type Finding, under } from '../../jobspec/validation/finding.ts';
import { formatDiagnostics } from '../../render/jobs/diagnostics.ts';

/** A kind of file that specifies one record, such as a namespace or a volume. */
export interface SpecKind<Of extends Block> {
  readonly noun: string;
  readonly schema: Of;
  /** For what no one field's rule can tell. */
  check?(spec: Stored<Of>): Finding[];
  /** What to do about a file that is refused. */
  readonly next?: string;
}

export const notASpec = ({ noun, next }: SpecKind<Block>, { name }: SourceFile, why: string): UserError =>
  new UserError(`${name} does not describe a ${noun}.`, { code: 'invalid', why, next });

const faultsOf = <Of extends Block>(kind: SpecKind<Of>, spec: Stored<Of>): Problem[] =>
  under([], [...checkFields(kind.schema, spec), ...(kind.check?.(spec) ?? [])]);

export function specFromHcl<Of extends Block>(kind: SpecKind<Of>, file: SourceFile, options: ReadOptions): Stored<Of> {
  const document = readDocument(file, options);
  const found = [...document.diagnostics];
  const draft = decodeFile(kind.schema, document.body, (diagnostic) => found.push(diagnostic));
  const spec = withDefaults(kind.schema, draft as Partial<Written<Of>>);
  const problems = hasErrors(found) ? [] : faultsOf(kind, spec);
  found.push(...problems.map(({ path, message }) => errorAt(originOf(draft, path), 'Invalid setting', `${message}.`)));
  if (hasErrors(found)) throw notASpec(kind, file, formatDiagnostics(inFileOrder(found)));
  return spec;
}

/**
 * In the API's shape. A field that the schema lacks is refused, since it is most likely a typo.
 * But if a cluster printed the record, as its index shows, the field is taken for a newer Nomad's, and kept.
 */
export function specFromJson<Of extends Block>(kind: SpecKind<Of>, file: SourceFile): Stored<Of> {
  const written = objectIn(kind, file);
  const wasPrinted = Boolean(written.CreateIndex);
  const { contents, problems: all } = decodeJson(kind.schema, written, { noun: kind.noun, root: [] });
  const problems = wasPrinted ? all.filter(({ severity }) => severity === 'error') : all;
  const spec = withDefaults(kind.schema, contents as Partial<Written<Of>>);
  const faults = problems.length > 0 ? problems : faultsOf(kind, spec);
  if (faults.length > 0) throw notASpec(kind, file, faults.map(({ message }) => message).join('\n'));
  return wasPrinted ? withUnknownFields(kind.schema, spec, written) : spec;
}

export function objectIn(kind: SpecKind<Block>, file: SourceFile): Readonly<Record<string, unknown>> {
  let value: unknown;
  try {
    value = JSON.parse(file.text);
  } catch (error) {
    throw notASpec(kind, file, `It is not JSON: ${messageOf(error)}`);
  }
  if (!isObject(value)) throw notASpec(kind, file, 'It is not an object.');
  return value;
}
