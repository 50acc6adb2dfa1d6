import { isDeepStrictEqual } from 'node:util';
import { UserError } from '../../base/errors.ts';
import { type Nanos, SECOND, toTimestamp } from '../../base/time.ts';
import { commandLine } from '../../base/words.ts';
import type { Job } from '../../jobspec/types.ts';
import { launchesJobs } from '../../model/jobs/launch.ts';
import {
  acceptsWork,
  type Eligibility,
  isAbsent,
  type Node,
  type NodeEvent,
  type NodeFingerprint,
} from '../../model/nodes/node.ts';
import { withSupplies } from '../../model/nodes/site.ts';
import { type JobKey, keyOfJob, UNSTORED } from '../../model/record.ts';
import type { Evaluation } from '../../model/scheduling/evaluation.ts';
import { withDynamicVolumes } from '../host-volumes/node-volumes.ts';
import { nodeById } from '../lookups.ts';
import { requestEvaluations } from '../scheduling/evaluations.ts';
import type { Server } from '../server.ts';
import { nodeSuppliesOf } from '../supplies.ts';
import type { Transaction } from '../transaction.ts';
import { newsOfOldAddresses } from './address-change.ts';
import { ensureNodePool } from './pools.ts';

const EVENTS_KEPT = 10;

export type NodeNews = Pick<NodeEvent, 'Subsystem' | 'Message'> & Partial<Pick<NodeEvent, 'Details'>>;

export interface NodeUpdateResult {
  readonly NodeModifyIndex: number;
  readonly Index: number;
  readonly EvalIDs: readonly string[] | null;
  readonly EvalCreateIndex: number;
}

/** Where a node's routes are served. */
export type NodeApi = Pick<Node, 'HTTPAddr' | 'TLSEnabled'>;

/** Makes a node ready. What an operator has set, such as a drain, outlasts the node's restarts. */
export const registerNode = (server: Server, told: NodeFingerprint, api: NodeApi): Promise<void> =>
  server.write('NodeRegistration', (tx) => {
    const fingerprint = withSupplies(told, nodeSuppliesOf(server, tx));
    ensureNodePool(tx, fingerprint.NodePool);
    const known = tx.nodes.get(fingerprint.ID);
    const base = known ?? newNode(tx, fingerprint);
    const ready = withDynamicVolumes(tx, { ...base, ...fingerprint, ...api, Status: 'ready' });
    const news = known ? newsOfOldAddresses(tx, known, fingerprint) : [];
    const node = news.reduce((soFar, each) => withEvent(tx, soFar, each), ready);
    if (known && isAbsent(known)) welcomeBack(tx, node);
    else if (!isDeepStrictEqual(known, node)) putNode(tx, node);
  });

function welcomeBack(tx: Transaction, node: Node): void {
  const news = { Subsystem: 'Cluster', Message: 'Node reregistered by heartbeat' };
  putNode(tx, withEvent(tx, { ...node, StatusUpdatedAt: Math.floor(tx.now / SECOND) }, news));
  requestEvaluations(tx, tx.allocations.find({ node: node.ID, ended: false }), 'node-update', { NodeID: node.ID });
}

const newNode = (tx: Transaction, fingerprint: NodeFingerprint): Node =>
  withEvent(tx, readyNode(fingerprint, tx.now), { Subsystem: 'Cluster', Message: 'Node registered' });

/** A node with no history, which takes work. */
export const readyNode = (fingerprint: NodeFingerprint, now: Nanos): Node => ({
  ...UNSTORED,
  ...fingerprint,
  HTTPAddr: '',
  TLSEnabled: false,
  Status: 'ready',
  StatusDescription: '',
  StatusUpdatedAt: Math.floor(now / SECOND),
  SchedulingEligibility: 'eligible',
  Drain: false,
  DrainStrategy: null,
  LastDrain: null,
  Events: [],
});

/** Tells clients where the nodes' routes are served now. */
export const advertiseNodes = (server: Server, api: NodeApi): Promise<void> =>
  server.write('NodeRegistration', (tx) => {
    for (const node of tx.nodes.find()) {
      if (node.HTTPAddr !== api.HTTPAddr || node.TLSEnabled !== api.TLSEnabled) tx.nodes.put({ ...node, ...api });
    }
  });

