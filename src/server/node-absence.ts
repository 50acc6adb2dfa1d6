import { SECOND } from '../base/time.ts';
import { isAbsent } from '../model/node.ts';
import { requestEvaluations } from './evaluations.ts';
import { nodeById } from './lookups.ts';
import { withEvent } from './nodes.ts';
import type { Server } from './server.ts';
import type { Transaction } from './transaction.ts';

/** What Nomad does when a node's heartbeats end. The node is back when it next registers. */
export const markNodeDown = (server: Server, nodeId: string): Promise<void> =>
  server.write('NodeRegistration', (tx) => putNodeDown(tx, nodeId));

export function putNodeDown(tx: Transaction, nodeId: string): void {
  const node = nodeById(tx, nodeId);
  if (isAbsent(node)) return;
  const allocations = tx.allocations.find({ node: nodeId, ended: false });
  const news = { Subsystem: 'Cluster', Message: 'Node heartbeat missed' };
  tx.nodes.put(withEvent(tx, { ...node, Status: 'down', StatusUpdatedAt: Math.floor(tx.now / SECOND) }, news));
  requestEvaluations(tx, allocations, 'node-update', { NodeID: nodeId });
}
