import chalk from 'chalk';
import { sumBy } from '../../base/collections.ts';
import { plural } from '../../base/words.ts';
import type { Job } from '../../jobspec/types.ts';
import { type AllocationStub, hasEnded, isWanted } from '../../model/allocations/allocation.ts';
import { isStuck } from '../../model/allocations/stuck.ts';
import { hasEverRun } from '../../model/allocations/task-failure.ts';
import { mustFinishFirst } from '../../model/allocations/task-roles.ts';
import { isActive } from '../../model/jobs/deployment.ts';
import {
  awaitsPromotion,
  type FailingCheck,
  hasStarted,
  type Outcome,
  outcomeOf,
  type Rollout,
  type Shutdown,
  type Trouble,
} from '../../model/jobs/rollout.ts';
import { describeFailingCheck } from '../allocations/checks.ts';
import { describeHoldUp } from '../allocations/stuck.ts';
import { type Advisor, placementAdvice, promotionAdvice, resumeAdvice } from '../scheduling/advice.ts';
import { formatShortExplanation } from '../scheduling/explanation.ts';
import { formatPlacementFailures } from '../scheduling/placement.ts';
import { printable } from '../text/layout.ts';
import { formatStatus } from '../text/status.ts';
import { formatId, type IdView } from '../text/view.ts';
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
  /** Nothing more is expected of it, so it is the first to give way on a full screen. */
  readonly isSettled?: boolean;
}

/** Enough to hold the message above a typical stack trace. */
const LOG_LINES_SHOWN = 12;

/** A failure that ends the rollout is left to the closing message, so that it is said once. */
export function rolloutStages(rollout: Rollout, view: IdView & Advisor): Stage[] {
  const outcome = outcomeOf(rollout);
  return [schedulingStage(rollout, outcome, view), startingStage(rollout, outcome, view)];
}

function schedulingStage({ job, evalId, isScheduled }: Rollout, outcome: Outcome | undefined, view: IdView): Stage {
  const subject = `version ${job.Version} of "${printable(job.ID)}" (evaluation ${formatId(evalId, view)})`;
  if (!isScheduled) return { state: 'active', title: `Scheduling ${subject}`, rows: [] };
  return outcome?.kind === 'unplaced' || outcome?.kind === 'evaluation-failed'
    ? { state: 'failed', title: `Could not schedule ${subject}`, rows: [] }
    : { state: 'done', title: `Scheduled ${subject}`, rows: [] };
}

function startingStage(rollout: Rollout, outcome: Outcome | undefined, view: IdView & Advisor): Stage {
  const { allocations, leaving, troubles } = rollout;
  if (!rollout.isScheduled || (outcome?.kind === 'unplaced' && allocations.length === 0)) {
    return { state: 'upcoming', title: 'Start allocations', rows: [] };
  }
  const rows = [...allocations, ...leaving].map((each) => allocationRow(each, view, rollout.job));
  const title = startingTitle(outcome ? { ...rollout, unplaced: undefined } : rollout, view);
  const hindrances = [...waitRows(rollout, view), ...troubles.map(troubleRow), ...rollout.failingChecks.map(checkRow)];
  if (!outcome) return { state: 'active', title, rows: [...hindrances, ...rows] };
  if (outcome.kind !== 'succeeded') return { state: 'failed', title, rows };
  return { state: 'done', title, rows: [...troubles.map(troubleRow), ...rows] };
}

function startingTitle({ job, evaluation, deployment, allocations, unplaced }: Rollout, view: IdView): string {
  // A job that was submitted unchanged still has the deployment of an earlier day.
  if (!deployment || (!isActive(deployment) && deployment.ModifyIndex < (evaluation?.CreateIndex ?? 0))) {
    const started = allocations.filter((each) => hasStarted(each, job));
    return `${started.length} of ${plural(allocations.length, 'allocation')} started`;
  }
  const groups = Object.values(deployment.TaskGroups);
  const [healthy, desired] = [sumBy(groups, (each) => each.HealthyAllocs), sumBy(groups, (each) => each.DesiredTotal)];
  const wait =
    deployment.Status !== 'paused' &&
    isActive(deployment) &&
    (unplaced ? 'capacity' : awaitsPromotion(deployment) && 'promotion');
  const status = wait ? `waiting for ${wait}` : deployment.Status;
  return `Deployment ${formatId(deployment.ID, view)} ${status}: ${healthy} of ${desired} healthy`;
}

function waitRows({ job, deployment, unplaced, explanation }: Rollout, advisor: Advisor): Row[] {
  const row = (why: readonly string[], next: readonly string[]): Row[] => {
    const lines = [...why, 'Ctrl-C stops the waiting, not the job.', ...next.map((line) => chalk.cyan(line))];
    return [{ key: 'wait', text: lines.filter(Boolean).join('\n') }];
  };
  if (deployment?.Status === 'paused') {
    return row([chalk.yellow('It is paused, so nothing more is replaced.')], [resumeAdvice(job.ID, advisor)]);
  }
  if (unplaced) {
    const reasons = [chalk.yellow(formatPlacementFailures(unplaced)), formatShortExplanation(explanation)];
    return row([...reasons, 'It starts by itself once a node fits.'], placementAdvice(explanation, [job.ID], advisor));
  }
  if (!deployment || !awaitsPromotion(deployment)) return [];
  return row(
    [chalk.yellow('The canaries are healthy, and the rest waits for them.')],
    [promotionAdvice(job.ID, advisor)],
  );
}

