import { Flags } from '@oclif/core';
import chalk from 'chalk';
import { ApiCommand } from '../../cli/api-command.ts';
import { targetFlags } from '../../cli/flags/target-flags.ts';
import { unseenWarnings } from '../../cli/jobs/cluster-warnings.ts';
import { type FitHint, fitHint } from '../../cli/jobs/fit-hint.ts';
import { explainWords, jobFileArgs, jobFileFlags, jobFileWords, loadJobFile, warnOf } from '../../cli/jobs/job-file.ts';
import type { Api } from '../../client/api/api.ts';
import { explainBriefly } from '../../client/explain/explain-briefly.ts';
import { apiForJob, planJob, plannedAgainst } from '../../client/jobs/submit-job.ts';
import { isLocalCluster } from '../../client/local/local-address.ts';
import { completeJob } from '../../jobspec/complete.ts';
import { explainDiff } from '../../jobspec/diff/explain.ts';
import type { WrittenJob } from '../../jobspec/types.ts';
import type { JobPlanResult } from '../../model/jobs/job-requests.ts';
import { replacedLater, startsOrStops, verdictOn } from '../../model/scheduling/plan-outcome.ts';
import { placementAdvice } from '../../render/scheduling/advice.ts';
import { formatShortExplanation } from '../../render/scheduling/explanation.ts';
import { formatPlan } from '../../render/scheduling/plan.ts';
import { systemClock } from '../../system/clock.ts';

const DETAILED_EXIT_CODES = { unchanged: 0, changed: 2, unplaced: 3 };

export default class JobPlan extends ApiCommand<typeof JobPlan> {
  static override summary = 'Show what running a job file would change, and change nothing';
  static override description =
    'Exits with 0 if no allocation would be started or stopped, 1 if some would, and 255 after an error.';
  static override examples = [
    '<%= config.bin %> job plan web.nomad.hcl',
    '<%= config.bin %> job plan -verbose -var greeting=Bonjour web.nomad.hcl',
  ];
  static override args = jobFileArgs;
  static override flags = {
    ...jobFileFlags,
    diff: Flags.boolean({ summary: 'Show the diff (the default)', default: true, allowNo: true }),
    'detailed-exitcode': Flags.boolean({
      summary: 'Exit with 0 for no change, 2 for changes, and 3 if something cannot be placed',
    }),
    'json-output': Flags.boolean({ summary: "Print the cluster's answer as JSON" }),
    verbose: Flags.boolean({ summary: 'Also show unchanged fields, and spell out what is wholly new or gone' }),
  };

  protected override readonly failureExitCode = 255;

  async run(): Promise<void> {
    const { args, flags } = this.input;
    const { job, warnings } = await loadJobFile(args.file, flags, { beyondNomad: 'warning' });
    warnOf([{ warnings }], (text) => this.note(text));

    const api = apiForJob(this.api, job);
    const hint = fitHint(api, job, { ...flags, file: args.file }, this.suggest);
    // Even when it is not shown, only the diff tells whether a job that runs nothing has changed.
    const answer = await planJob(api, job, { diff: true }).catch(hint.rethrow);
    const before = await plannedAgainst(api, job, answer);
    const Warnings = unseenWarnings(answer.Warnings ?? '', warnings);
    const after = answer.StrippedJob ?? job;
    const plan = { ...answer, Warnings, Diff: answer.Diff && explainDiff(answer.Diff, before, after) };
    const runArguments = [...targetFlags(flags), ...jobFileWords(args.file, flags)];
    const later = before ? replacedLater(plan, before, answer.StrippedJob ?? completeJob(job)) : 0;
    const view = { now: systemClock.now(), later, showDiff: flags.diff, verbose: flags.verbose, runArguments };
    if (flags['json-output']) this.printJson(flags.diff ? answer : { ...answer, Diff: null });
    else this.print(await formatPlan(plan, { ...view, whyUnplaced: await this.#whyUnplaced(api, job, plan, hint) }));
    process.exitCode = flags['detailed-exitcode'] ? DETAILED_EXIT_CODES[verdictOn(plan)] : Number(startsOrStops(plan));
  }

  async #whyUnplaced(api: Api, job: WrittenJob, { FailedTGAllocs }: JobPlanResult, hint: FitHint): Promise<string> {
    if (Object.keys(FailedTGAllocs ?? {}).length === 0) return '';
    const { args, flags } = this.input;
    const explanation = await explainBriefly(api, ({ explainWrittenJob }, via) => explainWrittenJob(via, job));
    const advisor = {
      suggest: this.suggestFor(job),
      canAddNodes: await isLocalCluster(flags.address),
      cure: await hint.cure(),
    };
    const advice = placementAdvice(explanation, [explainWords(args.file, flags)], advisor);
    return [formatShortExplanation(explanation), chalk.cyan(advice.join('\n'))].filter(Boolean).join('\n');
  }
}
