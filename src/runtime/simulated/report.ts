import { type Nanos, SECOND } from '../../base/time.ts';
import type { Service } from '../../jobspec/types.ts';
import { type Allocation, groupOf } from '../../model/allocations/allocation.ts';
import type { AllocationReport } from '../../model/allocations/assignment.ts';
import type { TaskStates } from '../../model/allocations/task-state.ts';
import type { NodeFingerprint } from '../../model/nodes/node.ts';
import { type CheckResults, type CheckState, checksOf } from '../../model/services/check.ts';
import { clientStatusOf } from '../allocation/client-status.ts';
import { resolveServices, type ServiceOwner } from '../allocation/service-catalog.ts';
import { resolveChecks } from '../checks/resolve-checks.ts';
import { groupVariables } from '../task/environment.ts';
import type { Variables } from '../task/interpolate.ts';

const OUTPUT = 'Simulated: nothing was probed';

/** What a node would say of an allocation whose tasks stand like this: its services are up, and its checks pass. */
export function simulatedReport(
  allocation: Allocation,
  node: NodeFingerprint,
  TaskStates: TaskStates,
  now: Nanos,
): AllocationReport {
  const status = clientStatusOf(Object.values(TaskStates));
  const owners = status.ClientStatus === 'running' ? serviceOwners(allocation, node) : [];
  const checks = owners
    .flatMap((owner) => resolveChecks(owner, owner.task))
    .map(({ id, serviceId: ServiceID, serviceName: ServiceName, check: { Name } }): [string, CheckState] => [
      id,
      allocation.Checks?.[id] ?? { ServiceID, ServiceName, Name, ...passingSince(now) },
    ]);
  return {
    ID: allocation.ID,
    ...status,
    TaskStates,
    Services: owners.flatMap(resolveServices),
    ...(checks.length > 0 && { Checks: Object.fromEntries(checks) }),
  };
}

const passingSince = (now: Nanos): Pick<CheckState, 'Status' | 'Since' | 'UpSince' | 'Output'> => ({
  Status: 'passing',
  Since: now,
  UpSince: now,
  Output: OUTPUT,
});

function serviceOwners(allocation: Allocation, node: NodeFingerprint): (ServiceOwner & { readonly task?: string })[] {
  const { Name, Services, Tasks } = groupOf(allocation);
  const ownerOf = (name: string, services: readonly Service[], task?: string): ServiceOwner & { task?: string } => {
    // Few services name a variable, and a node's attributes make hundreds.
    const known: Variables = JSON.stringify(services).includes('${')
      ? new Map([...groupVariables(allocation, node), ...(task ? [['NOMAD_TASK_NAME', task] as const] : [])])
      : new Map();
    return { allocation, node, name, task, services, variables: () => known };
  };
  return [
    ...(Services ? [ownerOf(`group-${Name}`, Services)] : []),
    ...Tasks.flatMap((task) => (task.Services ? ownerOf(task.Name, task.Services, task.Name) : [])),
  ];
}

export const simulatedCheckResults = (allocation: Allocation, now: Nanos): CheckResults =>
  Object.fromEntries(
    (allocation.ClientStatus === 'running' ? checksOf(allocation) : []).map(({ id, check, service, task }) => [
      id,
      {
        ID: id,
        Check: check.Name,
        Group: allocation.Name,
        Service: service.Name,
        Task: task,
        Mode: check.OnUpdate === 'ignore' ? 'readiness' : 'healthiness',
        Status: 'success',
        Output: OUTPUT,
        Timestamp: Math.floor(now / SECOND),
      },
    ]),
  );
