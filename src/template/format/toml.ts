import { fail } from '../error.ts';
import { Dict, describe, isList, Struct, type Value } from '../value.ts';
import { formatSize } from './float.ts';

type Table = Dict | Struct;

const isTable = (value: Value): value is Table => value instanceof Dict || value instanceof Struct;
const isTables = (value: Value): value is Table[] => isList(value) && value.length > 0 && value.every(isTable);

/** TOML has no null, so such a key is left out. */
const entriesOf = (table: Table): [string, Value][] =>
  (table instanceof Dict ? table.sorted() : [...table.fields]).filter(([, value]) => value !== null);

const quote = (text: string): string => JSON.stringify(text).replaceAll('\x7f', '\\u007f');
const keyOf = (key: string): string => (/^[\w-]+$/.test(key) ? key : quote(key));

export const toToml = (value: Value): string =>
  isTable(value) ? linesOf(value, []).join('\n').trim() : fail(`TOML needs a map, but this is ${describe(value)}`);

function linesOf(table: Table, path: readonly string[]): string[] {
  const indent = '  '.repeat(path.length);
  const pairs: string[] = [];
  const sections: string[][] = [];
  for (const [key, value] of entriesOf(table)) {
    const inner = [...path, keyOf(key)];
    const name = inner.join('.');
    if (isTable(value)) sections.push(path.length ? [] : [''], [`${indent}[${name}]`], linesOf(value, inner));
    else if (isTables(value))
      for (const each of value) sections.push(['', `${indent}[[${name}]]`], linesOf(each, inner));
    else pairs.push(`${indent}${keyOf(key)} = ${inline(value)}`);
  }
  return [...pairs, ...sections.flat()];
}

function inline(value: Value): string {
  if (value === null) fail('a list in TOML cannot hold a null');
  if (isList(value)) return `[${value.map(inline).join(', ')}]`;
  if (isTable(value)) {
    const pairs = entriesOf(value).map(([key, item]) => `${keyOf(key)} = ${inline(item)}`);
    return `{${pairs.join(', ')}}`;
  }
  if (typeof value !== 'number') return typeof value === 'string' ? quote(value) : String(value);
  if (Number.isNaN(value)) return 'nan';
  const size = Number.isFinite(value) ? formatSize(Math.abs(value), 'f').replace(/^\d+$/, '$&.0') : 'inf';
  return value < 0 ? `-${size}` : size;
}
