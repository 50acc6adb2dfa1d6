// A plan hands on what it stops at once, but the old allocation lets go only when it has ended.

import { hostAndPort } from '../base/address.ts';
import { groupBy, remember, sumBy } from '../base/collections.ts';
import { capacityHeldBy, coresHeldBy, portsHeldBy } from '../model/allocations/allocated-resources.ts';
import { type Allocation, type AllocationRecord, groupOf, isWanted } from '../model/allocations/allocation.ts';
import { mayTakeDiskOf } from '../model/allocations/inheritance.ts';
import { isStuck, type Wait } from '../model/allocations/stuck.ts';
import { capacityOf, type Node } from '../model/nodes/node.ts';
import { volumeNamed, volumeRequestsOf, writesAlone } from '../model/volumes/host-volume.ts';
import { coreKey } from './placement/ledger.ts';

export interface HandoverView {
  /** Those that were told to stop and have not ended. */
  readonly stopping: readonly Allocation[];
  allocation(id: string): AllocationRecord | undefined;
  node(id: string): Node | undefined;
  /** Those that have not ended. */
  allocationsOn(nodeId: string): readonly AllocationRecord[];
}

const RESOURCES = [
  ['memory', 'memoryMb'],
  ['CPU', 'cpuMhz'],
  ['disk space', 'diskMb'],
] as const;

/** Decides, for one allocation after another, whether it may start. Each that may takes its share of its node. */
export class Handover {
  readonly #view: HandoverView;
  readonly #undecided: ReadonlySet<string>;
  readonly #leaving: ReadonlyMap<string, AllocationRecord>;
  readonly #leavingByNode: ReadonlyMap<string, readonly Allocation[]>;
  readonly #leavingByAddress: ReadonlyMap<string, AllocationRecord>;
  readonly #leavingByCore: ReadonlyMap<string, AllocationRecord>;
  /** By node, what the wanted allocations that may be running hold of each of `RESOURCES`. */
  readonly #working = new Map<string, number[]>();

  /** `undecided` are the ids of all that will be asked about. */
  constructor(view: HandoverView, undecided: ReadonlySet<string>) {
    // One that was stopped while it waited has nothing to let go of.
    const leaving = view.stopping.filter(({ Waiting }) => !Waiting);
    this.#view = view;
    this.#undecided = undecided;
    this.#leaving = new Map(leaving.map((each) => [each.ID, each]));
    this.#leavingByNode = groupBy(leaving, ({ NodeID }) => NodeID);
    this.#leavingByAddress = new Map(leaving.flatMap((each) => addressesOf(each).map((address) => [address, each])));
    this.#leavingByCore = new Map(leaving.flatMap((each) => this.#coresOf(each).map((core) => [core, each])));
  }

  /** Undefined if it may start. */
  waitOf(allocation: Allocation): Wait | undefined {
    const previous = this.#predecessorOf(allocation);
    // A node that is out of touch cannot say when its allocation ends.
    if (previous && !isStuck(previous) && previous.ClientStatus !== 'unknown')
      return { For: 'predecessor', ...blocker(previous) };
    const wait =
      this.#driverWait(allocation) ??
      this.#portWait(allocation) ??
      this.#volumeWait(allocation) ??
      this.#coreWait(allocation) ??
      this.#capacityWait(allocation) ??
      this.#victimWait(allocation) ??
      (previous && mayTakeDiskOf(previous, allocation) ? { For: 'disk', ...blocker(previous) } : undefined);
    const { NodeID } = allocation;
    if (!wait && this.#leavingByNode.has(NodeID))
      this.#working.set(NodeID, plus(this.#workingOn(NodeID), [allocation]));
    return wait;
  }

  /** Looks past those that never started, so that being replaced or moved while waiting does not jump the queue. */
  #predecessorOf({ PreviousAllocation }: Allocation): AllocationRecord | undefined {
    if (this.#leaving.size === 0) return undefined;
    let previous = this.#view.allocation(PreviousAllocation ?? '');
    while (previous?.Waiting) previous = this.#view.allocation(previous.PreviousAllocation ?? '');
    return previous && this.#leaving.get(previous.ID);
  }

  #driverWait(allocation: Allocation): Wait | undefined {
    const drivers = this.#view.node(allocation.NodeID)?.Drivers ?? {};
    for (const { Driver } of groupOf(allocation).Tasks) {
      const driver = drivers[Driver];
      if (driver && !driver.Healthy) return { For: 'driver', Driver, Reason: driver.HealthDescription };
    }
    return undefined;
  }

