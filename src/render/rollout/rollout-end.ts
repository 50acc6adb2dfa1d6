import chalk from 'chalk';
import { sortBy } from '../../base/collections.ts';
import { UserError } from '../../base/errors.ts';
import { formatDuration, type Nanos } from '../../base/time.ts';
import { plural } from '../../base/words.ts';
import { runsToCompletion } from '../../jobspec/job-types.ts';
import { isMain } from '../../model/allocations/task-roles.ts';
import { type Deployment, isActive } from '../../model/jobs/deployment.ts';
import {
  awaitingVerdict,
  awaitsPromotion,
  type Outcome,
  type Rollout,
  type Submitted,
  type Trouble,
} from '../../model/jobs/rollout.ts';
import { acceptsWork, type NodeStub } from '../../model/nodes/node.ts';
import { shortId } from '../../model/record.ts';
import type { ServiceRegistration } from '../../model/services/service.ts';
import { describeFailingCheck } from '../allocations/checks.ts';
import {
  type Advisor,
  placementAdvice,
  promotionAdvice,
  resumeAdvice,
  revertAdvice,
  verdictAdvice,
} from '../scheduling/advice.ts';
import { formatAddress } from '../text/address.ts';
import { grid, indent, paragraphs, printable, section } from '../text/layout.ts';
import type { Suggest } from '../text/shell.ts';
import { describeTrouble, quoteLog } from './trouble.ts';
import { explainUnplaced } from './unplaced.ts';

const MOST_SERVICES_SHOWN = 10;

/** Where the job can be reached, and what a person most likely wants next. */
export function formatSuccess(
  rollout: Rollout,
  services: readonly ServiceRegistration[],
  suggest: Suggest,
  { isBrief = false } = {},
): string {
  const { job, allocations } = rollout;
  const [first] = allocations;
  const commands = [
    [suggest('job status', job.ID), 'see how it is doing'],
    ...(first ? [[suggest('alloc logs', ['-f'], shortId(first.ID), ...taskToName(rollout)), 'follow its output']] : []),
    [suggest('job stop', job.ID), 'stop it'],
  ];
  return paragraphs(
    headline(rollout, suggest),
    formatEvictions(rollout, suggest),
    services.length > 0 && section('Services', indent(formatAddresses(services))),
    !isBrief &&
      section(
        'Next',
        indent(grid(commands.map(([command = '', use]) => [chalk.cyan(command), chalk.dim(`# ${use}`)]))),
      ),
  );
}

function headline({ job, allocations, evaluation }: Rollout, suggest: Suggest): string {
  const name = `Job "${printable(job.ID)}"`;
  if (allocations.length === 0) return `${name} is registered, and has nothing to run.`;
  if (!runsToCompletion(job)) return chalk.green(`${name} is running.`);
  const isOldNews = allocations.every(
    ({ CreateIndex, ClientStatus }) => ClientStatus === 'complete' && CreateIndex < (evaluation?.CreateIndex ?? 0),
  );
  if (!isOldNews) return `${name} has started.`;
  return `${name} has already run as it stands. To run it again, first: ${suggest('job stop', ['-purge'], job.ID)}`;
}

function formatEvictions({ allocations, evaluation }: Rollout, suggest: Suggest): string | undefined {
  const evicted = allocations
    .filter(({ CreateIndex }) => CreateIndex >= (evaluation?.CreateIndex ?? 0))
    .flatMap(({ PreemptedAllocations }) => PreemptedAllocations ?? []);
  const [first] = evicted;
  if (!first) return undefined;
  const notice = chalk.yellow(`To make room, it evicted ${plural(evicted.length, 'allocation')} of other jobs.`);
  return `${notice}\nSee ${evicted.length > 1 ? 'the first' : 'it'} with: ${suggest('alloc status', shortId(first))}`;
}

/** `alloc logs` needs the task's name only if there is a choice. */
function taskToName({ job, allocations }: Rollout): string[] {
  const tasks = job.TaskGroups.find(({ Name }) => Name === allocations[0]?.TaskGroup)?.Tasks ?? [];
  const [main, another] = tasks.filter(isMain);
  return main && another ? [main.Name] : [];
}

function formatAddresses(services: readonly ServiceRegistration[]): string {
  const fronted = new Set(services.map(({ Connect }) => Connect?.DestinationID));
  // A port given as a number is published nowhere, so behind a sidecar its address leads to nothing.
  const isInner = ({ ID, Port }: ServiceRegistration): boolean => fronted.has(ID) && ID.endsWith(`-${Port}`);
  const own = services.filter(({ Connect }) => Connect?.Role !== 'proxy');
  const rows = sortBy(own, ({ ServiceName, Port }) => `${ServiceName} ${Port}`)
    .slice(0, MOST_SERVICES_SHOWN)
    .map((service) => [printable(service.ServiceName), isInner(service) ? 'through Connect' : addressOf(service)]);
  const hidden = own.length - rows.length;
  return grid(rows) + (hidden > 0 ? `\n... and ${hidden} more` : '');
}

/** A URL, which a terminal can open, if the port's label names the protocol. The label ends the registration's id. */
function addressOf({ ID, Address, Port }: ServiceRegistration): string {
  const scheme = /-(https?)$/.exec(ID)?.[1];
  return `${scheme ? `${scheme}://` : ''}${formatAddress(Address, Port)}`;
}

export interface FailureContext extends Advisor {
  /** As many as may be seen. They say why a driver is missing. */
  readonly nodes: readonly NodeStub[];
}

