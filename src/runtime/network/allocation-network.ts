import { messageOf } from '../../base/errors.ts';
import { type Nanos, SECOND } from '../../base/time.ts';
import { portsHeldBy } from '../../model/allocations/allocated-resources.ts';
import { type Allocation, groupOf } from '../../model/allocations/allocation.ts';
import type { NodeFingerprint } from '../../model/nodes/node.ts';
import type { StringMap } from '../../model/record.ts';
import { type NamespaceMode, type NetworkStatus, namespaceModeOf } from '../../model/services/network.ts';
import { EngineUnreachable } from '../drivers/docker/engine.ts';
import type { GroupNetwork, GroupResolvers, OwnAddress } from '../drivers/driver.ts';
import { readText } from '../files.ts';
import type { Machine } from '../machine.ts';
import { groupVariables, innerPort } from '../task/environment.ts';
import { interpolate } from '../task/interpolate.ts';
import { oneAtATime, sleep } from '../waiting.ts';
import { type Holder, isWorthWaitingOut } from './holders.ts';
import type { ExtraHost } from './hosts.ts';
import { NetworkRecord } from './network-record.ts';
import { resolversOf, resolverText } from './resolvers.ts';

const RETRY_DELAY: Nanos = SECOND;
/** What every engine calls a container's first interface. */
const INTERFACE = 'eth0';

export interface NetworkSurroundings {
  readonly machine: Machine;
  readonly recordsFolder: string;
  readonly released: AbortSignal;
  allocation(): Allocation;
  node(): NodeFingerprint;
  /** The namespace is a new one, and its address may be too. */
  onChange(): void;
}

/** One allocation's network: the namespace that its tasks share, if they do, and the addresses that they have. */
export class AllocationNetwork {
  /** By task, for those that run in a container with an address of its own. */
  readonly taskAddresses = new Map<string, OwnAddress>();
  readonly #around: NetworkSurroundings;
  readonly #record: NetworkRecord;
  /** Tasks start side by side, and must not each make a holder. */
  readonly #inTurn = oneAtATime();

  constructor(around: NetworkSurroundings) {
    this.#around = around;
    this.#record = new NetworkRecord(around.recordsFolder);
  }

