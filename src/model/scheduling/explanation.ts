// What `job explain` and `node drain -dry-run` find. Both print it as it is under -json.

import type { Nanos } from '../../base/time.ts';
import type { Job } from '../../jobspec/types.ts';
import type { Wait } from '../allocations/stuck.ts';
import type { JobKey } from '../record.ts';
import { CONSUL_CHECK } from './obstacle.ts';

/** A host volume that a node would need to have. */
export interface MissingVolume {
  readonly Name: string;
  readonly AccessMode: string;
}

/** What to look at, when a CSI volume keeps a group from a node. */
export interface StorageFault {
  readonly Kind:
    | ('missing volume' | 'volume' | 'missing plugin' | 'plugin' | 'limit')
    // Whose it is: another job's, this job's, its earlier version's, or that of the one which a canary would run beside.
    | ('claim' | 'own claim' | 'earlier claim' | 'canary');
  /** The volume's, or the plugin's. */
  readonly ID: string;
  readonly HolderJobID?: string | undefined;
}

export interface FailedCheck {
  /** Such as `memory` or `${meta.rack}`. */
  readonly Check: string;
  /** `filtered`: it is the wrong node. `exhausted`: it would do if something else left. */
  readonly Kind: 'filtered' | 'exhausted';
  readonly Wanted: string;
  /** Null if the node has nothing of the kind. */
  readonly Actual: string | null;
  /** All that the node has, if even that is less than is wanted. */
  readonly Capacity?: string;
  readonly MissingVolume?: MissingVolume;
  readonly Storage?: StorageFault;
}

export interface NodeVerdict {
  readonly NodeID: string;
  readonly NodeName: string;
  /** Empty if the node fits. */
  readonly Failed: readonly FailedCheck[];
  /** Null unless it fits. The highest wins. */
  readonly Score: number | null;
  readonly Scores: Readonly<Record<string, number>> | null;
}

/** Why an allocation is not at work. */
export type Delay =
  | { readonly Kind: 'handover'; readonly Wait: Wait }
  | { readonly Kind: 'node'; readonly NodeStatus: string }
  | { readonly Kind: 'unknown'; readonly ReplacedAt: Nanos | null; readonly LostAt: Nanos }
  | { readonly Kind: 'task'; readonly Task: string; readonly Since: Nanos; readonly Message: string }
  | { readonly Kind: 'earlier-task' | 'poststop'; readonly Task: string }
  | { readonly Kind: 'restart'; readonly Task: string; readonly At: Nanos }
  | { readonly Kind: 'stuck'; readonly Reason: string }
  | { readonly Kind: 'reschedule'; readonly At: Nanos }
  | { readonly Kind: 'attempts-used'; readonly Attempts: number; readonly Interval: Nanos }
  | { readonly Kind: 'deployment-halted' }
  | { readonly Kind: 'cut-short' }
  | { readonly Kind: 'failed-on-its-node' };

export interface AllocationName {
  readonly ID: string;
  readonly Name: string;
  readonly NodeName: string;
}

export type DelayedAllocation = AllocationName & Delay;

export interface GroupExplanation {
  readonly Name: string;
  /** Null for a group that runs on every node that suits it. */
  readonly Count: number | null;
  /** Apart from canaries that await promotion. */
  readonly Running: number;
  readonly Canaries: number;
  readonly Complete: number;
  /** What the scheduler would place now, and what it would find no place for. */
  readonly Placeable: number;
  readonly Unplaced: number;
  readonly Delayed: readonly DelayedAllocation[];
  /** The allocation that the nodes were judged for. Null: one more than the group needs. */
  readonly JudgedFor: string | null;
  /** Those that fit come first, the best of them first. */
  readonly Nodes: readonly NodeVerdict[];
}

/** Why the job as a whole does not move on. */
export type Hold =
  | { readonly Kind: 'stopped' | 'periodic' | 'scheduler-paused' | 'promotion' | 'paused' }
  | { readonly Kind: 'parameterized'; readonly Parameters: Job['ParameterizedJob'] }
  | { readonly Kind: 'failed'; readonly Description: string }
  | { readonly Kind: 'health'; readonly Healthy: number; readonly Desired: number };

export interface Explanation extends JobKey {
  readonly Version: number;
  /** False for a file that the cluster does not have as it stands. */
  readonly IsSubmitted: boolean;
  readonly Holds: readonly Hold[];
  readonly Groups: readonly GroupExplanation[];
  /** In words, what could not be judged and was taken as given. */
  readonly Unjudged: readonly string[];
}

