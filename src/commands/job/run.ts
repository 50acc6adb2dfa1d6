import { Flags } from '@oclif/core';
import type { UserError } from '../../base/errors.ts';
import { withoutRepeats } from '../../cli/cluster-warnings.ts';
import { reportFailure } from '../../cli/failure.ts';
import { type FitHint, fitHint } from '../../cli/fit-hint.ts';
import type { Checks } from '../../cli/job-checks.ts';
import { explainWords, jobFileArgs, jobFileFlags, loadJobFile } from '../../cli/job-file.ts';
import { canAsk } from '../../cli/prompt.ts';
import { RolloutCommand, rolloutFlags, UNPLACED_EXIT_CODE } from '../../cli/rollout-command.ts';
import type { Api } from '../../client/api.ts';
import { explainBriefly } from '../../client/explain-briefly.ts';
import { visibleNodes } from '../../client/job-report.ts';
import { isLocalCluster } from '../../client/local-address.ts';
import { apiForJob, hopelessPlacements, registerJob, submittedVersion } from '../../client/submit-job.ts';
import { completeJob } from '../../jobspec/complete.ts';
import type { WrittenJob } from '../../jobspec/types.ts';
import { formatDiagnostics } from '../../render/diagnostics.ts';
import { placementAdvice } from '../../render/explanation.ts';
import { formatLauncherAdvice } from '../../render/launches.ts';
import { formatJobWarnings } from '../../render/plan.ts';
import { explainUnplaced, refusalToSubmit } from '../../render/unplaced.ts';
import { systemClock } from '../../system/clock.ts';

export default class JobRun extends RolloutCommand<typeof JobRun> {
  static override summary = 'Run a job file, or update the job to it, and follow it until it is up';
  static override description =
    'Exits with 0 once the job is up, 2 if it cannot be placed, 124 at -timeout, and 1 after any other failure. Ctrl-C stops the following, not the job.';
  static override examples = [
    '<%= config.bin %> job run web.nomad.hcl',
    '<%= config.bin %> job run -fit web.nomad.hcl',
    '<%= config.bin %> job run -detach -var greeting=Bonjour web.nomad.hcl',
    '<%= config.bin %> job run -output web.nomad.hcl > web.json',
  ];
  static override args = jobFileArgs;
  static override flags = {
    ...jobFileFlags,
    ...rolloutFlags,
    'check-index': Flags.integer({
      summary: "Refuse unless the job's modify index is the one that `job plan` gave (0: unless the job is new)",
      min: 0,
    }),
    'eval-priority': Flags.integer({ summary: "The priority of the evaluation (default: the job's)", min: 1 }),
    fit: Flags.boolean({
      summary: 'First add what the job expects to the local cluster, as `cluster fit` does. Only a terminal is asked',
      exclusive: ['output'],
    }),
    yes: Flags.boolean({ summary: 'Do not ask before -fit adds anything', dependsOn: ['fit'] }),
    output: Flags.boolean({ summary: 'Print the JSON that would be submitted, and submit nothing' }),
    'preserve-counts': Flags.boolean({ summary: 'Keep the counts that the groups have now' }),
    'preserve-resources': Flags.boolean({ summary: 'Keep the resources that the tasks have now' }),
  };

  protected override readonly wakesCluster = true;

  async run(): Promise<void> {
    const { args, flags } = this.input;
    const checks = flags.output ? undefined : checksFor(await isLocalCluster(flags.address));
    const { job, submission, warnings } = await loadJobFile(args.file, flags, checks);
    if (warnings.length > 0) this.note(`${formatDiagnostics(warnings)}\n`);
    if (flags.output) return this.printJson({ Job: job });

    const api = apiForJob(this.api, job);
    const hint = fitHint(api, job, { ...flags, file: args.file }, this.suggest);
    const refusal =
      (flags.fit && (await this.#fit(job))) ||
      (api.endpoint.isLocal && !flags.detach && (await this.#refusalOf(api, job, hint).catch(hint.rethrow)));
    if (refusal) return reportFailure(refusal, UNPLACED_EXIT_CODE);

    const result = await registerJob(api, {
      job,
      submission,
      checkIndex: flags['check-index'],
      preserveCounts: flags['preserve-counts'],
      preserveResources: flags['preserve-resources'],
      evaluationPriority: flags['eval-priority'],
    }).catch(hint.rethrow);
    const unseen = withoutRepeats(result.Warnings ?? '', warnings);
    if (unseen) this.note(`${formatJobWarnings(unseen)}\n`);
    if (result.EvalID && !flags.detach) return this.follow(api, submittedVersion(api, job, result), hint);
    this.print('Job registration successful');
    if (result.EvalID) this.print(`Evaluation ID: ${result.EvalID}`);
    else this.print(formatLauncherAdvice(completeJob(job), systemClock.now(), this.suggestFor(job)));
  }

  /** Where nobody can be asked, the flag is the consent. Gives the refusal, if the job would still find no place. */
  async #fit(job: WrittenJob): Promise<UserError | undefined> {
    const { fitBeforeRun } = await import('../../cli/fit-before-run.ts');
    return fitBeforeRun(this.api, job, { yes: this.input.flags.yes || !canAsk(), note: (text) => this.note(text) });
  }

  /** On one machine no other node will turn up, so a job that none can take is better not submitted. */
  async #refusalOf(api: Api, job: WrittenJob, hint: FitHint): Promise<UserError | undefined> {
    const { args, flags } = this.input;
    const failures = await hopelessPlacements(api, job);
    if (!failures) return undefined;
    const explanation = await explainBriefly(api, ({ explainWrittenJob }, via) => explainWrittenJob(via, job));
    const advice = placementAdvice(explanation, [explainWords(args.file, flags)], {
      suggest: this.suggestFor(job),
      cure: await hint.cure(),
    });
    return refusalToSubmit(job, explainUnplaced(job, failures, await visibleNodes(api), explanation), advice);
  }
}

const checksFor = (isLocal: boolean): Checks => ({
  beyondNomad: isLocal ? 'error' : 'warning',
});
