import { isDeepStrictEqual } from 'node:util';
import { sortBy } from '../../base/collections.ts';
import { UserError } from '../../base/errors.ts';
import { commandLine } from '../../base/words.ts';
import { isStuck } from '../../model/allocations/stuck.ts';
import {
  type LocalNode,
  MOST_LOCAL_NODES,
  NODE_RULES,
  type NodeChoices,
  type StopChoices,
} from '../../model/nodes/local-node.ts';
import { isAbsent } from '../../model/nodes/node.ts';
import type { NewNode } from '../../model/nodes/site.ts';
import { shortId, UNSTORED } from '../../model/record.ts';
import { isSoleWriter } from '../../model/volumes/csi-claim.ts';
import type { State } from '../../state/tables.ts';
import { found, isNodeAway } from '../lookups.ts';
import { rehearsalOf } from '../rehearsal.ts';
import { requestEvaluations } from '../scheduling/evaluations.ts';
import type { Server } from '../server.ts';
import type { Transaction } from '../transaction.ts';
import { putNodeDown } from './absence.ts';
import { startDrain } from './drains.ts';

export const localNodesOf = (state: State): LocalNode[] => sortBy(state.localNodes.find(), ({ Ordinal }) => Ordinal);

/** A name that is taken is refused here, since a person who repeats one is more likely to have slipped. */
export const addLocalNode = (server: Server, choices: NodeChoices): Promise<LocalNode> =>
  server.write('NodeRegistration', (tx) => {
    if (choices.Name && namesInUse(tx).has(choices.Name))
      throw new UserError(`There is already a node named "${choices.Name}".`, { code: 'conflict' });
    return putLocalNode(tx, choices);
  });

/** Adds the node unless one was made from the same choices. */
export function ensureChosenNode(tx: Transaction, choices: NewNode): void {
  const isSame = (node: LocalNode): boolean =>
    node.Name === choices.Name &&
    node.ID === (choices.ID ?? node.ID) &&
    isDeepStrictEqual(traitsOf(node), traitsOf(choices));
  if (!tx.localNodes.find().some(isSame)) putLocalNode(tx, choices);
}

const traitsOf = ({ Meta, Attributes, ...node }: NodeChoices): unknown[] => [
  ...[node.Datacenter, node.NodeClass, node.NodePool, node.CPU, node.MemoryMB, node.DockerHost].map(
    (each) => each || '',
  ),
  { ...Meta },
  { ...Attributes },
];

/** Adds plain nodes until there are `count`, and gives those that it added. */
export const ensureLocalNodes = (server: Server, count: number): Promise<LocalNode[]> =>
  server.write('NodeRegistration', (tx) => {
    assertRoomFor(count);
    return Array.from({ length: count - localNodesOf(tx).length }, () => putLocalNode(tx, {}));
  });

function assertAllowed(state: State, choices: NodeChoices): void {
  const { ID = '', Name = '', Datacenter = '', NodePool = '', DockerHost = '', Attributes = {} } = choices;
  const complaint =
    NODE_RULES.ID(ID) ??
    NODE_RULES.Name(Name) ??
    NODE_RULES.Datacenter(Datacenter) ??
    NODE_RULES.NodePool(NodePool) ??
    NODE_RULES.DockerHost(DockerHost) ??
    Object.keys(Attributes).map(NODE_RULES.Attribute).find(Boolean);
  if (complaint) throw new UserError(`${complaint}.`, { code: 'invalid' });
  const holder = state.localNodes.get(ID);
  if (holder) throw new UserError(`Node ${holder.Name} already has the id ${ID}.`, { code: 'conflict' });
}

function assertRoomFor(count: number): void {
  if (count > MOST_LOCAL_NODES)
    throw new UserError(`A local cluster has at most ${MOST_LOCAL_NODES} nodes.`, { code: 'invalid' });
}

const namesInUse = (state: State): Set<string> =>
  new Set([...state.localNodes.find(), ...state.nodes.find()].map(({ Name }) => Name));

function putLocalNode(tx: Transaction, choices: NodeChoices): LocalNode {
  assertAllowed(tx, choices);
  const ordinals = new Set(tx.localNodes.find().map(({ Ordinal }) => Ordinal));
  if (!rehearsalOf(tx)) assertRoomFor(ordinals.size + 1);
  // The agent's configuration speaks for the first node, and would overrule what was chosen.
  const Ordinal = firstFrom(Object.values(choices).some(Boolean) ? 2 : 1, (number) => !ordinals.has(number));
  const Name = choices.Name ?? plainName(namesInUse(tx), Ordinal);
  return tx.localNodes.put({ ...UNSTORED, ...choices, ID: choices.ID ?? tx.newId(), Name, Ordinal });
}

const plainName = (taken: ReadonlySet<string>, ordinal: number): string =>
  `node${firstFrom(ordinal, (number) => !taken.has(`node${number}`))}`;

function firstFrom(first: number, isFree: (number: number) => boolean): number {
  let number = first;
  while (!isFree(number)) number++;
  return number;
}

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
  assertNoStuckWriter(state, nodeId);
  // A node that has been down for long has been collected.
  if (state.nodes.get(nodeId)) await startDrain(server, nodeId, { Deadline: -1, IgnoreSystemJobs: false });
  const isVacant = (): boolean =>
    isNodeAway(state, nodeId) || state.allocations.find({ node: nodeId, ended: false }).every(isStuck);
  await server.until([state.allocations, state.nodes], isVacant, signal);
  signal.throwIfAborted();
  await server.write('NodeDeregistration', (tx) => {
    assertNotLast(tx, nodeId);
    assertNoStuckWriter(tx, nodeId);
    tx.localNodes.delete(found('node', tx.localNodes.get(nodeId)));
    const node = tx.nodes.get(nodeId);
    if (node) tx.nodes.delete(node);
    // What is stuck or unknown is now lost, and so is what came because somebody made the node eligible again.
    requestEvaluations(tx, tx.allocations.find({ node: nodeId, ended: false }), 'node-update', { NodeID: nodeId });
  });
}

/** Its claim would go with the node, and a replacement would write to the volume beside it. */
function assertNoStuckWriter(state: State, nodeId: string): void {
  const node = state.nodes.get(nodeId);
  if (!node || isAbsent(node)) return;
  const writers = state.csiClaims.find({ node: nodeId }).flatMap((claim) => {
    const holder = state.allocations.get(claim.AllocID);
    if (!(holder && isStuck(holder) && claim.Stage === 'granted' && isSoleWriter(claim))) return [];
    return `Stuck allocation ${shortId(holder.ID)} may still write to volume "${claim.VolumeID}", which allows one writer.`;
  });
  if (writers.length === 0) return;
  throw new UserError(`${node.Name} is not removed, since that would give a volume a second writer.`, {
    code: 'conflict',
    why: writers.join('\n'),
    next: `Try again once that has ended. If you know its tasks to be dead, first run: ${commandLine('node stop', node.Name)}`,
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
