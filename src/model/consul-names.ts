// Warnings for a job that uses a `.consul` name in a task that cannot resolve it.

import type { Job, Task, TaskGroup } from '../jobspec/types.ts';
import { networkAskingRelay, ownServersOf, USUAL_GATEWAY } from './name-servers.ts';
import { namespaceModeOf } from './network.ts';

/** A word that may be a host name. Words are found first, so that long text takes linear time. */
const WORD = /[\w${}.-]+/g;
const CONSUL_NAME = /\.(service|connect|ingress|node)(\.[\w${}-]+)?\.consul\.?$/i;

export const consulNameWarnings = ({ TaskGroups }: Job): string[] =>
  TaskGroups.flatMap((group) =>
    group.Tasks.flatMap((task) => {
      const obstacle = obstacleFor(task, group);
      const name = obstacle && textsOf(task).flatMap(wordsIn).find(isConsulName);
      return name ? `Task "${task.Name}" uses ${name}, which will not resolve there: ${obstacle}` : [];
    }),
  );

const wordsIn = (text: string): string[] => text.match(WORD) ?? [];
const isConsulName = (word: string): boolean => CONSUL_NAME.test(word);

const stringsIn = (value: unknown): string[] =>
  typeof value === 'string'
    ? [value]
    : value && typeof value === 'object'
      ? Object.values(value).flatMap(stringsIn)
      : [];

/** What the task itself reads. Its image and its artifacts are fetched by the host. */
function textsOf({ Config, Env, Templates }: Task): string[] {
  const { image, ...config } = Config ?? {};
  return stringsIn([config, Env, Templates?.map(({ EmbeddedTmpl }) => EmbeddedTmpl)]);
}

function obstacleFor(task: Task, group: TaskGroup): string | undefined {
  const instead = "Use a template's service function";
  if (task.Driver === 'raw_exec') return `raw_exec has the host's name servers. ${instead}, or the docker driver`;
  if (['exec', 'java'].includes(task.Driver) && !namespaceModeOf(group))
    return `on the host's network it has the host's name servers. ${instead}, or network { mode = "bridge" }`;
  const own = ownServersOf(task, group);
  // What `${...}` stands for is known only on the node, and is most often the node's address.
  const mayBeOurs = (server: string): boolean => server === USUAL_GATEWAY || server.includes('${');
  if (!networkAskingRelay(task, group) || own.length === 0 || own.some(mayBeOurs)) return undefined;
  return `it asks only ${own.join(', ')}. List "\${attr.unique.network.ip-address}" first, or no servers`;
}
