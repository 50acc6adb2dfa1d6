import type { DynamicMeta, NodeMeta } from '../../model/nodes/node-meta.ts';
import type { Api } from '../api/api.ts';
import { resolveNode } from '../lookup/resolve.ts';

const ROUTE = '/v1/client/metadata';

/** With no node named, the agent answers for its own. */
const idOf = async (api: Api, node: string | undefined): Promise<string | undefined> =>
  node === undefined ? undefined : (await resolveNode(api, node)).record.ID;

export const readNodeMeta = async (api: Api, node: string | undefined): Promise<NodeMeta> =>
  api.get(ROUTE, { node_id: await idOf(api, node) });

export async function applyNodeMeta(api: Api, node: string | undefined, Meta: DynamicMeta): Promise<NodeMeta> {
  const NodeID = await idOf(api, node);
  // Nomad refuses PUT on this route.
  return (await api.call<NodeMeta>(ROUTE, { method: 'POST', body: { NodeID, Meta }, query: { node_id: NodeID } }))
    .value;
}
