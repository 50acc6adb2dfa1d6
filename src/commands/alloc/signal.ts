import { Args, Flags } from '@oclif/core';
import { ApiCommand } from '../../cli/api-command.ts';
import { allocationArg } from '../../cli/flags/choose-allocation.ts';
import { verboseFlag } from '../../cli/flags/common-inputs.ts';
import { signalAllocation } from '../../client/allocations/signal-allocation.ts';
import { resolveAllocation } from '../../client/lookup/resolve.ts';
import { printable } from '../../render/text/layout.ts';
import { formatId } from '../../render/text/view.ts';

export default class AllocSignal extends ApiCommand<typeof AllocSignal> {
  static override summary = "Send a signal to an allocation's tasks";
  static override examples = [
    '<%= config.bin %> alloc signal -s SIGHUP web',
    "<%= config.bin %> alloc signal -s usr1 'web.app[1]' server",
  ];
  static override args = {
    allocation: allocationArg,
    task: Args.string({ description: 'The task to signal (default: all that run)' }),
  };
  static override flags = {
    signal: Flags.string({ char: 's', default: 'SIGKILL', summary: 'The signal' }),
    task: Flags.string({ summary: 'The task to signal; wins over the argument' }),
    verbose: verboseFlag,
  };

  async run(): Promise<void> {
    const { args, flags } = this.input;
    const task = flags.task ?? args.task;
    const { record } = await resolveAllocation(this.api, args.allocation);
    const signal = await signalAllocation(this.api, record, task, flags.signal);
    const subject = task ? `task "${task}"` : 'the tasks';
    this.note(printable(`Sent ${signal} to ${subject} of ${record.Name} (${formatId(record.ID, flags)}).`));
  }
}
