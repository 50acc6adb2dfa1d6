// Warnings for a task that counts on Consul for what it will not get.

import type { Job, Task, TaskGroup } from '../../jobspec/types.ts';
import { consulNameIn, textsOf } from '../jobs/task-texts.ts';
import { isSandboxed, networkAskingRelay, ownServersOf, USUAL_GATEWAY } from './name-servers.ts';

/** Traefik's setting, turned on: as a flag, as a variable, or in a file of any format. */
const CONNECT_AWARE = /connectaware["']?\s{0,40}[=:]\s{0,40}["']?true|--providers\.consulcatalog\.connectaware(\s|$)/i;
const COMMENT = /#.*/g;

/** `hasDocker` says whether there is an engine for the DNS relay. */
export const consulWarnings = ({ TaskGroups }: Job, hasDocker: boolean): string[] =>
  TaskGroups.flatMap((group) =>
    group.Tasks.flatMap((task) =>
      [nameWarning(task, group, hasDocker), traefikWarning(task)].flatMap((said) =>
        said ? `Task "${task.Name}" of group "${group.Name}" ${said}` : [],
      ),
    ),
  );

function nameWarning(task: Task, group: TaskGroup, hasDocker: boolean): string | undefined {
  const name = consulNameIn(task);
  const obstacle = name && obstacleFor(task, group, hasDocker);
  return obstacle && `uses ${name}, which will not resolve there: ${obstacle}`;
}

function obstacleFor(task: Task, group: TaskGroup, hasDocker: boolean): string | undefined {
  const instead = "Use a template's service function";
  if (task.Driver === 'raw_exec') return `raw_exec has the host's name servers. ${instead}, or another driver`;
  if (isSandboxed(task) && !hasDocker) return `the DNS relay needs Docker, which no node has. ${instead}`;
  const own = ownServersOf(task, group);
  // What `${...}` stands for is known only on the node, and is most often the node's address.
  const mayBeOurs = (server: string): boolean => server === USUAL_GATEWAY || server.includes('${');
  if (!networkAskingRelay(task, group) || own.length === 0 || own.some(mayBeOurs)) return undefined;
  return `it asks only ${own.join(', ')}. List "\${attr.unique.network.ip-address}" first, or no servers`;
}

function traefikWarning(task: Task): string | undefined {
  if (!textsOf(task).some((text) => CONNECT_AWARE.test(text.replace(COMMENT, '')))) return undefined;
  const effect = "so Traefik will wait for a certificate that never comes, and get no route from Consul's catalog";
  return `sets connectAware, ${effect}. Turn it off`;
}
