import { UserError } from '../base/errors.ts';
import { type Nanos, SECOND } from '../base/time.ts';
import { Turns } from '../base/turns.ts';
import { type LocalNode, MOST_LOCAL_NODES, type NodeChoices, type StopChoices } from '../model/nodes/local-node.ts';
import { type Site, type SiteAdditions, withSupplies } from '../model/nodes/site.ts';
import { unmountStaging } from '../runtime/csi/staging-folders.ts';
import { fingerprintNode } from '../runtime/fingerprint.ts';
import { isAddressPerNode } from '../runtime/host/address.ts';
import { sizeOf } from '../runtime/host/facts.ts';
import type { Machine } from '../runtime/machine.ts';
import { type NodeRunner, startNode } from '../runtime/node-runner.ts';
import type { ServerLink } from '../runtime/server-link.ts';
import { killTasksOf } from '../runtime/stopped-node.ts';
import { STOP_WAVES } from '../runtime/stopping.ts';
import { endsWithin } from '../runtime/waiting.ts';
import { signIdentity } from '../server/acl/identities.ts';
import { watchAssignments } from '../server/allocations/assignments.ts';
import { reportTaker } from '../server/allocations/reports.ts';
import { meshWatcher } from '../server/catalog/mesh-watch.ts';
import { grantsFor } from '../server/csi/grants.ts';
import { stopsWhenCutOff } from '../server/nodes/absence.ts';
import {
  addLocalNode,
  ensureLocalNodes,
  forgetStop,
  localNodeById,
  localNodesOf,
  recordStop,
  removeLocalNode,
} from '../server/nodes/local-nodes.ts';
import { type NodeApi, readyNode, recordNodeEvent, registerNode } from '../server/nodes/nodes.ts';
import type { Server } from '../server/server.ts';
import { addToSite, storedSite } from '../server/site.ts';
import { dataFor } from '../server/templates/task-data.ts';

/** Tasks die before their node is missed, so that their ports are free, unless that takes longer than this. */
const HEAD_START_OF_KILL: Nanos = 2 * SECOND;

/** Ordinals stay within one more than the number of nodes, since the first may be vacant. */
const UNUSED_ORDINAL = MOST_LOCAL_NODES + 2;

export interface FleetOptions {
  readonly server: Server;
  readonly machine: Machine;
  /** Filled by the fleet, and read by the server to reach a node. */
  readonly runners: Map<string, NodeRunner>;
  /** What the agent's configuration says of the first node. */
  readonly firstNode: NodeChoices;
  readonly nodeApi: () => NodeApi;
  readonly serveTaskApi: ServerLink['serveTaskApi'];
  readonly makeWay: ServerLink['makeWay'];
  readonly consulAddressFrom: ServerLink['consulAddressFrom'];
}

/** The local nodes. This is where `server` and `runtime` meet. */
export class Fleet {
  readonly #options: FleetOptions;
  readonly #link: ServerLink;
  /** By node id. */
  readonly #turns = new Turns();
  /** For each node that is cut off, ways to cancel the timers of `stop_on_client_after`. */
  readonly #timers = new Map<string, (() => void)[]>();
  /** Removed nodes that are still trying to end what is stuck. */
  readonly #retiring = new Set<NodeRunner>();

