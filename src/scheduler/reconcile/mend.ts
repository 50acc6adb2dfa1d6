import type { Job } from '../../jobspec/types.ts';
import { type Allocation, isLive, isUnknown, isWanted } from '../../model/allocations/allocation.ts';
import { isCanary } from '../health.ts';
import type { Occasion } from '../plan.ts';
import { retryTimeSeenAt, trackerAfter } from '../reschedule.ts';
import { type Change, keep, type Placement, stop } from './changes.ts';
import { isHalted } from './rollout.ts';
import type { Situation } from './situation.ts';
import { tendUnknown } from './unknown.ts';

/**
 * What becomes of a slot whose holder is lost or `unknown`, is asked to move, or has ended.
 * `version` is the version of the job that a replacement would run.
 */
export function mend(holder: Allocation, version: Job, situation: Situation): Change[] {
  const replacement: Placement = {
    kind: 'place',
    job: version,
    name: holder.Name,
    previous: holder,
    isCanary: isCanary(holder),
    ...(holder.DesiredTransition?.Reschedule && { tracker: trackerAfter(holder, situation.occasion.now) }),
  };
  if (isUnknown(holder) && isWanted(holder))
    return tendUnknown(holder, replacement, reschedule(holder, replacement, situation), situation);
  // Work that is cut short is not repeated, but a new version has yet to run.
  const isReplaced = !holder.DesiredTransition?.MigrateDisablePlacement || version.Version !== holder.Job.Version;
  const isLost = situation.terrain.isLost(holder);
  if (isLost || isLive(holder))
    return [stop(holder, isLost ? 'lost' : 'migrated'), ...(isReplaced ? [replacement] : [])];
  if (holder.ClientStatus !== 'failed' || !isWanted(holder) || !isReplaced) return [keep(holder)];
  // A new version may be the cure, so it does not wait for the old one's delay.
  if (version.Version !== holder.Job.Version) return [{ ...replacement, stopsPrevious: 'updated' }];
  return [reschedule(holder, replacement, situation)];
}

export function reschedule(failed: Allocation, replacement: Placement, { deployment, occasion }: Situation): Change {
  const isForced = failed.DesiredTransition?.ForceReschedule;
  const isFrozen = isHalted(deployment) && failed.DeploymentID === deployment?.ID;
  const until = isForced ? occasion.now : isFrozen ? undefined : retryTimeSeenAt(failed, occasion.now);
  if (until === undefined) return keep(failed);
  if (occasion.now < until && !hasHadFollowUp(failed, occasion)) return { kind: 'delay', allocation: failed, until };
  return { ...replacement, stopsPrevious: 'rescheduled', tracker: trackerAfter(failed, occasion.now) };
}

/** It gets only one, so from then on its delay is over, even if the timer ran early or the clock has been set back. */
const hasHadFollowUp = ({ FollowupEvalID: id }: Allocation, { evaluationId, awaitedIds }: Occasion): boolean =>
  id === evaluationId || Boolean(id && awaitedIds && !awaitedIds.has(id));
