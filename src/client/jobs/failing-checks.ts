import { UserError } from '../../base/errors.ts';
import { fromTimestamp, type Nanos, SECOND } from '../../base/time.ts';
import type { TaskGroup } from '../../jobspec/types.ts';
import type { AllocationStub } from '../../model/allocations/allocation.ts';
import type { FailingCheck, Rollout } from '../../model/jobs/rollout.ts';
import { type CheckResult, declaredIn } from '../../model/services/check.ts';
import { readChecks } from '../allocations/details.ts';
import type { Api } from '../api/api.ts';

/** When many allocations fail a check, a few of them tell the story. */
const MOST_ALLOCATIONS_ASKED = 5;
const PATIENCE_MS = 3000;
/** Nearly every task is silent at first, and that is no news. */
const TIME_TO_LISTEN: Nanos = 2 * SECOND;

export const isJudgedByChecks = (group: TaskGroup): boolean =>
  group.Update?.HealthCheck === 'checks' && declaredIn(group).length > 0;

/** Returns a function that finds the checks which hold a rollout up, or which made it fail. */
export function checkFollower(api: Api, signal: AbortSignal): (rollout: Rollout) => Promise<readonly FailingCheck[]> {
  let latest: readonly FailingCheck[] = [];
  return async ({ job, deployment, allocations }) => {
    if (deployment?.Status !== 'running' && deployment?.Status !== 'paused' && deployment?.Status !== 'failed')
      return [];
    const suspects = job.TaskGroups.filter(isJudgedByChecks).flatMap((group) =>
      allocations
        .filter((each) => each.TaskGroup === group.Name && isOnTrial(each))
        .map((each) => [each, group] as const),
    );
    const asked = suspects.slice(0, MOST_ALLOCATIONS_ASKED).map(([each, group]) => failingIn(api, each, group));
    const found = (await Promise.all(asked)).flat();
    signal.throwIfAborted();
    // A revert stops the allocations that made the deployment fail, and their checks with them.
    if (found.length > 0 || deployment.Status !== 'failed') latest = found;
    return latest;
  };
}

const isOnTrial = ({ ClientStatus, DeploymentStatus }: AllocationStub): boolean =>
  ClientStatus === 'running' && !DeploymentStatus?.Healthy;

/** Empty if the checks cannot be had: a token may lack the right, or the node may be out of reach. */
async function failingIn(api: Api, allocation: AllocationStub, group: TaskGroup): Promise<FailingCheck[]> {
  const deadline = AbortSignal.timeout(PATIENCE_MS);
  const results = await readChecks(api, allocation, deadline).catch((error: unknown) => {
    if (error instanceof UserError || deadline.aborted) return null;
    throw error;
  });
  return Object.values(results ?? {})
    .filter((result) => standsInTheWay(result, group) && isNews(result, allocation))
    .map((result) => ({ allocation, result }));
}

function standsInTheWay({ Check, Mode, Status }: CheckResult, group: TaskGroup): boolean {
  if (Mode === 'readiness' || Status === 'success') return false;
  const mayWarn = declaredIn(group).some(({ Name, OnUpdate }) => Name === Check && OnUpdate === 'ignore_warnings');
  return !(Status === 'warning' && mayWarn);
}

function isNews({ Status, StatusCode, Timestamp }: CheckResult, allocation: AllocationStub): boolean {
  if (allocation.DeploymentStatus?.Healthy === false) return true;
  if (Status === 'pending') return false;
  const starts = Object.values(allocation.TaskStates ?? {}).map(({ StartedAt }) => fromTimestamp(StartedAt) ?? 0);
  return Boolean(StatusCode) || Timestamp * SECOND >= Math.max(...starts) + TIME_TO_LISTEN;
}
