import { rmSync } from 'node:fs';
import { type Nanos, SECOND } from '../../base/time.ts';
import type { Job, Task } from '../../jobspec/types.ts';
import { type Allocation, groupOf } from '../../model/allocations/allocation.ts';
import type { TaskState } from '../../model/allocations/task-state.ts';
import type { TaskUsage } from '../../model/allocations/usage.ts';
import type { Role } from '../allocation/lifecycle.ts';
import {
  DriverAway,
  type ExecRequest,
  type ExecSession,
  type OwnAddress,
  type Run,
  type RunningTask,
  type TaskExit,
} from '../drivers/driver.ts';
import { makeEmptyFolder } from '../folders.ts';
import { type AllocationContext, runHooks, runPrestart, type Supplies } from '../hooks/hook.ts';
import type { Machine } from '../machine.ts';
import { asRun } from '../mesh/proxy-task.ts';
import { killTask, STUCK_GRACE, stopsWithin } from '../stopping.ts';
import { endsWithin, sharedController, sleep, whenAborted } from '../waiting.ts';
import * as events from './events.ts';
import { TaskJournal } from './journal.ts';
import { TaskKit } from './kit.ts';
import { driverNamed, killSignalOf, logLimitsOf } from './launch.ts';
import { aftermathOf, hasSucceeded, notingExit, verdictOn } from './outcome.ts';
import {
  amendingRun,
  beginningRun,
  delayLeft,
  endingRun,
  failing,
  finishing,
  noting,
  notingContainerHealth,
  type RecordChange,
  type RestartOrder,
  type RunRecord,
  recordToGoOnFrom,
  running,
  runOf,
  waiting,
} from './record.ts';
import { savedTaskRecord } from './record-file.ts';
import { notRunning, orderingRestart } from './restart.ts';
import { asStartFailure } from './start-failure.ts';
import { measureTask } from './usage.ts';

const RETRY_DELAY_AFTER_BUG: Nanos = 5 * SECOND;
const LONGEST_WAIT_FOR_HEALTH: Nanos = 2 * SECOND;
const LOST: TaskExit = { code: -1, signal: 0, message: 'The task is gone and left no exit code' };

/** What a task has of its allocation. */
export interface TaskSurroundings {
  readonly machine: Machine;
  readonly recordsFolder: string;
  readonly released: AbortSignal;
  /** Aborts when the task is to stop, or is released. It does not start after that. */
  readonly unwanted: AbortSignal;
  /** Resolves when its turn has come, or it is unwanted. Rejects if its allocation cannot be set up. */
  clearedToStart(task: TaskRunner): Promise<void>;
  clearedToKill(task: TaskRunner): Promise<void>;
  /** Whether it is stopping for good, rather than until the cluster is up again. */
  isEnding(): boolean;
  allocation(): Allocation;
  context(): AllocationContext;
  supplies(): Supplies;
  onChange(): void;
  onFailure(): void;
  /** The task has failed, because it cannot be got out of the way of its next start. */
  onStuck(task: TaskRunner): void;
}

/** Sees one task through its starts, restarts and stop. Each step follows from the record alone. */
export class TaskRunner {
  readonly name: string;
  /** As it was when this runner took the task on: an update in place does not move it to another stage. */
  readonly role: Role;
  readonly #around: TaskSurroundings;
  readonly #journal: TaskJournal;
  readonly #kit: TaskKit;
  /** Aborts once a run that an earlier agent began has been looked for. */
  readonly #takeOver = sharedController();
  #running: RunningTask | undefined;

  constructor(name: string, around: TaskSurroundings) {
    const {
      machine: { clock, log },
      recordsFolder: folder,
      released,
      onChange,
    } = around;
    const reported = around.allocation().TaskStates?.[name];
    const record = recordToGoOnFrom(name, savedTaskRecord(folder, name), reported, clock.now());
    this.name = name;
    this.#around = around;
    this.role = this.task;
    this.#journal = new TaskJournal(record, { folder, clock, log, released, onChange });
    this.#kit = new TaskKit(this, around);
    if (!this.mayBeRunning) this.#takeOver.abort();
  }

  get task(): Task {
    const allocation = this.#around.allocation();
    const group = groupOf(allocation);
    const task = group.Tasks.find(({ Name }) => Name === this.name);
    if (!task) throw new Error(`allocation ${allocation.ID} has no task ${this.name}`);
    return asRun(task, group);
  }

