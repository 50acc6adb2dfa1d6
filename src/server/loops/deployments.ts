import type { Nanos } from '../../base/time.ts';
import { earliest } from '../../base/time.ts';
import type { Deployment } from '../../model/jobs/deployment.ts';
import { advanceDeployment } from '../../scheduler/deployment-progress.ts';
import { deploymentView, putProgress } from '../deployments/progress.ts';
import type { Transaction } from '../transaction.ts';
import type { Loop } from './runner.ts';

export const deploymentLoop: Loop = {
  name: 'deployment',
  cause: 'DeploymentStatusUpdate',
  wakesOn: ['deployments', 'allocations'],
  isPaced: true,

  pass(tx) {
    return earliest(tx.deployments.find({ active: true }).map((deployment) => advance(tx, deployment)));
  },
};

function advance(tx: Transaction, deployment: Deployment): Nanos | undefined {
  const view = deploymentView(tx, deployment);
  if (!view) return undefined;
  const next = advanceDeployment(view, tx.now);
  putProgress(tx, view, next);
  return next.wakeAt;
}
