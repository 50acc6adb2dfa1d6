import { UserError } from '../../base/errors.ts';
import { freeform, text, textMap } from '../../jobspec/kinds.ts';
import { ALL_NODES_POOL } from '../../model/nodes/node-pool.ts';
import { keyOfJob } from '../../model/record.ts';
import { found, summaryOf } from '../../server/lookups.ts';
import { deleteNodePool, nodePoolNamed, nodePoolsOf, putNodePool } from '../../server/nodes/pools.ts';
import type { Server } from '../../server/server.ts';
import { durationOrText } from '../json-fields.ts';
import { all, anyCaller, anyToken, holding, onNodes, onPool, onPoolNamed, visible, withBody } from '../needs.ts';
import { byNamespaceAndId, hasPrefix, readList, readRecord } from '../reads.ts';
import type { ApiRequest } from '../request.ts';
import { done, type Reply, type Route, route } from '../route.ts';
import { jobStub, nodeStub } from '../views.ts';

const toApply = withBody(anyToken, (body) => onPoolNamed(body.read('Name', text), 'write'));

export const nodePoolRoutes: readonly Route[] = [
  route(
    'GET /v1/node/pools',
    anyCaller,
    readList(['nodePools'], {
      rows: (request, state) =>
        nodePoolsOf(state).filter(
          ({ Name }) => hasPrefix(Name, request) && request.caller.rights.onNodePool(Name, 'read'),
        ),
      position: ({ Name }) => Name,
    }),
  ),
  route(
    'GET /v1/node/pool/:id',
    onPool('read'),
    readRecord('nodePools', ({ id }, state) => found('node pool', nodePoolNamed(state, id))),
  ),
  route(
    'GET /v1/node/pool/:id/nodes',
    all(onPool('read'), onNodes('read')),
    readList(['nodes'], {
      rows: ({ id }, state) => state.nodes.find().filter(({ NodePool }) => id === ALL_NODES_POOL || id === NodePool),
      position: ({ ID }) => ID,
      stub: nodeStub,
    }),
  ),
  route(
    'GET /v1/node/pool/:id/jobs',
    onPool('read'),
    readList(['jobs', 'summaries'], {
      rows: (request, state) =>
        visible(request, holding('list-jobs'), state.jobs.find({ namespace: request.namespaceFilter })).filter(
          ({ NodePool }) => request.id === NodePool,
        ),
      position: byNamespaceAndId,
      stub: (job, request, state) => jobStub(job, summaryOf(state, keyOfJob(job)), request),
    }),
  ),
  route('PUT /v1/node/pools', toApply, apply),
  route('PUT /v1/node/pool/:id', toApply, apply),
  route('DELETE /v1/node/pool/:id', onPool('delete'), async ({ id }, server) => done(await deleteNodePool(server, id))),
];

async function apply(request: ApiRequest, server: Server): Promise<Reply> {
  const body = await request.body();
  const Name = body.read('Name', text);
  if (request.id && request.id !== Name)
    throw new UserError(`The path names the node pool "${request.id}", and the body "${Name}".`, { code: 'invalid' });
  const index = await putNodePool(server, {
    Name,
    Description: body.read('Description', text),
    Meta: body.read('Meta', textMap),
    NodeIdentityTTL: body.read('NodeIdentityTTL', durationOrText),
    SchedulerConfiguration: body.read('SchedulerConfiguration', freeform),
  });
  return done(index);
}
