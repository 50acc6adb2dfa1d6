// Failures that pass, and how long to wait for that.

import { setTimeout as sleep } from 'node:timers/promises';
import type { Endpoint } from './endpoint.ts';

/** An answer with a status of 300 or more. */
export interface Refusal {
  readonly status: number;
  readonly said: string;
  readonly retryAfter?: string;
}

export const isBareDenial = (said: string): boolean => /^(rpc error: )*Permission denied$/.test(said);

export interface Setback {
  /** To follow the cluster's name. */
  readonly trouble: string;
  /** Whether the request was turned away before anything was done. Only then is a write sent again. */
  readonly didNothing: boolean;
}

/** In all, for one request. An election takes a few seconds. */
export const LONGEST_WAIT_MS = 30_000;
const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 3000;

// Nomad answers all of these with status 500, so only the words tell them from other failures.
// They are anchored, since other messages quote what a job says.
const NO_LEADER = /^(rpc error: )*(No cluster leader|Not ready to serve consistent reads)$/;
const NO_SERVER = /^(rpc error: )*no servers$/;
export const NO_REGION = /^(rpc error: )*No path to region$/;
const LEADER_LOST =
  /(^|: )(leadership lost while committing log|leadership transfer in progress|node is not the leader|raft is already shutdown|timed out enqueuing operation)$/;
const SERVER_LOST =
  /^rpc error: .*(EOF|connection re(fused|set)|broken pipe|i\/o (timeout|deadline)|(session shutdown|stream closed)$)/;
const FROM_A_PROXY = /^$|^\s*<|^upstream connect error|^no (healthy upstream|available server)|^Service Unavailable/i;

export function setbackIn({ status, said }: Refusal): Setback | undefined {
  if (status === 429) return { trouble: 'is turning requests away as too many', didNothing: true };
  if (status === 502 || status === 504 || (status === 503 && FROM_A_PROXY.test(said)))
    return { trouble: `does not answer its proxy (status ${status})`, didNothing: false };
  if (status !== 500) return undefined;
  if (NO_LEADER.test(said)) return { trouble: 'has no leader', didNothing: true };
  if (NO_SERVER.test(said)) return { trouble: 'has no server within reach', didNothing: true };
  if (NO_REGION.test(said)) return { trouble: 'cannot reach that region', didNothing: true };
  if (LEADER_LOST.test(said)) return { trouble: 'lost its leader', didNothing: false };
  if (SERVER_LOST.test(said)) return { trouble: 'lost touch with a server', didNothing: false };
  return undefined;
}

/** Many requests meet the same trouble at once, and the person is told once. */
const told = new WeakSet<object>();

/** The pauses between the attempts at one request. */
export class Backoff {
  readonly #endpoint: Endpoint;
  #pauseMs = FIRST_PAUSE_MS;
  #deadlineMs: number | undefined;

  constructor(endpoint: Endpoint) {
    this.#endpoint = endpoint;
  }

  /** False, at once, if the next attempt would come too late. */
  async pause(trouble: string, retryAfter: string | undefined, signal: AbortSignal | undefined): Promise<boolean> {
    const { name, patience } = this.#endpoint;
    if (!patience) return false;
    this.#deadlineMs ??= performance.now() + patience.totalMs;
    // The jitter keeps requests that were refused together from coming back together.
    const pauseMs = Math.max(askedForMs(retryAfter), this.#pauseMs * (0.5 + Math.random() / 2));
    if (performance.now() + pauseMs > this.#deadlineMs) return false;
    if (!told.has(patience))
      patience.announce?.(`Waiting up to ${patience.totalMs / 1000} s, since ${name} ${trouble}.`);
    told.add(patience);
    this.#pauseMs = Math.min(this.#pauseMs * 2, LONGEST_PAUSE_MS);
    await sleep(pauseMs, undefined, { signal });
    return true;
  }
}

/** `Retry-After` holds seconds or a date. */
const askedForMs = (retryAfter = ''): number =>
  /^\d+$/.test(retryAfter) ? Number(retryAfter) * 1000 : Date.parse(retryAfter) - Date.now() || 0;
