import { SECOND } from '../../src/base/time.ts';
import { runsToCompletion } from '../../src/jobspec/job-types.ts';
import { type Allocation, groupOf, hasEnded, isWanted } from '../../src/model/allocations/allocation.ts';
import type { AllocationReport, Assignments } from '../../src/model/allocations/assignment.ts';
import type { FakeClock } from '../support/fake-clock.ts';
import { FakeNode } from '../support/fake-node.ts';
import type { Dice } from './dice.ts';

export interface Surroundings {
  readonly clock: FakeClock;
  readonly dice: Dice;
  /** Once it is set, tasks start promptly, do not crash, and stop when they are told to. */
  readonly isCalm: boolean;
}

interface Task {
  allocation: Allocation;
  phase: 'held' | 'starting' | 'running' | 'stopping' | 'ended';
  hasStarted?: boolean;
  /** Cancels what is to happen to it next. */
  cancel?: () => void;
  latestReport?: AllocationReport;
}

/** A node whose tasks take time to start and to stop, crash, get stuck, and outlive the agent. It reports late. */
export class SimulatedNode {
  #tasks = new Map<string, Task>();
  #world: Surroundings;
  #reporter: FakeNode;
  #send: ((report: AllocationReport) => Promise<void>) | undefined;

  constructor(world: Surroundings) {
    this.#world = world;
    const checks = (allocation) => (this.#suffers(allocation, 'unwell') ? 'failure' : 'passing');
    this.#reporter = new FakeNode(async (report) => this.#note(report), world.clock.now, { checks });
  }

  get running() {
    return [...this.#tasks.values()].filter(({ phase }) => phase === 'running').map(({ allocation }) => allocation);
  }

  /** Those that may touch their volumes. */
  get active() {
    return [...this.#tasks.values()].flatMap(({ hasStarted, phase, allocation }) =>
      hasStarted && phase !== 'ended' ? allocation : [],
    );
  }

  connect(send: (report: AllocationReport) => Promise<void>) {
    this.#send = send;
    for (const id of this.#tasks.keys()) this.#deliver(id);
    return this;
  }

  disconnect() {
    this.#send = undefined;
  }

  apply = ({ assigned }: Assignments) => {
    const ids = new Set(assigned.map(({ allocation }) => allocation.ID));
    for (const [id, task] of this.#tasks) {
      if (ids.has(id)) continue;
      if (task.phase === 'ended') this.#tasks.delete(id);
      else this.#stop(task);
    }
    for (const { allocation, mayStart } of assigned) {
      const task = this.#tasks.get(allocation.ID) ?? { allocation, phase: 'held' };
      const isUpdated = task.allocation.Job.Version !== allocation.Job.Version;
      this.#tasks.set(allocation.ID, Object.assign(task, { allocation }));
      if (!isWanted(allocation)) this.#stop(task);
      else if (mayStart && task.phase === 'held') this.#start(task);
      else if (task.phase === 'running' && isUpdated) this.#recheck(task);
      if (allocation.ClientStatus !== 'unknown') continue;
      if (task.latestReport) this.#deliver(allocation.ID);
      else this.#reporter.report(allocation, 'pending', { TaskStates: {}, Services: [] });
    }
  };

  crash({ ID }: Allocation) {
    this.#end(this.#tasks.get(ID), 'failed');
  }

  kill(id: string) {
    const task = this.#tasks.get(id);
    if (task && task.phase !== 'ended') this.#end(task, 'complete');
  }

  /** Checks that failed pass, if the world has become calm. */
  checkAgain() {
    for (const task of this.#tasks.values())
      if (task.phase === 'running' && task.latestReport.Checks) this.#recheck(task);
  }

  #recheck({ allocation, latestReport }: Task) {
    this.#reporter.reportChecks({ ...allocation, ...latestReport });
  }

  #suffers(allocation: Allocation, release: string) {
    return !this.#world.isCalm && groupOf(allocation).Tasks[0].Env.RELEASE === release;
  }

  #start(task: Task) {
    const { dice, isCalm } = this.#world;
    task.phase = 'starting';
    task.hasStarted = true;
    this.#next(task, !isCalm && dice.oneIn(15) ? 45 : dice.pick([0, 1, 3]), () => this.#run(task));
  }

  #run(task: Task) {
    const { dice } = this.#world;
    task.phase = 'running';
    this.#reporter.report(task.allocation, 'running');
    if (this.#suffers(task.allocation, 'broken'))
      this.#next(task, dice.pick([0, 2, 15]), () => this.#end(task, 'failed'));
    else if (runsToCompletion(task.allocation.Job))
      this.#next(task, dice.pick([1, 20, 90]), () => this.#end(task, 'complete'));
  }

  #stop(task: Task) {
    const { dice, isCalm } = this.#world;
    if (task.phase === 'stopping' || task.phase === 'ended') return;
    const hasProcess = task.phase === 'running';
    task.phase = 'stopping';
    const endAfter = (seconds: number) => this.#next(task, seconds, () => this.#end(task, 'complete'));
    if (!hasProcess) endAfter(0);
    else if (isCalm || !dice.oneIn(12)) endAfter(dice.pick([0, 1, 5]));
    else {
      this.#next(task, 20, () => {
        this.#reporter.reportStuck(task.allocation);
        endAfter(dice.pick([5, 120]));
      });
    }
  }

  #end(task: Task, status: 'complete' | 'failed') {
    task.cancel?.();
    this.#reporter.report(task.allocation, status, { Services: [] });
  }

  #next(task: Task, seconds: number, happen: () => void) {
    task.cancel?.();
    task.cancel = this.#after(seconds, happen);
  }

  #after(seconds: number, happen: () => void) {
    const { clock } = this.#world;
    return clock.at(clock.now() + seconds * SECOND, happen);
  }

  #note(report: AllocationReport) {
    const task = this.#tasks.get(report.ID);
    task.latestReport = report;
    if (hasEnded(report)) task.phase = 'ended';
    if (!this.#world.isCalm && this.#world.dice.oneIn(6)) this.#after(4, () => this.#deliver(report.ID));
    else this.#deliver(report.ID);
  }

  /** Like a real node, it sends the latest that it knows, and tries until that is saved. */
  #deliver(id: string) {
    const report = this.#tasks.get(id)?.latestReport;
    if (report) this.#send?.(report).catch(() => this.#after(1, () => this.#deliver(id)));
  }
}
