import { Args, Flags } from '@oclif/core';
import { UserError } from '../../base/errors.ts';
import { printable } from '../../base/words.ts';
import { verboseFlag } from '../../cli/flags/common-inputs.ts';
import { outputFlagsWith } from '../../cli/flags/output-flags.ts';
import { timeoutFlag } from '../../cli/rollout-command.ts';
import { deploymentArg, SteeringCommand } from '../../cli/steering-command.ts';
import { readPage } from '../../client/api/pages.ts';
import { newestFirst } from '../../client/jobs/job-report.ts';
import { resolveDeployment } from '../../client/lookup/resolve.ts';
import { type Deployment, isActive } from '../../model/jobs/deployment.ts';
import { formatDeployment, formatDeployments } from '../../render/jobs/deployments.ts';
import { deploymentAdvice } from '../../render/scheduling/advice.ts';

export default class DeploymentStatus extends SteeringCommand<typeof DeploymentStatus> {
  static override summary = 'Show how a deployment is doing';
  static override examples = [
    '<%= config.bin %> deployment status web',
    '<%= config.bin %> deployment status -monitor 8ba85cef',
  ];
  static override args = {
    deployment: Args.string({ description: `${deploymentArg.description}. Without it, list all` }),
  };
  static override flags = {
    ...outputFlagsWith({ exclusive: ['monitor'] }),
    monitor: Flags.boolean({ summary: 'Follow it to its end, and exit with 1 unless it succeeds' }),
    timeout: timeoutFlag({ dependsOn: ['monitor'] }),
    verbose: verboseFlag,
    wait: Flags.string({ summary: "Nomad's polling interval. Changes are shown as they happen, so it has no effect" }),
  };

  async run(): Promise<void> {
    const { args, flags } = this.input;
    if (args.deployment === undefined) return this.#list();
    const deployment = await resolveDeployment(this.api, args.deployment);
    if (this.wantsData) return this.printData(deployment);
    if (flags.monitor && isActive(deployment)) return this.followDeployment(deployment);
    this.print(formatDeployment(deployment, flags));
    const advice = deploymentAdvice(deployment, { suggest: this.suggestFor(deployment) });
    if (advice) this.note(`\n${advice}`);
    if (flags.monitor && deployment.Status !== 'successful') {
      throw new UserError(printable(`The deployment did not succeed: ${deployment.StatusDescription}`), {
        code: 'failed',
      });
    }
  }

  async #list(): Promise<void> {
    const { flags } = this.input;
    if (flags.monitor) throw new UserError('Name the deployment to follow, or its job.', { code: 'invalid' });
    const deployments = newestFirst((await readPage<Deployment>(this.api, '/v1/deployments', {})).rows);
    this.show(deployments, () => formatDeployments(deployments, { ...flags, withNamespace: this.api.spansNamespaces }));
  }
}
