import type { Task } from '../../jobspec/types.ts';
import { portsKnownTo } from '../../model/allocations/allocated-resources.ts';
import type { Driver, Launch } from '../drivers/driver.ts';
import type { Supplies, TaskContext } from '../hooks/hook.ts';
import { BYTES_PER_MB } from '../host/facts.ts';
import type { LogLimits } from '../logs/log-files.ts';
import type { Machine } from '../machine.ts';
import { type TaskEnvironment, taskEnvironment } from './environment.ts';
import { interpolateConfig } from './interpolate.ts';
import { assertKnownSignal, knownSignal } from './signals.ts';
import { StartFailure } from './start-failure.ts';

type Subject = Pick<TaskContext, 'allocation' | 'node' | 'task' | 'taskFolders' | 'forbidsExec' | 'unwanted'>;

export function driverNamed({ drivers }: Machine, name: string): Driver {
  const driver = drivers.get(name);
  if (!driver) throw new StartFailure('validation', `this node has no driver named "${name}"`);
  return driver;
}

export const environmentUnder = (
  driver: Driver,
  { allocation, node, task, taskFolders }: Subject,
  supplies: Supplies,
): TaskEnvironment =>
  taskEnvironment({
    allocation,
    node,
    task,
    folders: driver.foldersSeenByTask(taskFolders),
    inherited: driver.inheritedEnvironment,
    fromHooks: supplies,
  });

/** Works out what the driver is to start. Throws a `StartFailure` for what no driver could. */
export function prepareLaunch(driver: Driver, subject: Subject, supplies: Supplies): Launch {
  const { allocation, task, taskFolders: folders, forbidsExec, unwanted } = subject;
  const resources = allocation.AllocatedResources.Tasks[task.Name];
  if (!resources) throw new Error(`allocation ${allocation.ID} holds nothing for task ${task.Name}`);
  if (task.KillSignal) assertKnownSignal('kill_signal', task.KillSignal);
  const { environment, variables } = environmentUnder(driver, subject, supplies);
  for (const [name, value] of Object.entries(environment)) {
    if (/^[^=\0]+$/.test(name) && !value.includes('\0')) continue;
    const rule = 'a name cannot be empty or hold "=", and neither a name nor a value can hold a NUL character';
    throw new StartFailure('validation', `cannot set the environment variable ${JSON.stringify(name)}: ${rule}`);
  }
  const config = interpolateConfig(task.Config ?? {}, variables);
  const ports = portsKnownTo(allocation.AllocatedResources, task.Name);
  const { mounts = [], network, resolvers } = supplies;
  return {
    allocation,
    task,
    config,
    environment,
    folders,
    resources,
    ports,
    mounts,
    network,
    resolvers,
    forbidsExec,
    unwanted,
  };
}

export const logLimitsOf = ({ LogConfig }: Task): LogLimits => ({
  isDisabled: LogConfig.Disabled,
  maxFiles: LogConfig.MaxFiles,
  maxFileBytes: LogConfig.MaxFileSizeMB * BYTES_PER_MB,
});

export const killSignalOf = (machine: Machine, { KillSignal, Driver }: Task): NodeJS.Signals =>
  knownSignal(KillSignal) ?? driverNamed(machine, Driver).stopSignal;
