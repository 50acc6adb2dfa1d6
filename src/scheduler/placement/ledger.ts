import { remember } from '../../base/collections.ts';
import { type Capacity, capacityHeldBy, portsHeldBy } from '../../model/allocated-resources.ts';
import type { Occupant } from '../plan.ts';
import { Tally } from './tally.ts';

const NOTHING: Capacity = { cpuMhz: 0, memoryMb: 0, diskMb: 0 };

/** What is taken in the cluster: capacity by node, and ports by address, since local nodes may share one. */
export class Ledger {
  readonly #used = new Map<string, Capacity>();
  /** Counted, since an allocation that is stopping shares its static ports with the one that waits for them. */
  readonly #ports = new Map<string, Tally<number>>();

  constructor(occupants: Iterable<Occupant>) {
    for (const occupant of occupants) this.count(occupant, 1);
  }

  count({ NodeID, AllocatedResources }: Occupant, change: 1 | -1): void {
    const used = this.usedOn(NodeID);
    const held = capacityHeldBy(AllocatedResources);
    this.#used.set(NodeID, {
      cpuMhz: used.cpuMhz + change * held.cpuMhz,
      memoryMb: used.memoryMb + change * held.memoryMb,
      diskMb: used.diskMb + change * held.diskMb,
    });
    for (const { HostIP, Value } of portsHeldBy(AllocatedResources)) {
      remember(this.#ports, HostIP, () => new Tally()).add(Value, change);
    }
  }

  usedOn(nodeId: string): Capacity {
    return this.#used.get(nodeId) ?? NOTHING;
  }

  isPortTaken(address: string, port: number): boolean {
    return (this.#ports.get(address)?.of(port) ?? 0) > 0;
  }
}
