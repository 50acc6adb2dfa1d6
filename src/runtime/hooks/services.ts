import { groupOf } from '../../model/allocation.ts';
import { groupVariables } from '../environment.ts';
import { resolveServices } from '../service-catalog.ts';
import type { AllocationContext, AllocationHook, TaskContext, TaskHook } from './hook.ts';

function registerGroup({ allocation, node, catalog }: AllocationContext): void {
  const name = `group-${allocation.TaskGroup}`;
  const services = groupOf(allocation).Services ?? [];
  const variables = () => groupVariables(allocation, node);
  catalog.replace('group', resolveServices({ allocation, node, name, services, variables }));
}

function registerTask({ allocation, node, task, catalog, variables }: TaskContext): void {
  const services = task.Services ?? [];
  catalog.replace(`task ${task.Name}`, resolveServices({ allocation, node, name: task.Name, services, variables }));
}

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
  exited: ({ catalog, task }) => catalog.replace(`task ${task.Name}`, []),
};
