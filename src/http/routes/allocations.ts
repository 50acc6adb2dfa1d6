import { UserError } from '../../base/errors.ts';
import { didYouMean } from '../../base/words.ts';
import { bool, text } from '../../jobspec/kinds.ts';
import { type Allocation, groupOf } from '../../model/allocations/allocation.ts';
import type { LogChunk, LogFrame, LogRequest } from '../../model/allocations/logs.ts';
import { jobKey } from '../../model/record.ts';
import { withJob } from '../../server/allocations/allocations.ts';
import { stopAllocation } from '../../server/allocations/steering.ts';
import { allocationById, allocationOnNode, nodeAccess } from '../../server/lookups.ts';
import type { Server, State } from '../../server/server.ts';
import { onAllocation, readsJobs, toList, visible } from '../needs.ts';
import { aboutId, byAge, keyPrefix, readList, readRecord } from '../reads.ts';
import type { ApiRequest } from '../request.ts';
import { type Reply, type Route, route, written } from '../route.ts';
import { allocationStub, wholeAllocation } from '../views.ts';

type Stored = ReturnType<State['allocations']['find']>;

export const allocationStubs = (allocations: Stored, request: ApiRequest, state: State): object[] =>
  visible(request, readsJobs, allocations).map((stored) => allocationStub(withJob(state, stored), request));

export const allocationRoutes: readonly Route[] = [
  route(
    'GET /v1/allocations',
    toList('read-job'),
    readList(['allocations'], {
      rows: (request, state) =>
        visible(
          request,
          readsJobs,
          state.allocations.find({
            namespace: request.namespaceFilter,
            key: keyPrefix(request),
            job: jobPrefix(request),
          }),
        ).map((stored) => withJob(state, stored)),
      position: byAge,
      stub: allocationStub,
      defaults: { DeploymentID: '', PreviousAllocation: '' },
    }),
  ),
  route(
    'GET /v1/allocation/:id',
    onAllocation('read-job'),
    readRecord('allocations', ({ id }, state) => allocationById(state, id), wholeAllocation, aboutId),
  ),
  route('PUT /v1/allocation/:id/stop', onAllocation('alloc-lifecycle'), async (request, server) =>
    written(
      await stopAllocation(server, request.id, {
        noShutdownDelay: request.flag('no_shutdown_delay'),
        reschedule: request.flag('reschedule') ?? false,
      }),
    ),
  ),
  route('GET /v1/client/allocation/:id/stats', onAllocation('read-job'), async ({ id }, server) => {
    const allocation = allocationOnNode(server.state, id);
    return { json: await nodeAccess(server, allocation.NodeID).allocationUsage(allocation) };
  }),
  route('GET /v1/allocation/:id/checks', onAllocation('read-job'), checks),
  route('GET /v1/client/allocation/:id/checks', onAllocation('read-job'), checks),
  route('PUT /v1/client/allocation/:id/restart', onAllocation('alloc-lifecycle'), restart),
  route('PUT /v1/client/allocation/:id/signal', onAllocation('alloc-lifecycle'), signal),
  route('GET /v1/client/fs/logs/:id', onAllocation('read-logs', 'read-fs'), logs),
];

/** Nomad ignores `job_prefix`, so it comes with a filter that says the same. It saves reading other jobs' history. */
function jobPrefix(request: ApiRequest): { readonly startsWith: string } | undefined {
  const [Namespace, JobID] = [request.namespaceFilter, request.text('job_prefix')];
  return Namespace && JobID ? { startsWith: jobKey({ Namespace, JobID }) } : undefined;
}

function checks({ id }: ApiRequest, server: Server): Reply {
  const allocation = allocationOnNode(server.state, id);
  return { json: nodeAccess(server, allocation.NodeID).allocationChecks(allocation) };
}

async function restart(request: ApiRequest, server: Server): Promise<Reply> {
  const body = await request.optionalBody();
  const allocation = allocationOnNode(server.state, request.id);
  const [name, AllTasks] = [body.read('TaskName', text), body.read('AllTasks', bool)];
  if (name && AllTasks) throw new UserError('task name cannot be set when restarting all tasks', { code: 'invalid' });
  const TaskName = name && taskOf(allocation, name);
  await nodeAccess(server, allocation.NodeID).restartTasks(allocation, { TaskName, AllTasks });
  return { json: { Index: 0 } };
}

async function signal(request: ApiRequest, server: Server): Promise<Reply> {
  const body = await request.body();
  const allocation = allocationOnNode(server.state, request.id);
  const name = body.read('Task', text);
  const task = name ? taskOf(allocation, name) : undefined;
  await nodeAccess(server, allocation.NodeID).signalTasks(allocation, task, body.read('Signal', text) || 'SIGKILL');
  return { json: { Index: 0 } };
}

function logs(request: ApiRequest, server: Server): Reply {
  const allocation = allocationOnNode(server.state, request.id);
  const wanted: LogRequest = {
    task: taskOf(allocation, request.text('task') ?? ''),
    stream: request.choice('type', ['stdout', 'stderr']),
    origin: request.choice('origin', ['start', 'end'], 'start'),
    offsetBytes: request.count('offset') ?? 0,
    follow: request.flag('follow') ?? false,
  };
  const chunks = nodeAccess(server, allocation.NodeID).readLogs(allocation, wanted, request.signal);
  return request.flag('plain')
    ? { contentType: 'text/plain', stream: each(chunks, ({ data }) => data) }
    : { contentType: 'application/json', stream: each(chunks, framed), heartbeat: '{}' };
}

export function taskOf(allocation: Allocation, name: string): string {
  const names = groupOf(allocation).Tasks.map(({ Name }) => Name);
  if (names.includes(name)) return name;
  throw new UserError(`unknown task name "${name}".${didYouMean(name, names)}`, { code: 'invalid' });
}

function framed({ file, endOffset, data }: LogChunk): string {
  const frame: LogFrame = { File: file, Offset: endOffset, Data: Buffer.from(data).toString('base64') };
  return JSON.stringify(frame);
}

async function* each<From, To>(items: AsyncIterable<From>, change: (item: From) => To): AsyncGenerator<To> {
  for await (const item of items) yield change(item);
}
