import { verboseFlag } from '../../cli/flags/common-inputs.ts';
import { deploymentArg, SteeringCommand } from '../../cli/steering-command.ts';
import { pauseDeployment } from '../../client/jobs/deployments.ts';
import { resolveDeployment } from '../../client/lookup/resolve.ts';
import { shortId } from '../../model/record.ts';

export default class DeploymentPause extends SteeringCommand<typeof DeploymentPause> {
  static override summary = 'Hold a deployment where it is';
  static override description = 'What it has started keeps running, and its progress deadline cannot fail it.';
  static override examples = ['<%= config.bin %> deployment pause web'];
  static override args = { deployment: deploymentArg };
  static override flags = { verbose: verboseFlag };

  async run(): Promise<void> {
    const deployment = await resolveDeployment(this.api, this.input.args.deployment);
    await pauseDeployment(this.api, deployment);
    this.report(deployment, 'paused');
    this.note(`Go on with: ${this.suggestFor(deployment)('deployment resume', shortId(deployment.ID))}`);
  }
}
