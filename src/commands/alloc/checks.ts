import { Args, Flags } from '@oclif/core';
import { ApiCommand } from '../../cli/api-command.ts';
import { readChecks } from '../../client/details.ts';
import { resolveAllocation } from '../../client/resolve.ts';
import { formatChecks } from '../../render/checks.ts';

export default class AllocChecks extends ApiCommand<typeof AllocChecks> {
  static override summary = "Show the latest result of each of an allocation's service checks";
  static override examples = ['<%= config.bin %> alloc checks 8ba85cef', "<%= config.bin %> alloc checks 'web.app[1]'"];
  static override args = {
    allocation: Args.string({ required: true, description: 'An id, the start of one, or a name' }),
  };
  static override flags = {
    json: Flags.boolean({ summary: 'Print JSON' }),
    verbose: Flags.boolean({ summary: 'Accepted as in Nomad; everything is shown without it' }),
  };

  async run(): Promise<void> {
    const { args, flags } = this.input;
    const { record } = await resolveAllocation(this.api, args.allocation);
    const checks = await readChecks(this.api, record);
    if (flags.json) return this.printJson(checks ?? {});
    this.print(formatChecks(checks));
  }
}
