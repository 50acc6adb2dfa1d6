import type { AwaitedValue } from '../../jobspec/awaited.ts';
import type { NewNode, SiteAdditions } from '../nodes/site.ts';
import type { JobKey } from '../record.ts';

/** What a job expects that can be supplied by its name alone. */
export type Supply =
  | { readonly Kind: 'region' | 'namespace' | 'node pool' | 'host network' | 'host volume'; readonly Name: string }
  | { readonly Kind: 'CSI volume'; readonly Name: string; readonly Namespace: string };

export interface Need extends JobKey {
  /** What in the job asks for it. */
  readonly Reason: string;
}

export type Addition = (Supply | { readonly Kind: 'node'; readonly Name: string; readonly Node: NewNode }) & {
  readonly For: readonly Need[];
};

export interface JobFit extends JobKey {
  /** What cannot be supplied, each as a sentence. With none, the job can be placed once the additions are made. */
  readonly Obstacles: readonly string[];
  /** Keys of node meta that it only interpolates, and that no node has. */
  readonly UnsetMeta: readonly string[];
  /** The host's paths and privileges that it takes. */
  readonly HostAccess: readonly string[];
}

/** A system job that is running, and that the additions would make start on more nodes. */
export interface Spreading extends JobKey {
  readonly NodeNames: readonly string[];
}

/** What it takes for some jobs to be placed on the local cluster. */
export interface Fit {
  readonly Additions: readonly Addition[];
  /** In the order in which they were given. */
  readonly Jobs: readonly JobFit[];
  readonly Spreading: readonly Spreading[];
}

export interface ReportedJob extends JobFit {
  /** What its templates would wait for, since it does not exist yet. */
  readonly Awaited: readonly AwaitedValue[];
}

export interface FitReport extends Fit {
  readonly Jobs: readonly ReportedJob[];
}

export const supplyKey = (supply: Supply): string =>
  JSON.stringify([supply.Kind, supply.Name, supply.Kind === 'CSI volume' && supply.Namespace]);

export const namesOf = (kind: Supply['Kind'], all: readonly (Supply | Addition)[]): string[] =>
  all.flatMap(({ Kind, Name }) => (Kind === kind ? Name : []));

export const asSiteAdditions = (all: readonly (Supply | Addition)[]): Required<SiteAdditions> => ({
  Regions: namesOf('region', all),
  Namespaces: namesOf('namespace', all),
  NodePools: namesOf('node pool', all),
  Nodes: all.flatMap((each) => (each.Kind === 'node' ? each.Node : [])),
  HostNetworks: namesOf('host network', all),
  HostVolumes: namesOf('host volume', all),
  CSIVolumes: all.flatMap((each) => (each.Kind === 'CSI volume' ? { Namespace: each.Namespace, ID: each.Name } : [])),
});