  #portWait(allocation: Allocation): Wait | undefined {
    for (const Address of addressesOf(allocation)) {
      const holder = this.#leavingByAddress.get(Address);
      if (holder) return { For: 'port', Address, ...blocker(holder) };
    }
    return undefined;
  }

  #volumeWait(allocation: Allocation): Wait | undefined {
    const node = this.#view.node(allocation.NodeID) ?? {};
    for (const request of volumeRequestsOf(allocation)) {
      if (request.ReadOnly || !volumeNamed(node, request.Source)?.ID) continue;
      const isRival = (other: Allocation): boolean =>
        volumeRequestsOf(other).some(
          (theirs) => theirs.Source === request.Source && !theirs.ReadOnly && [request, theirs].some(writesAlone),
        );
      const holder = this.#leavingByNode.get(allocation.NodeID)?.find(isRival);
      if (holder) return { For: 'volume', Volume: request.Source, ...blocker(holder) };
    }
    return undefined;
  }

  #coreWait(allocation: Allocation): Wait | undefined {
    const holders = this.#coresOf(allocation).flatMap((core) => this.#leavingByCore.get(core) ?? []);
    const holder = holders.find(isStuck) ?? holders[0];
    return holder && { For: 'capacity', Resource: 'cores', ...blocker(holder) };
  }

  #coresOf({ NodeID, AllocatedResources }: AllocationRecord): string[] {
    return coresHeldBy(AllocatedResources).map((core) => coreKey(NodeID, this.#view.node(NodeID), core));
  }

  /** A stuck allocation is blamed only if the end of all the others would not make room. */
  #capacityWait(allocation: Allocation): Wait | undefined {
    const node = this.#view.node(allocation.NodeID);
    const leaving = this.#leavingByNode.get(allocation.NodeID);
    if (!node || !leaving) return undefined;
    const offered = capacityOf(node);
    const wanted = plus(this.#workingOn(node.ID), [allocation]);
    for (const holders of [leaving.filter(isStuck), leaving]) {
      const needed = plus(wanted, holders);
      const [Resource] = RESOURCES.find(([, key], at) => (needed[at] ?? 0) > offered[key]) ?? [];
      const holder = holders.find((each) => !isStuck(each)) ?? holders[0];
      if (Resource && holder) return { For: 'capacity', Resource, ...blocker(holder) };
    }
    return undefined;
  }

  /** One that is stuck holds it back only by what it still has. */
  #victimWait({ PreemptedAllocations = [] }: Allocation): Wait | undefined {
    const victim = PreemptedAllocations.map((id) => this.#leaving.get(id)).find((each) => each && !isStuck(each));
    return victim && { For: 'predecessor', ...blocker(victim) };
  }

  #workingOn(nodeId: string): number[] {
    const mayRun = (each: AllocationRecord): boolean => isWanted(each) && !this.#undecided.has(each.ID);
    return remember(this.#working, nodeId, () => plus([], this.#view.allocationsOn(nodeId).filter(mayRun)));
  }
}

const blocker = (holder: AllocationRecord): { AllocID: string; IsStuck: boolean } => ({
  AllocID: holder.ID,
  IsStuck: isStuck(holder),
});

function plus(amounts: readonly number[], allocations: readonly AllocationRecord[]): number[] {
  const held = allocations.map(({ AllocatedResources }) => capacityHeldBy(AllocatedResources));
  return RESOURCES.map(([, key], at) => (amounts[at] ?? 0) + sumBy(held, (each) => each[key]));
}

const addressesOf = ({ AllocatedResources }: AllocationRecord): string[] =>
  portsHeldBy(AllocatedResources).flatMap(({ HostIP, Value, IgnoreCollision }) =>
    IgnoreCollision ? [] : hostAndPort({ host: HostIP, port: Value }),
  );
