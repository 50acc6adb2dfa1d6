import { Flags } from '@oclif/core';
import { printable } from '../../base/words.ts';
import { ApiCommand } from '../../cli/api-command.ts';
import { askedJobArg, verboseFlag, yesFlag } from '../../cli/flags/common-inputs.ts';
import { showProgress } from '../../cli/following/progress.ts';
import { refusedAfter } from '../../cli/following/refused-after.ts';
import { confirm } from '../../cli/prompt.ts';
import { reconnecting } from '../../client/api/reconnect.ts';
import { followShutdown, purgeStopped, stopJob } from '../../client/jobs/stop-job.ts';
import { resolveJob } from '../../client/lookup/resolve.ts';
import { volumesServedBy } from '../../client/volumes/plugin-dependants.ts';
import type { AllocationStub } from '../../model/allocations/allocation.ts';
import { isStuck } from '../../model/allocations/stuck.ts';
import { type JobKey, jobKey, keyOfJob } from '../../model/record.ts';
import { stuckStopError } from '../../render/allocations/stuck.ts';
import { withLink } from '../../render/rollout/link.ts';
import { shutdownStage } from '../../render/rollout/progress.ts';
import { formatAbandonedVolumes } from '../../render/volumes/storage-advice.ts';

export default class JobStop extends ApiCommand<typeof JobStop> {
  static override summary = 'Stop jobs, and wait until their allocations have ended';
  static override examples = ['<%= config.bin %> job stop web', '<%= config.bin %> job stop -purge -detach web worker'];
  static override strict = false;
  static override args = { job: askedJobArg };
  static override flags = {
    detach: Flags.boolean({ summary: "Print the evaluation's id instead of waiting" }),
    'eval-priority': Flags.integer({ summary: "The priority of the evaluation (default: the job's)", min: 1 }),
    'no-shutdown-delay': Flags.boolean({ summary: 'Signal the tasks at once, whatever their shutdown_delay' }),
    purge: Flags.boolean({ summary: 'Also forget the job and its versions' }),
    verbose: verboseFlag,
    yes: yesFlag,
  };

  async run(): Promise<void> {
    const {
      purge,
      detach,
      'no-shutdown-delay': noShutdownDelay,
      'eval-priority': evaluationPriority,
    } = this.input.flags;
    const jobs = await this.#chooseJobs();
    for (const job of jobs) {
      const served = await volumesServedBy(this.api, job);
      if (served.length > 0) this.note(formatAbandonedVolumes(job.JobID, served));
    }
    // A purge takes the allocations out of sight while they still run, so whoever waits for them purges last.
    for (const job of jobs) {
      const { EvalID } = await stopJob(this.api, job, { purge: purge && detach, noShutdownDelay, evaluationPriority });
      if (detach && EvalID) this.print(EvalID);
    }
    if (detach) return;
    const stuck = await this.#waitFor(jobs).catch(
      refusedAfter(`The stop was made${purge ? ', without the purge' : ''}`),
    );
    const gone = jobs.filter((job) => !stuck.some((each) => jobKey(each) === jobKey(job)));
    if (purge) for (const job of gone) await purgeStopped(this.api, job);
    if (stuck.length > 0) throw stuckStopError(stuck, purge, (job) => this.suggestFor(job));
  }

  /** Gives the allocations that are stuck. */
  async #waitFor(jobs: readonly JobKey[]): Promise<AllocationStub[]> {
    const stuck: AllocationStub[] = [];
    for (const job of jobs) {
      const ended = await showProgress(
        (signal) => reconnecting(this.api, signal, () => followShutdown(this.api, job, signal)),
        (shutdown) => withLink([shutdownStage(shutdown, this.input.flags)], shutdown.link),
      );
      if (!ended) {
        this.note('No longer waiting. The stopping goes on.');
        break;
      }
      stuck.push(...ended.allocations.filter(isStuck));
    }
    return stuck;
  }

  /** Every name is settled before anything is stopped, so a wrong one changes nothing. */
  async #chooseJobs(): Promise<JobKey[]> {
    const { words, flags } = this.input;
    const matches = [];
    for (const word of words) matches.push({ word, ...(await resolveJob(this.api, word)) });
    for (const { word, record } of matches.filter(({ isExact }) => !isExact)) {
      const action = `${flags.purge ? 'Stop and purge' : 'Stop'} job "${record.ID}" on ${this.api.endpoint.name}`;
      await confirm(printable(`"${word}" is only the start of a job's id. ${action}?`), flags);
    }
    return [...new Map(matches.map(({ record }) => [`${record.Namespace}/${record.ID}`, keyOfJob(record)])).values()];
  }
}
