import { UserError } from '../../base/errors.ts';
import type { AllocationStub } from '../../model/allocations/allocation.ts';
import { LOCAL_ROUTES } from '../../model/cluster/local-cluster.ts';
import type { LocalNode, NodeChoices, StopChoices } from '../../model/nodes/local-node.ts';
import { ALL_NAMESPACES } from '../../model/record.ts';
import { Api, route } from '../api/api.ts';
import { socketEndpoint } from '../api/endpoint.ts';
import { onlyOne } from '../lookup/choose.ts';
import { type Match, resolveNode } from '../lookup/resolve.ts';
import { currentHome } from './home.ts';
import { agentStatus } from './local-cluster.ts';

/** The owner's socket of the cluster that `api` talks to. NOMAD_ADDR may name the local cluster, but no other. */
export async function asOwner(api: Api): Promise<Api> {
  if (api.endpoint.isLocal) return api;
  const home = currentHome();
  const local = await agentStatus(home);
  if (local && local.Address === api.endpoint.address?.replace('//localhost:', '//127.0.0.1:'))
    return new Api(socketEndpoint(home));
  throw new UserError(`This works on the local cluster only, and ${api.endpoint.name} is another.`, {
    code: 'unsupported',
    next: api.endpoint.context
      ? 'Add -context local to use the local cluster.'
      : 'Unset NOMAD_ADDR to use the local cluster.',
  });
}

/** Resolves once the node is ready. */
export const addNode = async (api: Api, choices: NodeChoices, likeId?: string): Promise<LocalNode> =>
  (await asOwner(api)).put(`${LOCAL_ROUTES}/nodes`, { ...choices, Like: likeId });

/** Resolves once the node is gone and its work has stopped, but for the stuck allocations that it gives. */
export async function removeNode(api: Api, nodeId: string): Promise<AllocationStub[]> {
  await (await asOwner(api)).delete(LOCAL_ROUTES + route`/node/${nodeId}`);
  const query = { namespace: ALL_NAMESPACES, filter: `NodeID == "${nodeId}"`, task_states: false };
  return (await api.get<AllocationStub[]>('/v1/allocations', query)).filter(({ Stuck }) => Stuck);
}

/** Also finds by name a node that the server does not list, since it was collected or has never managed to start. */
export async function resolveLocalNode(owner: Api, wanted: string): Promise<Match<LocalNode>> {
  const nodes = await owner.get<LocalNode[]>(`${LOCAL_ROUTES}/nodes`);
  const named = onlyOne(
    nodes.filter(({ ID, Name }) => ID === wanted || Name === wanted),
    { noun: 'node', wanted, describe: ({ ID, Name }) => `${ID}  ${Name}` },
  );
  if (named) return { record: named, isExact: true };
  const { record: listed, isExact } = await resolveNode(owner, wanted);
  const record = nodes.find(({ ID }) => ID === listed.ID);
  if (!record) throw new UserError(`Node ${listed.Name} has just been removed.`, { code: 'not-found' });
  return { record, isExact };
}

/** Resolves once the server has missed the node, and the tasks that are not kept are dead. */
export const stopNode = (owner: Api, nodeId: string, choices: StopChoices): Promise<LocalNode> =>
  owner.put(LOCAL_ROUTES + route`/node/${nodeId}/stop`, choices);

/** Resolves once the node is ready. */
export const startNode = (owner: Api, nodeId: string): Promise<void> =>
  owner.put(LOCAL_ROUTES + route`/node/${nodeId}/start`, {});
