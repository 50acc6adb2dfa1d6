// Counting a large cluster afresh for each plan would take most of the scheduler's time, so one count is kept up.

import { type Allocation, hasEnded } from '../../model/allocations/allocation.ts';
import type { Node } from '../../model/nodes/node.ts';
import { Ledger } from '../../scheduler/placement/ledger.ts';
import type { State } from '../../state/tables.ts';
import { withJob } from '../allocations/allocations.ts';
import { atlasOf } from './standing-atlas.ts';

const standing = new WeakMap<State['allocations'], StandingLedger>();

/** A ledger of every allocation that has not ended but `own`, for one plan. The caller may change it. */
export function ledgerWithout(own: readonly Allocation[], state: State): Ledger {
  const kept = standing.get(state.allocations) ?? new StandingLedger(state.allocations.watchKeys());
  standing.set(state.allocations, kept);
  return kept.upToDate(state).without(own.filter((each) => !hasEnded(each)));
}

const haveSameKeys = (a: ReadonlyMap<string, Node>, b: ReadonlyMap<string, Node>): boolean =>
  a.size === b.size && [...a.keys()].every((key) => b.has(key));

class StandingLedger {
  /** Of the allocations that may differ from what was counted. */
  readonly #stale: Set<string>;
  readonly #counted = new Map<string, Allocation>();
  #nodes: ReadonlyMap<string, Node> = new Map();
  #ledger: Ledger | undefined;

  constructor(stale: Set<string>) {
    this.#stale = stale;
  }

  upToDate(state: State): Ledger {
    const { byId } = atlasOf(state);
    if (!this.#ledger) for (const id of state.allocations.distinct('key', { ended: false })) this.#stale.add(id);
    // What a core is counted under depends on its node.
    if (!this.#ledger || (byId !== this.#nodes && !haveSameKeys(byId, this.#nodes)))
      this.#ledger = new Ledger(byId, this.#counted.values());
    this.#nodes = byId;
    for (const id of this.#stale) this.#recount(id, state, this.#ledger);
    this.#stale.clear();
    return this.#ledger;
  }

  #recount(id: string, state: State, ledger: Ledger): void {
    const [before, stored] = [this.#counted.get(id), state.allocations.get(id)];
    const now = stored && !hasEnded(stored) ? withJob(state, stored) : undefined;
    if (before) ledger.count(before, -1);
    if (now) ledger.count(now, 1);
    if (now) this.#counted.set(id, now);
    else this.#counted.delete(id);
  }
}