/** The cause of a rollout that did not succeed, and what to do about it. */
export function rolloutError(
  rollout: Rollout,
  outcome: Exclude<Outcome, { kind: 'succeeded' }>,
  context: FailureContext,
): UserError {
  const { suggest, nodes } = context;
  const { job, explanation } = rollout;
  const failure = (message: string, why: readonly string[], next: readonly string[]): UserError =>
    new UserError(printable(message), { code: 'failed', why: why.join('\n'), next: next.join('\n') });
  const seeStatus = `See where it stands with: ${suggest('job status', job.ID)}`;
  const mendOrStop = `Mend the job and run it again, or stop it with: ${suggest('job stop', job.ID)}`;
  const seeMore = ({ allocation }: Pick<Trouble, 'allocation'>): string =>
    `See more with: ${suggest('alloc status', shortId(allocation.ID))}`;
  switch (outcome.kind) {
    case 'task-failed': {
      const { trouble } = outcome;
      const why = [...quoteLog(trouble.lastWords), aftermath(rollout)];
      return failure(describeTrouble(trouble), why, [seeMore(trouble), mendOrStop]);
    }
    case 'deployment-ended': {
      const { Status, StatusDescription } = outcome.deployment;
      const culprit = rollout.troubles[0] ?? rollout.failingChecks[0];
      const message = `The deployment ${Status === 'failed' ? 'failed' : 'was cancelled'}: ${StatusDescription}`;
      return failure(message, causesOf(rollout), [
        culprit ? seeMore(culprit) : seeStatus,
        ...wayBack(outcome.deployment, context),
      ]);
    }
    case 'unplaced': {
      const why = [
        explainUnplaced(job, outcome.failures, nodes, explanation),
        'The job stays registered, and starts once a node fits.',
      ];
      const isClusterClosed = nodes.length > 0 && !nodes.some(acceptsWork);
      const next = isClusterClosed ? `No node accepts work. See why with: ${suggest('node status')}` : mendOrStop;
      return failure(`Job "${job.ID}" cannot be placed.`, why, [
        next,
        ...placementAdvice(explanation, [job.ID], context),
      ]);
    }
    case 'evaluation-failed':
      return failure(`The scheduler gave up on the job: ${outcome.evaluation.StatusDescription}`, [], [seeStatus]);
    case 'withdrawn':
      return failure(`Job "${job.ID}" was stopped before it had started.`, [], [seeStatus]);
  }
}

/** A rollback is a rollout too: it may fail, or wait for promotion. Only the description says that there is one. */
function wayBack({ JobID, JobVersion, Status, StatusDescription }: Deployment, advisor: Advisor): string[] {
  if (Status !== 'failed' || JobVersion === 0) return [];
  return StatusDescription.includes(' - rolling back to ')
    ? [`Follow the rollback with: ${advisor.suggest('deployment status', ['-monitor'], JobID)}`]
    : [`Nothing was rolled back. ${revertAdvice(JobID, advisor)}`];
}

/** What the rollout was waiting for when its follower's time ran out. */
export function timeoutError(
  submitted: Submitted,
  rollout: Rollout | undefined,
  timeout: Nanos,
  advisor: Advisor,
): UserError {
  const { ID } = submitted.job;
  const [wait, ...next] = waitOf(ID, rollout, advisor);
  const why = [...(rollout ? causesOf(rollout) : []), 'Only the waiting has ended. The job goes on.'];
  return new UserError(printable(`Job "${ID}" is not up after ${formatDuration(timeout)}${wait}.`), {
    code: 'failed',
    why: why.join('\n'),
    next: next.join('\n'),
  });
}

/** The end of a sentence, and then the commands that would help. */
function waitOf(jobId: string, rollout: Rollout | undefined, advisor: Advisor): [string, ...string[]] {
  const { deployment, unplaced, explanation } = rollout ?? {};
  if (deployment?.Status === 'paused') return [': its deployment is paused', resumeAdvice(jobId, advisor)];
  if (unplaced) return [': it waits for capacity', ...placementAdvice(explanation, [jobId], advisor)];
  if (deployment && awaitsPromotion(deployment)) {
    return [': its canaries wait for promotion', promotionAdvice(jobId, advisor)];
  }
  const unjudged = rollout ? awaitingVerdict(rollout) : [];
  if (deployment && unjudged[0]) {
    const wait = `: health_check is "manual", so it waits for a verdict on ${plural(unjudged.length, 'allocation')}`;
    return [wait, ...verdictAdvice(deployment, unjudged[0], advisor)];
  }
  return ['', `See what it waits for with: ${advisor.suggest('job explain', jobId)}`];
}

/** The first task and the first check that stand in the way. */
const causesOf = ({ troubles: [trouble], failingChecks: [check] }: Rollout): string[] => [
  ...(trouble ? [describeTrouble(trouble), ...quoteLog(trouble.lastWords)] : []),
  ...(check ? describeFailingCheck(check) : []),
];

function aftermath({ deployment, allocations }: Rollout): string {
  const failed = allocations.filter(({ ClientStatus }) => ClientStatus === 'failed').length;
  const reverts =
    deployment && isActive(deployment) && Object.values(deployment.TaskGroups).some((group) => group.AutoRevert);
  return [
    failed > 1 && `${plural(failed, 'allocation')} have failed.`,
    'The job stays registered, and is retried as far as its restart and reschedule blocks allow.',
    reverts && 'At its progress deadline it reverts to its last stable version, if it has one.',
  ]
    .filter(Boolean)
    .join(' ');
}
