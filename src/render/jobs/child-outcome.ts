import chalk from 'chalk';
import { type AllocationStub, hasEnded } from '../../model/allocations/allocation.ts';
import { isLaunchFailure } from '../../model/allocations/task-failure.ts';
import { exitCodeOf, resultOf } from '../../model/jobs/batch-run.ts';
import type { JobStub } from '../../model/jobs/job-summary.ts';
import { formatStatus } from '../text/status.ts';

/** A few words for the list of a parent's children. */
export function formatChildOutcome({ Status, Stop }: JobStub, allocations: readonly AllocationStub[]): string {
  if (Status !== 'dead') return formatStatus(Status);
  const result = allocations.length > 0 && allocations.every(hasEnded) ? resultOf(allocations) : undefined;
  if (result?.kind === 'succeeded') return chalk.green('succeeded');
  if (result?.kind !== 'failed') return Stop ? 'stopped' : result ? chalk.red('cut short') : 'unknown';
  const { event } = result.trouble;
  if (isLaunchFailure(event)) return chalk.red('failed to start');
  return chalk.red(exitCodeOf(event) ? `failed (exit code ${exitCodeOf(event)})` : 'failed');
}