  constructor(options: FleetOptions) {
    const { server, nodeApi, serveTaskApi, makeWay, consulAddressFrom } = options;
    this.#options = options;
    this.#link = {
      registerNode: (fingerprint) => registerNode(server, fingerprint, nodeApi()),
      recordNodeEvent: (nodeId, event) => recordNodeEvent(server, nodeId, event),
      watchAssignments: (nodeId, apply) => watchAssignments(server, nodeId, apply),
      watchMesh: meshWatcher(server),
      dataFor: (allocation, taskName) => dataFor(server, allocation, taskName),
      claimVolumes: async (allocation) => grantsFor(server, allocation),
      serveTaskApi,
      makeWay,
      consulAddressFrom,
      identityOf: (allocation, taskName, identity) => signIdentity(server, allocation, taskName, identity),
      reportAllocation: reportTaker(server),
    };
  }

  /** Resolves once there are at least `count` nodes, and all are ready but those that were stopped. */
  async ensure(count: number): Promise<void> {
    await ensureLocalNodes(this.#options.server, count);
    await this.#resumeAll();
  }

  nodes(): LocalNode[] {
    return localNodesOf(this.#options.server.state).map((node) => this.#configured(node));
  }

  async add(choices: NodeChoices): Promise<LocalNode> {
    const node = await addLocalNode(this.#options.server, choices);
    await this.#turns.take(node.ID, () => this.#resume(node.ID));
    return node;
  }

  site(): Site {
    const { server, machine } = this.#options;
    const stored = storedSite(server);
    const fresh = fingerprintNode(machine, this.#configured({ ID: '', Name: '', Ordinal: UNUSED_ORDINAL }));
    return {
      ...stored,
      Nodes: this.nodes(),
      Machine: sizeOf(machine.facts),
      FreshNode: readyNode(withSupplies(fresh, stored), machine.clock.now()),
      HasAddressPerNode: isAddressPerNode(machine.address(), machine.platform.hasManyLoopbacks),
    };
  }

  async addToSite(additions: SiteAdditions): Promise<void> {
    const { server, machine } = this.#options;
    await addToSite(server, additions, sizeOf(machine.facts));
    await this.#resumeAll();
  }

  stop(nodeId: string, choices: StopChoices): Promise<LocalNode> {
    const { server, machine } = this.#options;
    return this.#turns.take(nodeId, async () => {
      const node = localNodeById(server.state, nodeId);
      this.#takeRunner(nodeId)?.close();
      const killed = choices.KeepsTasks ? Promise.resolve() : this.#killTasks(node);
      await endsWithin(machine.clock, HEAD_START_OF_KILL, Promise.allSettled([killed]));
      const [stopped] = await Promise.allSettled([recordStop(server, nodeId, choices), killed]);
      if (stopped.status === 'rejected') {
        // The server still counts on the node.
        await this.#resume(nodeId);
        throw stopped.reason;
      }
      this.#setTimers(stopped.value);
      await killed;
      return stopped.value;
    });
  }

  start(nodeId: string): Promise<void> {
    return this.#turns.take(nodeId, async () => {
      await forgetStop(this.#options.server, nodeId);
      this.#cancelTimers(nodeId);
      await this.#resume(nodeId);
    });
  }

  async remove(nodeId: string, signal: AbortSignal): Promise<void> {
    const { server } = this.#options;
    const node = localNodeById(server.state, nodeId);
    await removeLocalNode(server, nodeId, signal);
    await this.#turns.take(nodeId, async () => {
      this.#cancelTimers(nodeId);
      const runner = this.#takeRunner(nodeId);
      if (!runner) return this.#killTasks(node);
      this.#retiring.add(runner);
      void runner.retire().then(() => {
        this.#retiring.delete(runner);
        runner.close();
      });
    });
  }

  async stopTasks(): Promise<void> {
    const { server, machine, runners } = this.#options;
    const stops: Promise<void>[] = [];
    for (const isDue of STOP_WAVES) {
      const stop = async (node: LocalNode): Promise<void> => {
        const runner = runners.get(node.ID);
        if (runner) await runner.stopTasks(isDue);
        else if (isDue === STOP_WAVES[0]) await this.#killTasks(node);
      };
      stops.push(
        ...localNodesOf(server.state).map((node) => this.#turns.take(node.ID, () => stop(node))),
        ...[...this.#retiring].map((runner) => runner.stopTasks(isDue)),
      );
      // One node's failure is told only when the others are done.
      await Promise.allSettled(stops);
    }
    await Promise.all(stops);
    await machine.firewall.remove();
    await unmountStaging(machine.allocationsFolder);
  }

  /** It waits its turn, so also for the end of a `node stop` that is still killing them. */
  killKeptTasks(nodeId: string, allocationId: string): Promise<void> {
    const { server, runners } = this.#options;
    return this.#turns.take(nodeId, async () => {
      if (runners.has(nodeId)) throw new UserError('the node has just come back', { code: 'unavailable' });
      const node = server.state.localNodes.get(nodeId);
      if (node) await this.#killTasks(node, [allocationId]);
    });
  }

  /** Lets go of the tasks, which keep running. */
  close(): void {
    for (const nodeId of this.#timers.keys()) this.#cancelTimers(nodeId);
    for (const runner of [...this.#options.runners.values(), ...this.#retiring]) runner.close();
  }

  async #resumeAll(): Promise<void> {
    const nodes = localNodesOf(this.#options.server.state);
    await Promise.all(nodes.map(({ ID }) => this.#turns.take(ID, () => this.#resume(ID))));
  }

  /** Makes a node be as the store has it. */
  async #resume(nodeId: string): Promise<void> {
    const { server, machine, runners } = this.#options;
    const node = server.state.localNodes.get(nodeId);
    if (!node || runners.has(nodeId)) return;
    if (node.Stopped) this.#setTimers(node);
    else runners.set(nodeId, await startNode(machine, this.#configured(node), this.#link));
  }

  #configured(node: LocalNode): LocalNode {
    const { firstNode } = this.#options;
    return { ...node, ...(node.Ordinal === 1 ? firstNode : { Datacenter: node.Datacenter ?? firstNode.Datacenter }) };
  }

  #takeRunner(nodeId: string): NodeRunner | undefined {
    const { runners } = this.#options;
    const runner = runners.get(nodeId);
    runners.delete(nodeId);
    return runner;
  }

  #killTasks(node: LocalNode, allocationIds?: readonly string[]): Promise<void> {
    return killTasksOf(this.#options.machine, this.#configured(node), allocationIds);
  }

  #setTimers(node: LocalNode): void {
    const { server, machine, runners } = this.#options;
    const { ID, Name, Stopped } = node;
    this.#cancelTimers(ID);
    if (!Stopped?.KeepsTasks) return;
    const kill = (allocationIds: readonly string[]): void =>
      void this.#turns
        .take(ID, async () => (runners.has(ID) ? undefined : this.#killTasks(node, allocationIds)))
        .catch((error) => machine.log.error(`Cannot carry out stop_on_client_after on ${Name}`, error));
    const stops = [...stopsWhenCutOff(server.state, ID)];
    this.#timers.set(
      ID,
      stops.map(([delay, ids]) => machine.clock.at(Stopped.Since + delay, () => kill(ids))),
    );
  }

  #cancelTimers(nodeId: string): void {
    for (const cancel of this.#timers.get(nodeId) ?? []) cancel();
    this.#timers.delete(nodeId);
  }
}
