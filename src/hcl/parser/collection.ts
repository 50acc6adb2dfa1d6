import { textOf } from '../diagnostic.ts';
import { problem } from '../problems.ts';
import type { Expression, Loop, ObjectEntry } from '../syntax.ts';
import type { Token } from '../token.ts';
import type { Cursor } from './cursor.ts';
import { parseExpression } from './expression.ts';

const INVALID_FOR = "Invalid 'for' expression";

export function parseTuple(cursor: Cursor): Expression {
  const open = cursor.next();
  if (cursor.takeKeyword('for')) return parseFor(cursor, open);
  const items: Expression[] = [];
  while (!cursor.take(']')) {
    items.push(parseExpression(cursor));
    if (cursor.sees('end') || cursor.sees('}')) {
      throw problem(open, 'Unterminated tuple constructor expression', 'There is no closing bracket for this one.');
    }
    if (!cursor.sees(']')) {
      cursor.expect(',', 'Missing item separator', 'Expected a comma to mark the beginning of the next item.');
    }
  }
  return { kind: 'tuple', items, range: cursor.rangeFrom(open) };
}

export function parseObject(cursor: Cursor): Expression {
  const open = cursor.next();
  const loop = cursor.nested(() => cursor.takeKeyword('for') && parseFor(cursor, open), 'skip');
  if (loop) return loop;
  const entries = cursor.nested(() => parseEntries(cursor, open), 'keep');
  return { kind: 'object', entries, range: cursor.rangeFrom(open) };
}

function parseEntries(cursor: Cursor, open: Token): ObjectEntry[] {
  const entries: ObjectEntry[] = [];
  while (!cursor.take('}')) {
    if (cursor.take('newline')) continue;
    if (cursor.sees('end')) {
      throw problem(open, 'Unterminated object constructor expression', 'There is no closing brace for this one.');
    }
    const key = parseKey(cursor);
    if (!cursor.take('=') && !cursor.take(':')) {
      const summary =
        cursor.sees('newline') || cursor.sees(',') ? 'Missing attribute value' : 'Missing key/value separator';
      throw cursor.unexpected(summary, 'Expected an equals sign ("=") to mark the beginning of the attribute value.');
    }
    entries.push({ key, value: parseExpression(cursor) });
    if (!cursor.sees('}') && !cursor.sees('end') && !cursor.take(',')) {
      const detail = 'Expected a newline or comma to mark the beginning of the next attribute.';
      cursor.expect('newline', 'Missing attribute separator', detail);
    }
  }
  return entries;
}

function parseKey(cursor: Cursor): Expression {
  const first = cursor.peek();
  const key = parseExpression(cursor);
  const isBareName = first.type === 'name' && key.range.end === first.end;
  return isBareName ? { kind: 'literal', value: textOf(first), range: first } : key;
}

/** What follows the keyword `for`, in an expression or a template. */
export function parseLoop(cursor: Cursor, summary: string): Loop {
  const name = (after: string): string =>
    textOf(cursor.expect('name', summary, `A variable name is required after ${after}.`));
  const first = name("'for'");
  const second = cursor.take(',') && name('the comma');
  if (!cursor.takeKeyword('in'))
    throw cursor.unexpected(summary, "The 'in' keyword is required after the variable names.");
  return { keyName: second && first, valueName: second ?? first, collection: parseExpression(cursor) };
}

function parseFor(cursor: Cursor, open: Token): Expression {
  const loop = parseLoop(cursor, INVALID_FOR);
  cursor.expect(':', INVALID_FOR, 'For expression requires a colon after the collection expression.');
  const first = parseExpression(cursor);
  const [key, value] = cursor.take('=>') ? [first, parseExpression(cursor)] : [undefined, first];
  const ellipsis = cursor.take('...');
  const condition = cursor.takeKeyword('if') && parseExpression(cursor);
  const makesObject = open.type === '{';
  cursor.expect(makesObject ? '}' : ']', INVALID_FOR, "Extra characters after the end of the 'for' expression.");
  if (makesObject && !key)
    throw problem(first.range, INVALID_FOR, 'Key expression is required when building an object.');
  if (!makesObject && key) throw problem(key.range, INVALID_FOR, 'Key expression is not valid when building a tuple.');
  if (!makesObject && ellipsis) {
    throw problem(ellipsis, INVALID_FOR, 'Grouping ellipsis (...) cannot be used when building a tuple.');
  }
  return { kind: 'for', loop, key, value, isGrouped: ellipsis !== undefined, condition, range: cursor.rangeFrom(open) };
}
