import { pipeline } from 'node:stream/promises';
import { Args, Flags } from '@oclif/core';
import { UserError } from '../../base/errors.ts';
import { ApiCommand } from '../../cli/api-command.ts';
import { allocationArg, anyOfJobFlags, chooseAllocation } from '../../cli/flags/choose-allocation.ts';
import { tailFlags, tailOf } from '../../cli/flags/tail-flags.ts';
import { readAllocation } from '../../client/allocations/details.ts';
import { chooseTask, readLog, untilStarted } from '../../client/logs/logs.ts';
import type { LogStream } from '../../model/allocations/logs.ts';

export default class AllocLogs extends ApiCommand<typeof AllocLogs> {
  static override summary = 'Print what a task wrote, byte for byte';
  static override examples = [
    '<%= config.bin %> alloc logs 8ba85cef',
    "<%= config.bin %> alloc logs -stderr 'web.app[1]' server",
    '<%= config.bin %> alloc logs -f -tail -n 50 -job web',
  ];
  static override args = {
    allocation: allocationArg,
    task: Args.string({ description: 'Needed if there are several main tasks' }),
  };
  static override flags = {
    follow: Flags.boolean({
      char: 'f',
      summary: 'Keep printing until the task ends: both streams, unless one is chosen',
    }),
    stdout: Flags.boolean({ summary: 'Print standard output (the default)' }),
    stderr: Flags.boolean({ summary: 'Print standard error' }),
    task: Flags.string({ summary: 'The task, in place of the second argument' }),
    ...anyOfJobFlags,
    ...tailFlags,
    verbose: Flags.boolean({ summary: 'Say on standard error which allocation and task are read' }),
  };

  async run(): Promise<void> {
    const { args, flags } = this.input;
    const outputs = this.#outputs();
    const found = await chooseAllocation(this.api, args.allocation, flags);
    const allocation = await readAllocation(this.api, found);
    const task = chooseTask(allocation, flags.task ?? args.task);
    if (flags.verbose) this.note(`Reading task ${JSON.stringify(task)} of allocation ${allocation.ID}`);
    await untilStarted(this.api, allocation, task, { wait: flags.follow });

    const reading = new AbortController();
    const options = { follow: flags.follow, tail: tailOf(flags), signal: reading.signal };
    const copies = outputs.map(([stream, output]) =>
      pipeline(readLog(this.api, { allocation, task, stream }, options), output, { end: false }),
    );
    await Promise.all(copies).finally(() => reading.abort());
  }

  #outputs(): [LogStream, NodeJS.WriteStream][] {
    const { follow, stdout, stderr } = this.input.flags;
    if (follow && stdout === stderr)
      return [
        ['stdout', process.stdout],
        ['stderr', process.stderr],
      ];
    if (stdout && stderr)
      throw new UserError('Choose -stdout or -stderr, or add -f to follow both.', { code: 'invalid' });
    return [[stderr ? 'stderr' : 'stdout', process.stdout]];
  }
}
