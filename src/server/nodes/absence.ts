import { groupBy } from '../../base/collections.ts';
import { type Nanos, SECOND } from '../../base/time.ts';
import { hasEnded, isUnknown, isWanted } from '../../model/allocations/allocation.ts';
import { lostAfter, stopOnClientAfter } from '../../model/allocations/disconnect.ts';
import { isAbsent, type Node, type NodeStatus } from '../../model/nodes/node.ts';
import { jobKey } from '../../model/record.ts';
import type { State } from '../../state/tables.ts';
import { withJob } from '../allocations/allocations.ts';
import { nodeById } from '../lookups.ts';
import { closeEvaluation, requestEvaluations } from '../scheduling/evaluations.ts';
import type { Transaction } from '../transaction.ts';
import { withEvent } from './nodes.ts';

/** What Nomad does when a node's heartbeats end. The node is back when it next registers. */
export function putNodeDown(tx: Transaction, nodeId: string): void {
  const node = nodeById(tx, nodeId);
  if (isAbsent(node)) return;
  const allocations = tx.allocations.find({ node: nodeId, ended: false });
  const news = { Subsystem: 'Cluster', Message: 'Node heartbeat missed' };
  tx.nodes.put(withEvent(tx, withStatus(tx, node, isAwaited(tx, nodeId) ? 'disconnected' : 'down'), news));
  requestEvaluations(tx, allocations, 'node-update', { NodeID: nodeId });
}

/** The ids of the allocations that a node which is cut off stops by itself, by how long it waits to do so. */
export function stopsWhenCutOff(state: State, node: string): Map<Nanos, string[]> {
  const allocations = state.allocations
    .find({ node })
    .filter((each) => !hasEnded(each) || each.ClientStatus === 'lost');
  const byDelay = groupBy(allocations, (each) => stopOnClientAfter(withJob(state, each)));
  byDelay.delete(0);
  return new Map([...byDelay].map(([delay, due]) => [delay, due.map(({ ID }) => ID)]));
}

/** Once nothing is `unknown`, a job has no timeout to wait for, and a node that is still silent is down. */
export function settleAbsences(tx: Transaction): void {
  const resolved = tx.changes
    .in(tx.allocations)
    .flatMap(({ before, after }) =>
      before &&
      after &&
      before.ClientStatus !== after.ClientStatus &&
      (isUnknown(before) || after.ClientStatus === 'lost')
        ? after
        : [],
    );
  for (const job of new Set(resolved.map(jobKey))) {
    if (tx.allocations.find({ job, ended: false }).some(isUnknown)) continue;
    for (const evaluation of tx.evaluations.find({ job, status: 'pending' })) {
      if (evaluation.TriggeredBy === 'max-disconnect-timeout')
        closeEvaluation(tx, evaluation, 'canceled', 'allocs reconnected');
    }
  }
  for (const id of new Set(resolved.map(({ NodeID }) => NodeID))) {
    const node = tx.nodes.get(id);
    if (node?.Status === 'disconnected' && !isAwaited(tx, id)) tx.nodes.put(withStatus(tx, node, 'down'));
  }
}

const isAwaited = (tx: Transaction, node: string): boolean =>
  tx.allocations
    .find({ node, ended: false })
    .some((each) => isUnknown(each) || (isWanted(each) && lostAfter(withJob(tx, each)) > 0));

const withStatus = (tx: Transaction, node: Node, Status: NodeStatus): Node => ({
  ...node,
  Status,
  StatusUpdatedAt: Math.floor(tx.now / SECOND),
});
