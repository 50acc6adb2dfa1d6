import { Args, Flags } from '@oclif/core';
import { AttachedCommand, attachmentFlags } from '../../cli/attached-command.ts';
import { placeOfAction } from '../../client/allocations/actions.ts';
import { runAction } from '../../client/allocations/exec.ts';

export default class JobAction extends AttachedCommand<typeof JobAction> {
  static override summary = "Run one of a job's action blocks inside its task";
  static override description =
    'The group and the task are needed only if several have an action of that name. The exit code is its own.';
  static override examples = [
    '<%= config.bin %> job action -job db backup',
    "<%= config.bin %> job action -alloc 'web.app[1]' -task server flush-cache",
  ];
  static override args = { action: Args.string({ required: true, description: 'The name of the action' }) };
  static override flags = {
    job: Flags.string({ summary: 'The job; needed without -alloc' }),
    alloc: Flags.string({ summary: 'The allocation (default: the newest that runs)' }),
    group: Flags.string({ summary: 'The group that has the action' }),
    task: Flags.string({ summary: 'The task that has the action' }),
    ...attachmentFlags,
  };

  async run(): Promise<void> {
    const { action } = this.input.args;
    const { job, alloc, group, task } = this.input.flags;
    const place = await placeOfAction(this.api, { action, job, allocation: alloc, group, task });
    await this.attach((attachment) => runAction(this.api, place, action, attachment));
  }
}
