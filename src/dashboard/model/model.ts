import { compare } from '../../base/collections.ts';
import type { Nanos } from '../../base/time.ts';
import { naturalOrder } from '../../base/words.ts';
import type { ClusterLists, ClusterUpdate } from '../../client/events.ts';
import { hasEnded, isWanted } from '../../model/allocations/allocation.ts';
import { isStuck } from '../../model/allocations/stuck.ts';
import { isRestarting } from '../../model/allocations/task-state.ts';
import type { ClusterEvent } from '../../model/event.ts';
import type { Deployment } from '../../model/jobs/deployment.ts';
import { type Indexed, jobKey, keyOfJob } from '../../model/record.ts';
import { type Evaluation, hasFailures, isOpen } from '../../model/scheduling/evaluation.ts';
import type { CheckResults } from '../../model/services/check.ts';
import { healthFromChecks, lacksHealth, statusFromChecks } from '../../model/services/checked-health.ts';
import type { SeenRegistration } from '../../model/services/service.ts';
import { type News, NewsFeed } from './news.ts';
import { Ordered } from './ordered.ts';
import {
  type WatchedAllocation,
  type WatchedJob,
  type WatchedNode,
  watchedAllocation,
  watchedJob,
  watchedNode,
} from './watched.ts';

export type { WatchedAllocation, WatchedJob, WatchedNode };

/** How much an allocation needs attention, most first. */
const STANDINGS = ['failing', 'pending', 'running', 'ended'] as const;
export type Standing = (typeof STANDINGS)[number];

export interface Row {
  readonly allocation: WatchedAllocation;
  readonly standing: Standing;
}

/** Each list stays the same array for as long as nothing in it changes. */
export interface Snapshot {
  /** Failures first. */
  readonly rows: readonly Row[];
  /** By name, as nodes and services are. */
  readonly jobs: readonly WatchedJob[];
  /** Undefined if the token may not read them. */
  readonly nodes: readonly WatchedNode[] | undefined;
  /** Newest first, as evaluations and news are. */
  readonly deployments: readonly Deployment[];
  /** For each job that waits for a place, the evaluation that says why. Such a job may have no allocation at all. */
  readonly unplaced: readonly Evaluation[];
  /** Those that were blocked or have changed since the listing, and with `loadEvaluations` the latest others. */
  readonly evaluations: readonly Evaluation[];
  /** Empty until `loadServices`. */
  readonly services: readonly SeenRegistration[];
  readonly news: readonly News[];
  /** Counts up whenever all was listed afresh. Events may have been missed, so what was loaded should be again. */
  readonly listings: number;
  readonly stale: { readonly since: Nanos; readonly reason: string } | undefined;
}

/** Changes that come within this long of each other are drawn together. */
const BURST_MS = 30;

export const EVALUATIONS_KEPT = 500;

const byId = ({ ID }: { readonly ID: string }): string => ID;
const newestFirst = (a: Indexed, b: Indexed): number => b.CreateIndex - a.CreateIndex;
const failuresFirst = (a: Row, b: Row): number =>
  STANDINGS.indexOf(a.standing) - STANDINGS.indexOf(b.standing) ||
  naturalOrder(a.allocation.Name, b.allocation.Name) ||
  compare(a.allocation.Namespace, b.allocation.Namespace) ||
  compare(b.allocation.CreateTime, a.allocation.CreateTime);

/** The time of a probe is no news. */
const gistOf = (checks: CheckResults | undefined): string | undefined =>
  JSON.stringify(checks, (name, value) => (name === 'Timestamp' ? undefined : value));

/** One that was woken to try again is pending, and still has its failures. */
const awaitsPlace = (evaluation: Evaluation): boolean => isOpen(evaluation) && hasFailures(evaluation);

