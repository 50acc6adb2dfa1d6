import type { Job } from '../../jobspec/types.ts';
import { type BatchRun, batchRunOf } from '../../model/jobs/batch-run.ts';
import type { Submitted } from '../../model/jobs/rollout.ts';
import type { NodeStub } from '../../model/nodes/node.ts';
import { keyOfJob } from '../../model/record.ts';
import type { Evaluation } from '../../model/scheduling/evaluation.ts';
import { type Api, route } from '../api/api.ts';
import { unless } from '../api/unless.ts';
import { explainBriefly } from '../explain/explain-briefly.ts';
import { watchJob } from './job-activity.ts';

/** Yields a batch job's run after every change. The last one that it yields has an end. */
export async function* followBatch(api: Api, submitted: Submitted, signal: AbortSignal): AsyncGenerator<BatchRun> {
  const { job } = submitted;
  for await (const activity of watchJob(api, keyOfJob(job), signal)) {
    const isBlocked = activity.evaluations.some(({ Status }) => Status === 'blocked');
    const [current, nodes] = await Promise.all([
      unless('not-found', api.get<Job>(route`/v1/job/${job.ID}`, { namespace: job.Namespace }, signal)),
      isBlocked ? unless('forbidden', api.get<NodeStub[]>('/v1/nodes', { resources: true }, signal)) : undefined,
    ]);
    const run = batchRunOf(submitted, { ...activity, current, nodes: nodes ?? [] });
    if (!run.end) {
      yield run;
    } else if (!current || !(await hasNewEvaluation(api, submitted, activity.evaluations))) {
      const explain: Parameters<typeof explainBriefly>[1] = ({ explainStoredJob }, via) =>
        explainStoredJob(via, keyOfJob(job));
      return yield { ...run, explanation: run.unplaced && (await explainBriefly(api, explain, signal)) };
    }
  }
}

/** The allocations are read after the evaluations, so a failure may be seen before the evaluation that retries it. */
async function hasNewEvaluation(api: Api, { job }: Submitted, seen: readonly Evaluation[]): Promise<boolean> {
  const now = await api.get<Evaluation[] | null>(route`/v1/job/${job.ID}/evaluations`, { namespace: job.Namespace });
  const known = new Set(seen.map(({ ID }) => ID));
  return (now ?? []).some(({ ID }) => !known.has(ID));
}
