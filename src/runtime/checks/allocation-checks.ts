import type { CheckResults, CheckState, CheckStates } from '../../model/check.ts';
import { CheckMonitor, type MonitorSurroundings } from './check-monitor.ts';
import type { ResolvedCheck } from './resolve-checks.ts';

/** The checks that one allocation runs now. */
export class AllocationChecks {
  readonly #monitors = new Map<string, CheckMonitor>();
  readonly #inherited: Map<string, CheckState>;
  readonly #around: MonitorSurroundings;
  #isClosed = false;

  /** `inherited` is what the server last heard, so that a new agent carries on where the last one stopped. */
  constructor(inherited: CheckStates | undefined, around: MonitorSurroundings) {
    this.#inherited = new Map(Object.entries(inherited ?? {}));
    this.#around = around;
  }

  get states(): CheckStates | undefined {
    if (this.#monitors.size === 0) return undefined;
    return Object.fromEntries([...this.#monitors].map(([id, { state }]) => [id, state]));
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

  /** Any task may be the one that answers for a service of the group. */
  noteTaskStart(): void {
    for (const monitor of this.#monitors.values()) if (monitor.target.task === undefined) monitor.expectStart();
  }

  /** Ends all of them for good. */
  close(): void {
    this.#isClosed = true;
    this.#drop(() => true);
  }

  #add(check: ResolvedCheck): void {
    this.#monitors.set(check.id, new CheckMonitor(check, this.#inherited.get(check.id), this.#around));
    this.#inherited.delete(check.id);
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
