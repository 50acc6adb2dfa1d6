import chalk from 'chalk';
import { formatDuration, type Nanos } from '../../base/time.ts';
import { plural, type Word } from '../../base/words.ts';
import type { Deployment } from '../../model/deployment.ts';
import {
  beyondEveryNode,
  closedAmong,
  type DelayedAllocation,
  type Explanation,
  type GroupExplanation,
  type Hold,
  lacksOnlyNodes,
  missesConsul,
} from '../../model/explanation.ts';
import { shortId } from '../../model/record.ts';
import { awaitsPromotion } from '../../model/rollout.ts';
import { describeWait } from '../../model/stuck.ts';
import { dispatchCommand } from '../jobs/dispatch.ts';
import { indent, paragraphs, printable, section, wrap } from '../text/layout.ts';
import type { Suggest } from '../text/shell.ts';
import { formatAge } from '../text/units.ts';
import { storageAdvice } from '../volumes/storage-advice.ts';
import { volumeAdvice } from '../volumes/volumes.ts';
import { BRIEF, type Detail, fits, formatFitting, formatRefusals, formatUnjudged } from './verdicts.ts';

/** What it takes to say which command comes next. */
export interface Advisor {
  readonly suggest: Suggest;
  readonly canAddNodes?: boolean;
  /** The line that suggests `cluster fit`, if that would get the job placed. */
  readonly cure?: string | undefined;
}

export interface ExplanationView extends Advisor {
  readonly now: Nanos;
  readonly detail: Detail;
}

export function formatExplanation(explanation: Explanation, view: ExplanationView): string {
  const { JobID, Version, IsSubmitted, Holds, Groups, Unjudged } = explanation;
  const title = `Job "${printable(JobID)}", ${IsSubmitted ? '' : 'if it were submitted as '}version ${Version}`;
  return paragraphs(
    [chalk.bold(title), ...Holds.map((hold) => wrap(printable(describeHold(hold))))].join('\n'),
    ...Groups.map((group) => formatGroup(group, view)),
    formatUnjudged(Unjudged),
    chalk.cyan(nextSteps(explanation, view).join('\n')),
  );
}

/** What the nodes have against each group that finds no place. Empty if there is none. */
export function formatShortExplanation(explanation: Explanation | undefined): string {
  return (explanation?.Groups ?? [])
    .filter(isUnplaceable)
    .map(({ Name, Nodes }) => `No place for "${printable(Name)}" on:\n${indent(formatRefusals(Nodes, BRIEF))}`)
    .join('\n');
}

/** The commands that follow the short form. `subject` are the words with which `job explain` names the job. */
export const placementAdvice = (
  explanation: Explanation | undefined,
  subject: readonly Word[],
  advisor: Advisor,
): string[] => [
  ...(explanation ? remedies(explanation, advisor) : advisor.cure ? [advisor.cure] : []),
  `See every node's reasons with: ${advisor.suggest('job explain', ...subject)}`,
];

export const promotionAdvice = (jobId: string, { suggest }: Advisor): string =>
  `Promote them with: ${suggest('job promote', jobId)}`;

export const resumeAdvice = (jobId: string, { suggest }: Advisor): string =>
  `Resume it with: ${suggest('deployment resume', jobId)}`;

export const revertAdvice = (jobId: string, { suggest }: Advisor): string =>
  `Find a version to go back to with: ${suggest('job history', jobId)}`;

/** The command that a deployment waits for, if it will not go on by itself. */
export function deploymentAdvice(deployment: Deployment, advisor: Advisor): string | undefined {
  if (deployment.Status === 'paused') return `The deployment is paused. ${resumeAdvice(deployment.JobID, advisor)}`;
  if (awaitsPromotion(deployment)) return `The canaries are healthy. ${promotionAdvice(deployment.JobID, advisor)}`;
  return undefined;
}

/** Only for a real Nomad, since every local node has the built-in catalog. */
const CONSUL_ADVICE = [
  'No node has Consul, which a service needs unless it names another provider.',
  'Set provider = "nomad" in each service block.',
];

const remedies = (explanation: Explanation, advisor: Advisor): string[] =>
  explanation.Groups.some(({ Nodes }) => missesConsul(Nodes))
    ? CONSUL_ADVICE
    : [
        ...roomAdvice(explanation, advisor),
        ...volumesAdvice(explanation, advisor),
        ...(advisor.cure ? [advisor.cure] : []),
      ];

