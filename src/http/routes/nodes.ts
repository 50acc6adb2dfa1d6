import { UserError } from '../../base/errors.ts';
import { bool, duration, type Kind, mapOf, text, textMap } from '../../jobspec/kinds.ts';
import { withJob } from '../../server/allocations/allocations.ts';
import { nodeAccess, nodeById } from '../../server/lookups.ts';
import { cancelDrain, startDrain } from '../../server/nodes/drains.ts';
import { localNodesOf } from '../../server/nodes/local-nodes.ts';
import { applyNodeMeta } from '../../server/nodes/meta.ts';
import { evaluateNode, purgeNode, setEligibility } from '../../server/nodes/nodes.ts';
import type { Server } from '../../server/server.ts';
import { sharing } from '../json-bytes.ts';
import { onNodes, readsJobs, visible } from '../needs.ts';
import { keyPrefix, readList, readRecord, readView } from '../reads.ts';
import type { ApiRequest } from '../request.ts';
import { type Reply, type Route, route, written } from '../route.ts';
import { nodeStub, wholeAllocation, wholeNode } from '../views.ts';

export const nodeRoutes: readonly Route[] = [
  route(
    'GET /v1/nodes',
    onNodes('read'),
    readList(['nodes'], {
      rows: (request, state) => state.nodes.find({ key: keyPrefix(request) }),
      position: ({ ID }) => ID,
      stub: nodeStub,
    }),
  ),
  route(
    'GET /v1/node/:id',
    onNodes('read'),
    readRecord('nodes', ({ id }, state) => nodeById(state, id), wholeNode),
  ),
  route(
    'GET /v1/node/:id/allocations',
    onNodes('read'),
    readView(['allocations'], (request, state) =>
      visible(request, readsJobs, state.allocations.find({ node: request.id })).map((stored) =>
        sharing('Job', wholeAllocation(withJob(state, stored))),
      ),
    ),
  ),
  route('GET /v1/client/stats', onNodes('read'), async (request, server) => ({
    json: await nodeAccess(server, addressedNode(request, server)).hostUsage(),
  })),
  route('GET /v1/client/metadata', onNodes('read'), (request, server) => ({
    json: nodeAccess(server, addressedNode(request, server)).meta(),
  })),
  route('PUT /v1/client/metadata', onNodes('write'), applyMeta),
  route('PUT /v1/node/:id/drain', onNodes('write'), drain),
  route('PUT /v1/node/:id/eligibility', onNodes('write'), eligibility),
  route('PUT /v1/node/:id/evaluate', onNodes('write'), async ({ id }, server) =>
    written(await evaluateNode(server, id)),
  ),
  route('PUT /v1/node/:id/purge', onNodes('write'), async ({ id }, server) => written(await purgeNode(server, id))),
];

/** The routes under /v1/client are for the first node, unless they name another. */
const addressedNode = (request: ApiRequest, { state }: Server): string =>
  request.text('node_id') ?? localNodesOf(state)[0]?.ID ?? '';

const textOrNull: Kind<string | null> = { ...text, zero: null };

async function applyMeta(request: ApiRequest, server: Server): Promise<Reply> {
  const body = await request.body();
  const nodeId = body.read('NodeID', text) || addressedNode(request, server);
  return { json: await applyNodeMeta(server, nodeId, body.read('Meta', mapOf(textOrNull)) ?? {}) };
}

async function drain(request: ApiRequest, server: Server): Promise<Reply> {
  const body = await request.body();
  const [spec, meta] = [body.object('DrainSpec'), body.read('Meta', textMap)];
  const accessor = request.caller.kind === 'token' ? `token:${request.caller.token.AccessorID}` : '';
  if (!spec) {
    const markEligible = body.read('MarkEligible', bool);
    return written(await cancelDrain(server, request.id, { markEligible, meta, accessor }));
  }
  const [Deadline, IgnoreSystemJobs] = [spec.read('Deadline', duration), spec.read('IgnoreSystemJobs', bool)];
  return written(await startDrain(server, request.id, { Deadline, IgnoreSystemJobs }, meta, accessor));
}

async function eligibility(request: ApiRequest, server: Server): Promise<Reply> {
  const wanted = (await request.body()).read('Eligibility', text);
  if (wanted !== 'eligible' && wanted !== 'ineligible') {
    throw new UserError(`Eligibility must be "eligible" or "ineligible", not "${wanted}".`, { code: 'invalid' });
  }
  return written(await setEligibility(server, request.id, wanted));
}
