import type { Nanos } from '../../base/time.ts';
import type { Deployment } from '../../model/deployment.ts';
import { jobKey } from '../../model/record.ts';
import { advanceDeployment } from '../../scheduler/deployment-progress.ts';
import { putAllocation, putWish, withJob } from '../allocations.ts';
import { currentDeployment } from '../deployments.ts';
import { requestEvaluation } from '../evaluations.ts';
import { markStable, putVersionLike, versionsOf } from '../job-versions.ts';
import type { Transaction } from '../transaction.ts';
import type { Loop } from './runner.ts';

export const deploymentLoop: Loop = {
  name: 'deployment',
  cause: 'DeploymentStatusUpdate',
  wakesOn: ['deployments', 'allocations'],

  pass(tx) {
    const times = tx.deployments.find({ active: true }).flatMap((deployment) => advance(tx, deployment) ?? []);
    return times.length > 0 ? Math.min(...times) : undefined;
  },
};

function advance(tx: Transaction, deployment: Deployment): Nanos | undefined {
  const job = tx.jobs.get(jobKey(deployment));
  // The job has moved on, and the evaluation that came with the change is about to cancel this deployment.
  if (!job || currentDeployment(tx, deployment)?.ID !== deployment.ID) return undefined;
  const allocations = tx.allocations.find({ deployment: deployment.ID }).map((stored) => withJob(tx, stored));
  const stableJob = versionsOf(tx, job).find(({ Stable, Version }) => Stable && Version < job.Version);
  const next = advanceDeployment({ deployment, job, allocations, stableJob }, tx.now);

  for (const allocation of next.allocations) {
    // A promoted canary's node has to swap its service tags.
    const wasPromoted =
      tx.allocations.get(allocation.ID)?.DeploymentStatus?.Canary && !allocation.DeploymentStatus?.Canary;
    (wasPromoted ? putWish : putAllocation)(tx, allocation);
  }
  if (next.deployment !== deployment) tx.deployments.put({ ...next.deployment, ModifyTime: tx.now });
  if (next.deployment.Status === 'successful') markStable(tx, job);
  if (next.revertTo) putVersionLike(tx, next.revertTo);
  if (next.needsEvaluation || next.revertTo)
    requestEvaluation(tx, deployment, 'deployment-watcher', { DeploymentID: deployment.ID });
  return next.wakeAt;
}
