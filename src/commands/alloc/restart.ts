import { Args, Flags } from '@oclif/core';
import { UserError } from '../../base/errors.ts';
import { ApiCommand } from '../../cli/api-command.ts';
import { allocationArg } from '../../cli/flags/choose-allocation.ts';
import { verboseFlag } from '../../cli/flags/common-inputs.ts';
import { restartAllocation } from '../../client/allocations/restart-allocation.ts';
import { resolveAllocation } from '../../client/lookup/resolve.ts';
import { printable } from '../../render/text/layout.ts';
import { formatId } from '../../render/text/view.ts';

export default class AllocRestart extends ApiCommand<typeof AllocRestart> {
  static override summary = "Restart an allocation's tasks in place";
  static override description = 'It keeps its node, ports and files, and no restart attempt is used up.';
  static override examples = [
    '<%= config.bin %> alloc restart 8ba85cef',
    "<%= config.bin %> alloc restart 'web.app[1]' server",
  ];
  static override args = {
    allocation: allocationArg,
    task: Args.string({ description: 'The task to restart (default: all that run)' }),
  };
  static override flags = {
    'all-tasks': Flags.boolean({ summary: 'Also run again the tasks that have finished' }),
    task: Flags.string({ summary: 'The task to restart; wins over the argument' }),
    verbose: verboseFlag,
  };

  async run(): Promise<void> {
    const { args, flags } = this.input;
    const [TaskName, AllTasks] = [flags.task ?? args.task, flags['all-tasks']];
    if (TaskName && AllTasks) throw new UserError('Name a task or give -all-tasks, not both.', { code: 'invalid' });
    const { record } = await resolveAllocation(this.api, args.allocation);
    await restartAllocation(this.api, record, { TaskName, AllTasks });
    const subject = TaskName ? `task "${TaskName}"` : 'the tasks';
    this.note(printable(`Restarted ${subject} of ${record.Name} (${formatId(record.ID, flags)}).`));
  }
}
