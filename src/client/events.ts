import { setTimeout as sleep } from 'node:timers/promises';
import { UserError } from '../base/errors.ts';
import type { AllocationStub } from '../model/allocation.ts';
import type { ClusterEvent, EventBatch } from '../model/event.ts';
import type { JobStub } from '../model/job-summary.ts';
import type { NodeStub } from '../model/node.ts';
import type { Api } from './api.ts';
import { jsonLines } from './json-stream.ts';
import { unless } from './unless.ts';

/** By the topic whose events keep each up to date. */
export interface ClusterLists {
  readonly Allocation: readonly AllocationStub[];
  readonly Job: readonly JobStub[];
  /** Undefined if the token may not read them. */
  readonly Node: readonly NodeStub[] | undefined;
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

const PACE: Pace = { firstRetryMs: 250, longestRetryMs: 3000, silenceMs: 45_000, listAgainMs: 300_000 };

export async function listCluster(api: Api, signal?: AbortSignal): Promise<Listing> {
  const [allocations, jobs, nodes] = await Promise.all([
    api.call<AllocationStub[]>('/v1/allocations', { signal }),
    api.call<JobStub[]>('/v1/jobs', { signal }),
    unless('forbidden', api.call<NodeStub[]>('/v1/nodes', { signal })),
  ]);
  return {
    lists: { Allocation: allocations.value, Job: jobs.value, Node: nodes?.value },
    indexes: { Allocation: allocations.index, Job: jobs.index, ...(nodes && { Node: nodes.index }) },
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
  while (!signal.aborted) {
    const silence = new AbortController();
    const watchdog = setTimeout(() => silence.abort(), pace.silenceMs);
    const connection = AbortSignal.any([signal, silence.signal]);
    try {
      if (!listing) {
        listing = await listCluster(api, connection);
        yield { kind: 'listed', lists: listing.lists };
      }
      const listAgainAt = Date.now() + pace.listAgainMs;
      for await (const events of eventsAfter(api, listing, connection)) {
        watchdog.refresh();
        retryMs = pace.firstRetryMs;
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

/** A heartbeat is an empty batch. The stream starts at the oldest list, so events that a newer one holds are dropped. */
async function* eventsAfter(
  api: Api,
  { indexes }: Listing,
  signal: AbortSignal,
): AsyncGenerator<ClusterEvent[], never> {
  const query = { topic: Object.keys(indexes), index: Math.max(1, Math.min(...Object.values(indexes))) };
  for await (const { Events } of jsonLines<EventBatch>(api.stream('/v1/event/stream', query, signal))) {
    yield (Events ?? []).filter(({ Topic, Index }) => Index > (indexes[Topic] ?? 0));
  }
  throw new UserError(`Lost the connection to ${api.endpoint.name}.`, { code: 'unavailable' });
}
