// Allocations that will not stop, and those that wait for them. Nomad's JSON has no such fields.

import type { Nanos } from '../../base/time.ts';
import type { Node } from '../nodes/node.ts';
import { shortId } from '../record.ts';
import { type Allocation, type AllocationRecord, groupOf, hasEnded, isLive } from './allocation.ts';

/** A node has tried to stop an allocation for longer than that should take, and goes on trying. */
export interface Stuck {
  readonly Since: Nanos;
  readonly Reason: string;
}

/** An allocation that has something that another needs. Unless that is a claim, it is on its way out. */
interface Blocker {
  readonly AllocID: string;
  readonly IsStuck: boolean;
}

/** Why an allocation that has been placed may not start. */
export type Wait =
  | (Blocker & { readonly For: 'predecessor' | 'disk' })
  | (Blocker & { readonly For: 'port'; readonly Address: string })
  | (Blocker & { readonly For: 'volume'; readonly Volume: string })
  | (Blocker & { readonly For: 'capacity'; readonly Resource: string })
  | (Blocker & { readonly For: 'claim'; readonly Volume: string; readonly Reason: string })
  | { readonly For: 'storage'; readonly Volume: string; readonly Reason: string }
  | { readonly For: 'driver'; readonly Driver: string; readonly Reason: string };

type Standing = Pick<AllocationRecord, 'DesiredStatus' | 'ClientStatus' | 'Stuck' | 'Waiting'>;

export const stuckOf = (allocation: Pick<Standing, 'ClientStatus' | 'Stuck'>): Stuck | undefined =>
  hasEnded(allocation) ? undefined : allocation.Stuck;

export const isStuck = (allocation: Pick<Standing, 'ClientStatus' | 'Stuck'>): boolean =>
  stuckOf(allocation) !== undefined;

export const waitOf = (allocation: Standing): Wait | undefined => (isLive(allocation) ? allocation.Waiting : undefined);

/** Whether it waits for something that may never come where it is, and that another node could offer. */
export function isStranded(allocation: Standing): boolean {
  const wait = waitOf(allocation);
  if (!wait || wait.For === 'disk' || wait.For === 'claim' || wait.For === 'storage') return false;
  return wait.For === 'driver' || wait.IsStuck;
}

/** Whether it was let go, nothing of it runs, and a driver that it needs is there but does not answer. */
export function hangsInDriver(allocation: Allocation, { Drivers }: Node): boolean {
  if (!isLive(allocation) || allocation.ClientStatus !== 'pending' || allocation.Waiting) return false;
  const { Tasks } = groupOf(allocation);
  // Work that has finished must not be done again elsewhere.
  if (Tasks.some(({ Name }) => allocation.TaskStates?.[Name]?.State === 'dead')) return false;
  return Tasks.some(({ Driver }) => Drivers[Driver]?.Detected && !Drivers[Driver].Healthy);
}

export const describeStuck = ({ Reason }: Stuck): string => `Stuck: ${Reason}`;

export function describeWait(wait: Wait): string {
  if (wait.For === 'driver') return `Waiting for a healthy ${wait.Driver} driver: ${wait.Reason}`;
  if (wait.For === 'storage') return `Waiting for volume "${wait.Volume}": ${wait.Reason}`;
  const blocker = `${wait.IsStuck ? 'stuck ' : ''}allocation ${shortId(wait.AllocID)}`;
  switch (wait.For) {
    case 'predecessor':
      return `Waiting for ${blocker} to stop`;
    case 'disk':
      return `Waiting for the ephemeral disk of ${blocker}`;
    case 'port':
      return `Waiting for port ${wait.Address}, which ${blocker} holds`;
    case 'volume':
      return `Waiting for volume "${wait.Volume}", which ${blocker} writes to`;
    case 'claim':
      return `Waiting for volume "${wait.Volume}", which ${blocker} has claimed: ${wait.Reason}`;
    case 'capacity':
      return `Waiting for the ${wait.Resource} that ${blocker} holds`;
  }
}
