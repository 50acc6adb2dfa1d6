import type { Happening } from '../../model/allocations/task-state.ts';
import type { CheckResults, CheckState, CheckStates, CheckStatus } from '../../model/services/check.ts';
import { checkChanged } from '../task/health-events.ts';
import { CheckMonitor, type MonitorSurroundings } from './check-monitor.ts';
import type { ResolvedCheck } from './resolve-checks.ts';
import type { ScriptRunner } from './script.ts';

/** What checks have of a task that runs. */
export interface CheckedTask {
  readonly isMain: boolean;
  readonly runScript: ScriptRunner;
  emit(happening: Happening): void;
}

interface ChecksSurroundings extends Pick<MonitorSurroundings, 'clock' | 'onLimit'> {
  onChange(): void;
}

/** The checks that one allocation runs now. */
export class AllocationChecks {
  readonly #monitors = new Map<string, CheckMonitor>();
  readonly #tasks = new Map<string, CheckedTask>();
  readonly #inherited: Map<string, CheckState>;
  readonly #around: ChecksSurroundings;
  #isClosed = false;

  /** `inherited` is what the server last heard, so that a new agent carries on where the last one stopped. */
  constructor(inherited: CheckStates | undefined, around: ChecksSurroundings) {
    this.#inherited = new Map(Object.entries(inherited ?? {}));
    this.#around = around;
  }

  /** `standIns` count for the checks that are not being probed. */
  statesWith(standIns: CheckStates): CheckStates | undefined {
    const states = { ...standIns, ...Object.fromEntries([...this.#monitors].map(([id, { state }]) => [id, state])) };
    return this.#isClosed || Object.keys(states).length === 0 ? undefined : states;
  }

  get results(): CheckResults {
    return Object.fromEntries([...this.#monitors].map(([id, { result }]) => [id, result]));
  }

  /** Sets the checks of a task or, with no task, of the group. One that was there before keeps its status. */
  replace(task: string | undefined, checks: readonly ResolvedCheck[]): void {
    if (this.#isClosed) return;
    const wanted = new Set(checks.map(({ id }) => id));
    this.#drop((target) => target.task === task && !wanted.has(target.id));
    for (const check of checks) {
      const monitor = this.#monitors.get(check.id);
      if (monitor) monitor.target = check;
      else this.#add(check);
    }
  }

  /** From now until it is dismissed, scripts can run in the task, and it hears of changes. */
  admit(name: string, task: CheckedTask): void {
    this.#tasks.set(name, task);
  }

  /** Its own checks end with that. */
  dismiss(name: string): void {
    this.#tasks.delete(name);
    this.replace(name, []);
  }

  /** Any task may be the one that answers for a service of the group. */
  noteTaskStart(): void {
    for (const monitor of this.#monitors.values()) if (monitor.target.task === undefined) monitor.expectStart();
  }

  /** How a check stood says nothing of a task that has started anew since. */
  forgetInherited(): void {
    this.#inherited.clear();
  }

  /** Ends all of them for good. */
  close(): void {
    this.#isClosed = true;
    this.#drop(() => true);
  }

  #add(check: ResolvedCheck): void {
    const monitor = new CheckMonitor(check, this.#inherited.get(check.id), {
      ...this.#around,
      scriptRunnerOf: (task) => this.#tasks.get(task)?.runScript,
      onTurn: (target, from, now) => this.#announce(target, from, now),
    });
    this.#monitors.set(check.id, monitor);
    this.#inherited.delete(check.id);
    this.#around.onChange();
  }

  /** A group's check that names no task is a matter for the main ones. */
  #announce({ check: { TaskName } }: ResolvedCheck, from: CheckStatus, now: CheckState): void {
    const event = checkChanged(from, now);
    for (const [name, task] of this.#tasks) if (event && (TaskName ? name === TaskName : task.isMain)) task.emit(event);
    this.#around.onChange();
  }

  #drop(isUnwanted: (target: ResolvedCheck) => boolean): void {
    for (const [id, monitor] of this.#monitors) {
      if (!isUnwanted(monitor.target)) continue;
      monitor.stop();
      this.#monitors.delete(id);
      this.#around.onChange();
    }
  }
}
