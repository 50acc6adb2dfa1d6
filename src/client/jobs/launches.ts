import type { DispatchResult, LaunchResult } from '../../model/jobs/launch.ts';
import type { Submitted } from '../../model/jobs/rollout.ts';
import type { JobKey, StringMap } from '../../model/record.ts';
import type { Evaluation } from '../../model/scheduling/evaluation.ts';
import { type Api, route } from '../api/api.ts';
import { readJob } from './job-report.ts';

export interface DispatchRequest {
  readonly meta: StringMap;
  readonly payload: Buffer | undefined;
  readonly idempotencyToken: string | undefined;
  readonly idPrefix: string | undefined;
  readonly priority: number | undefined;
}

export const dispatchJob = (
  api: Api,
  { Namespace, JobID }: JobKey,
  request: DispatchRequest,
): Promise<DispatchResult> =>
  api.put(
    route`/v1/job/${JobID}/dispatch`,
    {
      JobID,
      Meta: request.meta,
      Payload: request.payload?.toString('base64'),
      IdPrefixTemplate: request.idPrefix,
      Priority: request.priority,
    },
    { namespace: Namespace, idempotency_token: request.idempotencyToken },
  );

export const forceLaunch = (api: Api, { Namespace, JobID }: JobKey): Promise<LaunchResult> =>
  api.put(route`/v1/job/${JobID}/periodic/force`, {}, { namespace: Namespace });

/** The child that a launch made. Only its evaluation is sure to name it. */
export async function launchedChild(api: Api, { Namespace }: JobKey, { EvalID }: LaunchResult): Promise<Submitted> {
  const { JobID } = await api.get<Evaluation>(route`/v1/evaluation/${EvalID}`, { namespace: Namespace });
  return { job: await readJob(api, { ID: JobID, Namespace }), evalId: EvalID };
}
