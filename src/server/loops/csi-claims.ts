import { setMaxListeners } from 'node:events';
import { remember } from '../../base/collections.ts';
import { type Nanos, SECOND } from '../../base/time.ts';
import { type ClaimFailure, type CsiClaim, claimKey } from '../../model/volumes/csi-claim.ts';
import { pauseLeft } from '../../model/volumes/csi-claim-steps.ts';
import { advanceClaim } from '../csi/claim-calls.ts';
import { busyClaims } from '../csi/claims.ts';
import type { Server } from '../server.ts';

const RETRY_UNSAVED_AFTER: Nanos = SECOND;

/**
 * Attaches the volumes of new claims and frees those of allocations that are over. Unlike the other loops it waits for
 * plugins, so it works outside any write, on each claim by itself. It remembers only its calls and its pauses.
 */
export class ClaimLoop {
  readonly #server: Server;
  readonly #stopped = new AbortController();
  readonly #unsubscribe: () => void;
  /** By the claims' keys. */
  readonly #underWay = new Set<string>();
  /** This and `#pausedUntil` go by `Clock.elapsed`. */
  readonly #retryTimes = new WeakMap<ClaimFailure, Nanos>();
  #cancelTimer: (() => void) | undefined;
  #pausedUntil: Nanos = 0;

  constructor(server: Server) {
    this.#server = server;
    setMaxListeners(0, this.#stopped.signal);
    this.#unsubscribe = server.subscribe((changes) => {
      if (changes.touches(server.state.csiClaims)) this.#pass();
    });
    this.#pass();
  }

  stop(): void {
    this.#stopped.abort();
    this.#unsubscribe();
    this.#cancelTimer?.();
  }

  #pass(): void {
    if (this.#stopped.signal.aborted) return;
    const { state, options } = this.#server;
    const now = options.clock.elapsed();
    let wakeAt = Number.POSITIVE_INFINITY;
    for (const claim of busyClaims(state)) {
      if (this.#underWay.has(claimKey(claim))) continue;
      const dueAt = Math.max(this.#retryTimeOf(claim, now), this.#pausedUntil);
      if (dueAt <= now) void this.#advance(claim);
      else wakeAt = Math.min(wakeAt, dueAt);
    }
    this.#cancelTimer?.();
    if (Number.isFinite(wakeAt)) this.#cancelTimer = options.clock.after(wakeAt - now, () => this.#pass());
  }

  #retryTimeOf({ Failure }: CsiClaim, elapsed: Nanos): Nanos {
    const { clock } = this.#server.options;
    return Failure ? remember(this.#retryTimes, Failure, () => elapsed + pauseLeft(Failure, clock.now())) : 0;
  }

  async #advance(claim: CsiClaim): Promise<void> {
    this.#underWay.add(claimKey(claim));
    try {
      await advanceClaim(this.#server, claim, this.#stopped.signal);
    } catch {
      // The store cannot be written to, so the claim cannot hold its own back-off.
      this.#pausedUntil = this.#server.options.clock.elapsed() + RETRY_UNSAVED_AFTER;
    }
    this.#underWay.delete(claimKey(claim));
    this.#pass();
  }
}
