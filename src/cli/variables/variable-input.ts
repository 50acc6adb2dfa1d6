import { isUtf8 } from 'node:buffer';
import { extname } from 'node:path';
import { UserError } from '../../base/errors.ts';
import { tidyPath } from '../../client/variables.ts';
import { standsForConsulKey, type VariableSpec } from '../../model/access/variable.ts';
import { readBinaryFile, readSourceFile, STANDARD_INPUT } from '../files/source-file.ts';
import type { VariableFile } from './variable-file.ts';

export type VariableFormat = 'hcl' | 'json';

const NO_FILE: VariableFile = { Namespace: '', Path: '', Items: null, ModifyIndex: 0 };

/** Reads the words of `var put`: `[PATH] [@FILE | -] [KEY=VALUE]...`. The words win over the file. */
export async function variableFromWords(
  words: readonly string[],
  format: VariableFormat | undefined,
): Promise<VariableFile & VariableSpec> {
  const rest = [...words];
  const path = namesFile(rest[0]) || rest[0]?.includes('=') ? undefined : rest.shift();
  const reference = namesFile(rest[0]) ? rest.shift() : undefined;
  const pairs = rest.map(splitPair);
  if ([reference, ...pairs.map(([, value]) => value)].filter((each) => each === STANDARD_INPUT).length > 1)
    throw invalid('Standard input can be read only once.');

  const file = reference === undefined ? NO_FILE : await readFile(reference.replace(/^@/, ''), format);
  const Path = tidyPath(path ?? file.Path);
  const items = new Map(Object.entries(file.Items ?? {}));
  for (const [key, word] of pairs) {
    const value = await valueFrom(key, word);
    // As in Nomad, this is how an item of the file is left out. But one of Consul's keys may be empty.
    if (value === '' && !(key === 'value' && standsForConsulKey(Path))) items.delete(key);
    else items.set(key, value);
  }
  if (!Path) throw invalid('The variable needs a path: as the first argument, or in its file.');
  if (items.size === 0) throw invalid('The variable needs at least one item with a value.');
  // A file's index says nothing of the place that it is copied to.
  const isCopy = file.Path !== '' && tidyPath(file.Path) !== Path;
  return { ...file, Path, ModifyIndex: isCopy ? 0 : file.ModifyIndex, Items: Object.fromEntries(items) };
}

const namesFile = (word: string | undefined): boolean => word === STANDARD_INPUT || Boolean(word?.startsWith('@'));

/** The word is not quoted back, since it may be a secret that lacks its key. */
function splitPair(word: string, position: number): [string, string] {
  const at = word.indexOf('=');
  if (at < 1) throw invalid(`Item ${position + 1} is not of the form KEY=VALUE.`);
  return [word.slice(0, at), word.slice(at + 1)];
}

async function readFile(path: string, format: VariableFormat | undefined): Promise<VariableFile> {
  const file = await readSourceFile(path, 'variable file');
  const { variableFromHcl, variableFromJson } = await import('./variable-file.ts');
  return (format ?? extname(path).slice(1)) === 'hcl' ? variableFromHcl(file) : variableFromJson(file);
}

async function valueFrom(key: string, word: string): Promise<string> {
  if (!namesFile(word)) return word.replace(/^\\@/, '@');
  const bytes = await readBinaryFile(word.replace(/^@/, ''), `value of "${key}" from`);
  if (isUtf8(bytes)) return bytes.toString();
  throw new UserError(`The value of "${key}" is not UTF-8 text, and a variable holds only text.`, {
    code: 'invalid',
    next: 'Encode it with base64, and use base64Decode in the template.',
  });
}

const invalid = (message: string): UserError =>
  new UserError(message, { code: 'invalid', next: 'For example: nomadish var put nomad/jobs/web colour=red' });
