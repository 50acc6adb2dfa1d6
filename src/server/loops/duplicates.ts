import { groupBy } from '../../base/collections.ts';
import { runsOnEveryNode } from '../../jobspec/job-types.ts';
import { isLive } from '../../model/allocations/allocation.ts';
import { jobKey } from '../../model/record.ts';
import { isCanary } from '../../scheduler/health.ts';
import type { StoredAllocation } from '../../state/tables.ts';
import { withJob } from '../allocations/allocations.ts';
import { requestEvaluations } from '../scheduling/evaluations.ts';
import type { Loop } from './runner.ts';

/** No plan gives a name twice, so one look at start-up is enough. The scheduler chooses which holder stays. */
export const duplicateLoop: Loop = {
  name: 'duplicate',
  cause: 'EvaluationUpdated',
  wakesOn: [],

  pass(tx) {
    const slotOf = (stored: StoredAllocation): string => {
      const each = withJob(tx, stored);
      return JSON.stringify([jobKey(each), each.Name, runsOnEveryNode(each.Job) ? each.NodeID : isCanary(each)]);
    };
    const live = tx.allocations.find({ ended: false, wanted: true }).filter(isLive);
    const duplicates = [...groupBy(live, slotOf).values()].flatMap((holders) => holders.slice(1));
    requestEvaluations(tx, duplicates, 'alloc-failure');
    return undefined;
  },
};
