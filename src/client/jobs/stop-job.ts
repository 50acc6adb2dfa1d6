import { UserError } from '../../base/errors.ts';
import { printable } from '../../base/words.ts';
import { hasEnded, isWanted } from '../../model/allocations/allocation.ts';
import { isStuck } from '../../model/allocations/stuck.ts';
import type { JobWriteResult } from '../../model/jobs/job-requests.ts';
import { inOrderOfName, isDue, isLeaving, type Shutdown } from '../../model/jobs/rollout.ts';
import type { JobKey } from '../../model/record.ts';
import { type Api, route } from '../api/api.ts';
import { watchJob } from './job-activity.ts';
import { readJob } from './job-report.ts';

export interface StopOptions {
  /** Also forget the job and its versions. */
  readonly purge: boolean;
  readonly noShutdownDelay: boolean;
  readonly evaluationPriority?: number;
}

export const stopJob = (
  api: Api,
  key: JobKey,
  { purge, noShutdownDelay, evaluationPriority }: StopOptions,
): Promise<JobWriteResult> =>
  api.delete(route`/v1/job/${key.JobID}`, {
    namespace: key.Namespace,
    purge,
    no_shutdown_delay: noShutdownDelay,
    eval_priority: evaluationPriority,
  });

/** Stopping can take long, and a version that somebody has run in the meantime is not ours to purge. */
export async function purgeStopped(api: Api, key: JobKey): Promise<void> {
  const { Stop } = await readJob(api, { ID: key.JobID, Namespace: key.Namespace });
  if (!Stop) {
    throw new UserError(`Job "${printable(key.JobID)}" was run again while it stopped, so it was not purged.`, {
      code: 'conflict',
    });
  }
  await stopJob(api, key, { purge: true, noShutdownDelay: false });
}

/** Yields the shutdown of a stopped job after every change, until its allocations have ended or are stuck. */
export async function* followShutdown(api: Api, key: JobKey, signal: AbortSignal): AsyncGenerator<Shutdown> {
  const seenAlive = new Set<string>();
  for await (const { evaluations, allocations } of watchJob(api, key, signal)) {
    for (const allocation of allocations) if (!hasEnded(allocation)) seenAlive.add(allocation.ID);
    const isOver = !evaluations.some(isDue) && allocations.filter(isLeaving).every(isStuck);
    const concerned = allocations.filter((each) => seenAlive.has(each.ID) && !isWanted(each));
    yield { jobId: key.JobID, allocations: inOrderOfName(concerned), isOver };
    if (isOver) return;
  }
}