function volumesAdvice({ Groups }: Explanation, { suggest, cure }: Advisor): Set<string> {
  const lines = Groups.filter(isUnplaceable).flatMap(({ Nodes }) => [
    ...(cure ? [] : volumeAdvice(Nodes, suggest)),
    ...storageAdvice(Nodes, suggest, { canFit: Boolean(cure) }),
  ]);
  return new Set(lines);
}

function roomAdvice(explanation: Explanation, { suggest, canAddNodes, cure }: Advisor): string[] {
  const closed = explanation.Groups.filter(isUnplaceable).flatMap(({ Nodes }) => closedAmong(Nodes));
  const stopped = closed.find(({ standing }) => standing === 'down' || standing === 'disconnected');
  const ineligible = closed.find(({ standing }) => standing === 'ineligible');
  return [
    canAddNodes && stopped && `Bring a node back with: ${suggest('node start', stopped.name)}`,
    ineligible && `Let a node take work again with: ${suggest('node eligibility', ['-enable'], ineligible.name)}`,
    canAddNodes && !cure && wantsAnotherNode(explanation) && `Make room with: ${suggest('node add')}`,
    ...(cure ? [] : explanation.Groups.filter(isUnplaceable).map(sizeAdvice)),
  ].flatMap((line) => line || []);
}

function sizeAdvice({ Name, Nodes }: GroupExplanation): string | undefined {
  const excess = beyondEveryNode(Nodes);
  return (
    excess && `No node has ${excess.Wanted} of ${excess.Check} in all. Ask for less in group "${printable(Name)}".`
  );
}

const isUnplaceable = ({ Unplaced, Count, Nodes }: GroupExplanation): boolean =>
  Nodes.length > 0 && (Unplaced > 0 || (Count === null && !Nodes.some(fits)));

const wantsAnotherNode = ({ Groups }: Explanation): boolean =>
  Groups.some(
    ({ Count, Unplaced, Nodes }) => Count !== null && Unplaced > 0 && lacksOnlyNodes(Nodes) && !beyondEveryNode(Nodes),
  );

function describeHold(hold: Hold): string {
  switch (hold.Kind) {
    case 'stopped':
      return 'It is stopped, so nothing is placed.';
    case 'periodic':
      return 'It runs nothing itself: it launches a job on its schedule.';
    case 'parameterized':
      return 'It runs nothing itself: it launches a job for each dispatch.';
    case 'scheduler-paused':
      return "The cluster's scheduler is paused, so nothing is placed or stopped.";
    case 'promotion':
      return 'Its canaries are healthy, and the rollout waits for their promotion.';
    case 'paused':
      return 'Its deployment is paused, so nothing more is replaced.';
    case 'failed':
      return `Its deployment has failed, so nothing more is replaced: ${hold.Description}.`;
    case 'health':
      return `Its rollout goes on as allocations turn healthy: ${hold.Healthy} of ${hold.Desired} so far.`;
  }
}

function formatGroup(group: GroupExplanation, view: ExplanationView): string {
  const { Delayed, Nodes } = group;
  const { detail } = view;
  const fitting = Nodes.filter(fits);
  const hidden = Delayed.length - detail.entries;
  const delays = Delayed.slice(0, detail.entries).map((each) => formatDelay(each, view.now));
  const body = paragraphs(
    [...delays, ...(hidden > 0 ? [chalk.dim(`... and ${hidden} more`)] : [])].join('\n'),
    fitting.length > 0 && `${fitHeading(group, fitting.length, 'Fit')}\n${indent(formatFitting(fitting, detail))}`,
    fitting.length < Nodes.length &&
      `${fitHeading(group, Nodes.length - fitting.length, 'Unfit')}\n${indent(formatRefusals(Nodes, { ...detail, width: detail.width - 2 }))}`,
    Nodes.length === 0 && 'The cluster has no node.',
  );
  return section(`Group "${printable(group.Name)}": ${standingOf(group)}`, indent(body));
}

function fitHeading({ Count, JudgedFor, Nodes }: GroupExplanation, count: number, verdict: string): string {
  const subject = Count === null ? 'the group' : (JudgedFor ?? 'one more allocation');
  return `${verdict} for ${printable(subject)}: ${count} of ${plural(Nodes.length, 'node')}`;
}

