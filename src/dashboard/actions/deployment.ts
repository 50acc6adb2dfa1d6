import { failDeployment, promoteDeployment } from '../../client/jobs/deployments.ts';
import { type Deployment, isActive } from '../../model/jobs/deployment.ts';
import { shortId } from '../../model/record.ts';
import { printable, table } from '../../render/text/layout.ts';
import { awaitsPromotion } from '../../scheduler/reconcile/rollout.ts';
import type { Binding } from '../pages/page.ts';
import type { Session } from '../session.ts';
import { action, agreesTo, qualified, type Target } from './action.ts';

interface Rollout extends Target {
  readonly deployment: Deployment;
}

export function deploymentActions(session: Session, deployment: Deployment): Binding[] {
  if (!isActive(deployment)) return [];
  const { ID, JobID, JobVersion, TaskGroups } = deployment;
  const name = `deployment ${shortId(ID)} of job "${qualified(JobID, deployment)}" (version ${JobVersion})`;
  const target = { session, deployment, name };
  return [
    ...(Object.values(TaskGroups).some(awaitsPromotion) ? [action('p', 'promote', promote, target)] : []),
    action('f', 'fail', fail, target),
  ];
}

async function promote({ session, deployment, name }: Rollout): Promise<void> {
  const waiting = Object.entries(deployment.TaskGroups).filter(([, group]) => awaitsPromotion(group));
  const details = table(waiting, [
    { title: 'Group', cell: ([group]) => printable(group) },
    { title: 'Healthy canaries', cell: ([, group]) => `${group.HealthyAllocs}/${group.DesiredCanaries}` },
    { title: 'Rolls out to', cell: ([, group]) => group.DesiredTotal },
  ]);
  if (!(await agreesTo(session, `Promote ${name}`, details))) return;
  await promoteDeployment(session.api, deployment);
  session.say(`Promoted ${name}.`);
}

async function fail({ session, deployment, name }: Rollout): Promise<void> {
  const details = Object.values(deployment.TaskGroups).some(({ AutoRevert }) => AutoRevert)
    ? 'The job goes back to its latest stable version, if it has one.'
    : 'The rollout ends where it is, and any canaries stop. The job is not reverted.';
  if (!(await agreesTo(session, `Fail ${name}`, details))) return;
  const { RevertedJobVersion: version } = await failDeployment(session.api, deployment);
  session.say(`Failed ${name}. The job ${version === null ? 'was not reverted' : `went back to version ${version}`}.`);
}