/** Namesakes mostly die of the same thing, so only the first quotes its log. */
function troubleRow(trouble: Trouble, rank: number): Row {
  const { allocation, task, event, lastWords } = trouble;
  const quoted = rank === 0 ? quoteLog(lastWords.slice(-LOG_LINES_SHOWN)) : [];
  return {
    key: `${allocation.ID}/${task}/${event.Time}`,
    text: [chalk.red(describeTrouble(trouble)), ...quoted].join('\n'),
  };
}

/** As with tasks, only the first quotes its output. */
function checkRow(failing: FailingCheck, rank: number): Row {
  const [sentence = '', ...quoted] = describeFailingCheck(failing);
  return {
    key: `${failing.allocation.ID}/${failing.result.ID}`,
    text: [chalk.red(sentence), ...(rank === 0 ? quoted : [])].join('\n'),
  };
}

/** Only with its job can it tell a prestart task from the others. */
export const allocationRow = (allocation: AllocationStub, view: IdView, job?: Job): Row => ({
  key: allocation.ID,
  text: `${formatId(allocation.ID, view)}  ${printable(`${allocation.Name} on ${allocation.NodeName}`)}: ${conditionOf(allocation, job)}`,
  isSettled: isWanted(allocation)
    ? allocation.ClientStatus === 'running' && allocation.DeploymentStatus?.Healthy === true
    : hasEnded(allocation),
});

/** Events that say what a task that has not started is waiting for. */
const WAITS = ['Driver', 'Downloading Artifacts', 'Template', 'Vault', 'Restarting'];

function conditionOf(allocation: AllocationStub, job: Job | undefined): string {
  const { ClientStatus, DeploymentStatus, TaskStates } = allocation;
  const holdUp = describeHoldUp(allocation);
  if (holdUp) return isStuck(allocation) ? chalk.red(holdUp) : `${formatStatus(ClientStatus)} (${holdUp})`;
  if (!isWanted(allocation)) return conditionOfUnwanted(allocation);
  if (ClientStatus === 'running' && typeof DeploymentStatus?.Healthy === 'boolean') {
    return formatStatus(DeploymentStatus.Healthy ? 'healthy' : 'unhealthy');
  }
  const pending = Object.values(TaskStates ?? {}).filter(({ State }) => State === 'pending');
  const wait = pending.flatMap(({ Events }) => Events?.slice(-1) ?? []).find(({ Type }) => WAITS.includes(Type));
  return (
    formatStatus(ClientStatus) +
    (wait ? ` (${printable(wait.DisplayMessage)})` : waitingFor(preparing(allocation, job)))
  );
}

/** A poststop task that fails has left its work undone, which whoever stopped it should hear. */
function conditionOfUnwanted(allocation: AllocationStub): string {
  if (!hasEnded(allocation)) return `stopping${waitingFor(lastToEnd(allocation))}`;
  const [failed] = Object.entries(allocation.TaskStates ?? {}).find(([, { Failed }]) => Failed) ?? [];
  return failed === undefined ? 'stopped' : `stopped ${chalk.red(`(task "${printable(failed)}" failed)`)}`;
}

const waitingFor = (tasks: readonly string[]): string =>
  tasks.length > 0 ? printable(` (waiting for ${tasks.map((name) => `task "${name}"`).join(', ')})`) : '';

/** The tasks that run on once every other has ended, as poststop tasks do for as long as they like. */
function lastToEnd({ TaskStates }: AllocationStub): string[] {
  const all = Object.entries(TaskStates ?? {});
  const left = all.filter(([, { State }]) => State !== 'dead');
  return left.length < all.length && left.every(([, state]) => hasEverRun(state)) ? left.map(([name]) => name) : [];
}

function preparing({ TaskGroup, TaskStates }: AllocationStub, job: Job | undefined): string[] {
  const tasks = job?.TaskGroups.find(({ Name }) => Name === TaskGroup)?.Tasks ?? [];
  return tasks.flatMap((task) =>
    mustFinishFirst(task) && TaskStates?.[task.Name]?.State === 'running' ? task.Name : [],
  );
}

export function shutdownStage({ jobId, allocations, isOver }: Shutdown, view: IdView): Stage {
  const state = !isOver ? 'active' : allocations.some(isStuck) ? 'failed' : 'done';
  const verb = { active: 'Stopping', failed: 'Could not stop all of', done: 'Stopped' }[state];
  return {
    state,
    title: `${verb} job "${printable(jobId)}"`,
    rows: allocations.map((each) => allocationRow(each, view)),
  };
}
