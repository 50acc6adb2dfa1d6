import { Flags } from '@oclif/core';
import { printable } from '../../base/words.ts';
import { ApiCommand } from '../../cli/api-command.ts';
import { jobArg } from '../../cli/flags/common-inputs.ts';
import { tailLinesOf } from '../../cli/flags/tail-flags.ts';
import { printJobLogs } from '../../cli/jobs/print-job-logs.ts';
import { type JobName, readJob } from '../../client/jobs/job-report.ts';
import { type JobLogOptions, readJobLogs } from '../../client/logs/job-logs.ts';
import { assertInJob } from '../../client/logs/log-choice.ts';
import { resolveJob } from '../../client/lookup/resolve.ts';
import { hasLog, type JobLogEvent } from '../../model/jobs/job-logs.ts';

export default class JobLogs extends ApiCommand<typeof JobLogs> {
  static override summary = "Print the logs of all of a job's tasks together";
  static override description =
    'Each line has its task before it, and then | for standard output or ! for standard error. ' +
    "A periodic or parameterized job shows its children's logs.";
  static override examples = [
    '<%= config.bin %> job logs web',
    '<%= config.bin %> job logs -f -n 20 web',
    '<%= config.bin %> job logs -task server -stderr -no-prefix web',
  ];
  static override args = { job: jobArg };
  static override flags = {
    follow: Flags.boolean({ char: 'f', summary: 'Keep printing, from new allocations too, until the job ends' }),
    tail: Flags.boolean({ summary: 'Start near the end of each log: 10 lines before it, or as -n says' }),
    lines: Flags.integer({ char: 'n', min: 0, summary: 'Start this many lines before the end of each log' }),
    group: Flags.string({ summary: 'Only this group' }),
    task: Flags.string({ summary: 'Only this task' }),
    stdout: Flags.boolean({ summary: 'Only standard output' }),
    stderr: Flags.boolean({ summary: 'Only standard error' }),
    'no-prefix': Flags.boolean({ summary: 'Print the lines alone', exclusive: ['json'] }),
    json: Flags.boolean({ summary: 'Print an object of JSON for each line' }),
  };

  async run(): Promise<void> {
    const { args, flags } = this.input;
    const { follow, group, task, stdout, stderr } = flags;
    const { record: job } = await resolveJob(this.api, args.job);
    if (group !== undefined || task !== undefined) assertInJob(await readJob(this.api, job), flags);
    const options: JobLogOptions = {
      follow,
      group,
      task,
      tailLines: tailLinesOf(flags),
      streams: stdout === stderr ? undefined : [stdout ? 'stdout' : 'stderr'],
    };
    const events = this.#explainingSilence(job, readJobLogs(this.api, { job }, options));
    await printJobLogs(job.ID, events, flags.json ? 'json' : flags['no-prefix'] ? 'bare' : 'prefixed');
  }

  async *#explainingSilence(job: JobName, events: AsyncIterable<JobLogEvent>): AsyncGenerator<JobLogEvent> {
    let isFirst = true;
    for await (const event of events) {
      if (isFirst && event.kind === 'tasks' && !event.tasks.some(hasLog)) {
        const status = this.suggestFor(job)('job status', job.ID);
        this.note(`No task of job "${printable(job.ID)}" has started. See how it stands with: ${status}`);
      }
      isFirst = false;
      yield event;
    }
  }
}
