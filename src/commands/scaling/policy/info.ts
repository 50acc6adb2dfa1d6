import { Args, Flags } from '@oclif/core';
import { ApiCommand } from '../../../cli/api-command.ts';
import { outputFlags } from '../../../cli/flags/output-flags.ts';
import { resolveScalingPolicy } from '../../../client/jobs/scaling-policies.ts';
import { formatScalingPolicy } from '../../../render/jobs/scaling-policies.ts';

export default class ScalingPolicyInfo extends ApiCommand<typeof ScalingPolicyInfo> {
  static override summary = 'Show a scaling policy';
  static override examples = ['<%= config.bin %> scaling policy info web'];
  static override args = {
    id: Args.string({ required: true, description: "A policy's id or the start of it, or the id of its job" }),
  };
  static override flags = { verbose: Flags.boolean({ summary: 'Show the whole id' }), ...outputFlags };

  async run(): Promise<void> {
    const { args, flags } = this.input;
    this.show(await resolveScalingPolicy(this.api, args.id), (policy) => formatScalingPolicy(policy, flags));
  }
}
