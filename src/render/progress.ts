import chalk from 'chalk';
import { sumBy } from '../base/collections.ts';
import { plural } from '../base/words.ts';
import { type AllocationStub, hasEnded, isWanted } from '../model/allocation.ts';
import { type Deployment, isActive } from '../model/deployment.ts';
import {
  awaitsPromotion,
  hasStarted,
  type Outcome,
  outcomeOf,
  type Rollout,
  type Shutdown,
  type Trouble,
} from '../model/rollout.ts';
import { formatId, type View } from './allocations.ts';
import { printable } from './layout.ts';
import { formatPlacementFailures } from './placement.ts';
import { formatStatus } from './status.ts';
import { describeTrouble, quoteLog } from './trouble.ts';

/** One part of a long action. A terminal redraws it; a pipe gets a line whenever the title or a row changes. */
export interface Stage {
  readonly state: 'upcoming' | 'active' | 'done' | 'failed';
  readonly title: string;
  /** Most important first. */
  readonly rows: readonly Row[];
}

export interface Row {
  /** Stays the same while the text changes. */
  readonly key: string;
  readonly text: string;
}

type Ids = Pick<View, 'verbose'>;

/** Enough to hold the message above a typical stack trace. */
const LOG_LINES_SHOWN = 12;

/** A failure that ends the rollout is left to the closing message, so that it is said once. */
export function rolloutStages(rollout: Rollout, view: Ids): Stage[] {
  const outcome = outcomeOf(rollout);
  return [schedulingStage(rollout, outcome, view), startingStage(rollout, outcome, view)];
}

function schedulingStage(
  { job, evalId, isScheduled, unplaced }: Rollout,
  outcome: Outcome | undefined,
  view: Ids,
): Stage {
  const subject = `version ${job.Version} of "${printable(job.ID)}" (evaluation ${formatId(evalId, view)})`;
  if (!isScheduled) return { state: 'active', title: `Scheduling ${subject}`, rows: [] };
  if (outcome?.kind === 'unplaced' || outcome?.kind === 'evaluation-failed') {
    return { state: 'failed', title: `Could not schedule ${subject}`, rows: [] };
  }
  if (!unplaced) return { state: 'done', title: `Scheduled ${subject}`, rows: [] };
  const advice = 'It starts by itself once a node fits. Ctrl-C stops the waiting, not the job.';
  return {
    state: outcome ? 'failed' : 'active',
    title: `Waiting for capacity for ${subject}`,
    rows: [{ key: 'unplaced', text: `${chalk.yellow(formatPlacementFailures(unplaced))}\n${advice}` }],
  };
}

function startingStage(rollout: Rollout, outcome: Outcome | undefined, view: Ids): Stage {
  const { job, deployment, allocations, leaving, troubles } = rollout;
  if (!rollout.isScheduled || (outcome?.kind === 'unplaced' && allocations.length === 0)) {
    return { state: 'upcoming', title: 'Start allocations', rows: [] };
  }
  const started = allocations.filter((each) => hasStarted(each, job)).length;
  const isDeploying =
    deployment && (isActive(deployment) || deployment.ModifyIndex > (rollout.evaluation?.CreateIndex ?? 0));
  return {
    state: outcome === undefined ? 'active' : outcome.kind === 'succeeded' ? 'done' : 'failed',
    title: isDeploying
      ? deploymentTitle(deployment, view)
      : `${started} of ${plural(allocations.length, 'allocation')} started`,
    rows: [
      ...(deployment && awaitsPromotion(deployment) ? [promotionRow(deployment)] : []),
      ...(outcome && outcome.kind !== 'succeeded' ? [] : troubles.map(troubleRow)),
      ...[...allocations, ...leaving].map((each) => allocationRow(each, view)),
    ],
  };
}

function deploymentTitle(deployment: Deployment, view: Ids): string {
  const groups = Object.values(deployment.TaskGroups);
  const healthy = `${sumBy(groups, (group) => group.HealthyAllocs)} of ${sumBy(groups, (group) => group.DesiredTotal)} healthy`;
  const status = awaitsPromotion(deployment) ? 'waiting for promotion' : deployment.Status;
  return `Deployment ${formatId(deployment.ID, view)} ${status}: ${healthy}`;
}

const promotionRow = ({ JobID }: Deployment): Row => ({
  key: 'promotion',
  text: chalk.yellow(`The canaries are healthy. The rest follows once someone promotes job "${printable(JobID)}".`),
});

/** Namesakes mostly die of the same thing, so only the first quotes its log. */
function troubleRow(trouble: Trouble, rank: number): Row {
  const { allocation, task, event, lastWords } = trouble;
  const quoted = rank === 0 ? quoteLog(lastWords.slice(-LOG_LINES_SHOWN)) : [];
  return {
    key: `${allocation.ID}/${task}/${event.Time}`,
    text: [chalk.red(describeTrouble(trouble)), ...quoted].join('\n'),
  };
}

const allocationRow = (allocation: AllocationStub, view: Ids): Row => ({
  key: allocation.ID,
  text: `${formatId(allocation.ID, view)}  ${printable(`${allocation.Name} on ${allocation.NodeName}`)}: ${conditionOf(allocation)}`,
});

/** Events that say what a task that has not started is waiting for. */
const WAITS = ['Driver', 'Downloading Artifacts', 'Template', 'Restarting'];

function conditionOf(allocation: AllocationStub): string {
  const { ClientStatus, DeploymentStatus, TaskStates } = allocation;
  if (!isWanted(allocation)) return hasEnded(allocation) ? 'stopped' : 'stopping';
  if (ClientStatus === 'running' && typeof DeploymentStatus?.Healthy === 'boolean') {
    return formatStatus(DeploymentStatus.Healthy ? 'healthy' : 'unhealthy');
  }
  const latestEvents = Object.values(TaskStates ?? {}).flatMap(({ Events }) => Events?.slice(-1) ?? []);
  const wait = ClientStatus === 'pending' && latestEvents.find(({ Type }) => WAITS.includes(Type));
  return formatStatus(ClientStatus) + (wait ? ` (${printable(wait.DisplayMessage)})` : '');
}

export function shutdownStage({ jobId, allocations, isOver }: Shutdown, view: Ids): Stage {
  return {
    state: isOver ? 'done' : 'active',
    title: `${isOver ? 'Stopped' : 'Stopping'} job "${printable(jobId)}"`,
    rows: allocations.map((each) => allocationRow(each, view)),
  };
}
