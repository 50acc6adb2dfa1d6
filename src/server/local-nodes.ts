import { sortBy } from '../base/collections.ts';
import { UserError } from '../base/errors.ts';
import {
  type LocalNode,
  MOST_LOCAL_NODES,
  NODE_RULES,
  type NodeChoices,
  type StopChoices,
} from '../model/local-node.ts';
import { isAbsent } from '../model/node.ts';
import { UNSTORED } from '../model/record.ts';
import { isStuck } from '../model/stuck.ts';
import type { State } from '../state/tables.ts';
import { startDrain } from './drains.ts';
import { requestEvaluations } from './evaluations.ts';
import { found } from './lookups.ts';
import { putNodeDown } from './node-absence.ts';
import type { Server } from './server.ts';
import type { Transaction } from './transaction.ts';

export const localNodesOf = (state: State): LocalNode[] => sortBy(state.localNodes.find(), ({ Ordinal }) => Ordinal);

export const addLocalNode = (server: Server, choices: NodeChoices): Promise<LocalNode> =>
  server.write('NodeRegistration', (tx) => {
    assertAllowed(choices);
    assertRoomFor(localNodesOf(tx).length + 1);
    return putLocalNode(tx, choices);
  });

/** Adds plain nodes until there are `count`, and gives those that it added. */
export const ensureLocalNodes = (server: Server, count: number): Promise<LocalNode[]> =>
  server.write('NodeRegistration', (tx) => {
    assertRoomFor(count);
    return Array.from({ length: count - localNodesOf(tx).length }, () => putLocalNode(tx, {}));
  });

function assertAllowed({ Name = '', Datacenter = '', NodePool = '', DockerHost = '' }: NodeChoices): void {
  const complaint =
    NODE_RULES.Name(Name) ??
    NODE_RULES.Datacenter(Datacenter) ??
    NODE_RULES.NodePool(NodePool) ??
    NODE_RULES.DockerHost(DockerHost);
  if (complaint) throw new UserError(`${complaint}.`, { code: 'invalid' });
}

function assertRoomFor(count: number): void {
  if (count > MOST_LOCAL_NODES)
    throw new UserError(`A local cluster has at most ${MOST_LOCAL_NODES} nodes.`, { code: 'invalid' });
}

function putLocalNode(tx: Transaction, choices: NodeChoices): LocalNode {
  const others = localNodesOf(tx);
  const names = new Set([...others, ...tx.nodes.find()].map(({ Name }) => Name));
  const Ordinal = firstFrom(1, (number) => !others.some((other) => other.Ordinal === number));
  const Name = choices.Name ?? `node${firstFrom(Ordinal, (number) => !names.has(`node${number}`))}`;
  if (names.has(Name)) throw new UserError(`There is already a node named "${Name}".`, { code: 'conflict' });
  return tx.localNodes.put({ ...UNSTORED, ...choices, ID: tx.newId(), Name, Ordinal });
}

const firstFrom = (number: number, isFree: (number: number) => boolean): number =>
  isFree(number) ? number : firstFrom(number + 1, isFree);

export const localNodeById = (state: State, nodeId: string): LocalNode => found('node', state.localNodes.get(nodeId));

/** The server misses the node at once, since there is no heartbeat to wait for. Dead tasks cannot be kept. */
export const recordStop = (server: Server, nodeId: string, { KeepsTasks }: StopChoices): Promise<LocalNode> =>
  server.write('NodeRegistration', (tx) => {
    const node = found('node', tx.localNodes.get(nodeId));
    if (tx.nodes.get(nodeId)) putNodeDown(tx, nodeId);
    const before = node.Stopped ?? { Since: tx.now, KeepsTasks };
    return tx.localNodes.put({ ...node, Stopped: { ...before, KeepsTasks: before.KeepsTasks && KeepsTasks } });
  });

export const forgetStop = (server: Server, nodeId: string): Promise<void> =>
  server.write('NodeRegistration', (tx) => {
    const { Stopped, ...node } = found('node', tx.localNodes.get(nodeId));
    if (Stopped) tx.localNodes.put(node);
  });

/** Forces the node's work off it, waits until that has ended or is stuck, and then forgets the node. */
export async function removeLocalNode(server: Server, nodeId: string, signal: AbortSignal): Promise<void> {
  const { state } = server;
  assertNotLast(state, nodeId);
  // A node that has been down for long has been collected.
  if (state.nodes.get(nodeId)) await startDrain(server, nodeId, { Deadline: -1, IgnoreSystemJobs: false });
  const isVacant = (): boolean =>
    isAbsent(state.nodes.get(nodeId) ?? { Status: 'down' }) ||
    state.allocations.find({ node: nodeId, ended: false }).every(isStuck);
  await server.until([state.allocations, state.nodes], isVacant, signal);
  signal.throwIfAborted();
  await server.write('NodeDeregistration', (tx) => {
    assertNotLast(tx, nodeId);
    tx.localNodes.delete(found('node', tx.localNodes.get(nodeId)));
    const node = tx.nodes.get(nodeId);
    if (node) tx.nodes.delete(node);
    // What is stuck or unknown is now lost, and so is what came because somebody made the node eligible again.
    requestEvaluations(tx, tx.allocations.find({ node: nodeId, ended: false }), 'node-update', { NodeID: nodeId });
  });
}

function assertNotLast(state: State, nodeId: string): void {
  const { Name } = state.nodes.get(nodeId) ?? localNodeById(state, nodeId);
  if (localNodesOf(state).length > 1) return;
  throw new UserError(`${Name} is the cluster's only node, so it stays.`, {
    code: 'conflict',
    next: 'To stop everything: nomadish cluster down',
  });
}
