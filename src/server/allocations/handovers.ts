import { isDeepStrictEqual } from 'node:util';
import { sortBy } from '../../base/collections.ts';
import { type Allocation, hasEnded, isLive } from '../../model/allocations/allocation.ts';
import { describeWait, hangsInDriver, isStranded, isStuck, type Wait } from '../../model/allocations/stuck.ts';
import { Handover } from '../../scheduler/handover.ts';
import type { Change } from '../../state/changes.ts';
import type { StoredAllocation } from '../../state/tables.ts';
import { takeClaims } from '../csi/claims.ts';
import { requestEvaluations } from '../scheduling/evaluations.ts';
import type { Transaction } from '../transaction.ts';
import { putWish, withJob } from './allocations.ts';

/**
 * Holds back a new allocation while another has what it needs, and lets it go when that is over.
 * One that has been let go is never held again, so one that waits has certainly not started.
 */
export function settleHandovers(tx: Transaction): void {
  const changes = tx.changes.in(tx.allocations);
  const awaited = [tx.nodes, tx.csiVolumes, tx.csiClaims];
  if (!awaited.some((table) => tx.changes.touches(table)) && !changes.some(mayAlterWaits)) return;
  const created = changes.flatMap(({ before, after }) => (!before && after && isLive(after) ? after : []));
  const undecided = [...sortBy(tx.allocations.find({ waiting: true }), ({ CreateIndex }) => CreateIndex), ...created];
  const toEvaluate = changes.flatMap(({ before, after }) => (after && isStuck(after) && !before?.Stuck ? after : []));
  if (undecided.length > 0) toEvaluate.push(...decide(tx, undecided).filter(isStranded));
  requestEvaluations(tx, [...toEvaluate, ...newlyHanging(tx)], 'alloc-failure');
}

const newlyHanging = (tx: Transaction): StoredAllocation[] =>
  tx.changes.in(tx.nodes).flatMap(({ before, after }) => {
    if (!before || !after || isDeepStrictEqual(before.Drivers, after.Drivers)) return [];
    return tx.allocations
      .find({ node: after.ID, ended: false })
      .filter((each) => hangsInDriver(withJob(tx, each), after));
  });

const mayAlterWaits = ({ before, after }: Change<StoredAllocation>): boolean =>
  !before ||
  !after ||
  before.DesiredStatus !== after.DesiredStatus ||
  hasEnded(before) !== hasEnded(after) ||
  isStuck(before) !== isStuck(after) ||
  (after.ClientStatus === 'unknown' && before.ClientStatus !== 'unknown');

/** Gives those whose wait has changed. */
function decide(tx: Transaction, undecided: readonly StoredAllocation[]): StoredAllocation[] {
  const handover = new Handover(
    {
      stopping: tx.allocations.find({ ended: false, wanted: false }).map((stored) => withJob(tx, stored)),
      allocation: (id) => tx.allocations.get(id),
      node: (id) => tx.nodes.get(id),
      allocationsOn: (node) => tx.allocations.find({ node, ended: false }),
    },
    new Set(undecided.map(({ ID }) => ID)),
  );
  return undecided.flatMap((stored) => {
    const allocation = withJob(tx, stored);
    const Waiting = handover.waitOf(allocation) ?? takeClaims(tx, allocation);
    if (isDeepStrictEqual(Waiting, stored.Waiting)) return [];
    putWish(tx, withWait(allocation, Waiting));
    return { ...stored, Waiting };
  });
}

/** The description is all that Nomad's clients show of it. */
function withWait({ Waiting: _, ClientDescription: __, ...allocation }: Allocation, wait?: Wait): Allocation {
  return wait ? { ...allocation, Waiting: wait, ClientDescription: describeWait(wait) } : allocation;
}
