import { rolloutFlags } from '../../cli/rollout-command.ts';
import { deploymentArg, SteeringCommand } from '../../cli/steering-command.ts';
import { resumeDeployment } from '../../client/jobs/deployments.ts';
import { resolveDeployment } from '../../client/lookup/resolve.ts';

export default class DeploymentResume extends SteeringCommand<typeof DeploymentResume> {
  static override summary = 'Go on with a paused deployment, and follow it';
  static override examples = ['<%= config.bin %> deployment resume web'];
  static override args = { deployment: deploymentArg };
  static override flags = rolloutFlags;

  async run(): Promise<void> {
    const deployment = await resolveDeployment(this.api, this.input.args.deployment);
    const { EvalID } = await resumeDeployment(this.api, deployment);
    this.report(deployment, 'resumed');
    await this.followDeployment(deployment, EvalID);
  }
}
