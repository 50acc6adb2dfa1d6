import chalk from 'chalk';
import { groupBy } from '../../base/collections.ts';
import { type Deployment, isActive } from '../../model/jobs/deployment.ts';
import { jobKey, keyOfJob } from '../../model/record.ts';
import { qualified } from '../actions/action.ts';
import { dotted } from '../cells.ts';
import type { Snapshot } from '../model/model.ts';
import { deploymentCondition, progressOf, revertedOf } from './deployment-rows.ts';

const nameOf = (deployment: Deployment): string =>
  `${qualified(deployment.JobID, deployment)} v${deployment.JobVersion}`;

function describeActive(deployment: Deployment): string {
  const { word } = deploymentCondition(deployment);
  const { healthy, desired } = progressOf(deployment);
  return `${nameOf(deployment)} ${word === 'running' ? `deploying ${healthy}/${desired}` : word}`;
}

/** One is told of, and several are counted. */
function summary(some: readonly Deployment[], describe: (one: Deployment) => string, word: string): string {
  const [first, another] = some;
  return first ? chalk.magenta(another ? `${some.length} ${word}` : describe(first)) : '';
}

/** For the header, since the allocations of a job that was rolled back all look well. Empty if there is nothing to say. */
export function rolloutsInBrief(jobs: Snapshot['jobs'], deployments: Snapshot['deployments']): string {
  const byJob = groupBy(deployments, jobKey);
  const reverted = jobs.flatMap((job) => revertedOf(job, byJob.get(jobKey(keyOfJob(job))) ?? []) ?? []);
  return dotted(
    summary(reverted, (one) => `${nameOf(one)} failed and was reverted`, 'reverted'),
    summary(deployments.filter(isActive), describeActive, 'deploying'),
  );
}
