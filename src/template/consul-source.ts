import type { SourceVariable } from './source.ts';

type Texts = Readonly<Record<string, string>>;

export interface CatalogNode {
  readonly ID: string;
  readonly Node: string;
  readonly Address: string;
  readonly Datacenter: string;
  readonly TaggedAddresses: Texts;
  readonly Meta: Texts;
}

export interface CatalogService {
  readonly ID: string;
  readonly Service: string;
  readonly Tags: readonly string[];
  readonly Meta: Texts;
  readonly Address: string;
  readonly Port: number;
  readonly TaggedAddresses: Readonly<Record<string, { readonly Address: string; readonly Port: number }>>;
  readonly Weights: { readonly Passing: number; readonly Warning: number };
}

export interface CatalogCheck {
  readonly Node: string;
  readonly CheckID: string;
  readonly Name: string;
  readonly Status: 'passing' | 'warning' | 'critical';
  readonly Notes: string;
  readonly Output: string;
  readonly ServiceID: string;
  readonly ServiceName: string;
  readonly ServiceTags: readonly string[];
}

export interface CatalogEntry {
  readonly Node: CatalogNode;
  readonly Service: CatalogService;
  /** The node's own comes first. */
  readonly Checks: readonly CatalogCheck[];
}

/** Lists are in the order of the nodes' names, and then of the instances' ids. They include the unhealthy. */
export interface CatalogSource {
  consulInstances(name: string): readonly CatalogEntry[];
  meshEntrances(name: string): readonly CatalogEntry[];
  /** Those on the node with this id, or else all. */
  consulServices(nodeId?: string): readonly CatalogService[];
  consulNodes(): readonly CatalogNode[];
  /** Of the node that the task is on. */
  ownNodeName(): string;
}

export interface KeySource {
  /** The variable that stands for one of Consul's keys. */
  key(name: string): SourceVariable | undefined;
  keyNames(prefix: string): readonly string[];
}
