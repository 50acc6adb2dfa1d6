import { messageOf } from '../../base/errors.ts';
import { type Diagnostic, errorAt, type Range, type SourceFile, span, textOf } from '../diagnostic.ts';
import { checkFileLength, MAX_NESTING, nestedTooDeeply } from '../limits.ts';
import { numberLiteral } from '../parser/expression.ts';
import { HclError } from '../problems.ts';
import type { Expression, ObjectEntry } from '../syntax.ts';

const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|[[\]{}]|[\w.+-]+/g;

/** JSON as objects, tuples and literals, each with its place. Throws `HclError` or `LimitError`. */
export function parseJsonTree(file: SourceFile): Expression {
  checkFileLength(file);
  try {
    JSON.parse(file.text);
  } catch (error) {
    throw new HclError([notJson(file, error)]);
  }
  const enclosing: { opening: Range; items: Expression[] }[] = [];
  let items: Expression[] = [];
  for (const { 0: token, index } of file.text.matchAll(TOKEN)) {
    const range = { file, start: index, end: index + token.length };
    const outer = (token === ']' || token === '}') && enclosing.pop();
    if (outer) {
      const whole = span(outer.opening, range);
      outer.items.push(
        token === ']'
          ? { kind: 'tuple', items, range: whole }
          : { kind: 'object', entries: inPairs(items), range: whole },
      );
      items = outer.items;
    } else if (token === '[' || token === '{') {
      if (enclosing.push({ opening: range, items }) > MAX_NESTING) throw nestedTooDeeply(range);
      items = [];
    } else items.push(scalarAt(range));
  }
  return items[0] as Expression;
}

const inPairs = (items: readonly Expression[]): ObjectEntry[] =>
  items.flatMap((value, index) => (index % 2 === 1 ? { key: items[index - 1] as Expression, value } : []));

function scalarAt(range: Range): Expression {
  const value: string | number | boolean | null = JSON.parse(textOf(range));
  if (typeof value === 'number') return numberLiteral(range);
  return { kind: 'literal', value: typeof value === 'string' ? value.normalize() : value, range };
}

/** The engine gives the place of a mistake only in its message, and of some mistakes only the text around them. */
export function notJson(file: SourceFile, error: unknown): Diagnostic {
  const message = messageOf(error);
  const [, reason = message, position] = /^(.*?)(?: in JSON)? at position (\d+)/s.exec(message) ?? [];
  const start = position ? Number(position) : message.includes('end of JSON') ? file.text.trimEnd().length : undefined;
  return errorAt(start === undefined ? undefined : { file, start, end: start }, 'This is not JSON', `${reason}.`);
}
