import { Flags } from '@oclif/core';
import { ApiCommand } from '../../../cli/api-command.ts';
import { verboseFlag } from '../../../cli/flags/common-inputs.ts';
import { outputFlags } from '../../../cli/flags/output-flags.ts';
import { listScalingPolicies } from '../../../client/jobs/scaling-policies.ts';
import { formatScalingPolicies } from '../../../render/jobs/scaling-policies.ts';

export default class ScalingPolicyList extends ApiCommand<typeof ScalingPolicyList> {
  static override summary = 'List the scaling blocks of jobs, as an autoscaler sees them';
  static override examples = ['<%= config.bin %> scaling policy list -job web'];
  static override flags = {
    job: Flags.string({ summary: 'Show only those of the job with this id' }),
    type: Flags.string({ summary: 'Show only those of this type, such as horizontal' }),
    verbose: verboseFlag,
    ...outputFlags,
  };

  async run(): Promise<void> {
    const { flags } = this.input;
    this.show(await listScalingPolicies(this.api, flags), (policies) => formatScalingPolicies(policies, flags));
  }
}
