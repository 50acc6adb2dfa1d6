import { setTimeout as sleep } from 'node:timers/promises';
import type { AllocationStub } from '../../model/allocations/allocation.ts';
import type { Deployment } from '../../model/jobs/deployment.ts';
import type { JobActivity } from '../../model/jobs/rollout.ts';
import type { JobKey } from '../../model/record.ts';
import type { Evaluation } from '../../model/scheduling/evaluation.ts';
import { type Api, type Query, route } from '../api/api.ts';

/** On a busy cluster a blocking query may never block, so changes are gathered for at least this long. */
export const GATHER_MS = 40;

/** Yields what the cluster has done for a job: now, after every change, and after `wait` without one. */
export async function* watchJob(
  api: Api,
  key: JobKey,
  signal: AbortSignal,
  wait?: string,
): AsyncGenerator<JobActivity, never> {
  const query = { namespace: key.Namespace };
  for (;;) {
    const seen = new Map<string, Query>();
    const read = async <Row>(list: string): Promise<Row[]> => {
      const path = route`/v1/job/${key.JobID}/${list}`;
      const { value, index } = await api.call<Row[] | null>(path, { query, signal });
      seen.set(path, { ...query, wait, index: Math.max(index, 1) });
      return value ?? [];
    };
    // Causes are read before their effects, so a finished evaluation never comes without what it made.
    const evaluations = await read<Evaluation>('evaluations');
    const deployments = await read<Deployment>('deployments');
    const allocations = await read<AllocationStub>('allocations');
    yield { evaluations, deployments, allocations };
    await Promise.all([firstChange(api, seen, signal), sleep(GATHER_MS, undefined, { signal })]);
  }
}

/** Returns once the blocking query of any of the paths has. */
export async function firstChange(api: Api, seen: ReadonlyMap<string, Query>, signal: AbortSignal): Promise<void> {
  const waiting = new AbortController();
  const stopWaiting = (): void => waiting.abort();
  signal.throwIfAborted();
  signal.addEventListener('abort', stopWaiting);
  try {
    await Promise.race([...seen].map(([path, query]) => api.call(path, { query, signal: waiting.signal })));
  } finally {
    signal.removeEventListener('abort', stopWaiting);
    stopWaiting();
  }
}
