import { setTimeout as sleep } from 'node:timers/promises';
import { mapValues } from '../base/collections.ts';
import { UserError } from '../base/errors.ts';
import type { AllocationStub } from '../model/allocations/allocation.ts';
import type { ClusterEvent } from '../model/event.ts';
import type { Deployment } from '../model/jobs/deployment.ts';
import type { JobStub } from '../model/jobs/job-summary.ts';
import type { NodeStub } from '../model/nodes/node.ts';
import type { Evaluation } from '../model/scheduling/evaluation.ts';
import type { Api, Query, Reply } from './api/api.ts';
import { unless } from './api/unless.ts';
import { eventStream } from './event-stream.ts';

/** By the topic whose events keep each up to date. */
export interface ClusterLists {
  /** The one that was asked for, which may be `*`. */
  readonly namespace?: string;
  readonly Allocation: readonly AllocationStub[];
  readonly Job: readonly JobStub[];
  /** Undefined if the token may not read them. */
  readonly Node: readonly NodeStub[] | undefined;
  readonly Deployment?: readonly Deployment[];
  /** Only the blocked ones, since the history can be long. */
  readonly Evaluation?: readonly Evaluation[];
}

export interface Listing {
  readonly lists: ClusterLists;
  /** As of which write each list was read. */
  readonly indexes: Readonly<Record<string, number>>;
}

export type ClusterUpdate =
  /** Replaces all that was known. */
  | { readonly kind: 'listed'; readonly lists: ClusterLists }
  | { readonly kind: 'events'; readonly events: readonly ClusterEvent[] }
  /** Events from before the lists were read, as far as the cluster remembers them. They change nothing. */
  | { readonly kind: 'history'; readonly events: readonly ClusterEvent[] }
  /** What is known may be out of date, until the next `listed`. */
  | { readonly kind: 'stale'; readonly reason: string };

export interface Pace {
  readonly firstRetryMs: number;
  readonly longestRetryMs: number;
  /** The stream has heartbeats, so this much silence means a dead connection. */
  readonly silenceMs: number;
  /** No event tells of a garbage-collected allocation. Listing afresh now and then forgets them. */
  readonly listAgainMs: number;
}

const GREETING_MS = 2000;
const [END_OF_PAST_MS, PAST_WITHIN_MS] = [300, 4000];
const PACE: Pace = { firstRetryMs: 250, longestRetryMs: 3000, silenceMs: 45_000, listAgainMs: 300_000 };

/** `told` has the index of each topic's last event. A list that is older would undo what has been shown. */
export async function listCluster(
  api: Api,
  signal?: AbortSignal,
  told?: ReadonlyMap<string, number>,
): Promise<Listing> {
  const list = <Row>(topic: string, path: string, query?: Query): Promise<Reply<Row[]>> =>
    api.call(path, { query, signal, notBefore: told?.get(topic) });
  const [Allocation, Job, Node, Deployment, Evaluation] = await Promise.all([
    list<AllocationStub>('Allocation', '/v1/allocations', { resources: true }),
    list<JobStub>('Job', '/v1/jobs'),
    unless('forbidden', list<NodeStub>('Node', '/v1/nodes', { resources: true })),
    list<Deployment>('Deployment', '/v1/deployments'),
    list<Evaluation>('Evaluation', '/v1/evaluations', { status: 'blocked' }),
  ]);
  return {
    lists: {
      namespace: api.scope.namespace,
      Allocation: Allocation.value,
      Job: Job.value,
      Node: Node?.value,
      Deployment: Deployment.value,
      Evaluation: Evaluation.value,
    },
    // A topic that the token may not see would silence the whole stream.
    indexes: mapValues({ Allocation, Job, Deployment, Evaluation, ...(Node && { Node }) }, ({ index }) => index),
  };
}

/** Tells of every change after `first`, until `signal` aborts. It reconnects by itself. */
export async function* followCluster(
  api: Api,
  first: Listing,
  signal: AbortSignal,
  pace = PACE,
): AsyncGenerator<ClusterUpdate> {
  let listing: Listing | undefined = first;
  let retryMs = pace.firstRetryMs;
  const told = new Map<string, number>();
  while (!signal.aborted) {
    const silence = new AbortController();
    const watchdog = setTimeout(() => silence.abort(), pace.silenceMs);
    const connection = AbortSignal.any([signal, silence.signal]);
    try {
      if (!listing) {
        listing = await listCluster(api, connection, told);
        told.clear();
        yield { kind: 'listed', lists: listing.lists };
      }
      const listAgainAt = Date.now() + pace.listAgainMs;
      for await (const { history, events } of batchesAround(api, listing, connection)) {
        watchdog.refresh();
        retryMs = pace.firstRetryMs;
        for (const { Topic, Index } of events) told.set(Topic, Index);
        if (history.length > 0) yield { kind: 'history', events: history };
        if (events.length > 0) yield { kind: 'events', events };
        if (Date.now() >= listAgainAt) break;
      }
    } catch (error) {
      if (signal.aborted) return;
      if (!(error instanceof UserError || silence.signal.aborted)) throw error;
      yield {
        kind: 'stale',
        reason: error instanceof UserError ? error.message : `No word from ${api.endpoint.name}.`,
      };
      await sleep(retryMs, undefined, { signal }).catch(() => {});
      retryMs = Math.min(retryMs * 2, pace.longestRetryMs);
    } finally {
      clearTimeout(watchdog);
      listing = undefined;
    }
  }
}

/** The last `count` events that the cluster remembers. Nothing marks their end but a pause, which a busy one never makes. */
export async function pastEvents(
  api: Api,
  { topics, count }: { readonly topics: readonly string[]; readonly count: number },
  signal: AbortSignal,
): Promise<ClusterEvent[]> {
  const silence = new AbortController();
  const batches = eventStream(
    api,
    { topics, index: 1, greetingMs: GREETING_MS },
    AbortSignal.any([signal, silence.signal]),
  );
  const limit = setTimeout(() => silence.abort(), PAST_WITHIN_MS);
  let pause: NodeJS.Timeout | undefined;
  let events: ClusterEvent[] = [];
  try {
    for await (const { Events = [] } of batches) {
      events = [...events, ...Events].slice(-count);
      clearTimeout(pause);
      pause = setTimeout(() => silence.abort(), END_OF_PAST_MS);
    }
  } catch (error) {
    if (!silence.signal.aborted) throw error;
  } finally {
    clearTimeout(limit);
    clearTimeout(pause);
  }
  return events;
}

/** A heartbeat is an empty batch. The stream starts at the oldest list, so what a newer one holds already is history. */
async function* batchesAround(
  api: Api,
  { indexes }: Listing,
  signal: AbortSignal,
): AsyncGenerator<Record<'history' | 'events', ClusterEvent[]>, never> {
  const [oldest, newest] = [Math.min(...Object.values(indexes)), Math.max(...Object.values(indexes))];
  const wanted = { topics: [...Object.keys(indexes), 'Service'], index: Math.max(1, oldest), greetingMs: GREETING_MS };
  // Services are listed later, if at all.
  const isNews = ({ Topic, Index }: ClusterEvent): boolean => Index > (indexes[Topic] ?? newest);
  for await (const { Events = [] } of eventStream(api, wanted, signal)) {
    yield { history: Events.filter((event) => !isNews(event)), events: Events.filter(isNews) };
  }
  throw new UserError(`Lost the connection to ${api.endpoint.name}.`, { code: 'unavailable' });
}
