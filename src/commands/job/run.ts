import { Flags } from '@oclif/core';
import { UserError } from '../../base/errors.ts';
import { printable } from '../../base/words.ts';
import { ApiCommand } from '../../cli/api-command.ts';
import { reportFailure } from '../../cli/failure.ts';
import type { Checks } from '../../cli/job-checks.ts';
import { jobFileArgs, jobFileFlags, loadJobFile } from '../../cli/job-file.ts';
import { showProgress } from '../../cli/progress.ts';
import { targetFlags } from '../../cli/target-flags.ts';
import type { Api } from '../../client/api.ts';
import { followRollout } from '../../client/follow-rollout.ts';
import { servicesOf, visibleNodes } from '../../client/job-report.ts';
import { isLocalCluster } from '../../client/local-address.ts';
import { apiForJob, hopelessPlacements, registerJob, submittedVersion } from '../../client/submit-job.ts';
import type { WrittenJob } from '../../jobspec/types.ts';
import { outcomeOf, type Submitted } from '../../model/rollout.ts';
import { formatDiagnostics } from '../../render/diagnostics.ts';
import { formatJobWarnings } from '../../render/plan.ts';
import { rolloutStages } from '../../render/progress.ts';
import { formatSuccess, rolloutError } from '../../render/rollout-end.ts';
import { suggestWith } from '../../render/shell.ts';
import { refusalToSubmit } from '../../render/unplaced.ts';

const UNPLACED_EXIT_CODE = 2;

export default class JobRun extends ApiCommand<typeof JobRun> {
  static override summary = 'Run a job file, or update the job to it, and follow it until it is up';
  static override description =
    'Exits with 0 once the job is up, 2 if it cannot be placed, and 1 after any other failure. Ctrl-C stops the following, not the job.';
  static override examples = [
    '<%= config.bin %> job run web.nomad.hcl',
    '<%= config.bin %> job run -detach -var greeting=Bonjour web.nomad.hcl',
    '<%= config.bin %> job run -output web.nomad.hcl > web.json',
  ];
  static override args = jobFileArgs;
  static override flags = {
    ...jobFileFlags,
    'check-index': Flags.integer({
      summary: "Refuse unless the job's modify index is the one that `job plan` gave (0: unless the job is new)",
      min: 0,
    }),
    detach: Flags.boolean({ summary: "Print the evaluation's id instead of following the job" }),
    'eval-priority': Flags.integer({ summary: "The priority of the evaluation (default: the job's)", min: 1 }),
    output: Flags.boolean({ summary: 'Print the JSON that would be submitted, and submit nothing' }),
    'preserve-counts': Flags.boolean({ summary: 'Keep the counts that the groups have now' }),
    'preserve-resources': Flags.boolean({ summary: 'Keep the resources that the tasks have now' }),
    verbose: Flags.boolean({ summary: 'Show whole ids' }),
  };

  protected override readonly wakesCluster = true;

  async run(): Promise<void> {
    const { args, flags } = this.input;
    const checks: Checks | undefined = flags.output
      ? undefined
      : { beyondNomad: (await isLocalCluster(flags.address)) ? 'error' : 'warning' };
    const { job, submission, warnings } = await loadJobFile(args.file, flags, checks);
    if (warnings.length > 0) this.note(`${formatDiagnostics(warnings)}\n`);
    if (flags.output) return this.printJson({ Job: job });

    const api = apiForJob(this.api, job);
    const refusal = api.endpoint.isLocal && !flags.detach && (await this.#refusalOf(api, job));
    if (refusal) return reportFailure(refusal, UNPLACED_EXIT_CODE);

    const result = await registerJob(api, {
      job,
      submission,
      checkIndex: flags['check-index'],
      preserveCounts: flags['preserve-counts'],
      preserveResources: flags['preserve-resources'],
      evaluationPriority: flags['eval-priority'],
    });
    if (result.Warnings) this.note(`${formatJobWarnings(result.Warnings)}\n`);
    if (result.EvalID && !flags.detach) return this.#follow(api, await submittedVersion(api, job, result));
    this.print('Job registration successful');
    if (result.EvalID) this.print(`Evaluation ID: ${result.EvalID}`);
  }

  /** On one machine no other node will turn up, so a job that none can take is better not submitted. */
  async #refusalOf(api: Api, job: WrittenJob): Promise<UserError | undefined> {
    const failures = await hopelessPlacements(api, job);
    return failures && refusalToSubmit(job, failures, await visibleNodes(api));
  }

  async #follow(api: Api, submitted: Submitted): Promise<void> {
    const { flags } = this.input;
    const { job } = submitted;
    const suggest = suggestWith(targetFlags({ ...api.scope, address: flags.address, namespace: job.Namespace }));
    const goesOn = `Job "${printable(job.ID)}" was submitted and goes on. See it with: ${suggest('job status', job.ID)}`;
    const rollout = await showProgress(
      (signal) => followRollout(api, submitted, signal),
      (latest) => rolloutStages(latest, flags),
    ).catch((error: unknown) => {
      throw error instanceof UserError ? new UserError(error.message, { ...error, next: goesOn }) : error;
    });
    const outcome = rollout && outcomeOf(rollout);
    if (!outcome) return this.note(`\nNo longer following. ${goesOn}`);
    this.print('');
    if (outcome.kind === 'succeeded') return this.print(formatSuccess(rollout, await servicesOf(api, job), suggest));
    const isUnplaced = outcome.kind === 'unplaced';
    const nodes = isUnplaced ? await visibleNodes(api) : [];
    reportFailure(rolloutError(rollout, outcome, { suggest, nodes }), isUnplaced ? UNPLACED_EXIT_CODE : 1);
  }
}
