import chalk, { type ChalkInstance } from 'chalk';
import { fromTimestamp, type Nanos } from '../../base/time.ts';
import { plural } from '../../base/words.ts';
import type { JobPlanResult } from '../../model/jobs/job-requests.ts';
import type { PreemptedAllocation } from '../../model/scheduling/placement.ts';
import { totalsOf, verdictOn } from '../../model/scheduling/plan-outcome.ts';
import { formatJobDiff } from '../diff/diff.ts';
import { type Column, indent, paragraphs, printable, printableLines, section, table } from '../text/layout.ts';
import { shellCommand } from '../text/shell.ts';
import { formatAge, formatTime } from '../text/units.ts';
import { formatPlacementFailures } from './placement.ts';

export interface PlanView {
  readonly now: Nanos;
  readonly showDiff: boolean;
  readonly verbose: boolean;
  /** How many allocations the rollout would replace after the step that was planned. */
  readonly later: number;
  /** The flags and the file with which `job run` submits this same job. */
  readonly runArguments: readonly string[];
  /** What the nodes have against work that finds no place, and what to do about it. */
  readonly whyUnplaced?: string;
}

export async function formatPlan(plan: JobPlanResult, view: PlanView): Promise<string> {
  return paragraphs(
    view.showDiff && plan.Diff && (await formatJobDiff(plan.Diff, view)),
    section('Scheduler dry-run:', dryRun(plan, view.now)),
    formatPreemptions(plan.Annotations?.PreemptedAllocs ?? []),
    view.whyUnplaced,
    formatJobWarnings(plan.Warnings),
    section(
      `Job Modify Index: ${plan.JobModifyIndex}`,
      'To run this plan, and refuse if someone has changed the job since:',
    ),
    chalk.cyan(shellCommand('job', 'run', '-check-index', String(plan.JobModifyIndex), ...view.runArguments)),
    `${chalk.bold('Plan:')} ${summary(plan, view.later)}`,
  );
}

function summary(plan: JobPlanResult, later: number): string {
  if (verdictOn(plan) === 'unchanged') return 'no changes.';
  const { create, canary, replace, update, migrate, stop, unplaced } = totalsOf(plan);
  const part = (count: number, what: string, colour: ChalkInstance): string =>
    (count > 0 ? colour : String)(`${count} ${what}`);
  const parts = [
    part(create + canary, `to create${canary > 0 ? ` (${canary} as canary)` : ''}`, chalk.green),
    part(replace + later, `to replace${later > 0 ? ` (${later} later in the rollout)` : ''}`, chalk.yellow),
    part(update, 'to update in place', chalk.cyan),
    ...(migrate > 0 ? [part(migrate, 'to migrate', chalk.blue)] : []),
    part(stop, 'to stop', chalk.red),
  ];
  return `${parts.join(', ')}${unplaced > 0 ? `; ${chalk.red.bold(`${unplaced} cannot be placed`)}` : ''}.`;
}

const PREEMPTION_COLUMNS: readonly Column<PreemptedAllocation>[] = [
  { title: 'Alloc ID', cell: ({ ID }) => ID },
  { title: 'Job ID', cell: ({ JobID }) => printable(JobID) },
  { title: 'Task Group', cell: ({ TaskGroup }) => printable(TaskGroup) },
  { title: 'Node', cell: ({ NodeName }) => printable(NodeName) },
];

const formatPreemptions = (victims: readonly PreemptedAllocation[]): string =>
  victims.length > 0 ? section('Preemptions:', table(victims, PREEMPTION_COLUMNS)) : '';

/** What the cluster said of a job that it accepts. Empty if it said nothing. */
export const formatJobWarnings = (warnings: string | undefined): string =>
  warnings?.trim() ? section('Job Warnings:', chalk.yellow(printableLines(warnings.trim()))) : '';

function dryRun(plan: JobPlanResult, now: Nanos): string {
  const { FailedTGAllocs, NextPeriodicLaunch } = plan;
  const failures = formatPlacementFailures(FailedTGAllocs ?? {});
  const { preempted } = totalsOf(plan);
  const launch = fromTimestamp(NextPeriodicLaunch);
  return [
    failures
      ? chalk.yellow(`- WARNING: Failed to place all allocations.\n${indent(failures)}`)
      : chalk.green('- All tasks successfully allocated.'),
    preempted > 0 && chalk.yellow(`- To make room, ${plural(preempted, 'allocation')} of other jobs would be evicted.`),
    launch && `- If submitted now, it would first launch at ${formatTime(launch)} (in ${formatAge(launch - now)}).`,
  ]
    .filter(Boolean)
    .join('\n');
}
