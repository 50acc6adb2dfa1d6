import { Args } from '@oclif/core';
import { UserError } from '../base/errors.ts';
import { ApiCommand } from '../cli/api-command.ts';
import { logSubjectOf } from '../client/lookup/log-subject.ts';
import AllocLogs from './alloc/logs.ts';
import JobLogs from './job/logs.ts';

export default class Logs extends ApiCommand<typeof Logs> {
  static override summary = 'Print the logs of a job, a group or one allocation';
  static override description =
    'For a job or a group it is "job logs". For an allocation, or with -job, -c or -verbose, it is "alloc logs".';
  static override examples = [
    '<%= config.bin %> logs -f web',
    '<%= config.bin %> logs -n 20 web.app',
    "<%= config.bin %> logs -stderr 'web.app[1]' server",
  ];
  static override args = {
    workload: Args.string({ required: true, description: "A job, JOB.GROUP, or an allocation's name or id" }),
    task: Args.string({ description: 'Only this task' }),
  };
  static override flags = { ...AllocLogs.flags, ...JobLogs.flags };

  async run(): Promise<void> {
    const { args, flags, words } = this.input;
    const isAsInNomad = flags.job || flags.bytes !== undefined || flags.verbose;
    const subject = isAsInNomad ? undefined : await logSubjectOf(this.api, args.workload);
    if (subject?.kind === 'job') {
      return this.handOver('job:logs', [subject.job], { defaults: { group: subject.group, task: args.task } });
    }
    if (flags.json) {
      throw new UserError("-json is for a job's logs. Those of one allocation are printed byte for byte.", {
        code: 'invalid',
      });
    }
    await this.handOver('alloc:logs', words, { optional: ['no-prefix'] });
  }
}
