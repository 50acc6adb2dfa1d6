import { UserError } from '../../base/errors.ts';
import { printable } from '../../base/words.ts';
import type { Job } from '../../jobspec/types.ts';
import { type AllocationStub, isWanted } from '../../model/allocations/allocation.ts';
import type { RestartRequest } from '../../model/allocations/restart.ts';
import { failureOf } from '../../model/allocations/task-failure.ts';
import type { TaskState } from '../../model/allocations/task-state.ts';
import { type Deployment, isActive } from '../../model/jobs/deployment.ts';
import { shortId } from '../../model/record.ts';
import { type Api, route } from '../api/api.ts';
import { watchJob } from '../jobs/job-activity.ts';
import { evaluateJob, stopAllocation } from '../jobs/steer-job.ts';
import { readAllocation } from './details.ts';

/** Returns when the tasks have been stopped. They then start again by themselves. */
export async function restartAllocation(
  api: Api,
  { ID, Namespace }: Pick<AllocationStub, 'ID' | 'Namespace'>,
  body: RestartRequest,
  signal?: AbortSignal,
): Promise<void> {
  await api.call(route`/v1/client/allocation/${ID}/restart`, {
    method: 'PUT',
    body,
    query: { namespace: Namespace },
    signal,
  });
}

/** As in Nomad, a restart does not run beside a rollout, whose allocations it would make look unsteady. */
export async function requireNoRollout(api: Api, { ID, Namespace }: Job, next: string): Promise<void> {
  const deployment = await api.get<Deployment | null>(route`/v1/job/${ID}/deployment`, { namespace: Namespace });
  if (!deployment || !isActive(deployment)) return;
  const message = `Job "${ID}" cannot be restarted while its deployment ${shortId(deployment.ID)} is ${deployment.Status}.`;
  throw new UserError(printable(message), { code: 'conflict', next });
}

/** Restarts tasks in place, and returns when they run again. */
export async function restartAndWait(
  api: Api,
  allocation: Pick<AllocationStub, 'ID' | 'Namespace'>,
  requests: readonly RestartRequest[],
  signal: AbortSignal,
): Promise<void> {
  const before = Object.entries((await readAllocation(api, allocation)).TaskStates ?? {}).filter(
    ([name, { State }]) => State === 'running' && requests.some(({ TaskName }) => !TaskName || TaskName === name),
  );
  await Promise.all(requests.map((request) => restartAllocation(api, allocation, request, signal)));
  const path = route`/v1/allocation/${allocation.ID}`;
  for await (const now of api.watch<AllocationStub>(path, { namespace: allocation.Namespace }, signal)) {
    const areBack = before.map(([name, { Restarts }]) => {
      const state = now.TaskStates?.[name];
      return state !== undefined && state.Restarts > Restarts && hasStarted(name, state);
    });
    if (areBack.every(Boolean)) return;
    if (!isWanted(now) || !['pending', 'running'].includes(now.ClientStatus))
      throw failure('It was stopped meanwhile.');
  }
}

/** Stops an allocation, and gives its replacement once that runs. */
export async function replaceAndWait(
  api: Api,
  old: AllocationStub,
  { noShutdownDelay }: { readonly noShutdownDelay: boolean },
  signal: AbortSignal,
): Promise<AllocationStub> {
  const isSystem = old.JobType === 'system';
  const stopped = await stopAllocation(api, old, { noShutdownDelay, reschedule: false });
  // A system job's allocation is replaced only when the scheduler next looks at the job.
  const { EvalID } = isSystem ? await evaluateJob(api, { ID: old.JobID, Namespace: old.Namespace }, false) : stopped;
  for await (const { evaluations, allocations } of watchJob(api, old, signal)) {
    const nextId = allocations.find(({ ID }) => ID === old.ID)?.NextAllocation;
    const takesItsNode = (each: AllocationStub): boolean =>
      each.NodeID === old.NodeID && each.TaskGroup === old.TaskGroup && each.CreateIndex > old.CreateIndex;
    const next = allocations.find((each) => each.ID === nextId || (isSystem && takesItsNode(each)));
    if (next && isUnderWay(next)) return next;
    const evaluation = evaluations.find(({ ID }) => ID === EvalID);
    if (next || !evaluation || ['pending', 'canceled'].includes(evaluation.Status)) continue;
    if (evaluation.FailedTGAllocs?.[old.TaskGroup]) throw failure('It is stopped, and no node fits its replacement.');
    if (!allocations.some((each) => each.ID === old.ID && each.FollowupEvalID))
      throw failure('It is stopped, and was not replaced.');
  }
  throw new Error('a job is watched until that is aborted');
}

function isUnderWay(replacement: AllocationStub): boolean {
  if (['running', 'complete'].includes(replacement.ClientStatus)) return true;
  for (const [name, state] of Object.entries(replacement.TaskStates ?? {})) hasStarted(name, state);
  if (replacement.ClientStatus === 'pending' && isWanted(replacement)) return false;
  throw failure('Its replacement ended before it ran.');
}

/** Throws if the task is down because of something that went wrong after the restart was asked for. */
function hasStarted(name: string, state: TaskState): boolean {
  const events = state.Events ?? [];
  const since = events.slice(
    Math.max(
      0,
      events.findLastIndex(({ Type }) => Type === 'Restart Signaled'),
    ),
  );
  const fault = state.State === 'running' ? undefined : failureOf({ ...state, Events: since });
  if (fault) throw failure(`Task "${name}" did not come up: ${fault.DisplayMessage}`);
  return state.State !== 'pending';
}

const failure = (message: string): UserError => new UserError(printable(message), { code: 'failed' });
