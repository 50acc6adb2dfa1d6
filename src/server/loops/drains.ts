import { groupBy } from '../../base/collections.ts';
import { type AllocationRecord, isWanted } from '../../model/allocations/allocation.ts';
import { jobKey } from '../../model/record.ts';
import { advanceDrains } from '../../scheduler/drain.ts';
import { putAllocation, withJob } from '../allocations/allocations.ts';
import { nodeById } from '../lookups.ts';
import { completeDrain, noteFailingRelease } from '../nodes/drains.ts';
import { requestEvaluations } from '../scheduling/evaluations.ts';
import { csiView } from '../scheduling/job-view.ts';
import { atlasOf } from '../scheduling/standing-atlas.ts';
import type { Loop } from './runner.ts';

const awaitsScheduler = (allocation: AllocationRecord): boolean =>
  isWanted(allocation) && Boolean(allocation.DesiredTransition?.Migrate);

export const drainLoop: Loop = {
  name: 'drain',
  cause: 'NodeDrain',
  wakesOn: ['nodes', 'allocations', 'jobs', 'csiClaims'],
  isPaced: true,

  pass(tx) {
    const nodes = tx.nodes.find({ draining: true });
    if (nodes.length === 0) return undefined;
    const present = nodes.flatMap(({ ID }) => tx.allocations.find({ node: ID, ended: false }));
    // In a large drain most jobs wait for the scheduler, and until it has acted there is nothing to judge or move.
    const allocations = [...groupBy(present, jobKey)]
      .flatMap(([job, own]) => (own.every(awaitsScheduler) ? own : tx.allocations.find({ job, ended: false })))
      .map((stored) => withJob(tx, stored));
    const storage = { csi: csiView(tx), nodes: atlasOf(tx).nodes };
    const { migrate, judged, completed, wakeAt } = advanceDrains(
      { nodes, allocations, jobOf: (key) => tx.jobs.get(jobKey(key)), storage },
      tx.now,
    );

    for (const allocation of [...judged, ...migrate]) putAllocation(tx, allocation);
    requestEvaluations(tx, migrate, 'node-drain');
    for (const node of nodes) noteFailingRelease(tx, node);
    for (const id of completed) completeDrain(tx, nodeById(tx, id));
    return wakeAt;
  },
};
