import { UserError } from '../../base/errors.ts';
import type { AllocationStub } from '../../model/allocations/allocation.ts';
import { type JobKey, shortId } from '../../model/record.ts';
import type { Evaluation } from '../../model/scheduling/evaluation.ts';
import { type EvaluationProgress, progressOf } from '../../model/scheduling/evaluation-progress.ts';
import { type Api, route } from '../api/api.ts';
import { watchJob } from './job-activity.ts';
import { newestFirst } from './job-report.ts';

type EvaluationKey = Pick<Evaluation, 'ID' | 'Namespace'>;

export const readEvaluation = (api: Api, { ID, Namespace }: EvaluationKey): Promise<Evaluation> =>
  api.get(route`/v1/evaluation/${ID}`, { namespace: Namespace, related: true });

export const placedBy = async (api: Api, { ID, Namespace }: EvaluationKey): Promise<AllocationStub[]> =>
  newestFirst(
    await api.get<AllocationStub[] | null>(route`/v1/evaluation/${ID}/allocations`, { namespace: Namespace }),
  );

export interface Requested {
  readonly job: JobKey;
  readonly evalId: string;
  /** The allocation that the evaluation is to stop. */
  readonly stoppedId?: string;
}

/** Yields an evaluation's progress after every change, until it is over. */
export async function* followEvaluation(
  api: Api,
  { job, evalId, stoppedId }: Requested,
  signal: AbortSignal,
): AsyncGenerator<EvaluationProgress> {
  for await (const activity of watchJob(api, job, signal)) {
    const evaluation = activity.evaluations.find(({ ID }) => ID === evalId);
    if (!evaluation) throw new UserError(`Evaluation ${shortId(evalId)} has been collected.`, { code: 'not-found' });
    const progress = progressOf(evaluation, activity, stoppedId);
    yield progress;
    if (progress.isOver) return;
  }
}
