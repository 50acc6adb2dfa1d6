import { listenOnSocket } from '../../../src/agent/listeners/listeners.ts';
import { hasEnded } from '../../../src/model/allocations/allocation.ts';
import { systemClock } from '../../../src/system/clock.ts';

/** The least of a server: it keeps what a node tells it, and hands out the allocations that a test gives it. */
export class FakeServer {
  allocations = new Map();
  /** Allocations that may not start yet. */
  held = new Set<string>();
  reports = [];
  registrations = [];
  nodeEvents = [];
  /** Called before each report is taken. It may throw, or take its time. */
  beforeReport = async (_report) => {};
  clock = systemClock;
  signedCount = 0;
  index = 1;
  #apply;

  async registerNode(fingerprint) {
    this.registrations.push(fingerprint);
  }

  async recordNodeEvent(_nodeId, event) {
    this.nodeEvents.push(event);
  }

  watchAssignments(_nodeId, apply) {
    this.#apply = apply;
    this.publish();
    return () => {
      this.#apply = undefined;
    };
  }

  /** Each token is the identity's name and how many have been signed so far. */
  identityOf = async (_allocation, _taskName, { Name, TTL }) => ({
    token: `${Name}.${++this.signedCount}`,
    expiresAt: TTL > 0 ? this.clock.now() + TTL : undefined,
  });

  consulAddressFrom = () => undefined;

  makeWay = async () => {};

  serveTaskApi = (path) => listenOnSocket(path, (request, response) => response.end(`asked for ${request.url}`));

  async reportAllocation(report) {
    await this.beforeReport(report);
    this.reports.push(report);
    const { ID, Services: _, ...observed } = report;
    if (this.allocations.has(ID)) this.allocations.set(ID, { ...this.allocations.get(ID), ...observed });
  }

  /** Stores a change that the server wants, and tells the node. */
  put(id: string, changes: object) {
    const index = ++this.index;
    this.allocations.set(id, { CreateIndex: index, ...this.allocations.get(id), ...changes, AllocModifyIndex: index });
    this.publish();
  }

  publish(index = ++this.index, allocations = [...this.allocations.values()]) {
    const assigned = allocations
      .filter((allocation) => !hasEnded(allocation))
      .map((allocation) => ({ allocation, mayStart: !this.held.has(allocation.ID) }));
    this.#apply?.({ index, assigned });
  }
}
