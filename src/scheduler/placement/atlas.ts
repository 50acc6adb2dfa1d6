import { compare, remember } from '../../base/collections.ts';
import { acceptsWork, type Node } from '../../model/nodes/node.ts';
import type { Demand } from './demand.ts';
import { firstRefusal, NODE_FILTERS, questionOf, SCOPE_FILTERS } from './filters.ts';
import type { Refusal } from './refusal.ts';
import { Tally } from './tally.ts';

/** How the nodes that take new work suit one group, leaving aside what runs on them. */
export interface Suitability {
  /** In order of name, which is how ties are broken. */
  readonly suitable: readonly Node[];
  readonly unsuitable: ReadonlyMap<Node, Refusal>;
  readonly inScopeCount: number;
  readonly byDatacenter: Readonly<Record<string, number>>;
}

const MOST_ANSWERS = 256;

/** What is known of one list of nodes. Most jobs ask the same of a node, so a caller that plans often keeps it. */
export class Atlas {
  readonly nodes: readonly Node[];
  readonly byId: ReadonlyMap<string, Node>;
  readonly #answers = new Map<string, Suitability>();

  constructor(nodes: readonly Node[]) {
    this.nodes = nodes;
    this.byId = new Map(nodes.map((node) => [node.ID, node]));
  }

  suitabilityFor(demand: Demand): Suitability {
    const question = questionOf(demand);
    if (question === undefined) return examine(demand, this.nodes);
    if (this.#answers.size >= MOST_ANSWERS) this.#answers.clear();
    return remember(this.#answers, question, () => examine(demand, this.nodes));
  }
}

function examine(demand: Demand, nodes: readonly Node[]): Suitability {
  const inScope = nodes.filter((node) => acceptsWork(node) && !firstRefusal(SCOPE_FILTERS, demand, node, undefined));
  const suitable: Node[] = [];
  const unsuitable = new Map<Node, Refusal>();
  const datacenters = new Tally<string>();
  for (const node of inScope) {
    const refusal = firstRefusal(NODE_FILTERS, demand, node, undefined);
    if (refusal) unsuitable.set(node, refusal);
    else suitable.push(node);
    datacenters.add(node.Datacenter, 1);
  }
  suitable.sort((a, b) => compare(a.Name, b.Name) || compare(a.ID, b.ID));
  return { suitable, unsuitable, inScopeCount: inScope.length, byDatacenter: datacenters.toRecord() ?? {} };
}
