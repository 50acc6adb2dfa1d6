import { remember } from '../base/collections.ts';
import type { LocalNode, NodeChoices } from '../model/local-node.ts';
import type { Machine } from '../runtime/machine.ts';
import { type NodeRunner, startNode } from '../runtime/node-runner.ts';
import type { ServerLink } from '../runtime/server-link.ts';
import { watchAssignments } from '../server/assignments.ts';
import { addLocalNode, ensureLocalNodes, localNodesOf, removeLocalNode } from '../server/local-nodes.ts';
import { recordNodeEvent, registerNode } from '../server/nodes.ts';
import { reportTaker } from '../server/reports.ts';
import type { Server } from '../server/server.ts';

export interface FleetOptions {
  readonly server: Server;
  readonly machine: Machine;
  /** Filled by the fleet, and read by the server to reach a node. */
  readonly runners: Map<string, NodeRunner>;
  /** What the agent's configuration says of the first node. */
  readonly firstNode: NodeChoices;
  readonly httpAddress: () => string;
}

/** The local nodes. This is where `server` and `runtime` meet. */
export class Fleet {
  readonly #options: FleetOptions;
  readonly #link: ServerLink;
  readonly #starts = new Map<string, Promise<void>>();
  /** Removed nodes that are still trying to end what is stuck. */
  readonly #retiring = new Set<NodeRunner>();

  constructor(options: FleetOptions) {
    const { server, httpAddress } = options;
    this.#options = options;
    this.#link = {
      registerNode: (fingerprint) => registerNode(server, fingerprint, httpAddress()),
      recordNodeEvent: (nodeId, event) => recordNodeEvent(server, nodeId, event),
      watchAssignments: (nodeId, apply) => watchAssignments(server, nodeId, apply),
      reportAllocation: reportTaker(server),
    };
  }

  /** Resolves once there are at least `count` nodes, and all are ready. */
  async ensure(count: number): Promise<void> {
    const { server } = this.#options;
    await ensureLocalNodes(server, count);
    await Promise.all(localNodesOf(server.state).map((node) => this.#start(node)));
  }

  async add(choices: NodeChoices): Promise<LocalNode> {
    const node = await addLocalNode(this.#options.server, choices);
    await this.#start(node);
    return node;
  }

  async remove(nodeId: string, signal: AbortSignal): Promise<void> {
    const { server, runners } = this.#options;
    await removeLocalNode(server, nodeId, signal);
    const runner = runners.get(nodeId);
    runners.delete(nodeId);
    this.#starts.delete(nodeId);
    if (!runner) return;
    this.#retiring.add(runner);
    void runner.retire().then(() => {
      this.#retiring.delete(runner);
      runner.close();
    });
  }

  async stopTasks(): Promise<void> {
    const stops = [...this.#options.runners.values(), ...this.#retiring].map((runner) => runner.stopTasks());
    // One node's failure is told only when the others are done.
    await Promise.allSettled(stops);
    await Promise.all(stops);
  }

  /** Lets go of the tasks, which keep running. */
  close(): void {
    for (const runner of [...this.#options.runners.values(), ...this.#retiring]) runner.close();
  }

  #start(node: LocalNode): Promise<void> {
    const { machine, runners, firstNode } = this.#options;
    const configured = node.Ordinal === 1 ? firstNode : { Datacenter: node.Datacenter ?? firstNode.Datacenter };
    return remember(this.#starts, node.ID, async () => {
      runners.set(node.ID, await startNode(machine, { ...node, ...configured }, this.#link));
    });
  }
}
