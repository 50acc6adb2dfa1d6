import { fromTimestamp, toTimestamp } from '../../base/time.ts';
import { RELEASE_NEWS, releaseNewsOf } from '../../model/nodes/drain-progress.ts';
import type { DrainRecord, DrainSpec, Node } from '../../model/nodes/node.ts';
import type { StringMap } from '../../model/record.ts';
import { isBeingFreed } from '../../model/volumes/csi-claim.ts';
import { describeProgress } from '../../model/volumes/csi-claim-steps.ts';
import { isOverdue } from '../../model/volumes/csi-obstacle.ts';
import { nodeById } from '../lookups.ts';
import type { Server } from '../server.ts';
import type { Transaction } from '../transaction.ts';
import { type NodeUpdateResult, putNode, unchanged, withEvent } from './nodes.ts';

/** Starts a drain, or changes the one under way. */
export const startDrain = (
  server: Server,
  nodeId: string,
  spec: DrainSpec,
  meta: StringMap | null = null,
  accessor = '',
): Promise<NodeUpdateResult> =>
  server.write('NodeDrain', (tx) => {
    const node = nodeById(tx, nodeId);
    const now = toTimestamp(tx.now);
    const StartedAt = node.DrainStrategy?.StartedAt ?? now;
    const draining: Node = {
      ...node,
      SchedulingEligibility: 'ineligible',
      Drain: true,
      DrainStrategy: {
        ...spec,
        StartedAt,
        ForceDeadline: spec.Deadline > 0 ? toTimestamp(tx.now + spec.Deadline) : null,
      },
      LastDrain: {
        Status: 'draining',
        StartedAt,
        UpdatedAt: now,
        AccessorID: accessor,
        Meta: meta ?? (node.Drain ? (node.LastDrain?.Meta ?? null) : null),
      },
    };
    const Message = `Node drain strategy ${node.Drain ? 'updated' : 'set'}`;
    return putNode(tx, withEvent(tx, draining, { Subsystem: 'Drain', Message }));
  });

export interface CancelOptions {
  readonly markEligible: boolean;
  readonly meta?: StringMap | null;
  /** Who asks, as the drain's record names them. */
  readonly accessor?: string;
}

export const cancelDrain = (
  server: Server,
  nodeId: string,
  { markEligible, meta, accessor = '' }: CancelOptions,
): Promise<NodeUpdateResult> =>
  server.write('NodeDrain', (tx) => {
    const node = nodeById(tx, nodeId);
    const SchedulingEligibility = markEligible ? 'eligible' : node.SchedulingEligibility;
    if (!node.Drain && SchedulingEligibility === node.SchedulingEligibility) return unchanged(node);
    const ended = node.Drain
      ? withDrainEnded(tx, node, { Status: 'canceled', AccessorID: accessor, ...(meta && { Meta: meta }) })
      : node;
    const Message = node.Drain ? 'Node drain disabled' : 'Node marked as eligible for scheduling';
    return putNode(tx, withEvent(tx, { ...ended, SchedulingEligibility }, { Subsystem: 'Drain', Message }));
  });

/** Of one volume at a time, and once, so that the node's few events are not used up. */
export function noteFailingRelease(tx: Transaction, node: Node): void {
  const claims = tx.csiClaims.find({ node: node.ID }, { by: ['create_index'] });
  const claim = claims.find((each) => isBeingFreed(each) && isOverdue(each));
  if (!claim) return;
  const subject = `${RELEASE_NEWS} "${claim.VolumeID}"`;
  if (releaseNewsOf(node).some((each) => each.startsWith(subject))) return;
  tx.nodes.put(withEvent(tx, node, { Subsystem: 'Drain', Message: `${subject}: ${describeProgress(claim)}` }));
}

export function completeDrain(tx: Transaction, node: Node): void {
  const ended = withDrainEnded(tx, node, { Status: 'complete' });
  const { Deadline = 0, ForceDeadline } = node.DrainStrategy ?? {};
  const wasForced = Deadline < 0 || (fromTimestamp(ForceDeadline) ?? Infinity) <= tx.now;
  const Details = wasForced ? { deadline_reached: 'true' } : null;
  putNode(tx, withEvent(tx, ended, { Subsystem: 'Drain', Message: 'Node drain complete', Details }));
}

const withDrainEnded = (tx: Transaction, node: Node, outcome: Partial<DrainRecord>): Node => ({
  ...node,
  Drain: false,
  DrainStrategy: null,
  LastDrain: node.LastDrain && { ...node.LastDrain, ...outcome, UpdatedAt: toTimestamp(tx.now) },
});