  get state(): TaskState {
    return this.#journal.record.state;
  }

  get mayBeRunning(): boolean {
    return this.#journal.record.run !== null;
  }

  get isRestarting(): boolean {
    return Boolean(this.#journal.record.run?.restart);
  }

  readonly emit = (happening: events.Happening): void => this.#journal.update(noting(happening));

  /** Throws unless the order is on disk. The promise resolves when the present run is over. */
  restart(order: RestartOrder): Promise<void> {
    this.#journal.commit(orderingRestart(order));
    return this.#journal.until(({ run }) => !run?.restart);
  }

  /** Until then, a task that is taken over cannot be signalled or entered. */
  inHand(): Promise<void> {
    return whenAborted(this.#takeOver.signal);
  }

  async signal(name: NodeJS.Signals, reason: string): Promise<void> {
    if (!this.#running) throw notRunning(this.name);
    this.emit(events.signaling(name, reason));
    await this.#running.signal(name);
  }

  async exec(request: ExecRequest): Promise<ExecSession> {
    if (!this.#running) throw notRunning(this.name);
    return this.#running.exec(this.#kit.launch(), request);
  }

  async ownAddress(): Promise<OwnAddress | undefined> {
    return this.#running?.ownAddress?.();
  }

  /** Its allocation then stops, and the task with it. */
  fail(reason: string): void {
    if (this.state.State === 'dead' || this.state.Failed) return;
    this.#journal.update(noting(events.failedBy(reason)), failing);
    this.#around.onFailure();
  }

  /** Does nothing unless the task is running, and meant to go on. */
  async notify(moment: 'poststart' | 'updated'): Promise<void> {
    const { exit, restart } = this.#journal.record.run ?? {};
    if (this.state.State === 'running' && exit === undefined && !restart) await this.#runHooks(moment);
  }

  async usage(): Promise<TaskUsage | undefined> {
    const { clock, facts } = this.#around.machine;
    return this.#running && measureTask(this.#running, clock, facts.coreMhz);
  }

  /** Resolves when the task has ended, has been stopped until the cluster's next start, or is released. */
  run(): Promise<void> {
    return this.#kit.during(() => this.#live().finally(() => this.#takeOver.abort()));
  }

  async #live(): Promise<void> {
    const { machine, released, unwanted, isEnding } = this.#around;
    while (this.state.State !== 'dead' && !released.aborted) {
      try {
        const { run } = this.#journal.record;
        if (run) await this.#seeThrough(run);
        else if (!unwanted.aborted) await this.#start();
        else if (isEnding()) this.#journal.update(finishing);
        else return;
      } catch (error) {
        if (released.aborted) return;
        if (error instanceof DriverAway) return this.#journal.update(waiting);
        machine.log.error(`Lost hold of task "${this.name}"; trying again`, error);
        await sleep(machine.clock, RETRY_DELAY_AFTER_BUG, released);
        this.#running = undefined;
      }
    }
  }

  async #start(): Promise<void> {
    const { machine, unwanted } = this.#around;
    const delay = delayLeft(this.#journal.record, machine.clock.now());
    if (delay > 0) await sleep(machine.clock, delay, unwanted);
    try {
      await this.#around.clearedToStart(this);
      unwanted.throwIfAborted();
      const context = this.#kit.context();
      await runPrestart(this.#kit.hooks, context);
      const driver = driverNamed(machine, context.task.Driver);
      const launch = this.#kit.launch();
      const record = {
        driver: context.task.Driver,
        logs: logLimitsOf(context.task),
        bootId: machine.platform.bootId,
        kill: { signal: killSignalOf(machine, context.task), timeout: context.task.KillTimeout },
      };
      this.#journal.commit(beginningRun(record));
      const run = this.#runOf(record);
      // A power failure can take the record of a run, and leave its folder.
      makeEmptyFolder(run.folder);
      this.#running = await driver.start(run, launch);
    } catch (error) {
      if (error instanceof DriverAway) throw error;
      if (unwanted.aborted) return this.#endRun();
      const failure = asStartFailure(error);
      const outcome = failure.mayPass ? 'failed' : 'unrecoverable';
      this.#endRun(noting(events.failedToStart(failure)), verdictOn(this.task, outcome));
    }
  }

  /** Takes a run from wherever it stands to its end, and decides what follows. */
  async #seeThrough(record: RunRecord): Promise<void> {
    const task = this.#running ?? (await driverNamed(this.#around.machine, record.driver).recover(this.#runOf(record)));
    if (record.exit === undefined) this.#running = task;
    this.#takeOver.abort();
    if (record.exit === undefined) {
      // A task that was gone when we came is not to blame. One that is lost while we watch may have done it itself.
      const exit = task && ((await this.#supervise(task)) ?? LOST);
      this.#journal.update(
        ...notingExit(exit, this.task, this.#job, record.bootId !== this.#around.machine.platform.bootId),
      );
    }
    await this.#runHooks('exited');
    // Until the record has the exit code, what is about to be destroyed is all that shows that the work was done.
    await this.#journal.untilSaved(this.#around.unwanted);
    if (task) await this.#destroy(task, record);
    this.#running = undefined;
    this.#endRun(...aftermathOf(this.#journal.record, this.task, this.#job, this.#around.isEnding()));
  }

  async #supervise(task: RunningTask): Promise<TaskExit | undefined> {
    const over = new AbortController();
    const exited = task.exited.finally(() => over.abort());
    exited.catch(() => {});
    const firstLook = task.watchHealth?.((news) => this.#journal.update(notingContainerHealth(news)));
    if (this.state.State !== 'running') {
      // A task that runs and has no health of its own reads as healthy.
      if (firstLook) await endsWithin(this.#around.machine.clock, LONGEST_WAIT_FOR_HEALTH, firstLook);
      this.#journal.update(running);
      await this.#runHooks('poststart');
    }
    await Promise.race([
      exited,
      whenAborted(this.#around.unwanted, over.signal).then(() => this.#around.clearedToKill(this)),
      this.#journal.until(({ run }) => Boolean(run?.restart), over.signal),
    ]);
    if (!over.signal.aborted) await this.#runHooks('prekill', over.signal);
    if (!over.signal.aborted) await this.#kill(task);
    return exited;
  }

  async #kill(running: RunningTask): Promise<void> {
    const task = this.task;
    const news = this.isRestarting ? [] : [noting(events.killing(task.KillTimeout))];
    this.#journal.update(amendingRun({ isInterrupted: true }), ...news);
    const signal = killSignalOf(this.#around.machine, task);
    await this.#orStuck(task.KillTimeout, killTask(running, signal, task.KillTimeout, this.#around.machine.clock));
  }

  async #destroy(task: RunningTask, record: RunRecord): Promise<void> {
    const { machine, unwanted } = this.#around;
    const output = task.catchUp?.(unwanted);
    // A long log is no sign of being stuck, as long as the driver answers.
    while (output && !(await endsWithin(machine.clock, STUCK_GRACE, output)))
      if (driverNamed(machine, record.driver).health().state !== 'healthy') break;
    await this.#orStuck(0, task.destroy());
  }

  /** An allocation that is stopping keeps its own watch, and work that has succeeded must not be done again. */
  async #orStuck(allowed: Nanos, removal: Promise<void>): Promise<void> {
    const { machine, unwanted, onStuck } = this.#around;
    if ((await stopsWithin(machine, allowed + STUCK_GRACE, removal)) || unwanted.aborted) return removal;
    if (hasSucceeded(this.#journal.record, this.task, this.#job)) return removal;
    this.#journal.update(failing);
    onStuck(this);
    return removal;
  }

  #endRun(...changes: RecordChange[]): void {
    const { run } = this.#journal.record;
    this.#journal.update(endingRun, ...changes);
    if (run) rmSync(this.#runOf(run).folder, { recursive: true, force: true });
  }

  #runOf(record: RunRecord): Run {
    const { recordsFolder, released, unwanted, isEnding } = this.#around;
    const { allocation, folders } = this.#around.context();
    const announce = (message: string): void => this.emit(events.driverMessage(message));
    return runOf(this.#journal.record, record, {
      allocationId: allocation.ID,
      recordsFolder,
      logsFolder: folders.logs,
      released,
      announce,
      mayPostpone: () => unwanted.aborted && !isEnding(),
    });
  }

  #runHooks(moment: 'poststart' | 'updated' | 'prekill' | 'exited', over?: AbortSignal): Promise<void> {
    return runHooks(this.#kit.hooks, moment, this.#kit.context(over), this.#around.machine.log);
  }

  get #job(): Job {
    return this.#around.allocation().Job;
  }
}
