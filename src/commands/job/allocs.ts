import { Flags } from '@oclif/core';
import { ApiCommand } from '../../cli/api-command.ts';
import { jobArg } from '../../cli/flags/common-inputs.ts';
import { outputFlags } from '../../cli/flags/output-flags.ts';
import { allocationsWithHealth } from '../../client/allocations/present-health.ts';
import { newestFirst } from '../../client/jobs/job-report.ts';
import { allocationsOf, resolveJob } from '../../client/lookup/resolve.ts';
import { formatAllocations } from '../../render/allocations/allocations.ts';
import { systemClock } from '../../system/clock.ts';

export default class JobAllocs extends ApiCommand<typeof JobAllocs> {
  static override summary = "List a job's allocations, newest first";
  static override examples = ['<%= config.bin %> job allocs web', '<%= config.bin %> job allocs -json web'];
  static override args = { job: jobArg };
  static override flags = {
    all: Flags.boolean({ summary: 'Include those of a purged job that had the same id' }),
    ...outputFlags,
    verbose: Flags.boolean({ summary: 'Show whole ids and exact times' }),
  };

  async run(): Promise<void> {
    const { args, flags } = this.input;
    const { record } = await resolveJob(this.api, args.job);
    const allocations = newestFirst(await allocationsOf(this.api, record, flags.all));
    if (this.wantsData) return this.printData(allocations);
    const withHealth = await allocationsWithHealth(this.api, allocations);
    this.print(formatAllocations(withHealth, { now: systemClock.now(), verbose: flags.verbose }));
  }
}
