import { pipeline } from 'node:stream/promises';
import { Args, Flags } from '@oclif/core';
import { UserError } from '../../base/errors.ts';
import { ApiCommand } from '../../cli/api-command.ts';
import { readAllocation } from '../../client/details.ts';
import { allocationOfJob, chooseTask, readLog, type Tail, untilStarted } from '../../client/logs.ts';
import { resolveAllocation } from '../../client/resolve.ts';
import type { LogStream } from '../../model/logs.ts';

const DEFAULT_TAIL_LINES = 10;

export default class AllocLogs extends ApiCommand<typeof AllocLogs> {
  static override summary = 'Print what a task wrote, byte for byte';
  static override examples = [
    '<%= config.bin %> alloc logs 8ba85cef',
    "<%= config.bin %> alloc logs -stderr 'web.app[1]' server",
    '<%= config.bin %> alloc logs -f -tail -n 50 -job web',
  ];
  static override args = {
    allocation: Args.string({ required: true, description: 'An id, the start of one, or a name' }),
    task: Args.string({ description: 'Needed if there are several' }),
  };
  static override flags = {
    follow: Flags.boolean({
      char: 'f',
      summary: 'Keep printing until the task ends: both streams, unless one is chosen',
    }),
    stdout: Flags.boolean({ summary: 'Print standard output (the default)' }),
    stderr: Flags.boolean({ summary: 'Print standard error' }),
    task: Flags.string({ summary: 'The task, in place of the second argument' }),
    job: Flags.boolean({ summary: 'Take the first argument as a job, and read its newest allocation' }),
    group: Flags.string({ summary: 'With -job, choose among the allocations of this group', dependsOn: ['job'] }),
    tail: Flags.boolean({ summary: `Start near the end: ${DEFAULT_TAIL_LINES} lines before it, or as -n or -c says` }),
    lines: Flags.integer({ char: 'n', min: 0, summary: 'Start this many lines before the end', exclusive: ['bytes'] }),
    bytes: Flags.integer({ char: 'c', min: 0, summary: 'Start this many bytes before the end' }),
    verbose: Flags.boolean({ summary: 'Say on standard error which allocation and task are read' }),
  };

  async run(): Promise<void> {
    const { args, flags } = this.input;
    const outputs = this.#outputs();
    const found = flags.job
      ? await allocationOfJob(this.api, args.allocation, flags.group)
      : (await resolveAllocation(this.api, args.allocation)).record;
    const allocation = await readAllocation(this.api, found);
    const task = chooseTask(allocation, flags.task ?? args.task);
    if (flags.verbose) this.note(`Reading task ${JSON.stringify(task)} of allocation ${allocation.ID}`);
    await untilStarted(this.api, allocation, task, { wait: flags.follow });

    const reading = new AbortController();
    const options = { follow: flags.follow, tail: this.#tail(), signal: reading.signal };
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

  #tail(): Tail | undefined {
    const { tail, lines, bytes } = this.input.flags;
    if (bytes !== undefined) return { bytes };
    return tail || lines !== undefined ? { lines: lines ?? DEFAULT_TAIL_LINES } : undefined;
  }
}
