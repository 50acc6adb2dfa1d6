import chalk from 'chalk';
import { UserError } from '../../base/errors.ts';
import { plural, printable } from '../../base/words.ts';
import { replaceAndWait, requireNoRollout, restartAndWait } from '../../client/allocations/restart-allocation.ts';
import type { Api } from '../../client/api/api.ts';
import { readJob } from '../../client/jobs/job-report.ts';
import { allocationsOf, resolveJob } from '../../client/lookup/resolve.ts';
import type { Job } from '../../jobspec/types.ts';
import { planRestart, type RestartStep } from '../../model/jobs/restart-plan.ts';
import type { Suggest } from '../../render/text/shell.ts';
import { formatId } from '../../render/text/view.ts';
import { unlessInterrupted } from '../interrupt.ts';
import { confirm } from '../prompt.ts';
import { BatchPacing, type PacingFlags } from './batch-pacing.ts';

interface RestartFlags extends PacingFlags {
  readonly 'all-tasks': boolean;
  readonly 'batch-size': string;
  readonly 'no-shutdown-delay': boolean;
  readonly group: readonly string[] | undefined;
  readonly task: readonly string[] | undefined;
  readonly reschedule: boolean;
  readonly verbose: boolean;
}

/** What `job restart` works with. */
export interface RestartContext {
  readonly api: Api;
  readonly flags: RestartFlags;
  suggestFor(job: Job): Suggest;
  print(text: string): void;
  note(text: string): void;
}

/** Restarts or replaces a job's running allocations, a batch at a time. Throws if any of them did not run again. */
export async function restartJob(named: string, context: RestartContext): Promise<void> {
  const { api, flags, suggestFor, print, note } = context;
  const pacing = new BatchPacing(flags, api.endpoint.name, print);
  const { job, batches } = await plan(named, context);
  const [name, total] = [printable(job.ID), batches.flat().length];
  if (total === 0) return print(`Job "${name}" has no running allocation to restart.`);

  const next = `See where it stands with: ${suggestFor(job)('job status', job.ID)}`;
  const restarted = new Set<RestartStep>();
  const hasFinished = await unlessInterrupted(async (signal) => {
    const attempt = async (step: RestartStep): Promise<void> => {
      if (await tryRestart(step, context, signal)) restarted.add(step);
    };
    for (const [at, batch] of batches.entries()) {
      await requireNoRollout(api, job, next);
      print(chalk.bold(`Batch ${at + 1} of ${batches.length}: ${plural(batch.length, 'allocation')}`));
      await Promise.all(batch.map(attempt));
      const hadErrors = !batch.every((step) => restarted.has(step));
      if (at === batches.length - 1 || !(await pacing.mayGoOn({ hadErrors }, signal))) return;
    }
  });
  const tally = `Restarted ${restarted.size} of ${plural(total, 'allocation')} of job "${name}".`;
  if (!hasFinished) return note(`Interrupted. ${tally}`);
  if (restarted.size < total) throw new UserError(tally, { code: 'failed', next });
  print(chalk.green(tally));
}

async function plan(named: string, { api, flags }: RestartContext): Promise<{ job: Job; batches: RestartStep[][] }> {
  const { record, isExact } = await resolveJob(api, named);
  const job = await readJob(api, record);
  if (flags.reschedule && job.Type === 'sysbatch') {
    throw new UserError('The allocations of a sysbatch job cannot be rescheduled.', { code: 'invalid' });
  }
  const batches = planRestart(job, await allocationsOf(api, record), {
    groups: flags.group ?? [],
    tasks: flags.task ?? [],
    allTasks: flags['all-tasks'],
    batchSize: flags['batch-size'],
  });
  const question = `"${named}" is only the start of a job's id. Restart job "${job.ID}" on ${api.endpoint.name}?`;
  if (!isExact) await confirm(printable(question), flags);
  return { job, batches };
}

/** Prints what became of it, and says whether it runs again. */
async function tryRestart(step: RestartStep, context: RestartContext, signal: AbortSignal): Promise<boolean> {
  const { flags, print, note } = context;
  const subject = `  ${formatId(step.allocation.ID, flags)}  ${printable(step.allocation.Name)}`;
  try {
    print(`${subject}: ${await restart(step, context, signal)}`);
    return true;
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    note(`${subject}: ${chalk.red(error.fullText.replaceAll('\n', '\n    '))}`);
    return false;
  }
}

/** Gives what became of it, in words. */
async function restart(
  { allocation, requests }: RestartStep,
  { api, flags }: RestartContext,
  signal: AbortSignal,
): Promise<string> {
  if (!flags.reschedule) return restartAndWait(api, allocation, requests, signal).then(() => 'restarted');
  const next = await replaceAndWait(api, allocation, { noShutdownDelay: flags['no-shutdown-delay'] }, signal);
  return `replaced by ${formatId(next.ID, flags)} on ${printable(next.NodeName)}`;
}
