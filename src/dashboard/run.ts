import type { Api } from '../client/api.ts';
import { followCluster, listCluster } from '../client/events.ts';
import { systemClock } from '../system/clock.ts';
import { ClusterModel } from './model.ts';
import { formatSnapshot, type Subject } from './text.ts';

export async function snapshotOf(api: Api, subject: Subject): Promise<string> {
  const { lists } = await listCluster(api);
  return formatSnapshot(new ClusterModel(lists).snapshot(), subject, systemClock.now());
}

/** A cluster that cannot be read at the start is an ordinary error. Later, it only makes the view stale. */
export async function runDashboard(api: Api, subject: Subject, interrupted: AbortSignal): Promise<void> {
  const first = await listCluster(api, interrupted);
  // With this set, Ink looks for React's developer tools as it loads.
  delete process.env.DEV;
  const { showOnScreen } = await import('./screen.tsx');
  interrupted.throwIfAborted();

  const model = new ClusterModel(first.lists);
  const either = new AbortController();
  const signal = AbortSignal.any([interrupted, either.signal]);
  const follow = async (): Promise<void> => {
    for await (const update of followCluster(api, first, signal)) model.apply(update, systemClock.now());
  };
  const parts = [showOnScreen({ model, subject, clock: systemClock }, signal), follow()];
  // Whichever ends first ends the other, and the terminal is back before any failure is shown on it.
  await Promise.allSettled(parts.map((part) => part.finally(() => either.abort())));
  await Promise.all(parts);
}
