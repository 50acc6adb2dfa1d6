import { compare } from '../base/collections.ts';
import type { Nanos } from '../base/time.ts';
import { naturalOrder } from '../base/words.ts';
import type { ClusterLists, ClusterUpdate } from '../client/events.ts';
import { type AllocationRecord, type AllocationStub, hasEnded, isWanted } from '../model/allocation.ts';
import type { ClusterEvent } from '../model/event.ts';
import type { JobStub } from '../model/job-summary.ts';
import type { NodeStub } from '../model/node.ts';
import { isStuck } from '../model/stuck.ts';
import { isRestarting } from '../model/task-state.ts';

type Shared = 'ID' | 'Name' | 'Namespace' | 'JobID' | 'NodeName' | 'DesiredStatus' | 'ClientStatus' | 'CreateTime';

/** What a row of the list and the record in an event have in common. */
export type WatchedAllocation = Pick<AllocationRecord, Shared> &
  Partial<Pick<AllocationStub, 'TaskStates' | 'DeploymentStatus' | 'NextAllocation' | 'Stuck' | 'Waiting' | 'Health'>>;
type WatchedJob = Pick<JobStub, 'ID' | 'Namespace' | 'Stop'>;
type WatchedNode = Pick<NodeStub, 'ID' | 'Status' | 'SchedulingEligibility' | 'Drain'>;

/** How much an allocation needs attention, most first. */
const STANDINGS = ['failing', 'pending', 'running', 'ended'] as const;
export type Standing = (typeof STANDINGS)[number];

export interface Row {
  readonly allocation: WatchedAllocation;
  readonly standing: Standing;
}

export interface Snapshot {
  /** Failures first. */
  readonly rows: readonly Row[];
  readonly jobs: readonly WatchedJob[];
  /** Undefined if the token may not read them. */
  readonly nodes: readonly WatchedNode[] | undefined;
  readonly stale: { readonly since: Nanos; readonly reason: string } | undefined;
}

/** Changes that come within this long of each other are drawn together. */
const BURST_MS = 30;

const jobKey = (namespace: string, id: string): string => `${namespace}/${id}`;

/** The cluster as the updates tell of it. It knows nothing of React, but fits `useSyncExternalStore`. */
export class ClusterModel {
  #allocations = new Map<string, WatchedAllocation>();
  #jobs = new Map<string, WatchedJob>();
  #nodes: Map<string, WatchedNode> | undefined;
  #stale: Snapshot['stale'];
  #snapshot: Snapshot | undefined;
  #notice: NodeJS.Timeout | undefined;
  readonly #listeners = new Set<() => void>();

  constructor(lists: ClusterLists) {
    this.#replace(lists);
  }

  /** The same object for as long as nothing changes. */
  readonly snapshot = (): Snapshot => {
    this.#snapshot ??= {
      rows: this.#rows(),
      jobs: [...this.#jobs.values()],
      nodes: this.#nodes && [...this.#nodes.values()],
      stale: this.#stale,
    };
    return this.#snapshot;
  };

  readonly subscribe = (listener: () => void): (() => void) => {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  };

  apply(update: ClusterUpdate, now: Nanos): void {
    if (update.kind === 'listed') this.#replace(update.lists);
    else if (update.kind === 'stale') this.#stale = { since: this.#stale?.since ?? now, reason: update.reason };
    else for (const event of update.events) this.#take(event);
    this.#snapshot = undefined;
    this.#notice ??= setTimeout(() => {
      this.#notice = undefined;
      for (const listener of this.#listeners) listener();
    }, BURST_MS);
  }

  #replace({ Allocation, Job, Node }: ClusterLists): void {
    this.#allocations = new Map(Allocation.map((allocation) => [allocation.ID, allocation]));
    this.#jobs = new Map(Job.map((job) => [jobKey(job.Namespace, job.ID), job]));
    this.#nodes = Node && new Map(Node.map((node) => [node.ID, node]));
    this.#stale = undefined;
  }

  #take({ Type, Payload: { Allocation: allocation, Job: job, Node: node, Deleted } }: ClusterEvent): void {
    if (allocation) this.#allocations.set(allocation.ID, allocation);
    if (job && Deleted) this.#jobs.delete(jobKey(job.Namespace, job.ID));
    else if (job)
      this.#jobs.set(jobKey(job.Namespace, job.ID), { ID: job.ID, Namespace: job.Namespace, Stop: job.Stop });
    if (node && Type === 'NodeDeregistration') this.#nodes?.delete(node.ID);
    else if (node) this.#nodes?.set(node.ID, node);
  }

  #rows(): Row[] {
    return [...this.#allocations.values()]
      .map((allocation) => ({
        allocation,
        standing: standingOf(allocation, this.#jobs.get(jobKey(allocation.Namespace, allocation.JobID))),
      }))
      .sort(
        (a, b) =>
          STANDINGS.indexOf(a.standing) - STANDINGS.indexOf(b.standing) ||
          naturalOrder(a.allocation.Name, b.allocation.Name) ||
          compare(a.allocation.Namespace, b.allocation.Namespace) ||
          compare(b.allocation.CreateTime, a.allocation.CreateTime),
      );
  }
}

function standingOf(allocation: WatchedAllocation, job: WatchedJob | undefined): Standing {
  const { ClientStatus, NextAllocation, DeploymentStatus, TaskStates, Health } = allocation;
  if (hasEnded(allocation)) {
    // A failure is history once it has a replacement, or nobody wants one.
    const isWantedBack = job && !job.Stop && !NextAllocation && (isWanted(allocation) || ClientStatus === 'lost');
    return ClientStatus !== 'complete' && isWantedBack ? 'failing' : 'ended';
  }
  if (isStuck(allocation)) return 'failing';
  const hasRestartingTask = Object.values(TaskStates ?? {}).some(isRestarting);
  const isUnhealthy = Health ? Health.Status === 'unhealthy' : DeploymentStatus?.Healthy === false;
  if (ClientStatus === 'unknown' || isUnhealthy || hasRestartingTask) return 'failing';
  return ClientStatus === 'running' ? 'running' : 'pending';
}
