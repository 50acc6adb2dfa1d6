import { dockerConfig } from './drivers/docker.ts';
import { rawExecConfig } from './drivers/raw-exec.ts';
import { readConfig } from './drivers/settings.ts';
import type { Kind } from './kinds.ts';
import type { Path, Problem } from './problem.ts';
import type { Job, Task } from './types.ts';

const CONFIG_OF_DRIVER = new Map<string, Kind<unknown>>([
  ['docker', dockerConfig],
  ['raw_exec', rawExecConfig],
]);

/** What Nomad accepts, only for the task to fail on the node: a `config` that its driver cannot read. */
export const checkBeyondNomad = (job: Job): Problem[] =>
  job.TaskGroups.flatMap((group, groupIndex) =>
    group.Tasks.flatMap((task, taskIndex) =>
      checkConfig(task, ['TaskGroups', groupIndex, 'Tasks', taskIndex, 'Config']),
    ),
  );

function checkConfig({ Name, Driver, Config }: Task, configPath: Path): Problem[] {
  const kind = CONFIG_OF_DRIVER.get(Driver);
  if (!kind) return [];
  // What `${...}` stands for is known only on the node, so its type cannot be judged here.
  const isDecided = (value: unknown): boolean => typeof value !== 'string' || !value.includes('${');
  return readConfig(kind, Config)
    .problems.filter(({ misfit }) => isDecided(misfit))
    .map(({ path, message }) => ({
      severity: 'error',
      message: `Task "${Name}" has an invalid ${Driver} config: ${message}`,
      path: [...configPath, ...path],
    }));
}
