import { groupBy, sortBy } from '../../base/collections.ts';
import { UserError } from '../../base/errors.ts';
import type { Allocation, AllocationStub } from '../../model/allocations/allocation.ts';
import type { Eligibility, Node, NodeStub } from '../../model/nodes/node.ts';
import { ALL_NAMESPACES } from '../../model/record.ts';
import { type Api, route } from '../api/api.ts';
import { hint } from '../api/hint.ts';
import { type Match, resolveNode } from '../lookup/resolve.ts';

export const listNodes = async (api: Api): Promise<NodeStub[]> =>
  sortBy(await api.get<NodeStub[]>('/v1/nodes'), ({ Name }) => Name);

export const readNode = (api: Api, id: string): Promise<Node> => api.get(route`/v1/node/${id}`);

/** Of every namespace, newest first. */
export const allocationsOn = async (api: Api, nodeId: string): Promise<Allocation[]> =>
  sortBy(
    (await api.get<Allocation[] | null>(route`/v1/node/${nodeId}/allocations`)) ?? [],
    (each) => -each.CreateIndex,
  );

/** The allocations that run, of every namespace, by node id. */
export async function runningByNode(api: Api): Promise<Map<string, AllocationStub[]>> {
  const query = { namespace: ALL_NAMESPACES, filter: 'ClientStatus == "running"', task_states: false };
  return groupBy(await api.get<AllocationStub[]>('/v1/allocations', query), ({ NodeID }) => NodeID);
}

export async function setEligibility(api: Api, id: string, eligibility: Eligibility): Promise<void> {
  await api.put(route`/v1/node/${id}/eligibility`, { NodeID: id, Eligibility: eligibility });
}

/** The node that a command names: by its argument, or with -self the one that the agent itself runs. */
export async function namedNode(api: Api, wanted: string | undefined, self: boolean): Promise<Match<NodeStub>> {
  if (self && wanted !== undefined) throw new UserError('Name a node or give -self, not both.', { code: 'invalid' });
  if (self) return resolveNode(api, await ownNodeId(api));
  if (wanted !== undefined) return resolveNode(api, wanted);
  throw new UserError('Name a node, or give -self.', {
    code: 'invalid',
    next: `List the nodes with: ${hint(api, 'node status')}`,
  });
}

/** How a command that we suggest names a node: by its name, unless another has the same. */
export const handleOf = (node: NodeStub, all: readonly NodeStub[]): string =>
  all.some(({ ID, Name }) => Name === node.Name && ID !== node.ID) ? node.ID : node.Name;

async function ownNodeId(api: Api): Promise<string> {
  const { stats } = await api.get<{ stats?: { client?: { node_id?: string } } }>('/v1/agent/self');
  if (stats?.client?.node_id) return stats.client.node_id;
  throw new UserError(`The agent of ${api.endpoint.name} runs no node, so -self names nothing.`, {
    code: 'not-found',
    next: `List the nodes with: ${hint(api, 'node status')}`,
  });
}
