import { rolloutFlags } from '../../cli/rollout-command.ts';
import { deploymentArg, SteeringCommand } from '../../cli/steering-command.ts';
import { failDeployment } from '../../client/jobs/deployments.ts';
import { resolveDeployment } from '../../client/lookup/resolve.ts';
import { revertAdvice } from '../../render/scheduling/advice.ts';

export default class DeploymentFail extends SteeringCommand<typeof DeploymentFail> {
  static override summary = 'Give up on a deployment';
  static override description =
    'Its canaries stop. With auto_revert, the job goes back to its latest stable version, and that rollout is followed.';
  static override examples = ['<%= config.bin %> deployment fail web'];
  static override args = { deployment: deploymentArg };
  static override flags = rolloutFlags;

  async run(): Promise<void> {
    const { args, flags } = this.input;
    const deployment = await resolveDeployment(this.api, args.deployment);
    const result = await failDeployment(this.api, deployment);
    const { RevertedJobVersion, EvalID, DeploymentModifyIndex } = result;
    if (RevertedJobVersion !== null) {
      this.report(deployment, `failed. Auto-reverted to job version ${RevertedJobVersion}.`);
      const job = { ID: deployment.JobID, Namespace: deployment.Namespace };
      return this.followVersion(job, { ...result, JobModifyIndex: DeploymentModifyIndex });
    }
    this.report(deployment, 'failed');
    if (flags.detach) return this.printEvaluationId(EvalID);
    await this.followEvaluation({ job: deployment, evalId: EvalID });
    this.note(`The job was not reverted. ${revertAdvice(deployment.JobID, { suggest: this.suggestFor(deployment) })}`);
  }
}
