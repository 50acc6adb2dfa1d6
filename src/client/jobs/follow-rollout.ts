import { UserError } from '../../base/errors.ts';
import { isExit } from '../../model/allocations/task-failure.ts';
import { outcomeOf, type Rollout, rolloutOf, type Submitted, type Trouble } from '../../model/jobs/rollout.ts';
import { keyOfJob } from '../../model/record.ts';
import type { Explanation } from '../../model/scheduling/explanation.ts';
import type { Api } from '../api/api.ts';
import { explainBriefly } from '../explain/explain-briefly.ts';
import { readLog } from '../logs/logs.ts';
import { checkFollower, isJudgedByChecks } from './failing-checks.ts';
import { watchJob } from './job-activity.ts';

/** When many tasks crash together, a few of them tell the story. */
const MOST_LOGS_READ = 5;
const TAIL_BYTES = 4096;
const TAIL_LINES = 20;
const TAIL_TIMEOUT_MS = 3000;

/** Yields the rollout after every change. The last one that it yields has an outcome. */
export async function* followRollout(api: Api, submitted: Submitted, signal: AbortSignal): AsyncGenerator<Rollout> {
  const lastWordsByExit = new Map<string, readonly string[]>();
  const withLastWords = async (trouble: Trouble, rank: number): Promise<Trouble> => {
    if (!isExit(trouble.event) || rank >= MOST_LOGS_READ) return trouble;
    const exit = `${trouble.allocation.ID}/${trouble.task}/${trouble.event.Time}`;
    const lastWords = lastWordsByExit.get(exit) ?? (await readLastWords(api, trouble));
    if (lastWords.length > 0) lastWordsByExit.set(exit, lastWords);
    return { ...trouble, lastWords };
  };
  let latestTroubles: readonly Trouble[] = [];
  const failingChecksOf = checkFollower(api, signal);
  const explanationOf = placementFollower(api, signal);
  // On Nomad, a check's result wakes no blocking query.
  const wait = submitted.job.TaskGroups.some(isJudgedByChecks) ? '1s' : undefined;
  for await (const activity of watchJob(api, keyOfJob(submitted.job), signal, wait)) {
    const seen = rolloutOf(submitted, activity);
    const troubles = await Promise.all(seen.troubles.map(withLastWords));
    latestTroubles = troubles.length > 0 ? troubles : latestTroubles.filter((each) => !hasRecovered(each, seen));
    // A revert stops the allocations that made the deployment fail, and their trouble is still its cause.
    const causes = seen.deployment?.Status === 'failed' ? latestTroubles : troubles;
    const rollout = {
      ...seen,
      troubles: causes,
      failingChecks: await failingChecksOf(seen),
      explanation: await explanationOf(seen),
    };
    yield rollout;
    if (outcomeOf(rollout)) return;
  }
}

/** Reads the cluster again only when the scheduler's reasons have changed. */
function placementFollower(api: Api, signal: AbortSignal): (rollout: Rollout) => Promise<Explanation | undefined> {
  let latest: { readonly reasons: string; readonly explanation: Explanation | undefined } | undefined;
  return async ({ job, unplaced }) => {
    if (!unplaced) return undefined;
    const reasons = JSON.stringify(
      Object.entries(unplaced).map(([group, each]) => [group, each.ConstraintFiltered, each.DimensionExhausted]),
    );
    if (latest?.reasons !== reasons) {
      const explanation = await explainBriefly(
        api,
        ({ explainStoredJob }, via) => explainStoredJob(via, keyOfJob(job)),
        signal,
      );
      latest = { reasons, explanation };
    }
    return latest.explanation;
  };
}

const hasRecovered = ({ allocation }: Trouble, { allocations }: Rollout): boolean =>
  allocations.some(({ Name, DeploymentStatus }) => Name === allocation.Name && DeploymentStatus?.Healthy);

/** Empty if the log cannot be had: a token may lack the right, or the node may be out of reach. */
export async function readLastWords(api: Api, { allocation, task }: Trouble): Promise<string[]> {
  const deadline = AbortSignal.timeout(TAIL_TIMEOUT_MS);
  const options = { tail: { bytes: TAIL_BYTES }, signal: deadline };
  const chunks: Buffer[] = [];
  try {
    for await (const chunk of readLog(api, { allocation, task, stream: 'stderr' }, options)) chunks.push(chunk);
  } catch (error) {
    if (!(error instanceof UserError || deadline.aborted)) throw error;
  }
  const tail = Buffer.concat(chunks);
  const lines = tail
    .toString()
    .split('\n')
    .filter((line) => line.trim());
  const beginsMidLine = tail.length >= TAIL_BYTES && lines.length > 1;
  return lines.slice(beginsMidLine ? 1 : 0).slice(-TAIL_LINES);
}
