import { UserError } from '../../base/errors.ts';
import { printable } from '../../base/words.ts';
import type { Api } from '../../client/api/api.ts';
import { explainBriefly } from '../../client/explain/explain-briefly.ts';
import { visibleNodes } from '../../client/jobs/job-report.ts';
import { apiForJob, hopelessPlacements, registerJob, submittedVersion } from '../../client/jobs/submit-job.ts';
import { completeJob } from '../../jobspec/complete.ts';
import { runsToCompletion } from '../../jobspec/job-types.ts';
import type { WrittenJob } from '../../jobspec/types.ts';
import { launchesJobs } from '../../model/jobs/launch.ts';
import type { Submitted } from '../../model/jobs/rollout.ts';
import { formatLauncherAdvice } from '../../render/jobs/launches.ts';
import { formatNotStarted, formatTurn } from '../../render/rollout/sequence.ts';
import { explainUnplaced, refusalToSubmit } from '../../render/rollout/unplaced.ts';
import { placementAdvice } from '../../render/scheduling/advice.ts';
import { formatJobWarnings } from '../../render/scheduling/plan.ts';
import type { Suggest } from '../../render/text/shell.ts';
import { systemClock } from '../../system/clock.ts';
import { reportFailure } from '../failure.ts';
import { followToStart } from '../following/follow-to-start.ts';
import { type Ending, type Follower, NO_RESULT_EXIT_CODE, UNPLACED_EXIT_CODE } from '../following/following.ts';
import { refusedAfter } from '../following/refused-after.ts';
import { canAsk } from '../prompt.ts';
import { unseenWarnings } from './cluster-warnings.ts';
import { type FitHint, fitHint } from './fit-hint.ts';
import { explainWords } from './job-file.ts';
import type { JobFromFile } from './job-files.ts';
import type { RunFlags } from './run-flags.ts';

/** What `job run` works with. */
export interface RunContext extends Follower {
  readonly api: Api;
  readonly flags: RunFlags;
  readonly suggest: Suggest;
  suggestFor(job: Pick<WrittenJob, 'Namespace'>): Suggest;
}

/** A job at its turn in a sequence. */
export interface Step extends JobFromFile {
  readonly isLast: boolean;
}

/** Takes each step once the one before has succeeded. `announce` is called for a step that has something to show. */
export async function inSequence(
  jobs: readonly JobFromFile[],
  context: RunContext,
  take: (step: Step, announce: () => void) => Promise<Ending>,
): Promise<Ending> {
  let gap = '';
  for (const [at, each] of jobs.entries()) {
    const announce = (): void => {
      if (jobs.length > 1) context.print(gap + formatTurn(each, at, jobs.length));
      gap = '\n';
    };
    const rest = jobs.slice(at + 1);
    const ending = await take({ ...each, isLast: rest.length === 0 }, announce).catch((error: unknown): Ending => {
      if (!(error instanceof UserError)) throw error;
      reportFailure(error, 1);
      return 'failed';
    });
    if (ending === 'succeeded') continue;
    if (rest.length > 0 && !context.dismissed?.aborted) context.note(`\n${formatNotStarted(rest)}`);
    return ending;
  }
  return 'succeeded';
}

export const deployAll = (jobs: readonly JobFromFile[], context: RunContext): Promise<Ending> =>
  inSequence(jobs, context, async (step, announce) => {
    announce();
    const submitted = await submit(step, context);
    return typeof submitted === 'string' ? submitted : follow(step, submitted, context);
  });

