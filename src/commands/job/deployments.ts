import { Flags } from '@oclif/core';
import { ApiCommand } from '../../cli/api-command.ts';
import { jobArg, verboseFlag } from '../../cli/flags/common-inputs.ts';
import { outputFlags } from '../../cli/flags/output-flags.ts';
import { deploymentsOf } from '../../client/jobs/deployments.ts';
import { resolveJob } from '../../client/lookup/resolve.ts';
import { formatDeployment, formatDeployments } from '../../render/jobs/deployments.ts';

export default class JobDeployments extends ApiCommand<typeof JobDeployments> {
  static override summary = "List a job's deployments, newest first";
  static override examples = ['<%= config.bin %> job deployments web', '<%= config.bin %> job deployments -latest web'];
  static override args = { job: jobArg };
  static override flags = {
    all: Flags.boolean({ summary: 'Include those of a purged job that had the same id' }),
    ...outputFlags,
    latest: Flags.boolean({ summary: 'Show only the latest, in full' }),
    verbose: verboseFlag,
  };

  async run(): Promise<void> {
    const { args, flags } = this.input;
    const deployments = await deploymentsOf(this.api, (await resolveJob(this.api, args.job)).record, flags.all);
    const [latest = null] = deployments;
    if (this.wantsData) return this.printData(flags.latest ? latest : deployments);
    this.print(flags.latest && latest ? formatDeployment(latest, flags) : formatDeployments(deployments, flags));
  }
}
