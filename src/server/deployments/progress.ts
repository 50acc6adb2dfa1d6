import type { Job } from '../../jobspec/types.ts';
import type { Deployment } from '../../model/jobs/deployment.ts';
import { jobKey } from '../../model/record.ts';
import type { Evaluation } from '../../model/scheduling/evaluation.ts';
import type { SteerableView, Steering } from '../../scheduler/deployment-steering.ts';
import { putAllocation, putWish, withJob } from '../allocations/allocations.ts';
import { putStability, putVersionLike, versionsOf } from '../jobs/versions.ts';
import { requestEvaluation } from '../scheduling/evaluations.ts';
import type { Transaction } from '../transaction.ts';
import { currentDeployment } from './deployments.ts';

/** Undefined if the job has moved on: the evaluation that came with that change is about to cancel the deployment. */
export function deploymentView(tx: Transaction, deployment: Deployment): SteerableView | undefined {
  const job = tx.jobs.get(jobKey(deployment));
  if (!job || currentDeployment(tx, deployment)?.ID !== deployment.ID) return undefined;
  const allocations = tx.allocations.find({ deployment: deployment.ID }).map((stored) => withJob(tx, stored));
  return { deployment, job, allocations, stableJob: stableBefore(tx, job) };
}

const stableBefore = (tx: Transaction, job: Job): Job | undefined =>
  versionsOf(tx, job).find(({ Stable, Version }) => Stable && Version < job.Version);

/** Stores a deployment's next step, whether time or a person brought it about. */
export function putProgress(
  tx: Transaction,
  { deployment, job }: SteerableView,
  next: Steering,
): Evaluation | undefined {
  for (const allocation of next.allocations) {
    // A promoted canary's node has to swap its service tags.
    const wasPromoted =
      tx.allocations.get(allocation.ID)?.DeploymentStatus?.Canary && !allocation.DeploymentStatus?.Canary;
    (wasPromoted ? putWish : putAllocation)(tx, allocation);
  }
  if (next.deployment !== deployment) tx.deployments.put({ ...next.deployment, ModifyTime: tx.now });
  if (next.deployment.Status === 'successful') putStability(tx, job, true);
  if (next.revertTo) putVersionLike(tx, next.revertTo);
  if (!next.needsEvaluation && !next.revertTo) return undefined;
  return requestEvaluation(tx, deployment, 'deployment-watcher', { DeploymentID: deployment.ID });
}
