import { sumBy } from '../../base/collections.ts';
import { type Deployment, type DeploymentGroup, isActive } from '../../model/jobs/deployment.ts';
import { awaitsPromotion } from '../../model/jobs/rollout.ts';
import type { WatchedJob } from '../model/model.ts';
import { stackedBar } from './bars.ts';
import type { Condition } from './columns.ts';

export interface Progress {
  readonly desired: number;
  readonly healthy: number;
  readonly unhealthy: number;
  /** Placed, and not judged yet. */
  readonly undecided: number;
}

export function progressOf(deployment: Deployment): Progress {
  const total = (countOf: (group: DeploymentGroup) => number): number =>
    sumBy(Object.values(deployment.TaskGroups ?? {}), countOf);
  const desired = total(({ DesiredTotal }) => DesiredTotal);
  const healthy = total(({ HealthyAllocs }) => HealthyAllocs);
  const unhealthy = total(({ UnhealthyAllocs }) => UnhealthyAllocs);
  const placed = total(({ PlacedAllocs }) => PlacedAllocs);
  const undecided = isActive(deployment) ? Math.max(0, placed - healthy - unhealthy) : 0;
  return { desired, healthy, unhealthy, undecided };
}

/** A failure that was replaced stays counted, so failures fill only what the others leave. */
export function progressBar({ desired, healthy, unhealthy, undecided }: Progress, width: number): string {
  const segments = [
    { amount: healthy, fill: '█', colour: 'green' },
    { amount: undecided, fill: '▒', colour: 'magenta' },
    { amount: Math.min(unhealthy, desired - healthy - undecided), fill: '×', colour: 'red' },
  ] as const;
  return `${stackedBar(segments, desired, width)} ${healthy}/${desired}`;
}

export function deploymentCondition(deployment: Deployment): Condition {
  const { Status: word } = deployment;
  if (isActive(deployment)) return { word: awaitsPromotion(deployment) ? 'promotable' : word, tone: 'busy' };
  return { word, tone: word === 'failed' ? 'bad' : word === 'successful' ? 'good' : 'over' };
}

/**
 * The failed deployment from which a job went back by itself, until the job is next submitted. `ofJob` is newest first.
 * Only the description says that there was a rollback.
 */
export const revertedOf = (job: WatchedJob, ofJob: readonly Deployment[]): Deployment | undefined =>
  job.Stop
    ? undefined
    : ofJob
        .slice(0, 2)
        .find(
          ({ Status, StatusDescription, ModifyTime }) =>
            Status === 'failed' && StatusDescription.includes(' - rolling back to ') && ModifyTime >= job.SubmitTime,
        );

export const activeFirst = (deployments: readonly Deployment[]): Deployment[] => [
  ...deployments.filter(isActive),
  ...deployments.filter((each) => !isActive(each)),
];
