import { textOf } from '../diagnostic.ts';
import { problem } from '../problems.ts';
import type { Expression, Step } from '../syntax.ts';
import type { Token } from '../token.ts';
import type { Cursor } from './cursor.ts';
import { numberLiteral, parseExpression } from './expression.ts';

/** What may follow a term: `.name`, `.0`, `[key]`, and the splats `.*` and `[*]`. */
export function parseSteps(cursor: Cursor): Step[] {
  const steps: Step[] = [];
  // `.*` applies only the dotted steps after it to each item, where `[*]` applies all that follow.
  let dottedSplat: Step[] | undefined;
  while (cursor.sees('.') || cursor.sees('[')) {
    const first = cursor.next();
    if (first.type === '[') {
      dottedSplat = undefined;
      const key = cursor.nested(() => parseKey(cursor), 'skip');
      const range = cursor.rangeFrom(first);
      steps.push(
        key ? { kind: 'index', key, range } : { kind: 'splat', each: cursor.nested(() => parseSteps(cursor)), range },
      );
    } else if (cursor.take('*')) {
      const range = cursor.rangeFrom(first);
      if (dottedSplat) {
        const detail = 'A splat expression (*) cannot be used inside another attribute-only splat expression.';
        throw problem(range, 'Nested splat expression not allowed', detail);
      }
      dottedSplat = [];
      steps.push({ kind: 'splat', each: dottedSplat, range });
    } else {
      (dottedSplat ?? steps).push(parseDotted(cursor, first));
    }
  }
  return steps;
}

/** Gives nothing for `[*]`. */
function parseKey(cursor: Cursor): Expression | undefined {
  const key = cursor.take('*') ? undefined : parseExpression(cursor);
  cursor.expect(']', 'Missing close bracket on index', 'The index operator must end with a closing bracket ("]").');
  return key;
}

function parseDotted(cursor: Cursor, dot: Token): Step {
  const digits = cursor.take('number');
  if (!digits) {
    const name = cursor.expect('name', 'Invalid attribute name', 'An attribute name is required after a dot.');
    return { kind: 'attribute', name: textOf(name), range: cursor.rangeFrom(dot) };
  }
  if (textOf(digits).includes('.')) {
    const detail = 'When using the legacy index syntax, chaining two indexes together is not permitted. Use [0][1].';
    throw problem(digits, 'Invalid legacy index syntax', detail);
  }
  return { kind: 'index', key: numberLiteral(digits), range: cursor.rangeFrom(dot) };
}
