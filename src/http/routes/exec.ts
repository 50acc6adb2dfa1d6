import { UserError } from '../../base/errors.ts';
import { didYouMean } from '../../base/words.ts';
import type { Allocation } from '../../model/allocations/allocation.ts';
import { actionsOf } from '../../model/jobs/action.ts';
import { allocationOnNode, jobByKey, nodeAccess } from '../../server/lookups.ts';
import type { Server } from '../../server/server.ts';
import { relayExec } from '../exec-relay.ts';
import { toExecIn } from '../job-needs.ts';
import { all, inNamespace } from '../needs.ts';
import { readView } from '../reads.ts';
import type { ApiRequest } from '../request.ts';
import { type Reply, type Route, route } from '../route.ts';
import { taskOf } from './allocations.ts';

export const execRoutes: readonly Route[] = [
  route(
    'GET /v1/client/allocation/:id/exec',
    toExecIn(({ id }) => id),
    (request, server) => exec(request, server, allocationOnNode(server.state, request.id), commandIn(request)),
  ),
  route(
    'GET /v1/job/:id/actions',
    inNamespace('read-job'),
    readView(['jobs'], ({ job }, state) => actionsOf(jobByKey(state, job))),
  ),
  route(
    'GET /v1/job/:id/action',
    all(
      inNamespace('read-job'),
      toExecIn((request) => request.text('allocID') ?? ''),
    ),
    (request, server) => {
      const allocation = allocationOnNode(server.state, request.required('allocID'));
      if (allocation.JobID !== request.id || allocation.Namespace !== request.namespace)
        throw new UserError(`The allocation does not belong to job "${request.id}".`, { code: 'invalid' });
      return exec(request, server, allocation, commandOfAction(request, allocation));
    },
  ),
];

function exec(request: ApiRequest, server: Server, allocation: Allocation, command: readonly string[]): Reply {
  const task = taskOf(allocation, request.required('task'));
  const node = nodeAccess(server, allocation.NodeID);
  const hasTerminal = request.flag('tty') ?? false;
  return {
    converse: (channel) =>
      relayExec(channel, {
        hasTerminal,
        gone: request.signal,
        start: (terminal) => node.exec(allocation, task, { command, terminal }),
      }),
  };
}

function commandIn(request: ApiRequest): string[] {
  const words = jsonOrNothing(request.required('command'));
  if (Array.isArray(words) && words[0] && words.every((word) => typeof word === 'string' && !word.includes('\0')))
    return words;
  throw new UserError('"command" must be a JSON list of words, such as ["ls","-l"]', { code: 'invalid' });
}

function jsonOrNothing(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** As the allocation's own version of the job has it, since that is what it was written for. */
function commandOfAction(request: ApiRequest, allocation: Allocation): string[] {
  const [name, task] = [request.required('action'), taskOf(allocation, request.required('task'))];
  const actions = actionsOf(allocation.Job).filter(
    ({ TaskGroupName, TaskName }) => TaskGroupName === allocation.TaskGroup && TaskName === task,
  );
  const action = actions.find(({ Name }) => Name === name);
  if (action) return [action.Command, ...(action.Args ?? [])];
  const names = actions.map(({ Name }) => Name);
  throw new UserError(`action ${name} not found in task ${task}.${didYouMean(name, names)}`, { code: 'not-found' });
}
