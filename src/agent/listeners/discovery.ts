// The listeners through which programs find services. They follow the nodes' addresses, and give way to tasks.

import { messageOf } from '../../base/errors.ts';
import type { Catalog } from '../../discovery/dns/targets.ts';
import { portsHeldBy } from '../../model/allocations/allocated-resources.ts';
import { type AllocationRecord, hasEnded } from '../../model/allocations/allocation.ts';
import { addressOfNode, LOOPBACK } from '../../runtime/host/address.ts';
import type { Machine } from '../../runtime/machine.ts';
import { oneAtATime } from '../../runtime/waiting.ts';
import { localNodesOf } from '../../server/nodes/local-nodes.ts';
import type { Server } from '../../server/server.ts';
import type { Changes } from '../../state/changes.ts';
import type { AgentConfig } from '../config.ts';
import { ConsulListener } from './consul.ts';
import { DnsListener } from './dns.ts';

/** What a listener has to fit in with. */
export interface Surroundings {
  /** The address that the operator chose. Otherwise loopback, and those at which the nodes' tasks reach the agent. */
  readonly hosts: readonly string[];
  /** Keeps other machines from a port. That takes longer than all the rest, so requests wait for it, and not the start. */
  guard(host: string, port: number): Promise<void>;
  /** An allocation that was given this port, at any address: its task may well listen on all of them. */
  holderOf(port: number): AllocationRecord | undefined;
}

export interface DiscoveryListener {
  /** Whether it has this port, or would like to. */
  wants(port: number): boolean;
  /** Called at the start and after each change, one call at a time. A port that cannot be had is no failure. */
  align(surroundings: Surroundings): Promise<void>;
  close(): Promise<void>;
}

export class Discovery {
  readonly consul: ConsulListener;
  readonly catalog: Catalog;
  readonly #listeners: readonly DiscoveryListener[];
  readonly #server: Server;
  readonly #machine: Machine;
  readonly #chosenHost: string | undefined;
  /** For the nodes that have an engine of their own, by its endpoint. Undefined while it is being opened. */
  readonly #engines = new Map<string, Machine | undefined>();
  readonly #inTurn = oneAtATime();
  readonly #stopWatching: (() => void)[];
  #isDue = false;
  #isClosed = false;

  /** Begins to listen, and does not wait for that. */
  constructor(server: Server, machine: Machine, config: AgentConfig) {
    this.#server = server;
    this.#machine = machine;
    this.#chosenHost = config.consul?.host;
    this.consul = new ConsulListener(server, config.consul, config.listener.limits);
    this.catalog = { state: server.state, consulFrom: (ip) => this.consul.endpointFrom(ip) };
    this.#listeners = [this.consul, new DnsListener(this.catalog, server.options.log, config.consul)];
    this.#stopWatching = [
      machine.onChange(() => this.#realign()),
      server.subscribe((changes) => this.#isAffectedBy(changes) && this.#realign()),
    ];
    this.#realign();
  }

  /** Resolves once the listeners have caught up with all that has happened so far. */
  settled(): Promise<void> {
    return this.#inTurn(async () => {});
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    for (const stop of this.#stopWatching) stop();
    await this.settled();
    await Promise.all(this.#listeners.map((listener) => listener.close()));
  }

  #isAffectedBy(changes: Changes): boolean {
    const { localNodes, allocations } = this.#server.state;
    const holdsWantedPort = (allocation: AllocationRecord | undefined): boolean =>
      portsOf(allocation).some((port) => this.#listeners.some((listener) => listener.wants(port)));
    return (
      changes.touches(localNodes) ||
      changes.in(allocations).some(({ before, after }) => holdsWantedPort(before) !== holdsWantedPort(after))
    );
  }

  #realign(): void {
    if (this.#isDue || this.#isClosed) return;
    this.#isDue = true;
    const { state, options } = this.#server;
    const holderOf = (port: number): AllocationRecord | undefined =>
      state.allocations.find({ ended: false }).find((allocation) => portsOf(allocation).includes(port));
    void this.#inTurn(async () => {
      this.#isDue = false;
      const surroundings = { hosts: this.#hosts(), holderOf, guard: this.#guard };
      for (const listener of this.#listeners)
        await listener.align(surroundings).catch((error) => options.log.error('Cannot move a listener', error));
    });
  }

  readonly #guard = async (host: string, port: number): Promise<void> => {
    if (this.#chosenHost) return;
    await this.#machine.firewall.cover([{ HostIP: host, Value: port }]).catch((error) => {
      this.#server.options.log.warn(`No firewall rule guards port ${port} of ${host}: ${messageOf(error)}`);
    });
  };

  #hosts(): string[] {
    if (this.#chosenHost) return [this.#chosenHost];
    const { platform } = this.#machine;
    const ofNodes = localNodesOf(this.#server.state).flatMap(({ DockerHost, Ordinal, Stopped }) => {
      const machine = DockerHost ? !Stopped && this.#withEngineAt(DockerHost) : this.#machine;
      return machine ? addressOfNode(machine.innerAddress(), Ordinal, platform.hasManyLoopbacks).ip : [];
    });
    return [...new Set([LOOPBACK, this.#machine.innerAddress().ip, ...ofNodes])];
  }

  /** An engine can be slow to answer, and the tasks of other nodes must not wait for that. */
  #withEngineAt(endpoint: string): Machine | undefined {
    if (this.#engines.has(endpoint)) return this.#engines.get(endpoint);
    this.#engines.set(endpoint, undefined);
    const follow = async (): Promise<void> => {
      const machine = await this.#machine.withEngineAt(endpoint);
      this.#engines.set(endpoint, machine);
      this.#stopWatching.push(machine.onChange(() => this.#realign()));
      this.#realign();
    };
    // Its node fails in the same way, and says so.
    follow().catch(() => this.#engines.delete(endpoint));
    return undefined;
  }
}

const portsOf = (allocation: AllocationRecord | undefined): number[] =>
  allocation && !hasEnded(allocation) ? portsHeldBy(allocation.AllocatedResources).map(({ Value }) => Value) : [];
