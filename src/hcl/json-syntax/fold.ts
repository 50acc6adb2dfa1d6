// `JSON.parse` rounds numbers, forgets places and drops a repeated name, so what HCL needs is built from the text.

import { MAX_NESTING } from '../limits.ts';

const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|[[\]{}]|[\w.+-]+/g;

interface Place {
  readonly start: number;
  readonly end: number;
}

export interface JsonBuilder<Node> {
  literal(value: string | boolean | null, place: Place): Node;
  number(digits: string, place: Place): Node;
  array(items: Node[], place: Place): Node;
  object(members: [name: Node, value: Node][], place: Place): Node;
  /** What to throw at the bracket that opens one level too many. */
  tooDeep(place: Place): Error;
}

/** Builds from the inside out. `JSON.parse` must have accepted the text. */
export function foldJson<Node>(text: string, build: JsonBuilder<Node>): Node {
  const enclosing: { readonly start: number; readonly items: Node[] }[] = [];
  let items: Node[] = [];
  for (const { 0: token, index: start } of text.matchAll(TOKEN)) {
    const place = { start, end: start + token.length };
    const outer = (token === ']' || token === '}') && enclosing.pop();
    if (outer) {
      const whole = { start: outer.start, end: place.end };
      outer.items.push(token === ']' ? build.array(items, whole) : build.object(inPairs(items), whole));
      items = outer.items;
    } else if (token === '[' || token === '{') {
      if (enclosing.push({ start, items }) > MAX_NESTING) throw build.tooDeep(place);
      items = [];
    } else items.push(scalar(token, place, build));
  }
  return items[0] as Node;
}

const inPairs = <Node>(items: readonly Node[]): [Node, Node][] =>
  Array.from({ length: items.length / 2 }, (_, at) => [items[2 * at] as Node, items[2 * at + 1] as Node]);

function scalar<Node>(token: string, place: Place, build: JsonBuilder<Node>): Node {
  const value: string | number | boolean | null = JSON.parse(token);
  if (typeof value === 'number') return build.number(token, place);
  return build.literal(typeof value === 'string' ? value.normalize() : value, place);
}
