import { Args, Flags } from '@oclif/core';
import { ApiCommand } from '../../cli/api-command.ts';
import { outputFlags } from '../../cli/flags/output-flags.ts';
import { jobDetails } from '../../client/jobs/job-details.ts';
import { type JobName, readJob, readJobReport } from '../../client/jobs/job-report.ts';
import { resolveJob } from '../../client/lookup/resolve.ts';
import { whyNoJobs } from '../../client/namespaces.ts';
import type { JobReport } from '../../model/jobs/job-report.ts';
import type { JobStub } from '../../model/jobs/job-summary.ts';
import { ALL_NAMESPACES } from '../../model/record.ts';
import { formatJobHeader, formatJobStatus, jobAdvice, jobColumns } from '../../render/jobs/jobs.ts';
import { table } from '../../render/text/layout.ts';
import { systemClock } from '../../system/clock.ts';

export default class JobStatus extends ApiCommand<typeof JobStatus> {
  static override summary = 'List the jobs, or show how one is doing';
  static override examples = [
    '<%= config.bin %> job status',
    '<%= config.bin %> job status web',
    '<%= config.bin %> job status -evals -all-allocs web',
  ];
  static override args = { job: Args.string({ description: "A job's id, or the start of it" }) };
  static override flags = {
    'all-allocs': Flags.boolean({ summary: 'Include the allocations of a purged job that had the same id' }),
    evals: Flags.boolean({ summary: "List the job's evaluations" }),
    ...outputFlags,
    short: Flags.boolean({ summary: 'Show only the job itself' }),
    verbose: Flags.boolean({ summary: 'Show whole ids, exact times and the evaluations' }),
  };

  async run(): Promise<void> {
    const { args } = this.input;
    const one = args.job === undefined ? undefined : (await resolveJob(this.api, args.job)).record;
    if (one) return this.wantsData ? this.printData(await this.#reportsOn([one])) : this.#show(one);
    const jobs = await this.api.get<JobStub[]>('/v1/jobs');
    if (this.wantsData) this.printData(await this.#reportsOn(jobs));
    else if (jobs.length === 0) await this.#showNone();
    else this.print(table(jobs, jobColumns({ withNamespace: this.api.spansNamespaces })));
  }

  async #showNone(): Promise<void> {
    this.print('No running jobs');
    // Only a hint, so a token that may not look further does not fail the command.
    const why = await whyNoJobs(this.api).catch(() => undefined);
    if (why) this.note(`${why} See all jobs with: ${this.suggestFor({ Namespace: ALL_NAMESPACES })('job status')}`);
  }

  /** One job at a time, since Nomad allows a client only so many connections. */
  async #reportsOn(jobs: readonly JobName[]): Promise<JobReport[]> {
    const reports: JobReport[] = [];
    for (const job of jobs) reports.push(await readJobReport(this.api, job, this.input.flags['all-allocs']));
    return reports;
  }

  async #show(stub: JobName): Promise<void> {
    const { short, verbose, evals, 'all-allocs': allAllocations } = this.input.flags;
    const job = await readJob(this.api, stub);
    if (short) return this.print(await formatJobHeader(job, systemClock.now()));
    const details = await jobDetails(this.api, job, { allAllocations });
    this.print(await formatJobStatus(details, { now: systemClock.now(), verbose, withEvaluations: evals || verbose }));
    const advice = jobAdvice(job.ID, details.report, { suggest: this.suggestFor(job) });
    if (advice.length > 0) this.note(`\n${advice.join('\n')}`);
  }
}
