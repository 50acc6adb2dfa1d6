import { setMaxListeners } from 'node:events';
import { PassThrough, Readable } from 'node:stream';
import type { Namespace } from '../model/access/namespace.ts';
import type { EventBatch } from '../model/event.ts';
import { DEFAULT_NAMESPACE } from '../model/record.ts';
import type { Api } from './api/api.ts';
import { jsonLines } from './api/json-stream.ts';

export interface Subscription {
  readonly topics: readonly string[];
  readonly index: number;
  /** Nomad greets a subscriber at once. With no word for this long, it has refused. */
  readonly greetingMs: number;
}

/**
 * The event stream of the namespace in scope. Nomad refuses one of all namespaces, by silence alone, to a token that
 * may read only some. Each of those is then followed by itself.
 */
export async function* eventStream(api: Api, wanted: Subscription, signal: AbortSignal): AsyncGenerator<EventBatch> {
  const refusal = new AbortController();
  const mayBeRefused = api.spansNamespaces && !api.endpoint.isLocal;
  const patience = mayBeRefused ? setTimeout(() => refusal.abort(), wanted.greetingMs) : undefined;
  try {
    for await (const batch of open(api, wanted, AbortSignal.any([signal, refusal.signal]))) {
      clearTimeout(patience);
      yield batch;
    }
  } catch (error) {
    if (!refusal.signal.aborted) throw error;
  } finally {
    clearTimeout(patience);
  }
  if (refusal.signal.aborted) yield* byNamespace(api, wanted, signal);
}

const open = (api: Api, { topics, index }: Subscription, signal: AbortSignal): AsyncGenerator<EventBatch> =>
  jsonLines(api.stream('/v1/event/stream', { topic: topics, index }, signal));

/** It ends, or fails, as soon as one of the streams does. */
async function* byNamespace(api: Api, wanted: Subscription, signal: AbortSignal): AsyncGenerator<EventBatch> {
  const namespaces = (await api.get<Namespace[] | null>('/v1/namespaces', {}, signal)) ?? [];
  const over = new AbortController();
  const either = AbortSignal.any([signal, over.signal]);
  setMaxListeners(0, either);
  const merged = new PassThrough({ objectMode: true }).setMaxListeners(0);
  const parts = namespaces.map(({ Name }) => ({ Name, topics: wanted.topics.filter((topic) => topic !== 'Node') }));
  // Every namespace would tell of the same nodes, and one whose jobs the token may not read, of none.
  if (wanted.topics.includes('Node')) parts.push({ Name: DEFAULT_NAMESPACE, topics: ['Node'] });
  for (const { Name, topics } of parts) {
    Readable.from(open(api.within(Name), { ...wanted, topics }, either))
      .on('error', (error) => merged.destroy(error))
      .pipe(merged);
  }
  try {
    if (parts.length > 0) yield* merged;
  } finally {
    over.abort();
  }
}
