import { list, object, type Value } from '../value.ts';
import { ValueError } from '../value-error.ts';
import type { Spend } from './define.ts';

const STEPS_PER_FIELD = 4;
const BARE_FIELD = /[^",\n]*/y;

/** RFC 4180, with a header line that names the attributes of each row. Empty lines are passed over. */
export function decodeCsv(text: string, spend: Spend): Value {
  const [header, ...rows] = recordsOf(text.replace(/\r(?=\n|$)/g, ''), spend);
  if (!header) throw new ValueError('the header line is missing');
  if (new Set(header).size < header.length) throw new ValueError('two columns have the same name');
  return list(
    rows.map((fields, index) => {
      if (fields.length === header.length) return object(header.map((name, column) => [name, fields[column] ?? '']));
      throw new ValueError(`record ${index + 2} has ${fields.length} fields, and the header has ${header.length}`);
    }),
  );
}

function recordsOf(text: string, spend: Spend): string[][] {
  const records: string[][] = [];
  for (let at = 0; at < text.length; at++) {
    if (text[at] === '\n') continue;
    const fields: string[] = [];
    for (; ; at++) {
      spend(STEPS_PER_FIELD);
      const end = endOfField(text, at);
      if (end === undefined || !/^[,\n]?$/.test(text.charAt(end))) {
        throw new ValueError(`record ${records.length + 1} has a stray or missing quote`);
      }
      fields.push(text[at] === '"' ? text.slice(at + 1, end - 1).replaceAll('""', '"') : text.slice(at, end));
      at = end;
      if (text[at] !== ',') break;
    }
    records.push(fields);
  }
  return records;
}

function endOfField(text: string, start: number): number | undefined {
  if (text[start] !== '"') {
    BARE_FIELD.lastIndex = start;
    return BARE_FIELD.test(text) ? BARE_FIELD.lastIndex : undefined;
  }
  let quote = text.indexOf('"', start + 1);
  while (quote >= 0 && text[quote + 1] === '"') quote = text.indexOf('"', quote + 2);
  return quote < 0 ? undefined : quote + 1;
}
