// How an allocation is now. Nomad has only a deployment's verdict, which is given once.

import { fromTimestamp, type Nanos } from '../../base/time.ts';
import { type AllocationRecord, isLive } from '../allocations/allocation.ts';
import { isRestarting, type TaskState } from '../allocations/task-state.ts';
import type { CheckState } from './check.ts';

export type HealthStatus = 'healthy' | 'warning' | 'pending' | 'unhealthy';

/** One reason why an allocation is not healthy. */
export interface Concern {
  readonly Kind: 'check' | 'container' | 'restart';
  /** The check's, or else the task's. */
  readonly Name: string;
  /** Only a check has one. */
  readonly Service?: string;
  readonly Status: Exclude<HealthStatus, 'healthy'>;
  /** Null on Nomad, which tells only a check's latest result. */
  readonly Since: Nanos | null;
  /** Of the probe that brought this status about. */
  readonly Output: string;
}

export interface LiveHealth {
  readonly Status: HealthStatus;
  /** Worst first. */
  readonly Concerns: readonly Concern[];
}

const WORST_FIRST = ['unhealthy', 'pending', 'warning'] as const;

/** Undefined unless it is meant to be running, and its node is heard from. */
export function liveHealthOf(allocation: AllocationRecord): LiveHealth | undefined {
  if (!isLive(allocation)) return undefined;
  const tasks = Object.entries(allocation.TaskStates ?? {});
  // A group's checks begin before its tasks, and it is no fault that they fail while an image is pulled.
  const isUp = hasComeUp(allocation);
  const found = [
    ...tasks.flatMap(([name, state]) => ofTask(name, state)),
    ...(isUp ? Object.values(allocation.Checks ?? {}).flatMap(ofCheck) : []),
  ];
  return healthWith(found, isUp ? 'healthy' : 'pending');
}

export function healthWith(found: readonly Concern[], otherwise: HealthStatus): LiveHealth {
  const Concerns = WORST_FIRST.flatMap((status) => found.filter(({ Status }) => Status === status));
  return { Status: Concerns[0]?.Status ?? otherwise, Concerns };
}

/** An allocation as the API shows it: its health stands in for the states of its checks. */
export function withLiveHealth<Record extends AllocationRecord>(
  allocation: Record,
): Omit<Record, 'Checks'> & Pick<AllocationRecord, 'Health'> {
  const { Checks: _, ...shown } = allocation;
  const Health = liveHealthOf(allocation);
  return { ...shown, ...(Health && { Health }) };
}

/** Whether each main task has started, and none is pending without having failed, as after `cluster down`. */
const hasComeUp = ({ AllocatedResources, TaskStates }: AllocationRecord): boolean =>
  Object.entries(AllocatedResources.TaskLifecycles).every(([name, lifecycle]) => {
    const state = TaskStates?.[name];
    return lifecycle || (state && (state.State !== 'pending' || isRestarting(state)));
  });

function ofCheck({ Name, ServiceName, Status, Since, Output }: CheckState): Concern[] {
  if (Status === 'passing') return [];
  return [
    { Kind: 'check', Name, Service: ServiceName, Status: Status === 'critical' ? 'unhealthy' : Status, Since, Output },
  ];
}

export function ofTask(Name: string, state: TaskState): Concern[] {
  if (isRestarting(state)) {
    return [{ Kind: 'restart', Name, Status: 'unhealthy', Since: fromTimestamp(state.LastRestart) ?? 0, Output: '' }];
  }
  const health = state.ContainerHealth;
  if (!health || health.Status === 'healthy') return [];
  return [{ Kind: 'container', Name, ...health, Status: health.Status === 'starting' ? 'pending' : 'unhealthy' }];
}
