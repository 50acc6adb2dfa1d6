import { Flags } from '@oclif/core';
import { ApiCommand } from '../../cli/api-command.ts';
import { askedJobArg, repeatable, verboseFlag } from '../../cli/flags/common-inputs.ts';
import { restartJob } from '../../cli/jobs/restart-job.ts';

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
    yes: Flags.boolean({ char: 'y', summary: 'Do not ask, and go on after an error unless -on-error is fail' }),
  };

  async run(): Promise<void> {
    const { args, flags } = this.input;
    await restartJob(args.job, {
      api: this.api,
      flags,
      suggestFor: (job) => this.suggestFor(job),
      print: (text) => this.print(text),
      note: (text) => this.note(text),
    });
  }
}
