import chalk from 'chalk';
import type { Nanos } from '../../base/time.ts';
import { plural } from '../../base/words.ts';
import type { Explanation, GroupExplanation, Hold } from '../../model/scheduling/explanation.ts';
import { indent, paragraphs, printable, section, wrap } from '../text/layout.ts';
import { type Advisor, isUnplaceable, nextSteps } from './advice.ts';
import { formatDelay } from './delays.ts';
import { BRIEF, type Detail, fits, formatFitting, formatRefusals, formatUnjudged } from './verdicts.ts';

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
