// Present health on Nomad, which keeps none: it is worked out from the latest results of an allocation's checks.

import { type AllocationStub, isLive } from '../allocations/allocation.ts';
import { type CheckResult, type CheckResults, type CheckStatus, worstOf } from './check.ts';
import { type Concern, healthWith, type LiveHealth, ofTask } from './live-health.ts';
import type { ServiceInstance } from './service.ts';

type Judged = Pick<AllocationStub, 'ClientStatus' | 'DesiredStatus'> & {
  readonly TaskStates?: AllocationStub['TaskStates'];
  readonly Health?: LiveHealth | undefined;
};

const STATUSES: Readonly<Record<CheckResult['Status'], CheckStatus>> = {
  pending: 'pending',
  success: 'passing',
  warning: 'warning',
  failure: 'critical',
};

export const lacksHealth = (allocation: Judged): boolean =>
  !allocation.Health && isLive(allocation) && allocation.ClientStatus === 'running';

/** Undefined without results. Nomad does not see the checks that Consul runs, so having none says nothing. */
export function healthFromChecks(allocation: Judged, checks: CheckResults | undefined): LiveHealth | undefined {
  const results = Object.values(checks ?? {});
  if (results.length === 0 || !isLive(allocation) || allocation.ClientStatus !== 'running') return undefined;
  const ofTasks = Object.entries(allocation.TaskStates ?? {}).flatMap(([name, state]) => ofTask(name, state));
  return healthWith([...ofTasks, ...results.flatMap(concernsIn)], 'healthy');
}

function concernsIn({ Check, Service, Status, Output }: CheckResult): Concern[] {
  if (Status === 'success') return [];
  return [
    { Kind: 'check', Name: Check, Service, Status: Status === 'failure' ? 'unhealthy' : Status, Since: null, Output },
  ];
}

/** Undefined without an answer from its node. */
export function statusFromChecks(
  { ServiceName }: ServiceInstance,
  checks: CheckResults | undefined,
): CheckStatus | undefined {
  if (checks === undefined) return undefined;
  const own = Object.values(checks ?? {}).filter(({ Service }) => Service === ServiceName);
  return worstOf(own.map(({ Status }) => STATUSES[Status]));
}
