import { mapValues } from '../base/collections.ts';
import { UserError } from '../base/errors.ts';
import { type Nanos, SECOND } from '../base/time.ts';
import { type Allocation, hasEnded, isWanted } from '../model/allocations/allocation.ts';
import type { AllocationReport } from '../model/allocations/assignment.ts';
import { waitOf } from '../model/allocations/stuck.ts';
import type { TaskStates } from '../model/allocations/task-state.ts';
import { isAbsent } from '../model/nodes/node.ts';
import { runsPlugin } from '../model/volumes/csi-plugin.ts';
import { simulatedReport } from '../runtime/simulated/report.ts';
import { withPluginsOf } from '../runtime/simulated/storage.ts';
import { finishTimeOf, restarted, taskStatesAt } from '../runtime/simulated/tasks.ts';
import { withJob } from '../server/allocations/allocations.ts';
import { reportTaker } from '../server/allocations/reports.ts';
import { nodeById } from '../server/lookups.ts';
import type { Server } from '../server/server.ts';
import type { Changes } from '../state/changes.ts';
import type { StoredAllocation } from '../state/tables.ts';

const RETRY_DELAY: Nanos = SECOND;

/** Answers for all the nodes of a rehearsal. It keeps nothing but timers, so after a restart it just carries on. */
export class Simulation {
  readonly #server: Server;
  readonly #report: (report: AllocationReport) => Promise<void>;
  /** By allocation id, ways to cancel. */
  readonly #timers = new Map<string, () => void>();
  #unsubscribe: (() => void) | undefined;

  constructor(server: Server) {
    this.#server = server;
    this.#report = reportTaker(server);
  }

  start(): void {
    const { state } = this.#server;
    this.#unsubscribe = this.#server.subscribe((changes) => this.#follow(changes));
    for (const stored of state.allocations.find({ ended: false })) {
      const isAnswered = stored.ClientStatus === 'running' && stored.ModifyIndex > stored.AllocModifyIndex;
      if (isAnswered && isWanted(stored)) this.#awaitFinish(withJob(state, stored));
      else this.#advance(stored.ID);
    }
  }

  stop(): void {
    this.#unsubscribe?.();
    this.#unsubscribe = undefined;
    for (const cancel of this.#timers.values()) cancel();
  }

  /** Without a task, all that run. */
  async restart(allocation: Allocation, task: string | undefined): Promise<void> {
    const states = allocation.TaskStates ?? {};
    if (allocation.ClientStatus !== 'running' || (task && states[task]?.State !== 'running'))
      throw new UserError('Task not running', { code: 'conflict' });
    const now = this.#server.options.clock.now();
    await this.#tell(
      allocation,
      mapValues(states, (state, name) =>
        state.State === 'running' && name === (task || name) ? restarted(state, now) : state,
      ),
    );
  }

  #follow(changes: Changes): void {
    const { state } = this.#server;
    const { allocations, nodes } = state;
    for (const { after } of changes.in(allocations))
      if (after?.AllocModifyIndex === changes.index) this.#advance(after.ID);
    for (const { before, after } of changes.in(nodes)) {
      if (!before || !after) continue;
      const present = (): StoredAllocation[] => allocations.find({ node: after.ID, ended: false });
      if (isAbsent(before) && !isAbsent(after)) for (const { ID } of present()) this.#advance(ID);
      else if (after.Drain && !before.Drain) for (const each of present()) this.#awaitFinish(withJob(state, each));
    }
  }

  #advance(allocationId: string): void {
    const { state, options } = this.#server;
    const stored = state.allocations.get(allocationId);
    const node = stored && state.nodes.get(stored.NodeID);
    if (!stored || hasEnded(stored) || !node || isAbsent(node) || (isWanted(stored) && waitOf(stored))) return;
    const allocation = withJob(state, stored);
    this.#tell(allocation, taskStatesAt(allocation, node, options.clock.now())).catch((error: unknown) => {
      if (!this.#unsubscribe) return;
      options.log.error(`Cannot simulate allocation ${allocationId}`, error);
      this.#advanceLater(allocationId, (wake) => options.clock.after(RETRY_DELAY, wake));
    });
  }

  async #tell(allocation: Allocation, TaskStates: TaskStates): Promise<void> {
    const { state, options } = this.#server;
    const report = simulatedReport(allocation, nodeById(state, allocation.NodeID), TaskStates, options.clock.now());
    const reported = { ...allocation, TaskStates, ClientStatus: report.ClientStatus };
    if (!hasEnded(reported)) this.#awaitFinish(reported);
    await Promise.all([runsPlugin(allocation) && this.#tellOfPlugins(reported), this.#report(report)]);
  }

  #tellOfPlugins(allocation: Allocation): Promise<void> {
    return this.#server.write('NodeRegistration', (tx) => {
      const node = tx.nodes.get(allocation.NodeID);
      const next = node && withPluginsOf(allocation, node, tx.nodes.find(), tx.now);
      if (next && next !== node) tx.nodes.put(next);
    });
  }

  #awaitFinish(allocation: Allocation): void {
    const time = finishTimeOf(allocation, this.#server.state.nodes.get(allocation.NodeID));
    if (time !== undefined) this.#advanceLater(allocation.ID, (wake) => this.#server.options.clock.at(time, wake));
  }

  #advanceLater(allocationId: string, setTimer: (wake: () => void) => () => void): void {
    this.#timers.get(allocationId)?.();
    const cancel = setTimer(() => {
      this.#timers.delete(allocationId);
      this.#advance(allocationId);
    });
    this.#timers.set(allocationId, cancel);
  }
}