/** The cluster as the updates tell of it. */
export class ClusterModel {
  readonly #allocations = new Ordered<Row>(({ allocation }) => allocation.ID, failuresFirst);
  readonly #jobs = new Ordered<WatchedJob>(
    (job) => jobKey(keyOfJob(job)),
    (a, b) => naturalOrder(a.ID, b.ID),
  );
  readonly #nodes = new Ordered<WatchedNode>(byId, (a, b) => naturalOrder(a.Name, b.Name));
  readonly #deployments = new Ordered<Deployment>(byId, newestFirst);
  readonly #unplaced = new Ordered<Evaluation>(jobKey, (a, b) => naturalOrder(a.JobID, b.JobID));
  readonly #evaluations = new Ordered<Evaluation>(byId, newestFirst);
  readonly #services = new Ordered<SeenRegistration>(
    byId,
    (a, b) => naturalOrder(a.ServiceName, b.ServiceName) || compare(a.Namespace, b.Namespace),
  );
  /** By allocation, on a cluster that does not tell their health. Undefined if the node did not answer. */
  readonly #checks = new Map<string, CheckResults | undefined>();
  #news = new NewsFeed();
  /** For each list that is being read, the events that came meanwhile. */
  readonly #backlogs = new Set<ClusterEvent[]>();
  #namespace: string | undefined;
  #seesNodes = false;
  #hasServices = false;
  #listings = 0;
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
      rows: this.#allocations.rows,
      jobs: this.#jobs.rows,
      nodes: this.#seesNodes ? this.#nodes.rows : undefined,
      deployments: this.#deployments.rows,
      unplaced: this.#unplaced.rows,
      evaluations: this.#evaluations.rows,
      services: this.#services.rows,
      news: this.#news.rows,
      listings: this.#listings,
      stale: this.#stale,
    };
    return this.#snapshot;
  };

  readonly subscribe = (listener: () => void): (() => void) => {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  };

  allocation(id: string): Row | undefined {
    return this.#allocations.get(id);
  }

  /** The allocation, if only its checks can tell its health. */
  needingChecks(id: string): WatchedAllocation | undefined {
    const allocation = this.#allocations.get(id)?.allocation;
    return allocation && (this.#checks.has(id) || lacksHealth(allocation)) ? allocation : undefined;
  }

  takeChecks(id: string, checks: CheckResults | undefined): void {
    const allocation = this.needingChecks(id);
    if (!allocation || (this.#checks.has(id) && gistOf(this.#checks.get(id)) === gistOf(checks))) return;
    this.#checks.set(id, checks);
    this.#allocations.put(this.#rowOf(allocation));
    for (const each of this.#services.rows) if (each.AllocID === id) this.#services.put(this.#checked(each));
    this.#changed();
  }

  apply(update: ClusterUpdate, now: Nanos): void {
    if (update.kind === 'listed') this.#replace(update.lists);
    else if (update.kind === 'stale') this.#stale = { since: this.#stale?.since ?? now, reason: update.reason };
    else if (update.kind === 'history') this.#news.addHistory(update.events);
    else {
      this.#news.add(update.events, now);
      for (const event of update.events) this.#take(event);
    }
    this.#changed();
  }

  loadServices(reading: Promise<readonly SeenRegistration[]>): Promise<void> {
    return this.#load('Service', reading, (services) => {
      this.#services.replace(services.map((each) => this.#checked(each)));
      this.#hasServices = true;
    });
  }

  loadEvaluations(reading: Promise<readonly Evaluation[]>): Promise<void> {
    return this.#load('Evaluation', reading, (latest) => {
      this.#evaluations.replace([...this.#unplaced.rows, ...latest]);
    });
  }

  async loadNews(reading: Promise<readonly ClusterEvent[]>): Promise<void> {
    const news = this.#news;
    news.addPast(await reading);
    this.#changed();
  }

  /** The list may be older than the events that came while it was read, so they are applied to it again. */
  async #load<Rows>(topic: ClusterEvent['Topic'], reading: Promise<Rows>, keep: (rows: Rows) => void): Promise<void> {
    const backlog: ClusterEvent[] = [];
    this.#backlogs.add(backlog);
    keep(await reading.finally(() => this.#backlogs.delete(backlog)));
    for (const event of backlog) if (event.Topic === topic) this.#take(event);
    this.#changed();
  }

  #changed(): void {
    this.#snapshot = undefined;
    this.#notice ??= setTimeout(() => {
      this.#notice = undefined;
      for (const listener of this.#listeners) listener();
    }, BURST_MS);
  }

  #replace({ namespace, Allocation, Job, Node, Deployment = [], Evaluation = [] }: ClusterLists): void {
    if (namespace !== this.#namespace) this.#moveTo(namespace);
    this.#jobs.replace(Job.map(watchedJob));
    this.#allocations.replace(Allocation.map((allocation) => this.#rowOf(watchedAllocation(allocation))));
    for (const id of this.#checks.keys()) if (!this.#allocations.get(id)) this.#checks.delete(id);
    this.#nodes.replace(Node?.map(watchedNode) ?? []);
    this.#seesNodes = Node !== undefined;
    this.#deployments.replace(Deployment);
    this.#unplaced.replace([]);
    for (const evaluation of Evaluation) this.#takeEvaluation(evaluation);
    this.#listings++;
    this.#stale = undefined;
  }

  /** What no listing replaces would otherwise stay behind. */
  #moveTo(namespace: string | undefined): void {
    this.#namespace = namespace;
    this.#news = new NewsFeed();
    this.#evaluations.replace([]);
    this.#services.replace([]);
    this.#hasServices = false;
  }

  #take(event: ClusterEvent): void {
    const { Allocation, Job, Node, Deployment, Evaluation, Service, Deleted } = event.Payload;
    if (Allocation) this.#allocations.put(this.#rowOf(watchedAllocation(Allocation)));
    if (Job) this.#takeJob(watchedJob(Job), Boolean(Deleted));
    if (Deployment) this.#deployments.put(Deployment);
    if (Evaluation) this.#takeEvaluation(Evaluation);
    if (Node && event.Type === 'NodeDeregistration') this.#nodes.delete(Node.ID);
    else if (Node) this.#nodes.put(watchedNode(Node));
    if (Service && event.Type === 'ServiceDeregistration') this.#services.delete(Service.ID);
    else if (Service && this.#hasServices) this.#services.put(this.#checked(Service));
    if (Service || Evaluation) for (const backlog of this.#backlogs) backlog.push(event);
  }

  #takeJob(job: WatchedJob, isPurged: boolean): void {
    const key = jobKey(keyOfJob(job));
    const isAsWanted = this.#jobs.get(key)?.Stop === job.Stop && !isPurged;
    if (isPurged) this.#jobs.delete(key);
    else this.#jobs.put(job);
    if (isAsWanted) return;
    // Whether a failure still matters depends on its job.
    for (const { allocation } of this.#allocations.values()) {
      if (allocation.JobID === job.ID && hasEnded(allocation)) this.#allocations.put(this.#rowOf(allocation));
    }
    if (isPurged || job.Stop) this.#unplaced.delete(key);
  }

  #takeEvaluation(evaluation: Evaluation): void {
    if (awaitsPlace(evaluation)) this.#unplaced.put(evaluation);
    else if (this.#unplaced.get(jobKey(evaluation))?.ID === evaluation.ID) this.#unplaced.delete(jobKey(evaluation));
    this.#evaluations.put(evaluation);
    if (this.#evaluations.size <= 2 * EVALUATIONS_KEPT + this.#unplaced.size) return;
    this.#evaluations.replace([...this.#unplaced.rows, ...this.#evaluations.rows.slice(0, EVALUATIONS_KEPT)]);
  }

  #checked(instance: SeenRegistration): SeenRegistration {
    const { AllocID } = instance;
    return this.#checks.has(AllocID)
      ? { ...instance, Health: statusFromChecks(instance, this.#checks.get(AllocID)) }
      : instance;
  }

  #rowOf(told: WatchedAllocation): Row {
    const { ID } = told;
    const allocation = this.#checks.has(ID) ? { ...told, Health: healthFromChecks(told, this.#checks.get(ID)) } : told;
    if (hasEnded(allocation)) this.#checks.delete(ID);
    return { allocation, standing: standingOf(allocation, this.#jobs.get(jobKey(allocation))) };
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
