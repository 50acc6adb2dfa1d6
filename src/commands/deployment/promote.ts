import { rolloutFlags } from '../../cli/rollout-command.ts';
import { deploymentArg, groupFlag, SteeringCommand } from '../../cli/steering-command.ts';
import { resolveDeployment } from '../../client/lookup/resolve.ts';

export default class DeploymentPromote extends SteeringCommand<typeof DeploymentPromote> {
  static override summary = "Accept a deployment's canaries, and follow the rest of it";
  static override description = 'Refused while any canary is not yet healthy.';
  static override examples = [
    '<%= config.bin %> deployment promote web',
    '<%= config.bin %> deployment promote -group api 8ba85cef',
  ];
  static override args = { deployment: deploymentArg };
  static override flags = { ...rolloutFlags, group: groupFlag };

  async run(): Promise<void> {
    const { args, flags } = this.input;
    await this.promote(await resolveDeployment(this.api, args.deployment), flags.group);
  }
}
