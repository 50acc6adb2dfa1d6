import { checkTemplates } from './check-templates.ts';
import { cronsOf } from './cron.ts';
import { dockerConfig } from './drivers/docker.ts';
import { execConfig, javaConfig } from './drivers/exec.ts';
import { podmanConfig } from './drivers/podman.ts';
import { rawExecConfig } from './drivers/raw-exec.ts';
import { readConfig } from './drivers/settings.ts';
import type { Kind } from './kinds.ts';
import type { Problem } from './problem.ts';
import { identity } from './schema/credentials.ts';
import { restart } from './schema/policies.ts';
import type { Job, Task, TaskGroup } from './types.ts';
import { checkFields, pathAsWritten } from './validate.ts';
import { checkArtifactSource } from './validation/artifact.ts';
import { checkSecretConfigs } from './validation/credentials.ts';
import { error, type Finding, inBlock, inEach } from './validation/finding.ts';
import { checkNamesReachTasks } from './validation/network.ts';

const CONFIG_OF_DRIVER = new Map<string, Kind<unknown>>([
  ['docker', dockerConfig],
  ['exec', execConfig],
  ['java', javaConfig],
  ['podman', podmanConfig],
  ['raw_exec', rawExecConfig],
]);

/** What Nomad accepts, only for it to fail later: above all, a `config` that its driver cannot read. */
export const checkBeyondNomad = (job: Job): Problem[] =>
  checkJob(job).map((problem) => ({ ...problem, path: pathAsWritten(job, problem.path) }));

const checkJob = (job: Job): Problem[] => [
  ...inBlock(job, 'Periodic', (periodic) => cronsOf(periodic).map(checkRanges)),
  ...inEach(job, 'TaskGroups', (group) => [
    ...checkServiceIdentities(group),
    ...checkNamesReachTasks(group),
    ...inEach(group, 'Tasks', (task) => [
      ...checkConfig(task),
      ...checkTemplates(task),
      ...checkSecretConfigs(task),
      ...inEach(task, 'Artifacts', (artifact) => checkArtifactSource(artifact, task.Name)),
      ...checkServiceIdentities(task),
      ...(task.RestartPolicy.Mode === group.RestartPolicy.Mode
        ? []
        : inBlock(task, 'RestartPolicy', (policy) => checkFields(restart, policy))),
    ]),
  ]),
];

function checkRanges(cron: string): Finding {
  const backward = [...cron.matchAll(/(\d+)-(\d+)/g)].find(
    ([, from, to]) => Number(to) > 0 && Number(from) > Number(to),
  );
  return backward && error(`In "${cron}", the range ${backward[0]} matches nothing, since ranges do not wrap around.`);
}

const checkServiceIdentities = (subject: TaskGroup | Task): Finding[] =>
  inEach(subject, 'Services', (service) => inBlock(service, 'Identity', (each) => checkFields(identity, each)));

function checkConfig({ Name, Driver, Config }: Task): Problem[] {
  const kind = CONFIG_OF_DRIVER.get(Driver);
  if (!kind) return [];
  // What `${...}` stands for is known only on the node, so its type cannot be judged here.
  const isDecided = (value: unknown): boolean => typeof value !== 'string' || !value.includes('${');
  return readConfig(kind, Config)
    .problems.filter(({ misfit }) => isDecided(misfit))
    .map(({ path, message }) => ({
      severity: 'error',
      message: `Task "${Name}" has an invalid ${Driver} config: ${message}`,
      path: ['Config', ...path],
    }));
}
