import { sumBy } from '../../base/collections.ts';
import { NODE_RULES } from '../../model/nodes/local-node.ts';
import type { Node } from '../../model/nodes/node.ts';
import { obstacleToSupplying } from '../../model/nodes/node-attributes.ts';
import type { NewNode } from '../../model/nodes/site.ts';
import type { StringMap } from '../../model/record.ts';
import { resolveTarget } from '../placement/constraints.ts';
import { valuesFrom } from './candidates.ts';
import { CLASS, CPU, DATACENTER, ID, NAME, POOL, type Wish } from './wishes.ts';

/** The values that were chosen for a new node, by target. */
export type Design = ReadonlyMap<string, string>;

/** What a design is tried on. */
export interface Workbench {
  build(design: Design): Node;
  /** The names and ids of the other nodes. */
  readonly taken: ReadonlySet<string>;
  /** How many values to try for one target, if not all. */
  readonly mostTries?: number;
}

const RULES = new Map<string, (value: string) => boolean>([
  [NAME, (value) => value !== '' && !NODE_RULES.Name(value)],
  [ID, (value) => value !== '' && !NODE_RULES.ID(value)],
  [DATACENTER, (value) => value !== '' && !NODE_RULES.Datacenter(value)],
  [POOL, (value) => value !== '' && !NODE_RULES.NodePool(value)],
  [CLASS, () => true],
  [CPU, (value) => Number.isSafeInteger(Number(value))],
]);

const keyIn = (source: 'attr' | 'meta', target: string): string | undefined =>
  target.startsWith(`\${${source}.`) && target.endsWith('}') ? target.slice(`\${${source}.`.length, -1) : undefined;

/** Why no value can be chosen for a target, if none can. */
export function obstacleToChoosing(target: string): string | undefined {
  if (RULES.has(target) || keyIn('meta', target)) return undefined;
  const attribute = keyIn('attr', target);
  return attribute === undefined ? 'no node has such a property' : obstacleToSupplying(attribute);
}

export const canName = (value: string): boolean => Boolean(RULES.get(NAME)?.(value));

/** Adds to a design, and changes nothing in it, so that it meets as many of the wishes as it can. */
export function designFor(wishes: readonly Wish[], given: Design, bench: Workbench): Design {
  const open = new Set(wishes.flatMap(({ targets }) => targets).filter((each) => !given.has(each)));
  const targets = [...open].filter((target) => !obstacleToChoosing(target));
  let design = given;
  // A constraint may compare two targets, so what is chosen for the second can call for another first.
  for (const target of [...targets, ...targets]) {
    const concerned = wishes.filter(({ targets }) => targets.includes(target));
    design = choose(target, concerned, design, bench);
  }
  return design;
}

function choose(target: string, wishes: readonly Wish[], design: Design, bench: Workbench): Design {
  const { build, taken, mostTries = Infinity } = bench;
  const node = build(design);
  if (wishes.every((wish) => wish.isMetBy(node))) return design;
  const suggestions = wishes.map((wish) => wish.suggest(target, node));
  const isAllowed = (value: string): boolean =>
    (RULES.get(target)?.(value) ?? true) && !(target === ID && taken.has(value));
  // A wish that has two targets can still be met through the other, so it counts for less.
  const weigh = (met: readonly Wish[]): number => sumBy(met, ({ targets }) => (targets.length > 1 ? 1 : 2));
  const meritOf = (tried: Node): number => weigh(wishes.filter((wish) => wish.isMetBy(tried)));
  // Of two targets that are compared, one has to be set first, to no gain of its own.
  const goesFirst =
    !resolveTarget(target, node) && wishes.some((wish) => wish.targets.length > 1 && !wish.isMetBy(node));
  let best = { design, merit: meritOf(node) - (goesFirst ? 0.5 : 0) };
  let tries = 0;
  for (const value of valuesFrom(suggestions, stemOf(target))) {
    if (++tries > mostTries) break;
    if (!isAllowed(value)) continue;
    const tried = new Map(design).set(target, value);
    // Nodes may share a name, but only if nothing else will do.
    const merit = meritOf(build(tried)) - (target === NAME && taken.has(value) ? 0.25 : 0);
    if (merit > best.merit) best = { design: tried, merit };
    if (merit === weigh(wishes)) break;
  }
  return best.design;
}

/** `rack` for `${meta.rack}`. */
const stemOf = (target: string): string => (target === DATACENTER ? 'dc' : (/(\w+)\}$/.exec(target)?.[1] ?? 'value'));

/** `name` is for a design that has none. */
export function choicesOf(design: Design, name: string): NewNode {
  const valuesIn = (source: 'attr' | 'meta'): StringMap | undefined => {
    const pairs = [...design].flatMap(([target, value]) => {
      const key = keyIn(source, target);
      return key ? [[key, value] as const] : [];
    });
    return pairs.length > 0 ? Object.fromEntries(pairs) : undefined;
  };
  return {
    ID: design.get(ID),
    Name: design.get(NAME) ?? name,
    Datacenter: design.get(DATACENTER),
    NodePool: design.get(POOL),
    NodeClass: design.get(CLASS),
    Meta: valuesIn('meta'),
    Attributes: valuesIn('attr'),
    CPU: design.has(CPU) ? Number(design.get(CPU)) : undefined,
  };
}
