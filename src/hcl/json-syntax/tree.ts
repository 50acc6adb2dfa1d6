import { messageOf } from '../../base/errors.ts';
import { type Diagnostic, errorAt, type SourceFile } from '../diagnostic.ts';
import { checkFileLength, nestedTooDeeply } from '../limits.ts';
import { numberLiteral } from '../parser/expression.ts';
import { HclError } from '../problems.ts';
import type { Expression } from '../syntax.ts';
import { foldJson } from './fold.ts';

/** JSON as objects, tuples and literals, each with its place. Throws `HclError` or `LimitError`. */
export function parseJsonTree(file: SourceFile): Expression {
  checkFileLength(file);
  try {
    JSON.parse(file.text);
  } catch (error) {
    throw new HclError([notJson(file, error)]);
  }
  return foldJson<Expression>(file.text, {
    literal: (value, place) => ({ kind: 'literal', value, range: { file, ...place } }),
    number: (_, place) => numberLiteral({ file, ...place }),
    array: (items, place) => ({ kind: 'tuple', items, range: { file, ...place } }),
    object: (members, place) => ({
      kind: 'object',
      entries: members.map(([key, value]) => ({ key, value })),
      range: { file, ...place },
    }),
    tooDeep: (place) => nestedTooDeeply({ file, ...place }),
  });
}

/** The engine gives the place of a mistake only in its message, and of some mistakes only the text around them. */
export function notJson(file: SourceFile, error: unknown): Diagnostic {
  const message = messageOf(error);
  const [, reason = message, position] = /^(.*?)(?: in JSON)? at position (\d+)/s.exec(message) ?? [];
  const start = position ? Number(position) : message.includes('end of JSON') ? file.text.trimEnd().length : undefined;
  return errorAt(start === undefined ? undefined : { file, start, end: start }, 'This is not JSON', `${reason}.`);
}
