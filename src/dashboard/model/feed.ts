import { setTimeout as sleep } from 'node:timers/promises';
import type { Clock } from '../../base/clock.ts';
import { UserError } from '../../base/errors.ts';
import type { Api } from '../../client/api/api.ts';
import { followCluster, type Listing } from '../../client/events.ts';
import { type Amounts, allocatedElsewhere, NOTHING } from './capacity.ts';
import type { ClusterModel } from './model.ts';

const ASK_ELSEWHERE_MS = 20_000;

/** Keeps what is known of the cluster up to date, as seen from one namespace. */
export class Feed {
  /** What other namespaces have allocated. */
  elsewhere: Amounts = NOTHING;
  readonly #api: Api;
  readonly #stopped = new AbortController();

  constructor(api: Api) {
    this.#api = api;
  }

  /** Like `countElsewhere`, it goes on until `stop`. */
  async follow(model: ClusterModel, first: Listing, clock: Clock): Promise<void> {
    const { signal } = this.#stopped;
    for await (const update of followCluster(this.#api, first, signal)) {
      if (!signal.aborted) model.apply(update, clock.now());
    }
  }

  async countElsewhere(onNews: () => void): Promise<void> {
    const { signal } = this.#stopped;
    while (!signal.aborted) {
      try {
        this.elsewhere = await allocatedElsewhere(this.#api, signal);
        onNews();
      } catch (error) {
        // The last count stands. If the cluster is away, the model says so.
        if (!(error instanceof UserError || signal.aborted)) throw error;
      }
      await sleep(ASK_ELSEWHERE_MS, undefined, { signal }).catch(() => {});
    }
  }

  stop(): void {
    this.#stopped.abort();
  }
}