/** What a drain does with one allocation. */
export interface DrainStep extends AllocationName, JobKey {
  readonly TaskGroup: string;
  /**
   * `moves`: replaced on `To`. `stranded`: stopped, and its replacement finds no place. `blocked`: runs on, since others
   * of its group are missing and there is no deadline. `stops`: not meant to be replaced. `finishes`: batch work that
   * may run to its end, or until `After`. `stays`: the drain leaves it alone.
   */
  readonly Fate: 'moves' | 'stranded' | 'blocked' | 'stops' | 'finishes' | 'stays';
  /** Counted from 1. Those of one step leave together. Null if it is never told to stop. */
  readonly Step: number | null;
  /** From now, if every replacement starts at once and is healthy. */
  readonly After: Nanos | null;
  readonly IsForced: boolean;
  readonly To: string | null;
}

/** A group that is left short, with what the other nodes have against it. */
export interface Stranding extends JobKey {
  readonly TaskGroup: string;
  readonly Nodes: readonly NodeVerdict[];
}

export interface DrainForecast {
  /** In the order in which they leave. */
  readonly Steps: readonly DrainStep[];
  readonly Stranded: readonly Stranding[];
  /** Work on other nodes that would be preempted to make room. */
  readonly Evicted: readonly AllocationName[];
  /** From now. Null if the drain would not end by itself. */
  readonly CompleteAfter: Nanos | null;
  readonly Unjudged: readonly string[];
}

/** The check of a node that takes no new work. */
export const STATUS_CHECK = 'node status';

/**
 * Whether a plain new node would do. Local nodes share their ports and cores, so it brings none. Nor does it bring the
 * meta or datacenter of a job that is seen to turn nodes down.
 */
export function lacksOnlyNodes(verdicts: readonly NodeVerdict[]): boolean {
  const isCured = ({ Check }: FailedCheck): boolean =>
    ['cpu', 'memory', 'disk', 'distinct_hosts', STATUS_CHECK].includes(Check);
  const isChoosy = verdicts.some(({ Failed }) => Failed.some((each) => each.Kind === 'filtered' && !isCured(each)));
  return verdicts.length === 0 || (!isChoosy && verdicts.some(({ Failed }) => Failed.every(isCured)));
}

/** What the group wants more of than any node has, even an empty one. */
export function beyondEveryNode(verdicts: readonly NodeVerdict[]): FailedCheck | undefined {
  const exceeds = ({ Failed }: NodeVerdict, check: string): boolean =>
    Failed.some(({ Check, Capacity }) => Check === check && Capacity);
  return verdicts[0]?.Failed.find(({ Check }) => verdicts.every((each) => exceeds(each, Check)));
}

/** The nodes that would do if only they took work, and why they do not, such as `down` or `ineligible`. */
export const closedAmong = (verdicts: readonly NodeVerdict[]): { name: string; standing: string | null }[] =>
  verdicts.flatMap(({ NodeName, Failed: [only, another] }) =>
    only?.Check === STATUS_CHECK && !another ? { name: NodeName, standing: only.Actual } : [],
  );

/** The node to make volumes on, and which: the first that lacks nothing else, or else the first of all if all lack some. */
export function volumeWanted(
  verdicts: readonly NodeVerdict[],
): { nodeName: string; volumes: MissingVolume[] } | undefined {
  const missingOn = ({ Failed }: NodeVerdict): MissingVolume[] => Failed.flatMap((each) => each.MissingVolume ?? []);
  const lacking = verdicts.filter((each) => missingOn(each).length > 0);
  const nearest =
    lacking.find((each) => missingOn(each).length === each.Failed.length) ??
    (lacking.length === verdicts.length ? lacking[0] : undefined);
  return nearest && { nodeName: nearest.NodeName, volumes: missingOn(nearest) };
}

/** Whether the group's services need Consul, and none of these nodes has it. */
export function missesConsul(verdicts: readonly NodeVerdict[]): boolean {
  const isMissing = ({ Check, Wanted, Actual }: FailedCheck): boolean =>
    Check === CONSUL_CHECK.Check && Wanted === CONSUL_CHECK.Wanted && Actual === null;
  return verdicts.length > 0 && verdicts.every(({ Failed }) => Failed.some(isMissing));
}

export const nameOf = ({ ID, Name, NodeName }: AllocationName): AllocationName => ({ ID, Name, NodeName });
