import { Flags } from '@oclif/core';
import { ApiCommand } from '../../cli/api-command.ts';
import { allocationArg } from '../../cli/flags/choose-allocation.ts';
import { outputFlags } from '../../cli/flags/output-flags.ts';
import { readChecks } from '../../client/allocations/details.ts';
import { resolveAllocation } from '../../client/lookup/resolve.ts';
import { formatChecks } from '../../render/allocations/checks.ts';

export default class AllocChecks extends ApiCommand<typeof AllocChecks> {
  static override summary = "Show the latest result of each of an allocation's service checks";
  static override examples = ['<%= config.bin %> alloc checks 8ba85cef', "<%= config.bin %> alloc checks 'web.app[1]'"];
  static override args = { allocation: allocationArg };
  static override flags = {
    ...outputFlags,
    verbose: Flags.boolean({ summary: 'Accepted as in Nomad; everything is shown without it' }),
  };

  async run(): Promise<void> {
    const { args } = this.input;
    const { record } = await resolveAllocation(this.api, args.allocation);
    this.show(await readChecks(this.api, record), formatChecks);
  }
}
