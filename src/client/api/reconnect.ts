import { setTimeout as sleep } from 'node:timers/promises';
import { systemCodeOf, UserError } from '../../base/errors.ts';
import type { Linked } from '../../model/link.ts';
import type { Api } from './api.ts';

export interface Patience {
  readonly retryMs: number;
  /** Whoever killed the local agent has this long to start it again in their own way. */
  readonly reviveAfterMs: number;
  readonly giveUpAfterMs: number;
}

const PATIENCE: Patience = { retryMs: 250, reviveAfterMs: 2000, giveUpAfterMs: 120_000 };

/** Nomad answers with status 500 while its servers are away, so only the words tell that from other failures. */
const SERVERS_AWAY = /no cluster leader|no servers|not ready to serve|rpc error: .*(EOF|connection re(fused|set))/i;

/** Yields what `follow` yields, and begins it again after a lost connection. Meanwhile the last state says so. */
export async function* reconnecting<State extends object>(
  api: Api,
  signal: AbortSignal,
  follow: (isAgain: boolean) => AsyncIterable<State>,
  patience: Patience = PATIENCE,
): AsyncGenerator<Linked<State>> {
  const cluster = api.endpoint.name;
  let last: State | undefined;
  let lostAtMs: number | undefined;
  for (let outages = 0; ; ) {
    try {
      for await (last of follow(outages > 0)) {
        lostAtMs = undefined;
        yield outages > 0 ? { ...last, link: { cluster, outages, isLost: false } } : last;
      }
      return;
    } catch (error) {
      if (signal.aborted || !isOutage(error, lostAtMs !== undefined)) throw error;
      if (lostAtMs === undefined) {
        lostAtMs = Date.now();
        outages++;
        if (last) yield { ...last, link: { cluster, outages, isLost: true } };
      }
      const awayMs = Date.now() - lostAtMs;
      if (awayMs >= patience.giveUpAfterMs) throw error;
      if (awayMs >= patience.reviveAfterMs && wasKilled(error)) await api.endpoint.start?.();
      await sleep(patience.retryMs, undefined, { signal });
    }
  }
}

/** A cluster on its way back, or a proxy before it, may fail in any way. */
const isOutage = (error: unknown, isUnderWay: boolean): error is UserError =>
  error instanceof UserError &&
  (error.code === 'unavailable' || (error.code === 'failed' && (isUnderWay || SERVERS_AWAY.test(error.message))));

/** An agent that was told to end takes its socket with it, and is left to rest. */
const wasKilled = ({ cause }: UserError): boolean => systemCodeOf(cause) === 'ECONNREFUSED';
