import type { Nanos } from '../../base/time.ts';
import { readChecks } from '../../client/allocations/details.ts';
import { MOST_ALLOCATIONS_ASKED } from '../../client/allocations/present-health.ts';
import type { Session } from '../session.ts';
import { type Asked, promptly, Rounds } from './rounds.ts';

/** Gives the model the checks of the allocations in view, on a cluster that does not tell their health. */
export class CheckWatch {
  readonly #session: Session;
  readonly #rounds: Rounds;
  /** Of those in view. */
  #askedAt = new Map<string, Nanos | undefined>();

  constructor(session: Session) {
    this.#session = session;
    this.#rounds = new Rounds(session.clock, {
      askedAt: (id) => this.#askedAt.get(id),
      ask: (each) => this.#ask(each),
    });
  }

  want(ids: readonly string[]): void {
    const { model } = this.#session;
    const wanted = [...new Set(ids)].flatMap((id) => model.needingChecks(id) ?? []).slice(0, MOST_ALLOCATIONS_ASKED);
    this.#askedAt = new Map(wanted.map(({ ID }) => [ID, this.#askedAt.get(ID)]));
    this.#rounds.want(wanted);
  }

  async #ask(allocation: Asked): Promise<void> {
    const { api, model, clock, signal } = this.#session;
    this.#askedAt.set(allocation.ID, clock.now());
    // A node that is down, or a token that may not ask: the row goes without.
    const checks = await promptly(signal, (within) => readChecks(api, allocation, within)).catch(() => undefined);
    if (!signal.aborted) model.takeChecks(allocation.ID, checks);
  }
}
