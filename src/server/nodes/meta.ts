import { UserError } from '../../base/errors.ts';
import { type DynamicMeta, isMetaKey, type NodeMeta, withMetaChanges } from '../../model/nodes/node-meta.ts';
import { found, nodeAccess } from '../lookups.ts';
import type { Server } from '../server.ts';

/** Stores the changes, so that they outlast the agent, and resolves once the node has registered with them. */
export async function applyNodeMeta(server: Server, nodeId: string, changes: DynamicMeta): Promise<NodeMeta> {
  assertAllowed(Object.keys(changes));
  const access = nodeAccess(server, nodeId);
  await server.write('NodeRegistration', (tx) => {
    const node = found('node', tx.localNodes.get(nodeId));
    tx.localNodes.put({ ...node, DynamicMeta: withMetaChanges(access.meta().Static, node.DynamicMeta ?? {}, changes) });
  });
  await access.setDynamicMeta(server.state.localNodes.get(nodeId)?.DynamicMeta ?? {});
  return access.meta();
}

function assertAllowed(keys: readonly string[]): void {
  if (keys.length === 0) throw new UserError('Meta must hold a key to set or unset.', { code: 'invalid' });
  const wrong = keys.find((key) => !isMetaKey(key));
  if (wrong === undefined) return;
  throw new UserError(`${JSON.stringify(wrong)} cannot be a key of a node's meta.`, {
    code: 'invalid',
    why: 'A key is names joined by dots. Each starts with a letter or _, and goes on with letters, digits, _ and -.',
  });
}
