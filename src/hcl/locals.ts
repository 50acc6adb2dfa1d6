import type { Range } from './diagnostic.ts';
import { evaluate } from './evaluator/evaluate.ts';
import { bind, type Namespace, type Scope } from './evaluator/scope.ts';
import { HclError, type Problems, problem } from './problems.ts';
import { checkShape } from './shape.ts';
import type { BlockSyntax } from './syntax.ts';
import type { Value } from './value.ts';

/** Adds `local` to the scope. Locals may use one another in any order; of two with one name, the later wins. */
export function bindLocals(blocks: readonly BlockSyntax[], outer: Scope, problems: Problems): Scope {
  for (const block of blocks) checkShape(block, { labels: 0, attributes: 'any' }, problems);
  const expressions = new Map(
    blocks.flatMap(({ body }) => body.attributes.map(({ name, expression }) => [name, expression])),
  );
  const settled = new Map<string, Value | undefined>();
  const underWay: string[] = [];

  function get(name: string, usedAt: Range): Value | undefined {
    const expression = expressions.get(name);
    if (!expression) return undefined;
    if (!settled.has(name)) {
      if (underWay.includes(name)) throw cycle([...underWay.slice(underWay.indexOf(name)), name], usedAt);
      underWay.push(name);
      settled.set(
        name,
        problems.recover(() => evaluate(expression, scope)),
      );
      underWay.pop();
    }
    const value = settled.get(name);
    if (value === undefined) throw new HclError([]);
    return value;
  }

  const namespace: Namespace = { kind: 'namespace', names: () => expressions.keys(), get, declarationOf };
  const scope = bind(outer, 'local', namespace);
  for (const [name, { range }] of expressions) problems.recover(() => get(name, range));
  return scope;
}

const declarationOf = (name: string): string => `locals { ${name} = ... }`;

const cycle = (names: readonly string[], range: Range): HclError =>
  problem(
    range,
    'Cycle in local values',
    `A local value depends on itself: ${names.map((name) => `local.${name}`).join(' uses ')}.`,
  );
