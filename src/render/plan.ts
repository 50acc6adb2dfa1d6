import chalk from 'chalk';
import { sumBy } from '../base/collections.ts';
import { fromTimestamp, type Nanos } from '../base/time.ts';
import { plural } from '../base/words.ts';
import type { JobPlanResult } from '../model/job-requests.ts';
import { formatJobDiff } from './diff.ts';
import { indent, paragraphs, printableLines, section } from './layout.ts';
import { formatPlacementFailures } from './placement.ts';
import { shellCommand } from './shell.ts';
import { formatAge, formatTime } from './units.ts';

export interface PlanView {
  readonly now: Nanos;
  readonly verbose: boolean;
  /** The flags and the file with which `job run` submits this same job. */
  readonly runArguments: readonly string[];
}

export function formatPlan(plan: JobPlanResult, view: PlanView): string {
  return paragraphs(
    plan.Diff && formatJobDiff(plan.Diff, view),
    section('Scheduler dry-run:', dryRun(plan, view.now)),
    formatJobWarnings(plan.Warnings),
    section(
      `Job Modify Index: ${plan.JobModifyIndex}`,
      'To run this plan, and refuse if someone has changed the job since:',
    ),
    chalk.cyan(shellCommand('job', 'run', '-check-index', String(plan.JobModifyIndex), ...view.runArguments)),
  );
}

/** What the cluster said of a job that it accepts. Empty if it said nothing. */
export const formatJobWarnings = (warnings: string | undefined): string =>
  warnings?.trim() ? section('Job Warnings:', chalk.yellow(printableLines(warnings.trim()))) : '';

function dryRun({ FailedTGAllocs, Annotations, NextPeriodicLaunch }: JobPlanResult, now: Nanos): string {
  const failures = formatPlacementFailures(FailedTGAllocs ?? {});
  const preempted = sumBy(Object.values(Annotations?.DesiredTGUpdates ?? {}), ({ Preemptions }) => Preemptions);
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
