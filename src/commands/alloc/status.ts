import { Args, Flags } from '@oclif/core';
import { UserError } from '../../base/errors.ts';
import { ApiCommand } from '../../cli/api-command.ts';
import { outputFlags } from '../../cli/flags/output-flags.ts';
import { allocationDetails, readAllocation } from '../../client/allocations/details.ts';
import { resolveAllocation } from '../../client/lookup/resolve.ts';
import { shortId } from '../../model/record.ts';
import { formatAllocationStatus } from '../../render/allocations/allocation-status.ts';
import { systemClock } from '../../system/clock.ts';

export default class AllocStatus extends ApiCommand<typeof AllocStatus> {
  static override summary = "Show an allocation's addresses, resource use and task events";
  static override examples = [
    '<%= config.bin %> alloc status 8ba85cef',
    "<%= config.bin %> alloc status 'web.app[1]'",
    '<%= config.bin %> alloc status -stats web',
  ];
  static override args = {
    allocation: Args.string({
      description: 'An id, the start of one, or a name. With -json, leave it out to list all',
    }),
  };
  static override flags = {
    short: Flags.boolean({ summary: 'Show only the last event of each task' }),
    stats: Flags.boolean({ summary: 'Show every figure that the driver measures' }),
    verbose: Flags.boolean({ summary: 'Show whole ids, exact times, and how its node was chosen' }),
    ...outputFlags,
  };

  async run(): Promise<void> {
    const { args, flags } = this.input;
    if (args.allocation === undefined) {
      if (this.wantsData) return this.printData(await this.api.get('/v1/allocations'));
      throw new UserError('Name an allocation, by its id or as web or web.app[1].', {
        code: 'invalid',
        next: `See them all with: ${this.suggest('dashboard')}`,
      });
    }
    const allocation = await readAllocation(this.api, (await resolveAllocation(this.api, args.allocation)).record);
    if (this.wantsData) return this.printData(allocation);
    const details = flags.short ? { allocation } : await allocationDetails(this.api, allocation);
    const logsCommand = (task: string): string =>
      this.suggestFor(allocation)('alloc logs', ['-stderr'], shortId(allocation.ID), task);
    this.print(formatAllocationStatus(details, { ...flags, now: systemClock.now(), logsCommand }));
  }
}
