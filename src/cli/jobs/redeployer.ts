import { isDeepStrictEqual } from 'node:util';
import { UserError } from '../../base/errors.ts';
import { apiForJob, planJob, plannedAgainst } from '../../client/jobs/submit-job.ts';
import { explainDiff } from '../../jobspec/diff/explain.ts';
import type { JobDiff } from '../../jobspec/diff/types.ts';
import type { Submitted } from '../../model/jobs/rollout.ts';
import { formatJobDiff } from '../../render/diff/diff.ts';
import { formatFarewell, formatLeftBehind, formatSuperseded, formatUnchanged } from '../../render/rollout/watch.ts';
import type { Ending } from '../following/following.ts';
import { follow, inSequence, type RunContext, type Step, submit } from './deploy.ts';
import { warnOf } from './job-file.ts';
import type { JobFromFile } from './job-files.ts';

/** What was last submitted for one job, and how far it was seen to get. */
interface Deployed {
  readonly step: Step;
  /** Undefined for a job that runs nothing itself. */
  readonly submitted: Submitted | undefined;
  ending: Ending;
}

/** Brings the cluster up to date with job files time after time, and submits only what differs from what it has. */
export class Redeployer {
  /** By identity. One that its file no longer names stays here, since it goes on running. */
  readonly #deployed = new Map<string, Deployed>();
  readonly #identityByPath = new Map<string, string>();
  #lastFollowed: Deployed | undefined;

  async deploy(jobs: readonly JobFromFile[], context: RunContext): Promise<void> {
    this.#noteRenamed(jobs, context);
    await inSequence(jobs, context, (step, announce) => this.#take(step, announce, context));
  }

  /** Follows again what a broken save cut short. It submits nothing, not even the jobs that were to come next. */
  async resume(context: RunContext): Promise<void> {
    const deployed = this.#lastFollowed;
    if (deployed?.ending !== 'left') return;
    context.print('');
    await inSequence([deployed.step], context, () => this.#follow(deployed.step, deployed, context));
  }

  farewell({ suggestFor }: RunContext): string {
    return formatFarewell(
      [...this.#deployed.values()].map(({ step }) => step.job),
      suggestFor,
    );
  }

  /** A slip in an id must not stop anything, so the old job is left to the person. */
  #noteRenamed(jobs: readonly JobFromFile[], { note, suggestFor }: RunContext): void {
    for (const file of jobs) {
      const before = this.#identityByPath.get(file.path) ?? file.identity;
      this.#identityByPath.set(file.path, file.identity);
      const left = !jobs.some(({ identity }) => identity === before) && this.#deployed.get(before);
      if (left) note(formatLeftBehind(file, left.step.job, suggestFor(left.step.job)));
    }
  }

  async #take(step: Step, announce: () => void, context: RunContext): Promise<Ending> {
    const earlier = this.#deployed.get(step.identity);
    const diff = await diffOf(step, context);
    if (context.dismissed?.aborted) return 'left';
    if (earlier && isUnchanged(step, earlier, diff, context)) {
      context.print(formatUnchanged(step.job, earlier.ending === 'failed'));
      // One that failed may have recovered, which matters only if another job waits for it.
      const isSettled = earlier.ending === 'succeeded' || (earlier.ending === 'failed' && step.isLast);
      return isSettled ? earlier.ending : this.#follow(step, earlier, context);
    }
    announce();
    warnOf([step], context.note);
    if (diff?.Type === 'Edited') context.print(`${await formatJobDiff(diff, { verbose: context.flags.verbose })}\n`);
    const result = await submit(step, context);
    if (result === 'failed') return result;
    if (earlier?.submitted && earlier.ending === 'left') context.print(formatSuperseded(earlier.submitted.job));
    const submitted = typeof result === 'string' ? undefined : result;
    const deployed: Deployed = { step, submitted, ending: submitted ? 'left' : 'succeeded' };
    this.#deployed.set(step.identity, deployed);
    return this.#follow(step, deployed, context);
  }

  async #follow(step: Step, deployed: Deployed, context: RunContext): Promise<Ending> {
    this.#lastFollowed = deployed;
    if (deployed.submitted) deployed.ending = await follow(step, deployed.submitted, context);
    return deployed.ending;
  }
}

/** Undefined if the cluster refuses to plan it. Then the submission, or -fit before it, has the last word. */
async function diffOf({ job }: Step, context: RunContext): Promise<JobDiff | undefined> {
  const api = apiForJob(context.api, job);
  const plan = await planJob(api, job, { diff: true }).catch((error: unknown) => {
    if (error instanceof UserError && error.code !== 'unavailable') return undefined;
    throw error;
  });
  return plan?.Diff ? explainDiff(plan.Diff, await plannedAgainst(api, job, plan), plan.StrippedJob ?? job) : undefined;
}

/** The cluster is the judge, so that a save brings back a job that was stopped. But a plan preserves nothing. */
function isUnchanged({ job }: Step, earlier: Deployed, diff: JobDiff | undefined, { flags }: RunContext): boolean {
  const isDiffTrue = diff && !flags['preserve-counts'] && !flags['preserve-resources'];
  return isDiffTrue ? diff.Type === 'None' : isDeepStrictEqual(job, earlier.step.job);
}
