import { isClockSetBackSince } from '../../base/clock.ts';
import { groupBy, remember } from '../../base/collections.ts';
import { MILLISECOND, type Nanos } from '../../base/time.ts';
import { runsOnEveryNode } from '../../jobspec/job-types.ts';
import { type Allocation, groupOf, isLive, isUnknown, isWanted } from '../../model/allocations/allocation.ts';
import {
  lostAfter,
  statusOnReturn,
  stopOnClientAfter,
  timeOfBecoming,
  withState,
} from '../../model/allocations/disconnect.ts';
import type { NodeStatus } from '../../model/nodes/node.ts';
import { isCanary } from '../health.ts';
import type { FollowUp, JobView } from '../plan.ts';
import { type Change, type GroupChanges, STOPPED } from './changes.ts';
import { Neighbourhood } from './neighbourhood.ts';
import { isRival, keepsOriginal } from './reconnect.ts';

/** An evaluation's time is rounded, and no other will come if it finds that it is a little early. */
const TIMER_SLACK: Nanos = 2 * MILLISECOND;

/** What a node's silence, or its return, does to one allocation. */
export interface Transition {
  readonly kind: 'disconnect' | 'reconnect' | 'stop';
  /** As it is afterwards. */
  readonly allocation: Allocation;
  readonly followUp?: Omit<FollowUp, 'evaluationId'>;
}

/**
 * Applies the `disconnect` block. The rest of the plan starts from the result, so an allocation that is back and its
 * replacement are never both stored as live. Of several transitions of one allocation, the last holds them all.
 */
export function absenceTransitions(view: JobView, now: Nanos): Transition[] {
  const { allocations, nodes } = view;
  const concerned = allocations.filter((each) => isUnknown(each) || (isLive(each) && hasDisconnectBlock(each)));
  if (concerned.length === 0) return [];
  const statuses = new Map(nodes.map(({ ID, Status }) => [ID, Status]));
  const statusOf = ({ NodeID }: Allocation): NodeStatus => statuses.get(NodeID) ?? 'down';
  const isBack = (each: Allocation): boolean => statusOf(each) === 'ready' && statusOnReturn(each) !== undefined;

  const transitions = concerned.flatMap((each) => (isBack(each) ? [] : whileSilent(each, statusOf(each), now)));
  const returning = concerned.filter(isBack);
  if (returning.length === 0) return transitions;
  const reachable = allocations.filter((each) => !isLive(each) || statusOf(each) === 'ready');
  const byName = groupBy(reachable, ({ Name }) => Name);
  const neighbourhood = new Neighbourhood(view);
  for (const original of returning) {
    const namesakes = remember(byName, original.Name, () => []);
    const outcome = reconnect(original, namesakes, neighbourhood);
    const settled = afterTransitions(namesakes, outcome);
    byName.set(original.Name, settled);
    neighbourhood.replace(namesakes, settled);
    transitions.push(...outcome);
  }
  return transitions;
}

export function afterTransitions(allocations: readonly Allocation[], transitions: readonly Transition[]): Allocation[] {
  const latest = new Map(transitions.map(({ allocation }) => [allocation.ID, allocation]));
  return allocations.map((each) => latest.get(each.ID) ?? each);
}

const hasDisconnectBlock = (allocation: Allocation): boolean =>
  lostAfter(allocation) > 0 || stopOnClientAfter(allocation) > 0;

const isDue = (time: Nanos, now: Nanos): boolean => now >= time - TIMER_SLACK;

function whileSilent(allocation: Allocation, node: NodeStatus, now: Nanos): Transition[] {
  const since = timeOfBecoming(allocation, 'unknown');
  const patience = lostAfter(allocation);
  if (since !== undefined) return node === 'down' || isDue(since + patience, now) ? [lose(allocation, now)] : [];
  if (node !== 'disconnected' && node !== 'down') return [];
  // One that waits has certainly not started, so nothing is unknown about it.
  if (node === 'down' || allocation.Waiting || isDue(now + patience, now)) return [lose(allocation, now)];
  const unknown: Allocation = {
    ...withState(allocation, 'unknown', now),
    ClientStatus: 'unknown',
    ClientDescription: 'alloc is unknown since its node is disconnected',
  };
  return [
    { kind: 'disconnect', allocation: unknown, followUp: { trigger: 'max-disconnect-timeout', at: now + patience } },
  ];
}

function lose(allocation: Allocation, now: Nanos): Transition {
  const lost: Allocation = {
    ...withState(allocation, 'lost', now),
    ClientStatus: 'lost',
    DesiredStatus: 'stop',
    DesiredDescription: STOPPED.lost,
  };
  const at = stillRunsUntil(lost, now);
  return { kind: 'stop', allocation: lost, followUp: at === undefined ? undefined : { trigger: 'alloc-failure', at } };
}

function reconnect(unknown: Allocation, namesakes: readonly Allocation[], neighbourhood: Neighbourhood): Transition[] {
  const { FollowupEvalID, ...rest } = unknown;
  const back: Allocation = { ...rest, ClientStatus: statusOnReturn(unknown) ?? 'pending' };
  if (!isWanted(back)) return [{ kind: 'reconnect', allocation: back }];
  const rivals = namesakes.filter((each) => isRival(back, each));
  const isCrowdedOut = groupOf(back).Disconnect?.Replace && !neighbourhood.hasRoomFor(back, rivals);
  if (rivals.some((rival) => isCrowdedOut || !keepsOriginal(back, rival))) return [outdone(back)];
  const { NextAllocation, ...kept } = isCrowdedOut ? toldToMove(back) : back;
  return [
    { kind: 'reconnect', allocation: kept },
    ...rivals.map((rival) => outdone({ ...rival, NextAllocation: kept.ID })),
  ];
}

const toldToMove = (allocation: Allocation): Allocation => ({
  ...allocation,
  DesiredTransition: { ...allocation.DesiredTransition, Migrate: true },
});

const outdone = (allocation: Allocation): Transition => ({
  kind: 'stop',
  allocation: { ...allocation, DesiredStatus: 'stop', DesiredDescription: STOPPED.reconnected },
});

/** When the node of a lost allocation will have stopped it, if that is still to come. */
function stillRunsUntil(allocation: Allocation, now: Nanos): Nanos | undefined {
  const lostAt = timeOfBecoming(allocation, 'lost');
  if (lostAt === undefined || runsOnEveryNode(allocation.Job)) return undefined;
  const until = lostAt + stopOnClientAfter(allocation);
  return isDue(until, now) || isClockSetBackSince(lostAt, now) ? undefined : until;
}

/** `stop_on_client_after` promises that a replacement does not run beside the original. */
export function withoutEarlyReplacements(
  group: GroupChanges,
  allocations: readonly Allocation[],
  now: Nanos,
): GroupChanges {
  const running = allocations.filter((each) => stillRunsUntil(each, now) !== undefined);
  if (running.length === 0) return group;
  const slots = new Set(running.map((each) => `${each.Name}/${isCanary(each)}`));
  const isEarly = (change: Change): boolean =>
    change.kind === 'place' && !change.stopsPrevious && slots.has(`${change.name}/${Boolean(change.isCanary)}`);
  return { ...group, changes: group.changes.filter((change) => !isEarly(change)) };
}