  get mode(): NamespaceMode | undefined {
    return namespaceModeOf(groupOf(this.#around.allocation()));
  }

  /** Whether a holder may be there already, and have the allocation's ports. */
  get isBegun(): boolean {
    return this.#record.mayHaveHolder;
  }

  /** Empty unless it is on a bridge. */
  get address(): string {
    return this.#record.holder?.address ?? '';
  }

  /** Undefined while its namespace is yet to be made. */
  get status(): NetworkStatus | undefined {
    const { holder } = this.#record;
    if (this.mode && !holder) return undefined;
    return {
      InterfaceName: this.address && INTERFACE,
      Address: this.address,
      AddressIPv6: holder?.addressIPv6 ?? '',
      DNS: groupOf(this.#around.allocation()).Networks?.[0]?.DNS ?? null,
    };
  }

  get environment(): StringMap {
    const { address } = this;
    const ports = address ? portsHeldBy(this.#around.allocation().AllocatedResources) : [];
    return Object.fromEntries(
      ports.flatMap((port) => [
        [`NOMAD_ALLOC_INTERFACE_${port.Label}`, INTERFACE],
        [`NOMAD_ALLOC_IP_${port.Label}`, address],
        [`NOMAD_ALLOC_ADDR_${port.Label}`, `${address}:${innerPort(port)}`],
      ]),
    );
  }

  get shared(): GroupNetwork | undefined {
    const { holder, hostsFile, resolverFile } = this.#record;
    if (!holder) return undefined;
    const { id, namespacePath, address, hostname } = holder;
    return { holderId: id, namespacePath, address, hostname, hostsFile, resolverFile };
  }

  get resolvers(): GroupResolvers | undefined {
    const allocation = this.#around.allocation();
    if (!groupOf(allocation).Networks) return undefined;
    const chosen = resolversOf(allocation, groupVariables(allocation, this.#around.node()));
    return chosen && { ...chosen, file: this.#record.resolverFile };
  }

  /** The group's, or else that of the task's container. */
  ownAddress(task = ''): OwnAddress | undefined {
    return this.address ? { ip: this.address } : this.taskAddresses.get(task);
  }

  /** For a group on the host's network, whose tasks may still have name servers of their own. */
  writeResolvers(): void {
    const { resolvers } = this;
    if (resolvers) this.#record.setResolvers(resolverText(readText('/etc/resolv.conf') ?? '', resolvers));
  }

  /** Sees to it that the namespace is there, and makes it anew if its holder has stopped. */
  open(): Promise<Holder> {
    return this.#inTurn(async () => {
      const { machine, released, allocation, onChange } = this.#around;
      const holder = (await machine.holders.find(allocation().ID, released)) ?? (await this.#startHolder());
      if (holder.id === this.#record.holder?.id) return holder;
      const inherited = this.mode === 'bridge' ? await machine.holders.resolverText(holder, released) : '';
      this.#record.setResolvers(resolverText(inherited, this.resolvers));
      this.#record.setHolder(holder);
      onChange();
      return holder;
    });
  }

  /** For a task that is about to start. It waits for an engine that is away, and tells `announce` why. */
  async join(
    task: string,
    extraHosts: readonly ExtraHost[],
    givenUp: AbortSignal,
    announce: (cause: string) => void,
  ): Promise<void> {
    const { id } = await this.#onceAnswered(() => this.open(), givenUp, announce);
    this.#record.setMember({ task, holderId: id, extraHosts });
  }

  /** Resolves when the namespace that the task joined has lost its holder. Rejects once `givenUp` aborts. */
  async untilLost(task: string, givenUp: AbortSignal): Promise<void> {
    const holderId = this.#record.member(task)?.holderId;
    if (holderId) await this.#onceAnswered(() => this.#around.machine.holders.untilStopped(holderId, givenUp), givenUp);
  }

  close(): Promise<void> {
    const { machine, allocation, recordsFolder, released } = this.#around;
    return this.#inTurn(() => removeNetwork(machine, allocation().ID, recordsFolder, released));
  }

  async #startHolder(): Promise<Holder> {
    const { machine, released, node } = this.#around;
    const allocation = this.#around.allocation();
    const hostname = groupOf(allocation).Networks?.[0]?.Hostname ?? '';
    const order = {
      allocationId: allocation.ID,
      mode: this.mode ?? 'none',
      hostname: interpolate(hostname, groupVariables(allocation, node())),
      ports: portsHeldBy(allocation.AllocatedResources),
    };
    this.#record.expectHolder();
    return machine.holders.start(order, released);
  }

  /** An engine that is away says nothing of a holder, which may well run on. */
  async #onceAnswered<Reply>(
    ask: () => Promise<Reply>,
    givenUp: AbortSignal,
    announce?: (cause: string) => void,
  ): Promise<Reply> {
    for (let failures = 0; ; failures++) {
      givenUp.throwIfAborted();
      try {
        return await ask();
      } catch (error) {
        if (!isWorthWaitingOut(error)) throw error;
        // The first failure is often only a connection that was dropped.
        if (failures === 1) announce?.(messageOf(error));
      }
      await sleep(this.#around.machine.clock, RETRY_DELAY, givenUp);
    }
  }
}

/** Removes an allocation's holder, and its claim on the DNS relay. An engine that is not running is swept when it is back. */
export async function removeNetwork(
  { holders, nameRelay }: Machine,
  allocationId: string,
  recordsFolder: string,
  released: AbortSignal,
): Promise<void> {
  await nameRelay?.release(allocationId);
  const record = new NetworkRecord(recordsFolder);
  if (!record.mayHaveHolder) return;
  try {
    await holders.remove(allocationId, released);
    record.remove();
  } catch (error) {
    if (!(error instanceof EngineUnreachable && error.kind === 'absent')) throw error;
  }
}