const standingOf = ({ Count, Running, Canaries, Complete, Placeable, Unplaced }: GroupExplanation): string =>
  [
    `${Running} running${Count === null ? '' : ` of ${Count}`}`,
    Canaries > 0 && `${Canaries} more as canary`,
    Complete > 0 && `${Complete} complete`,
    Placeable > 0 && `${Placeable} can be placed`,
    Unplaced > 0 && chalk.red(`${Unplaced} cannot be placed`),
  ]
    .filter(Boolean)
    .join(', ');

const formatDelay = (delayed: DelayedAllocation, now: Nanos): string =>
  [
    printable(`${delayed.Name} (${shortId(delayed.ID)}) on ${delayed.NodeName}`),
    chalk.yellow(indent(wrapButForCommands(printable(describeDelay(delayed, now))))),
  ].join('\n');

/** A command that was broken over lines could not be pasted. */
function wrapButForCommands(text: string): string {
  const [prose = '', commands] = text.split(/(?<=Supply with:) (.*)/);
  return [wrap(prose, 76, 0), ...(commands?.split(/; (?=nomadish )/) ?? []).map((each) => indent(each))].join('\n');
}

function describeDelay(delay: DelayedAllocation, now: Nanos): string {
  const when = (time: Nanos): string => (time > now ? `in ${formatAge(time - now)}` : 'now');
  switch (delay.Kind) {
    case 'handover':
      return `${describeWait(delay.Wait)}.`;
    case 'node':
      return delay.NodeStatus === 'ready' ? 'Waiting for its node to take it up.' : `Its node is ${delay.NodeStatus}.`;
    case 'unknown':
      return [
        'Its node is disconnected.',
        delay.ReplacedAt === null ? 'It is not replaced yet,' : `It is replaced ${when(delay.ReplacedAt)},`,
        `and counts as lost ${when(delay.LostAt)}.`,
      ].join(' ');
    case 'task':
      return `Task "${delay.Task}" has waited ${formatAge(now - delay.Since)} at: ${delay.Message}`;
    case 'earlier-task':
      return `Waiting for the prestart task "${delay.Task}" to finish.`;
    case 'poststop':
      return `Waiting for the poststop task "${delay.Task}" to finish, which has no time limit.`;
    case 'restart':
      return `Task "${delay.Task}" waits out its restart delay, and starts again ${when(delay.At)}.`;
    case 'stuck':
      return `Stuck: ${delay.Reason}`;
    case 'reschedule':
      if (delay.At <= now) return 'Failed, and is due to be replaced.';
      return `Failed. It waits out its reschedule delay, and is replaced ${when(delay.At)}.`;
    case 'attempts-used':
      return delay.Attempts === 0
        ? 'Failed, and its reschedule block allows no replacement.'
        : `Failed, and has used up its ${plural(delay.Attempts, 'reschedule attempt')} in ${formatDuration(delay.Interval)}.`;
    case 'deployment-halted':
      return 'Failed, and is not replaced while its deployment is paused or failed.';
    case 'cut-short':
      return 'A drain stopped it, and batch work is not moved.';
    case 'failed-on-its-node':
      return 'Failed. Work that runs on every node is not rescheduled.';
  }
}

function nextSteps(explanation: Explanation, advisor: Advisor): string[] {
  const { suggest } = advisor;
  const { JobID, IsSubmitted, Holds, Groups } = explanation;
  const parameters = Holds.find((hold) => hold.Kind === 'parameterized')?.Parameters;
  const isHeld = (kind: Hold['Kind']): boolean => Holds.some(({ Kind }) => Kind === kind);
  const delayed = Groups.flatMap(({ Delayed }) => Delayed);
  const isGivenUp = delayed.some(({ Kind }) => Kind === 'attempts-used' || Kind === 'failed-on-its-node');
  return [
    isHeld('promotion') && promotionAdvice(JobID, advisor),
    isHeld('paused') && resumeAdvice(JobID, advisor),
    isHeld('failed') && revertAdvice(JobID, advisor),
    IsSubmitted && parameters && `Launch one with: ${dispatchCommand(JobID, parameters, suggest)}`,
    IsSubmitted && isHeld('periodic') && `Launch one now with: ${suggest('job periodic force', JobID)}`,
    isHeld('scheduler-paused') &&
      `Resume it with: ${suggest('operator scheduler set-config', ['-pause-eval-broker=false'])}`,
    delayed[0] && `See more with: ${suggest('alloc status', shortId(delayed[0].ID))}`,
    isGivenUp && `Try again with: ${suggest('job eval', ['-force-reschedule'], JobID)}`,
    ...remedies(explanation, advisor),
  ].flatMap((line) => line || []);
}