export const recordNodeEvent = (server: Server, nodeId: string, news: NodeNews): Promise<void> =>
  server.write('NodeStreamEvent', (tx) => {
    const node = nodeById(tx, nodeId);
    // A node says the same at each start of the agent.
    if (node.Events.at(-1)?.Message !== news.Message) tx.nodes.put(withEvent(tx, node, news));
  });

export const setEligibility = (server: Server, nodeId: string, eligibility: Eligibility): Promise<NodeUpdateResult> =>
  server.write('NodeEligibility', (tx) => {
    const node = nodeById(tx, nodeId);
    if (node.Drain && eligibility === 'eligible') {
      throw new UserError(`Node ${node.Name} cannot be eligible while it drains.`, {
        code: 'invalid',
        next: `End the drain with: nomadish node drain -disable ${node.Name}`,
      });
    }
    if (node.SchedulingEligibility === eligibility) return unchanged(node);
    const news = { Subsystem: 'Cluster', Message: `Node marked as ${eligibility} for scheduling` };
    return putNode(tx, withEvent(tx, { ...node, SchedulingEligibility: eligibility }, news));
  });

export function withEvent(tx: Transaction, node: Node, news: NodeNews): Node {
  const event = { Details: null, ...news, Timestamp: toTimestamp(tx.now), CreateIndex: tx.index };
  return { ...node, Events: [...node.Events, event].slice(-EVENTS_KEPT) };
}

/** Stores a node, and has the jobs that run on every node look at it if it takes work. */
export function putNode(tx: Transaction, node: Node): NodeUpdateResult {
  tx.nodes.put(node);
  return resultOf(tx, requestEvaluations(tx, jobsForEvery(tx, node), 'node-update', { NodeID: node.ID }));
}

function jobsForEvery(tx: Transaction, node: Node): JobKey[] {
  // A child that has done its work is not run again on a node that comes later. Those are many, so none is read.
  const ofType = (type: string): Job[] => [
    ...tx.jobs.find({ type, dead: false }),
    ...tx.jobs.find({ type, dead: true, parent: '' }),
  ];
  const everywhere = acceptsWork(node) ? ['system', 'sysbatch'].flatMap(ofType) : [];
  return everywhere.filter((job) => !job.Stop && !launchesJobs(job)).map(keyOfJob);
}

const resultOf = ({ index }: Transaction, evaluations: readonly Evaluation[]): NodeUpdateResult => ({
  NodeModifyIndex: index,
  Index: index,
  EvalIDs: evaluations.length > 0 ? evaluations.map(({ ID }) => ID) : null,
  EvalCreateIndex: evaluations.length > 0 ? index : 0,
});

/** Has the scheduler look again at each job that runs on the node, or is meant for every node. */
export const evaluateNode = (server: Server, nodeId: string): Promise<NodeUpdateResult> =>
  server.write('EvaluationUpdated', (tx) => {
    const node = nodeById(tx, nodeId);
    const jobs = [...tx.allocations.find({ node: nodeId, ended: false }), ...jobsForEvery(tx, node)];
    const evaluations = requestEvaluations(tx, jobs, 'node-update', { NodeID: nodeId });
    return evaluations.length > 0
      ? { ...resultOf(tx, evaluations), NodeModifyIndex: node.ModifyIndex }
      : unchanged(node);
  });

/** Forgets a node that is away, as a collection would in time. If it is started again, it registers anew. */
export const purgeNode = (server: Server, nodeId: string): Promise<NodeUpdateResult> =>
  server.write('NodeDeregistration', (tx) => {
    const node = nodeById(tx, nodeId);
    if (!isAbsent(node)) {
      throw new UserError(`Node ${node.Name} is running, so it is not purged.`, {
        code: 'conflict',
        next: `Stop it first with "${commandLine('node stop', node.Name)}", or use: ${commandLine('node remove', node.Name)}`,
      });
    }
    tx.nodes.delete(node);
    const unknown = tx.allocations.find({ node: nodeId, ended: false });
    return resultOf(tx, requestEvaluations(tx, unknown, 'node-update', { NodeID: nodeId }));
  });

export const unchanged = ({ ModifyIndex }: Node): NodeUpdateResult => ({
  NodeModifyIndex: ModifyIndex,
  Index: ModifyIndex,
  EvalIDs: null,
  EvalCreateIndex: 0,
});
