import type { SourceFile } from '../../hcl/diagnostic.ts';
import { API_ONLY, attr, block, type Stored, unstored } from '../../jobspec/fields.ts';
import { freeform, natural, text, textMap } from '../../jobspec/kinds.ts';
import { specFromHcl, specFromJson } from '../files/spec-file.ts';

/** It takes all that `var get` prints, so that a variable can be fetched, edited and put back. */
const variableFile = block({
  Namespace: attr('namespace', text),
  Path: attr('path', text),
  Items: attr('items', textMap),
  CreateIndex: attr('create_index', natural),
  ModifyIndex: attr('modify_index', natural),
  CreateTime: attr('create_time', natural),
  ModifyTime: attr('modify_time', natural),
  Lock: unstored(attr(API_ONLY, freeform)),
});

export type VariableFile = Pick<Stored<typeof variableFile>, 'Namespace' | 'Path' | 'Items' | 'ModifyIndex'> & {
  /** Fields of a newer Nomad, to be sent back as they are. */
  readonly unknown?: Readonly<Record<string, unknown>>;
};

const VARIABLE = { noun: 'variable', schema: variableFile };

/** Nomad reads these as HCL1, so `${...}` is plain text. */
export const variableFromHcl = (file: SourceFile): VariableFile => specFromHcl(VARIABLE, file, { syntax: 'hcl1' });

export function variableFromJson(file: SourceFile): VariableFile {
  const spec = specFromJson(
    { ...VARIABLE, next: 'Its form is {"Items": {"KEY": "VALUE"}}. For HCL, add -in hcl.' },
    file,
  );
  const unknown = Object.entries(spec).filter(([name]) => !variableFile.written.some(([key]) => key === name));
  return unknown.length > 0 ? { ...spec, unknown: Object.fromEntries(unknown) } : spec;
}
