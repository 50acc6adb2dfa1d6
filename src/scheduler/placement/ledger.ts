import { remember } from '../../base/collections.ts';
import {
  type Capacity,
  capacityHeldBy,
  coresHeldBy,
  deviceKey,
  portsHeldBy,
} from '../../model/allocations/allocated-resources.ts';
import type { Node } from '../../model/nodes/node.ts';
import { volumeRequestsOf, writesAlone } from '../../model/volumes/host-volume.ts';
import type { Occupant } from '../plan.ts';
import { Tally } from './tally.ts';

const NOTHING: Capacity = { cpuMhz: 0, memoryMb: 0, diskMb: 0 };

/** Names a core across the cluster. Local nodes are one machine, and so share theirs. */
export const coreKey = (nodeId: string, node: Node | undefined, core: number): string =>
  `${node?.Attributes['nomadish.version'] === undefined ? nodeId : 'local'}/${core}`;

/** A `sole` writer is one that allows no other. */
type Writer = 'any' | 'sole';

const writerKey = (nodeId: string, volume: string, kind: Writer): string => `${kind}/${nodeId}/${volume}`;

/** What is taken in the cluster: capacity and volumes by node, ports by address and cores by machine. */
export class Ledger {
  readonly #used = new Map<string, Capacity>();
  /** Counted, since an allocation that is stopping shares its static ports with the one that waits for them. */
  readonly #ports = new Map<string, Tally<number>>();
  readonly #cores = new Tally<string>();
  readonly #devices = new Tally<string>();
  readonly #writers = new Tally<string>();
  readonly #nodes: ReadonlyMap<string, Node>;
  /** What the counts here are added to. */
  #base: Ledger | undefined;

  constructor(nodes: ReadonlyMap<string, Node>, occupants: Iterable<Occupant>) {
    this.#nodes = nodes;
    for (const occupant of occupants) this.count(occupant, 1);
  }

  /** One that can be changed by itself. It reads through to this one, and so holds only until this one changes. */
  without(occupants: Iterable<Occupant>): Ledger {
    const layer = new Ledger(this.#nodes, []);
    layer.#base = this;
    for (const occupant of occupants) layer.count(occupant, -1);
    return layer;
  }

  count(occupant: Occupant, change: 1 | -1): void {
    const { NodeID, AllocatedResources } = occupant;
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
    for (const core of coresHeldBy(AllocatedResources))
      this.#cores.add(coreKey(NodeID, this.#nodes.get(NodeID), core), change);
    for (const { Devices } of Object.values(AllocatedResources.Tasks)) {
      for (const device of Devices ?? [])
        for (const id of device.DeviceIDs) this.#devices.add(deviceKey(NodeID, device, id), change);
    }
    for (const request of volumeRequestsOf(occupant)) {
      if (!request.ReadOnly) this.#writers.add(writerKey(NodeID, request.Source, 'any'), change);
      if (writesAlone(request)) this.#writers.add(writerKey(NodeID, request.Source, 'sole'), change);
    }
  }

  hasWriter(nodeId: string, volume: string, kind: Writer): boolean {
    return this.#sum((layer) => layer.#writers.of(writerKey(nodeId, volume, kind))) > 0;
  }

  usedOn(nodeId: string): Capacity {
    return this.#used.get(nodeId) ?? this.#base?.usedOn(nodeId) ?? NOTHING;
  }

  isPortTaken(address: string, port: number): boolean {
    return this.#sum((layer) => layer.#ports.get(address)?.of(port) ?? 0) > 0;
  }

  /** One that is shared counts for each holder. */
  portsTakenOn(address: string): number {
    return this.#sum((layer) => layer.#ports.get(address)?.total ?? 0);
  }

  /** By its `deviceKey`. */
  isDeviceTaken(key: string): boolean {
    return this.#sum((layer) => layer.#devices.of(key)) > 0;
  }

  isCoreTaken(nodeId: string, core: number): boolean {
    return this.#sum((layer) => layer.#cores.of(coreKey(nodeId, this.#nodes.get(nodeId), core))) > 0;
  }

  #sum(countIn: (layer: Ledger) => number): number {
    return countIn(this) + (this.#base ? this.#base.#sum(countIn) : 0);
  }
}
