import { type Allocation, hasEnded, isWanted } from '../allocations/allocation.ts';
import { isStuck } from '../allocations/stuck.ts';
import type { Node } from './node.ts';

/** How far a drain has taken an allocation, in order. */
export const DRAIN_STAGES = ['waiting', 'marked', 'draining', 'stuck', 'ended'] as const;
export type DrainStage = (typeof DRAIN_STAGES)[number];

export type DrainEvent =
  | { readonly kind: 'allocation'; readonly stage: DrainStage; readonly allocation: Allocation }
  /** The server has no more to ask of the node. Allocations may still be stopping. */
  | { readonly kind: 'complete' }
  | { readonly kind: 'canceled' }
  | { readonly kind: 'release'; readonly message: string }
  | { readonly kind: 'stopped'; readonly systemAllocationsLeft: number; readonly stuckAllocations: number };

/** Begins the event of a draining node whose volume keeps failing to be released. */
export const RELEASE_NEWS = 'Drain cannot release volume';

/** Those of the latest drain. */
export const releaseNewsOf = ({ Events, LastDrain }: Node): string[] =>
  (Events ?? []).flatMap(({ Message, Timestamp }) =>
    Message.startsWith(RELEASE_NEWS) && Timestamp >= (LastDrain?.StartedAt ?? '') ? Message : [],
  );

export function drainStageOf(allocation: Allocation): DrainStage {
  if (hasEnded(allocation)) return 'ended';
  if (isStuck(allocation)) return 'stuck';
  if (!isWanted(allocation)) return 'draining';
  return allocation.DesiredTransition?.Migrate ? 'marked' : 'waiting';
}
