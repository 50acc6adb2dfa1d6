import { groupOf } from '../../model/allocations/allocation.ts';
import { resolveServices, type ServiceOwner } from '../allocation/service-catalog.ts';
import { groupVariables } from '../task/environment.ts';
import type { AllocationContext, AllocationHook, TaskContext, TaskHook } from './hook.ts';

export const groupAsOwner = ({ allocation, node, network }: AllocationContext): ServiceOwner => ({
  allocation,
  node,
  ownAddress: network.ownAddress(),
  name: `group-${allocation.TaskGroup}`,
  services: groupOf(allocation).Services ?? [],
  variables: () => new Map([...groupVariables(allocation, node), ...Object.entries(network.environment)]),
});

export const taskAsOwner = ({ allocation, node, network, task, variables }: TaskContext): ServiceOwner => ({
  allocation,
  node,
  ownAddress: network.ownAddress(task.Name),
  name: task.Name,
  services: task.Services ?? [],
  variables,
});

const registerGroup = (context: AllocationContext): void =>
  context.catalog.replace('group', resolveServices(groupAsOwner(context)));

const registerTask = (context: TaskContext): void =>
  context.catalog.replace(`task ${context.task.Name}`, resolveServices(taskAsOwner(context)));

/** A group's services stand from before its first task starts, and through its tasks' restarts. */
export const groupServicesHook: AllocationHook = {
  name: 'services',
  prestart: registerGroup,
  updated: registerGroup,
  // Its tasks' services go too, and before any signal, so that no new caller is sent to a dying process.
  async prekill({ catalog, reported }) {
    const hadAny = catalog.instances.length > 0;
    catalog.close();
    if (hadAny) await reported();
  },
  exited: ({ catalog }) => catalog.close(),
};

/** A task's services stand while it runs. */
export const taskServicesHook: TaskHook = {
  name: 'services',
  poststart: registerTask,
  updated: registerTask,
  // For a restart. A stop has withdrawn them already.
  async prekill({ catalog, task, reported }) {
    const before = catalog.instances.length;
    catalog.replace(`task ${task.Name}`, []);
    if (catalog.instances.length < before) await reported();
  },
  exited: ({ catalog, task }) => catalog.replace(`task ${task.Name}`, []),
};