/** Gives the version to follow, or else how it has ended already. */
export async function submit(file: JobFromFile, context: RunContext): Promise<Submitted | Ending> {
  const { job, submission, warnings } = file;
  const { flags, print, note } = context;
  const api = apiForJob(context.api, job);
  const hint = hintFor(file, context);
  const refusal =
    (flags.fit && (await fit(job, context))) ||
    (api.endpoint.isLocal && !flags.detach && (await refusalOf(file, context).catch(hint.rethrow)));
  if (refusal) {
    reportFailure(refusal, flags.wait ? NO_RESULT_EXIT_CODE : UNPLACED_EXIT_CODE);
    return 'failed';
  }

  const result = await registerJob(api, {
    job,
    submission,
    checkIndex: flags['check-index'],
    preserveCounts: flags['preserve-counts'],
    preserveResources: flags['preserve-resources'],
    evaluationPriority: flags['eval-priority'],
  }).catch(hint.rethrow);
  const unseen = unseenWarnings(result.Warnings ?? '', warnings);
  if (unseen) note(`${formatJobWarnings(unseen)}\n`);
  if (result.EvalID && !flags.detach) {
    return submittedVersion(api, job, result).catch(refusedAfter('The change was made'));
  }
  print('Job registration successful');
  if (result.EvalID) print(`Evaluation ID: ${result.EvalID}`);
  else print(formatLauncherAdvice(completeJob(job), systemClock.now(), context.suggestFor(job)));
  return 'succeeded';
}

/** A batch job is followed to its end if anything waits for that: the person, or the next job. */
export async function follow(step: Step, submitted: Submitted, context: RunContext): Promise<Ending> {
  const api = apiForJob(context.api, step.job);
  const fitting = hintFor(step, context);
  if (runsToCompletion(submitted.job) && (context.flags.wait || !step.isLast)) {
    return (await import('../following/follow-to-end.ts')).followToEnd(api, submitted, context, fitting);
  }
  return followToStart(api, submitted, context, { fitting, isBrief: !step.isLast || context.flags.watch });
}

/** The jobs before the last may be services that it needs. */
export function assertEnds(jobs: readonly JobFromFile[], { suggestFor }: RunContext): void {
  for (const last of jobs.slice(-1)) {
    const job = completeJob(last.job);
    if (runsToCompletion(job) && !launchesJobs(job)) return;
    const suggest = suggestFor(last.job);
    const [kind, command] = job.ParameterizedJob
      ? ['parameterized', suggest('job dispatch', ['-wait'], job.ID)]
      : job.Periodic
        ? ['periodic', suggest('job periodic force', ['-wait'], job.ID)]
        : [job.Type, suggest('job logs', ['-f'], job.ID)];
    const subject = jobs.length > 1 ? `the last job, "${job.ID}",` : `"${job.ID}"`;
    throw new UserError(printable(`-wait needs a job that ends, and ${subject} is a ${kind} job.`), {
      code: 'invalid',
      next: `Nothing was submitted. Run it without -wait, and then: ${command}`,
    });
  }
}

const hintFor = ({ job, path }: JobFromFile, { api, flags, suggest }: RunContext): FitHint =>
  fitHint(apiForJob(api, job), job, { ...flags, file: path }, suggest);

/** Where nobody can be asked, the flag is the consent. Gives the refusal, if the job would still find no place. */
async function fit(job: WrittenJob, { api, flags, note }: RunContext): Promise<UserError | undefined> {
  const { fitBeforeRun } = await import('./fit-before-run.ts');
  return fitBeforeRun(api, job, { yes: flags.yes || !canAsk(), note });
}

/** On one machine no other node will turn up, so a job that none can take is better not submitted. */
async function refusalOf(file: JobFromFile, context: RunContext): Promise<UserError | undefined> {
  const { job, path } = file;
  const api = apiForJob(context.api, job);
  const failures = await hopelessPlacements(api, job);
  if (!failures) return undefined;
  const explanation = await explainBriefly(api, ({ explainWrittenJob }, via) => explainWrittenJob(via, job));
  const advice = placementAdvice(explanation, [explainWords(path, context.flags)], {
    suggest: context.suggestFor(job),
    cure: await hintFor(file, context).cure(),
  });
  return refusalToSubmit(job, explainUnplaced(job, failures, await visibleNodes(api), explanation), advice);
}
