import type { Clock } from '../base/clock.ts';
import type { Api } from '../client/api.ts';
import { followCluster, type Listing } from '../client/events.ts';
import type { ClusterModel } from './model.ts';

/** Keeps the model up to date from `first` on, until `signal` aborts. */
export async function feed(
  model: ClusterModel,
  api: Api,
  first: Listing,
  clock: Clock,
  signal: AbortSignal,
): Promise<void> {
  for await (const update of followCluster(api, first, signal)) {
    if (!signal.aborted) model.apply(update, clock.now());
  }
}
