import { Args, Flags } from '@oclif/core';
import { AttachedCommand, attachmentFlags } from '../../cli/attached-command.ts';
import { allocationArg, anyOfJobFlags, chooseAllocation } from '../../cli/flags/choose-allocation.ts';
import { readAllocation } from '../../client/allocations/details.ts';
import { execInTask } from '../../client/allocations/exec.ts';
import { chooseTask } from '../../client/logs/logs.ts';

export default class AllocExec extends AttachedCommand<typeof AllocExec> {
  static override summary = 'Run a command inside a task';
  static override description = 'Everything from the command on is passed as it is. The exit code is its own.';
  static override examples = [
    '<%= config.bin %> alloc exec web /bin/sh',
    "<%= config.bin %> alloc exec -task server 'web.app[1]' ls -l local",
    '<%= config.bin %> alloc exec -job db psql < schema.sql',
  ];
  static override strict = false;
  static readonly argumentsBeforeCommand = 1;
  static override args = {
    allocation: allocationArg,
    command: Args.string({ required: true, description: 'The program to run, and then its arguments' }),
  };
  static override flags = {
    task: Flags.string({ summary: 'The task; needed if there are several main tasks' }),
    ...anyOfJobFlags,
    ...attachmentFlags,
  };

  async run(): Promise<void> {
    const { args, flags, words } = this.input;
    const allocation = await readAllocation(this.api, await chooseAllocation(this.api, args.allocation, flags));
    const task = chooseTask(allocation, flags.task);
    await this.attach((attachment) => execInTask(this.api, { allocation, task }, words.slice(1), attachment));
  }
}
