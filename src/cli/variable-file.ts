import { messageOf, UserError } from '../base/errors.ts';
import { hasErrors, inFileOrder, type SourceFile } from '../hcl/diagnostic.ts';
import { readDocument } from '../hcl/document.ts';
import { decodeFile } from '../jobspec/decode-body.ts';
import { withDefaults } from '../jobspec/defaults.ts';
import { attr, block, type Stored } from '../jobspec/fields.ts';
import { isObject, type Kind, natural, text, textMap } from '../jobspec/kinds.ts';
import { formatPath } from '../jobspec/problem.ts';
import { formatDiagnostics } from '../render/diagnostics.ts';

/** It takes all that `var get` prints, so that a variable can be fetched, edited and put back. */
const variableFile = block({
  Namespace: attr('namespace', text),
  Path: attr('path', text),
  Items: attr('items', textMap),
  CreateIndex: attr('create_index', natural),
  ModifyIndex: attr('modify_index', natural),
  CreateTime: attr('create_time', natural),
  ModifyTime: attr('modify_time', natural),
});

export type VariableFile = Pick<Stored<typeof variableFile>, 'Namespace' | 'Path' | 'Items' | 'ModifyIndex'>;

/** Nomad reads these as HCL1, so `${...}` is plain text. */
export function variableFromHcl(file: SourceFile): VariableFile {
  const document = readDocument(file, { syntax: 'hcl1' });
  const found = [...document.diagnostics];
  const draft = decodeFile(variableFile, document.body, (diagnostic) => found.push(diagnostic));
  if (hasErrors(found)) throw notAVariable(file, formatDiagnostics(inFileOrder(found)));
  return withDefaults(variableFile, draft);
}

export function variableFromJson(file: SourceFile): VariableFile {
  const given = new Map(Object.entries(objectIn(file)).map(([name, value]) => [name.toLowerCase(), value]));
  const read = <Value>(name: string, kind: Kind<Value>): Value =>
    kind.read(given.get(name.toLowerCase()) ?? kind.zero ?? {}, {
      syntax: 'json',
      path: [name],
      report(path, complaint) {
        throw notAVariable(file, `${formatPath(path)} ${complaint}.`);
      },
    });
  if (!given.has('items') && !given.has('path'))
    throw notAVariable(file, 'It has no "Items". Its form is: {"Items": {"KEY": "VALUE"}}');
  return {
    Namespace: read('Namespace', text),
    Path: read('Path', text),
    Items: read('Items', textMap),
    ModifyIndex: read('ModifyIndex', natural),
  };
}

function objectIn(file: SourceFile): object {
  let value: unknown;
  try {
    value = JSON.parse(file.text);
  } catch (error) {
    throw notAVariable(file, `It is not JSON: ${messageOf(error)}\nFor HCL, add -in hcl.`);
  }
  if (!isObject(value)) throw notAVariable(file, 'It is not an object.');
  return value;
}

const notAVariable = ({ name }: SourceFile, why: string): UserError =>
  new UserError(`${name} does not describe a variable.`, { code: 'invalid', why });
