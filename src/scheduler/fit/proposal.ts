import type { Node } from '../../model/nodes/node.ts';
import { type NewNode, type Site, withSupplies, wouldBeNode } from '../../model/nodes/site.ts';
import { jobKey } from '../../model/record.ts';
import type { Addition, Need, Supply } from '../../model/scheduling/fit.ts';
import { namesOf, supplyKey } from '../../model/scheduling/fit.ts';
import { FOLDER_PLUGIN } from '../../model/volumes/csi-volume.ts';
import type { ClusterView } from '../cluster-view.ts';
import type { CsiOffer, CsiView } from '../placement/csi-users.ts';
import { canName, choicesOf, type Design, type Workbench } from './design.ts';
import { HOSTNAME, type Wish } from './wishes.ts';

export interface Wanted {
  readonly supply: Supply;
  readonly need: Need;
}

export interface PlannedNode {
  /** Stands in for the id that the agent will give it, unless a job has chosen one. */
  readonly key: string;
  /** For as long as no job asks for another. */
  readonly plainName: string;
  readonly design: Design;
  /** What the jobs that count on it want, which no later job may undo. */
  readonly promises: readonly Wish[];
  readonly needs: readonly Need[];
}

type Supplied = Supply & { readonly For: readonly Need[] };

const FOLDER: CsiOffer = { PluginID: FOLDER_PLUGIN, RequestedCapabilities: null, Topologies: null };

/** One reason for each job is enough. */
export const withNeed = (needs: readonly Need[], need: Need): readonly Need[] =>
  needs.some((each) => jobKey(each) === jobKey(need)) ? needs : [...needs, need];

/** Many jobs ask the same. A promise only rules values out: with suggestions too, the blends would grow past all use. */
export const withPromises = (promises: readonly Wish[], wishes: readonly Wish[]): readonly Wish[] => [
  ...promises,
  ...wishes
    .filter(({ words }) => !promises.some((each) => each.words === words))
    .map((wish) => ({ ...wish, suggest: () => [] })),
];

/** The cluster as it is, and what would be added to it. Each change gives a new one, so a failed try costs nothing. */
export class Proposal {
  readonly site: Site;
  readonly cluster: ClusterView;
  readonly planned: readonly PlannedNode[];
  readonly supplied: ReadonlyMap<string, Supplied>;
  #nodes: readonly Node[] | undefined;

  constructor(
    site: Site,
    cluster: ClusterView,
    planned: readonly PlannedNode[] = [],
    supplied: ReadonlyMap<string, Supplied> = new Map(),
  ) {
    this.site = site;
    this.cluster = cluster;
    this.planned = planned;
    this.supplied = supplied;
  }

  /** Those that there are, then those that are planned, as they would be. */
  get nodes(): readonly Node[] {
    const supplies = [...this.supplied.values()];
    const offered = {
      ...this.site,
      HostNetworks: namesOf('host network', supplies),
      HostVolumes: namesOf('host volume', supplies),
    };
    this.#nodes ??= [...this.cluster.nodes, ...this.planned.map((each) => this.#build(each))].map((node) =>
      withSupplies(node, offered),
    );
    return this.#nodes;
  }

  get view(): ClusterView {
    const { volumes } = this.cluster;
    return {
      ...this.cluster,
      nodes: this.nodes,
      volumes: volumes && { ...volumes, csi: this.#withFolders(volumes.csi) },
    };
  }

  /** Nothing need be added for a plugin that is starting, or would start on a new node. */
  #withFolders({ volume, claims }: CsiView): CsiView {
    const isPlanned = (Name: string, Namespace: string): boolean =>
      this.supplies({ Kind: 'CSI volume', Name, Namespace });
    return {
      volume: (key) => volume(key) ?? (isPlanned(key.ID, key.Namespace) ? FOLDER : undefined),
      claims,
      isPatient: true,
    };
  }

  get additions(): Addition[] {
    const nodes = this.planned.map((each): Addition => {
      const Node = this.#choices(each);
      return { Kind: 'node', Name: Node.Name, Node, For: each.needs };
    });
    return [...this.supplied.values(), ...nodes];
  }

  nodeOf({ key }: PlannedNode): Node {
    const node = this.nodes[this.cluster.nodes.length + this.planned.findIndex((each) => each.key === key)];
    if (!node) throw new Error(`node ${key} is not planned`);
    return node;
  }

  supplies(supply: Supply): boolean {
    return this.supplied.has(supplyKey(supply));
  }

  supplying(wanted: readonly Wanted[]): Proposal {
    if (wanted.length === 0) return this;
    const supplied = new Map(this.supplied);
    for (const { supply, need } of wanted)
      supplied.set(supplyKey(supply), { ...supply, For: withNeed(supplied.get(supplyKey(supply))?.For ?? [], need) });
    return new Proposal(this.site, this.cluster, this.planned, supplied);
  }

  /** Adds the node, or puts it in the place of its earlier self. */
  planning(node: PlannedNode): Proposal {
    const isKnown = this.planned.some(({ key }) => key === node.key);
    const planned = isKnown
      ? this.planned.map((each) => (each.key === node.key ? node : each))
      : [...this.planned, node];
    return new Proposal(this.site, this.cluster, planned, this.supplied);
  }

  dropping({ key }: PlannedNode): Proposal {
    const planned = this.planned.filter((each) => each.key !== key);
    return new Proposal(this.site, this.cluster, planned, this.supplied);
  }

  /** One that is not planned yet, and for which nothing is chosen. */
  blankNode(): PlannedNode {
    const taken = new Set([...this.#taken(), ...this.planned.map(({ plainName }) => plainName)]);
    let number = this.site.Nodes.length + this.planned.length + 1;
    while (taken.has(`node${number}`)) number++;
    return { key: `planned-node${number}`, plainName: `node${number}`, design: new Map(), promises: [], needs: [] };
  }

  benchFor(node: PlannedNode): Workbench {
    return { build: (design) => this.#build({ ...node, design }), taken: this.dropping(node).#taken() };
  }

  #taken(): Set<string> {
    const all = [...this.site.Nodes, ...this.cluster.nodes, ...this.planned.map((each) => this.#choices(each))];
    return new Set(all.flatMap(({ ID, Name }) => (ID ? [ID, Name] : Name)));
  }

  /** As in Nomad, a node is called after its host. */
  #choices({ design, plainName }: PlannedNode): NewNode {
    const hostname = design.get(HOSTNAME);
    const isTaken = (name: string): boolean =>
      this.site.Nodes.some(({ Name }) => Name === name) ||
      this.planned.some((other) => other.plainName !== plainName && [...other.design.values()].includes(name));
    return choicesOf(design, hostname && canName(hostname) && !isTaken(hostname) ? hostname : plainName);
  }

  #build(node: PlannedNode): Node {
    const choices = this.#choices(node);
    const position = this.planned.findIndex(({ key }) => key === node.key);
    return wouldBeNode(
      this.site,
      { ...choices, ID: choices.ID ?? node.key },
      position < 0 ? this.planned.length : position,
    );
  }
}
