import { UserError } from '../../base/errors.ts';
import { type Allocation, type DesiredTransition, mayBeLive } from '../../model/allocations/allocation.ts';
import { isStuck } from '../../model/allocations/stuck.ts';
import type { JobWriteResult } from '../../model/jobs/job-requests.ts';
import { awaitsDispatch, launchesJobs } from '../../model/jobs/launch.ts';
import { type JobKey, jobKey } from '../../model/record.ts';
import { stopRequest } from '../../scheduler/stop-request.ts';
import { evaluated } from '../jobs/jobs.ts';
import { allocationById, jobByKey } from '../lookups.ts';
import { commandFor } from '../namespace-lookups.ts';
import { requestEvaluation } from '../scheduling/evaluations.ts';
import type { Server } from '../server.ts';
import type { Transaction } from '../transaction.ts';
import { putWish, withJob } from './allocations.ts';

export const stopAllocation = (
  server: Server,
  id: string,
  { noShutdownDelay, reschedule = true }: { readonly noShutdownDelay?: boolean; readonly reschedule?: boolean } = {},
): Promise<Pick<JobWriteResult, 'EvalID' | 'Index'>> =>
  server.write('AllocationUpdateDesiredStatus', (tx) => {
    const allocation = allocationById(tx, id);
    if (mayBeLive(allocation)) {
      request(tx, allocation, {
        Reschedule: allocation.DesiredTransition?.Reschedule ?? false,
        ...stopRequest(allocation, tx.now, reschedule),
        NoShutdownDelay: Boolean(noShutdownDelay || allocation.DesiredTransition?.NoShutdownDelay),
      });
    }
    return { EvalID: requestEvaluation(tx, allocation, 'alloc-stop').ID, Index: tx.index };
  });

/** With `forceReschedule`, failed allocations are replaced now, whatever their delay and their attempts. */
export const evaluateJob = (
  server: Server,
  key: JobKey,
  { forceReschedule }: { readonly forceReschedule?: boolean } = {},
): Promise<JobWriteResult> =>
  server.write('AllocationUpdateDesiredStatus', (tx) => {
    const job = jobByKey(tx, key);
    if (launchesJobs(job)) {
      const [kind, command] = awaitsDispatch(job) ? ['parameterized', 'dispatch'] : ['periodic', 'periodic force'];
      throw new UserError(`can't evaluate ${kind} job`, {
        code: 'invalid',
        next: `It runs nothing itself. Launch it with: ${commandFor(tx, job, `job ${command}`, job.ID)}`,
      });
    }
    const wanted = forceReschedule ? tx.allocations.find({ job: jobKey(key), wanted: true }) : [];
    for (const each of wanted) {
      const hasFailed = each.ClientStatus === 'failed' || isStuck(each);
      if (hasFailed && !each.NextAllocation) request(tx, withJob(tx, each), { ForceReschedule: true });
    }
    return evaluated(tx, job, 'job-register');
  });

const request = (tx: Transaction, allocation: Allocation, transition: DesiredTransition): void =>
  putWish(tx, { ...allocation, DesiredTransition: { ...allocation.DesiredTransition, ...transition } });
