import { Flags } from '@oclif/core';
import chalk from 'chalk';
import { UserError } from '../../base/errors.ts';
import { plural, printable } from '../../base/words.ts';
import { ApiCommand } from '../../cli/api-command.ts';
import { askedJobArg, repeatable, verboseFlag } from '../../cli/flags/common-inputs.ts';
import { unlessInterrupted } from '../../cli/interrupt.ts';
import { BatchPacing } from '../../cli/jobs/batch-pacing.ts';
import { confirm } from '../../cli/prompt.ts';
import { replaceAndWait, requireNoRollout, restartAndWait } from '../../client/allocations/restart-allocation.ts';
import { readJob } from '../../client/jobs/job-report.ts';
import { allocationsOf, resolveJob } from '../../client/lookup/resolve.ts';
import type { Job } from '../../jobspec/types.ts';
import { planRestart, type RestartStep } from '../../model/restart-plan.ts';
import { formatId } from '../../render/text/view.ts';

export default class JobRestart extends ApiCommand<typeof JobRestart> {
  static override summary = "Restart a job's running allocations, a batch at a time";
  static override description =
    'A batch is over when its tasks run again; checks are not consulted. The job gets no new version.';
  static override examples = [
    '<%= config.bin %> job restart web',
    '<%= config.bin %> job restart -batch-size 25% -batch-wait 10s -task server web',
    '<%= config.bin %> job restart -reschedule web',
  ];
  static override args = { job: askedJobArg };
  static override flags = {
    'all-tasks': Flags.boolean({ summary: 'Also run again the tasks that have finished', exclusive: ['task'] }),
    'batch-size': Flags.string({ summary: 'How many allocations at once: a number or a percentage', default: '1' }),
    'batch-wait': Flags.string({ summary: 'The time between batches, or "ask"', default: '0s' }),
    group: Flags.string({ ...repeatable, summary: 'Restart only this group; may be repeated' }),
    'no-shutdown-delay': Flags.boolean({ summary: 'With -reschedule, skip shutdown_delay', dependsOn: ['reschedule'] }),
    'on-error': Flags.string({ summary: 'What to do when a batch fails', options: ['ask', 'fail'], default: 'ask' }),
    reschedule: Flags.boolean({ summary: 'Replace the allocations with new ones instead', exclusive: ['task'] }),
    task: Flags.string({ ...repeatable, summary: 'Restart only this task; may be repeated' }),
    verbose: verboseFlag,
    yes: Flags.boolean({ summary: 'Do not ask, and go on after an error unless -on-error is fail' }),
  };

  #restarted = 0;

  async run(): Promise<void> {
    const pacing = new BatchPacing(this.input.flags, this.api.endpoint.name, (text) => this.print(text));
    const { job, batches } = await this.#plan();
    const [name, total] = [printable(job.ID), batches.flat().length];
    if (total === 0) return this.print(`Job "${name}" has no running allocation to restart.`);
    const hasFinished = await unlessInterrupted((signal) => this.#carryOut(job, batches, pacing, signal));
    const tally = `Restarted ${this.#restarted} of ${plural(total, 'allocation')} of job "${name}".`;
    if (!hasFinished) return this.note(`Interrupted. ${tally}`);
    if (this.#restarted === total) return this.print(chalk.green(tally));
    throw new UserError(tally, {
      code: 'failed',
      next: `See where it stands with: ${this.suggestFor(job)('job status', job.ID)}`,
    });
  }

  async #plan(): Promise<{ job: Job; batches: RestartStep[][] }> {
    const { args, flags } = this.input;
    const { record, isExact } = await resolveJob(this.api, args.job);
    const job = await readJob(this.api, record);
    if (flags.reschedule && job.Type === 'sysbatch') {
      throw new UserError('The allocations of a sysbatch job cannot be rescheduled.', { code: 'invalid' });
    }
    const batches = planRestart(job, await allocationsOf(this.api, record), {
      groups: flags.group ?? [],
      tasks: flags.task ?? [],
      allTasks: flags['all-tasks'],
      batchSize: flags['batch-size'],
    });
    const question = `"${args.job}" is only the start of a job's id. Restart job "${job.ID}" on ${this.api.endpoint.name}?`;
    if (!isExact) await confirm(printable(question), flags);
    return { job, batches };
  }

  async #carryOut(
    job: Job,
    batches: readonly RestartStep[][],
    pacing: BatchPacing,
    signal: AbortSignal,
  ): Promise<void> {
    for (const [at, batch] of batches.entries()) {
      await requireNoRollout(this.api, job, `See where it stands with: ${this.suggestFor(job)('job status', job.ID)}`);
      this.print(chalk.bold(`Batch ${at + 1} of ${batches.length}: ${plural(batch.length, 'allocation')}`));
      const hadErrors = (await this.#restartBatch(batch, signal)) < batch.length;
      if (at === batches.length - 1 || !(await pacing.mayGoOn({ hadErrors }, signal))) return;
    }
  }

  /** Gives how many of them run again. */
  async #restartBatch(batch: readonly RestartStep[], signal: AbortSignal): Promise<number> {
    const before = this.#restarted;
    const restart = async (step: RestartStep): Promise<void> => {
      const subject = `  ${formatId(step.allocation.ID, this.input.flags)}  ${printable(step.allocation.Name)}`;
      try {
        this.print(`${subject}: ${await this.#restart(step, signal)}`);
        this.#restarted++;
      } catch (error) {
        if (!(error instanceof UserError)) throw error;
        this.note(`${subject}: ${chalk.red(error.fullText)}`);
      }
    };
    await Promise.all(batch.map(restart));
    return this.#restarted - before;
  }

  /** Gives what became of it, in words. */
  async #restart({ allocation, requests }: RestartStep, signal: AbortSignal): Promise<string> {
    const { flags } = this.input;
    if (!flags.reschedule) return restartAndWait(this.api, allocation, requests, signal).then(() => 'restarted');
    const next = await replaceAndWait(this.api, allocation, { noShutdownDelay: flags['no-shutdown-delay'] }, signal);
    return `replaced by ${formatId(next.ID, flags)} on ${printable(next.NodeName)}`;
  }
}
