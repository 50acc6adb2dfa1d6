import { UserError } from '../../base/errors.ts';
import type { Nanos } from '../../base/time.ts';
import { type DeploymentWriteResult, isActive } from '../../model/jobs/deployment.ts';
import { shortId } from '../../model/record.ts';
import {
  failed,
  judged,
  paused,
  promoted,
  resumed,
  type SteerableView,
  type Steering,
  type Verdicts,
} from '../../scheduler/deployment-steering.ts';
import { deploymentById } from '../lookups.ts';
import type { Server } from '../server.ts';
import type { Cause } from '../transaction.ts';
import { deploymentView, putProgress } from './progress.ts';

type Result = Promise<DeploymentWriteResult>;

/** With no groups named, promotes all that wait. */
export const promoteDeployment = (server: Server, id: string, groups: readonly string[] = []): Result =>
  steer(server, id, 'promote', 'DeploymentPromotion', (view, now) => promoted(view, groups, now));

export const pauseDeployment = (server: Server, id: string): Result =>
  steer(server, id, 'pause', 'DeploymentStatusUpdate', paused);

export const resumeDeployment = (server: Server, id: string): Result =>
  steer(server, id, 'resume', 'DeploymentStatusUpdate', resumed);

export const failDeployment = (server: Server, id: string): Result =>
  steer(server, id, 'fail', 'DeploymentStatusUpdate', failed);

export const setAllocationHealth = (server: Server, id: string, verdicts: Verdicts): Result =>
  steer(server, id, 'set health of allocations for', 'DeploymentAllocHealth', (view, now) =>
    judged(view, verdicts, now),
  );

const steer = (
  server: Server,
  id: string,
  verb: string,
  cause: Cause,
  decide: (view: SteerableView, now: Nanos) => Steering,
): Result =>
  server.write(cause, (tx) => {
    const deployment = deploymentById(tx, id);
    const view = isActive(deployment) && deploymentView(tx, deployment);
    if (!view) {
      const end = isActive(deployment) ? 'The job has changed since' : deployment.StatusDescription;
      throw new UserError(`can't ${verb} terminal deployment`, {
        code: 'conflict',
        why: `Deployment ${shortId(id)} of job "${deployment.JobID}" is over: ${end}`,
      });
    }
    const next = decide(view, tx.now);
    const evaluation = putProgress(tx, view, next);
    return {
      EvalID: evaluation?.ID ?? '',
      EvalCreateIndex: evaluation?.CreateIndex ?? 0,
      DeploymentModifyIndex: tx.index,
      RevertedJobVersion: next.revertTo?.Version ?? null,
      Index: tx.index,
    };
  });
