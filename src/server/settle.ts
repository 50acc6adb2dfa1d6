import type { Job } from '../jobspec/types.ts';
import { hasEnded, isLive, isUnknown, isWanted } from '../model/allocations/allocation.ts';
import { launchesJobs } from '../model/jobs/launch.ts';
import { type JobKey, jobKey, keyOfJob } from '../model/record.ts';
import { isOpen } from '../model/scheduling/evaluation.ts';
import { isOverdue } from '../model/volumes/csi-obstacle.ts';
import { settleHandovers } from './allocations/handovers.ts';
import { settleServices } from './catalog/services.ts';
import { settleCsiClaims } from './csi/claims.ts';
import { settleVolumeStates } from './host-volumes/node-volumes.ts';
import { settleVolumeClaims } from './host-volumes/sticky-claims.ts';
import { rescheduleLaunches } from './jobs/periodic.ts';
import { recountChildren, recountSummaries } from './jobs/summaries.ts';
import { settleAbsences } from './nodes/absence.ts';
import type { Transaction } from './transaction.ts';

/** Brings up to date whatever follows from a write's changes, so that no use case has to remember to. */
export function settle(tx: Transaction): void {
  settleAbsences(tx);
  settleServices(tx);
  settleVolumeStates(tx);
  settleVolumeClaims(tx);
  settleCsiClaims(tx);
  settleHandovers(tx);
  wakeBlockedEvaluations(tx);
  recountSummaries(tx);
  restateJobs(tx);
  recountChildren(tx);
  rescheduleLaunches(tx);
}

function wakeBlockedEvaluations(tx: Transaction): void {
  if (!mayUnblock(tx)) return;
  for (const blocked of tx.evaluations.find({ status: 'blocked' }))
    tx.evaluations.put({ ...blocked, Status: 'pending' });
}

const mayUnblock = (tx: Transaction): boolean =>
  tx.changes.touches(tx.nodes) ||
  tx.changes.touches(tx.settings) ||
  tx.changes.touches(tx.hostVolumes) ||
  tx.changes.touches(tx.csiVolumes) ||
  tx.changes.in(tx.volumeClaims).some(({ after }) => !after) ||
  tx.changes
    .in(tx.csiClaims)
    .some(({ before, after }) => !before || !after || isOverdue(before) !== isOverdue(after)) ||
  // A job's own claim stands in its way only until the holder is told to stop, which may be later in the same plan.
  tx.changes
    .in(tx.allocations)
    .some(
      ({ before, after }) =>
        before && after && isWanted(before) && !isWanted(after) && tx.csiClaims.has({ allocation: after.ID }),
    ) ||
  justEnded(tx).length > 0 ||
  // Nobody is evicted for room that is about to come, and this room no longer is.
  tx.changes.in(tx.allocations).some(({ before, after }) => after?.Stuck && !before?.Stuck) ||
  // One that was `unknown` could not be evicted, and now can.
  tx.changes.in(tx.allocations).some(({ before, after }) => before && after && isUnknown(before) && isLive(after)) ||
  // What was displaced now comes back as its own version, which may fit where the new one did not.
  tx.changes.in(tx.deployments).some(({ before, after }) => after?.Status === 'paused' && before?.Status !== 'paused');

const justEnded = (tx: Transaction): string[] =>
  tx.changes
    .in(tx.allocations)
    .flatMap(({ before, after }) => (before && !hasEnded(before) && (!after || hasEnded(after)) ? [before.ID] : []));

function restateJobs(tx: Transaction): void {
  const touched: JobKey[] = [
    ...tx.changes.in(tx.jobs).flatMap(({ after }) => (after ? keyOfJob(after) : [])),
    ...tx.changes.in(tx.allocations).flatMap(({ after }) => after ?? []),
    ...tx.changes.in(tx.evaluations).flatMap(({ before, after }) => after ?? (before && isOpen(before) ? before : [])),
  ];
  for (const key of new Set(touched.map(jobKey))) {
    const job = tx.jobs.get(key);
    if (!job) continue;
    const Status = job.Stop ? 'dead' : statusOfWantedJob(tx, key, job);
    if (Status !== job.Status) tx.jobs.put({ ...job, Status });
  }
}

function statusOfWantedJob(tx: Transaction, job: string, specification: Job): 'pending' | 'running' | 'dead' {
  if (specification.Type === 'system' || launchesJobs(specification)) return 'running';
  if (tx.allocations.has({ job, ended: false, wanted: true })) return 'running';
  return ['pending', 'blocked'].some((status) => tx.evaluations.has({ job, status })) ? 'pending' : 'dead';
}
