import { Args, type Command, Flags } from '@oclif/core';
import { UserError } from '../base/errors.ts';
import { printable } from '../base/words.ts';
import { reconnecting } from '../client/api/reconnect.ts';
import { promoteDeployment, submittedIn } from '../client/jobs/deployments.ts';
import { followEvaluation, type Requested } from '../client/jobs/evaluations.ts';
import type { JobName } from '../client/jobs/job-report.ts';
import { submittedVersion } from '../client/jobs/submit-job.ts';
import { resolveJob } from '../client/lookup/resolve.ts';
import { type Deployment, isActive } from '../model/jobs/deployment.ts';
import type { JobWriteResult } from '../model/jobs/job-requests.ts';
import { hasFailures } from '../model/scheduling/evaluation.ts';
import type { EvaluationProgress } from '../model/scheduling/evaluation-progress.ts';
import { withLink } from '../render/rollout/link.ts';
import { evaluationStage } from '../render/scheduling/evaluations.ts';
import { formatPlacementFailures } from '../render/scheduling/placement.ts';
import { formatId } from '../render/text/view.ts';
import { reportFailure } from './failure.ts';
import { repeatable } from './flags/common-inputs.ts';
import { TIMEOUT_EXIT_CODE, UNPLACED_EXIT_CODE } from './following/following.ts';
import { showProgress, within } from './following/progress.ts';
import { confirm } from './prompt.ts';
import { RolloutCommand } from './rollout-command.ts';

export const deploymentArg = Args.string({
  required: true,
  description: "A deployment's id or the start of it, or a job's id for its latest deployment",
});

export const groupFlag = Flags.string({
  summary: 'Promote only this group; may be repeated',
  ...repeatable,
});

interface SteeringFlags {
  readonly detach?: boolean;
  readonly verbose?: boolean;
  readonly yes?: boolean;
}

/** A command that changes the course of a job which is already there, and follows what comes of that. */
export abstract class SteeringCommand<Self extends typeof Command> extends RolloutCommand<Self> {
  get #flags(): SteeringFlags {
    return this.input.flags as SteeringFlags;
  }

  protected async chooseJob(word: string, verb: string): Promise<JobName> {
    const { record, isExact } = await resolveJob(this.api, word);
    const question = `"${word}" is only the start of a job's id. ${verb} job "${record.ID}" on ${this.api.endpoint.name}?`;
    if (!isExact) await confirm(printable(question), { yes: this.#flags.yes ?? false });
    return record;
  }

  protected report({ ID, JobID }: Deployment, done: string): void {
    this.print(`Deployment "${formatId(ID, this.#flags)}" of job "${printable(JobID)}" ${done}`);
  }

  protected async promote(deployment: Deployment, groups: readonly string[] | undefined): Promise<void> {
    const { EvalID } = await promoteDeployment(this.api, deployment, groups);
    this.report(deployment, groups ? `promoted in ${printable(groups.join(', '))}` : 'promoted');
    await this.followDeployment(deployment, EvalID);
  }

  protected async followDeployment(deployment: Deployment, evalId?: string): Promise<void> {
    if (this.#flags.detach) return this.printEvaluationId(evalId);
    const api = this.api.within(deployment.Namespace);
    await this.follow(api, submittedIn(api, deployment, evalId));
  }

  /** Follows the version that a write made. */
  protected async followVersion({ ID, Namespace }: JobName, result: JobWriteResult): Promise<void> {
    if (this.#flags.detach || !result.EvalID) return this.printEvaluationId(result.EvalID);
    const api = this.api.within(Namespace);
    await this.follow(api, submittedVersion(api, { ID }, result));
  }

  /** Follows an evaluation, and then the deployment that it is part of, if that is under way. */
  protected async followEvaluation(requested: Requested): Promise<void> {
    const progress = await this.watchEvaluation(requested);
    if (progress?.deployment && isActive(progress.deployment) && progress.evaluation.Status !== 'failed') {
      return this.followDeployment(progress.deployment, requested.evalId);
    }
    if (progress) this.reportShortfall(progress);
  }

  /** Undefined if the person interrupted, or -timeout ran out. */
  protected async watchEvaluation(requested: Requested): Promise<EvaluationProgress | undefined> {
    const progress = await showProgress(
      within(this.limit, (signal) =>
        reconnecting(this.api, signal, () => followEvaluation(this.api, requested, signal)),
      ),
      (latest) => withLink([evaluationStage(latest, this.#flags)], latest.link),
    );
    if (progress?.isOver) return progress;
    if (this.limit?.aborted) {
      const next = `See what it waits for with: ${this.suggestFor(requested.job)('job explain', requested.job.JobID)}`;
      const why = 'Only the waiting has ended. The evaluation goes on.';
      reportFailure(new UserError('The -timeout has run out.', { code: 'failed', why, next }), TIMEOUT_EXIT_CODE);
    } else this.note('\nNo longer following. The evaluation goes on.');
    return undefined;
  }

  /** Fails the command if the evaluation failed, or could not place everything. */
  protected reportShortfall({ evaluation }: EvaluationProgress): void {
    const { Status, StatusDescription, JobID, FailedTGAllocs = {} } = evaluation;
    const next = `See where it stands with: ${this.suggestFor(evaluation)('job status', JobID)}`;
    if (Status === 'failed') {
      throw new UserError(printable(`The scheduler gave up on the job: ${StatusDescription}`), {
        code: 'failed',
        next,
      });
    }
    if (!hasFailures(evaluation)) return;
    const why = formatPlacementFailures(FailedTGAllocs);
    const message = `Not all of job "${printable(JobID)}" could be placed.`;
    reportFailure(new UserError(message, { code: 'failed', why, next }), UNPLACED_EXIT_CODE);
  }

  protected printEvaluationId(evalId: string | undefined): void {
    if (evalId) this.print(`Evaluation ID: ${evalId}`);
  }
}
