import { rmSync } from 'node:fs';
import { messageOf } from '../../base/errors.ts';
import { type Nanos, SECOND } from '../../base/time.ts';
import type { Task } from '../../jobspec/types.ts';
import { type Allocation, groupOf, isUnknown, isWanted } from '../../model/allocations/allocation.ts';
import type { AllocationReport, Assignment } from '../../model/allocations/assignment.ts';
import type { RestartRequest } from '../../model/allocations/restart.ts';
import { isPoststop } from '../../model/allocations/task-roles.ts';
import type { AllocationUsage } from '../../model/allocations/usage.ts';
import type { NodeFingerprint } from '../../model/nodes/node.ts';
import { shortId } from '../../model/record.ts';
import { AllocationChecks } from '../checks/allocation-checks.ts';
import type { ResolvedCheck } from '../checks/resolve-checks.ts';
import { unwatchedChecks } from '../checks/unwatched-checks.ts';
import type { MountLedger } from '../csi/mount-ledger.ts';
import type { PluginRegistry } from '../csi/plugin-registry.ts';
import type { ExecRequest, ExecSession } from '../drivers/driver.ts';
import { allocationFolders } from '../folders.ts';
import { type AllocationContext, combined, runHooks, runPrestart } from '../hooks/hook.ts';
import { ALLOCATION_HOOKS } from '../hooks/order.ts';
import type { Machine } from '../machine.ts';
import { AllocationNetwork } from '../network/allocation-network.ts';
import { Reporter } from '../reporter.ts';
import type { ServerLink } from '../server-link.ts';
import { failedToStart, reconnected } from '../task/events.ts';
import { notMeantToRun, restartAskedFor, restartForCheck } from '../task/restart.ts';
import { TaskRunner, type TaskSurroundings } from '../task/runner.ts';
import { StartFailure } from '../task/start-failure.ts';
import { Bell, endsWithin, sharedController, sleep } from '../waiting.ts';
import { clientStatusOf } from './client-status.ts';
import { TaskCrew } from './crew.ts';
import { ServiceCatalog } from './service-catalog.ts';
import { SharedSetUp } from './shared-set-up.ts';
import { StuckWatch } from './stuck-watch.ts';

/** A server that cannot write holds up a stop for no longer than this. */
const LONGEST_WAIT_FOR_REPORT: Nanos = 3 * SECOND;

/** What an allocation has of its node. */
export interface AllocationSurroundings {
  readonly machine: Machine;
  readonly recordsFolder: string;
  readonly server: ServerLink;
  readonly plugins: PluginRegistry;
  readonly ledger: MountLedger;
  node(): NodeFingerprint;
  onChange(): void;
}

/** Runs one allocation's hooks and tasks, and tells the server how they stand. */
export class AllocationRunner {
  /** Resolves when nothing of it runs and the server knows, or when it is released. */
  readonly done: Promise<void>;
  readonly checks: AllocationChecks;
  readonly #around: AllocationSurroundings;
  readonly #crew: TaskCrew;
  readonly #watch: StuckWatch;
  readonly #catalog = new ServiceCatalog(() => this.#changed());
  readonly #network: AllocationNetwork;
  readonly #reporter: Reporter;
  readonly #released = sharedController();
  readonly #unwanted = sharedController();
  /** Aborts when not even its poststop tasks are to run. */
  readonly #halted = sharedController();
  readonly #tasksOver = new AbortController();
  readonly #assigned = new Bell();
  readonly #setUp = new SharedSetUp(async () => {
    const unwanted = (this.#isEnding ? this.#halted : this.#unwanted).signal;
    if (!unwanted.aborted) await runPrestart(ALLOCATION_HOOKS, { ...this.#context(), unwanted });
  });
  #assignment: Assignment;
  #isEnding = false;
  #isAbandoned = false;
  #isPrepared = false;
  #prekill: Promise<void> | undefined;

  constructor(assignment: Assignment, around: AllocationSurroundings) {
    const { machine } = around;
    const released = this.#released.signal;
    this.#assignment = assignment;
    this.#around = around;
    this.#watch = new StuckWatch(machine, () => this.allocation);
    this.#reporter = new Reporter({
      subject: `allocation ${shortId(this.allocation.ID)}`,
      send: () => around.server.reportAllocation(this.#report()),
      lull: machine.lull,
      clock: machine.clock,
      log: machine.log,
      released,
    });
    this.#network = new AllocationNetwork({
      machine,
      recordsFolder: around.recordsFolder,
      released,
      allocation: () => this.allocation,
      node: around.node,
      onChange: () => void this.refresh(),
    });
    this.checks = new AllocationChecks(this.allocation.Checks, {
      clock: machine.clock,
      onChange: () => this.#changed(),
      onLimit: (check) => this.#restartUnhealthy(check),
    });
    const tasks = groupOf(this.allocation).Tasks.map((task) => new TaskRunner(task.Name, this.#surroundingsOf(task)));
    this.#crew = new TaskCrew(tasks, () => this.#stopIfOver());
    if (isUnknown(this.allocation)) for (const task of tasks) task.emit(reconnected);
    if (!isWanted(this.allocation) || this.#watch.stuck) this.stop();
    this.done = this.#run().catch((error) => {
      if (!released.aborted) machine.log.error(`Cannot run allocation ${this.allocation.ID}`, error);
    });
  }

  get allocation(): Allocation {
    return this.#assignment.allocation;
  }

  /** A stop that gave up on an engine that is away has left its task running. */
  get mayRunTasks(): boolean {
    return !this.#tasksOver.signal.aborted || this.#crew.mayAnyBeRunning;
  }

  hasTaskEnded(name: string): boolean {
    return !this.#crew.tasks.some((task) => task.name === name && task.state.State !== 'dead');
  }

  update(assignment: Assignment): void {
    const before = this.allocation;
    this.#assignment = assignment;
    this.#assigned.ring();
    if (!isWanted(this.allocation)) this.stop();
    else if (differsForTasks(before, this.allocation)) void this.refresh();
  }

  /** Lets the hooks catch up with a change to the allocation or the node. No task is disturbed. */
  async refresh(): Promise<void> {
    if (!this.#isPrepared || this.#unwanted.signal.aborted) return;
    await runHooks(ALLOCATION_HOOKS, 'updated', this.#context(), this.#around.machine.log);
    await this.#crew.notify('updated');
  }

  /** Resolves when the tasks' present runs are over, and the server knows. */
  async restart(request: RestartRequest): Promise<void> {
    if (this.#unwanted.signal.aborted || this.#crew.haveAllEnded) throw notMeantToRun();
    await this.#crew.restart(restartAskedFor(this.#crew.tasks, request));
    await this.#context().reported();
  }

  /** Without a name, it signals every task that runs. */
  async signal(taskName: string | undefined, signal: NodeJS.Signals): Promise<void> {
    await Promise.all(this.#crew.running(taskName).map((task) => task.signal(signal, '')));
  }

  async exec(taskName: string, request: ExecRequest): Promise<ExecSession> {
    return this.#crew.running(taskName)[0].exec(request);
  }

  /** Ends it for good. Its poststop tasks then run. */
  stop(): void {
    if (!this.#isEnding) void this.#watch.watchStop(this.#crew.tasks, this.#tasksOver.signal);
    this.#isEnding = true;
    this.#unwanted.abort();
    this.#assigned.ring();
  }

  /** Ends it for good, and runs nothing more. */
  abandon(): void {
    this.#isAbandoned = true;
    this.stop();
    this.#halted.abort();
  }

  /** Stops its tasks, but leaves them pending, for the next agent to start. */
  suspend(): void {
    this.#unwanted.abort();
    this.#halted.abort();
    this.#assigned.ring();
  }

  /** Lets go, and leaves its tasks running. */
  release(): void {
    this.#released.abort();
    this.checks.close();
    this.#tasksOver.abort();
    this.suspend();
  }

  usage(): Promise<AllocationUsage> {
    return this.#crew.usage(this.#around.machine.clock);
  }

  async #run(): Promise<void> {
    const { machine, recordsFolder } = this.#around;
    while (!this.#assignment.mayStart && !this.#crew.mayAnyBeRunning && !this.#unwanted.signal.aborted) {
      await this.#assigned.wait();
    }
    await machine.takeTurn();
    this.#released.signal.throwIfAborted();
    await this.#prepare();
    await this.#crew.run();
    this.#tasksOver.abort();
    this.#released.signal.throwIfAborted();
    await runHooks(ALLOCATION_HOOKS, 'exited', this.#context(), machine.log);
    await this.#reporter.report();
    this.#released.signal.throwIfAborted();
    if (this.#crew.haveAllEnded) rmSync(recordsFolder, { recursive: true, force: true });
  }

  #restartUnhealthy(check: ResolvedCheck): void {
    if (this.#unwanted.signal.aborted) return;
    this.#crew
      .restart(restartForCheck(this.#crew.tasks, check))
      .catch((error) =>
        this.#around.machine.log.warn(`Cannot restart allocation ${this.allocation.ID}: ${messageOf(error)}`),
      );
  }

  async #prepare(): Promise<void> {
    this.#stopIfOver();
    if (this.#isEnding && !this.#crew.owesPoststop) this.abandon();
    if (!this.#crew.mayAnyBeRunning) this.checks.forgetInherited();
    // A failure is kept for the tasks that are to start. Those that an earlier agent started are not disturbed by it.
    await this.#setUp.attempt().catch((error) => {
      if (!this.#crew.mayAnyBeRunning || !(error instanceof StartFailure)) return;
      this.#crew.emit(failedToStart(error));
      this.#setUp.forget();
    });
    if (this.#isEnding && !this.#crew.owesPoststop) this.abandon();
    if (!this.#unwanted.signal.aborted) await this.#crew.notify('poststart');
    // Only its poststop tasks are left to start, and the services that were just rebuilt must not be reported.
    else if (!this.#halted.signal.aborted) await this.#runPrekillOnce();
    this.checks.forgetInherited();
    this.#isPrepared = true;
    this.#changed();
  }

  #stopIfOver(): void {
    if (!this.#isEnding && this.#crew.announceEnding()) this.stop();
  }

  #surroundingsOf(task: Task): TaskSurroundings {
    const { machine, recordsFolder } = this.#around;
    const outlastsStop = isPoststop(task);
    const unwanted = (outlastsStop ? this.#halted : this.#unwanted).signal;
    return {
      machine,
      recordsFolder,
      released: this.#released.signal,
      unwanted,
      isEnding: () => (outlastsStop ? this.#isAbandoned : this.#isEnding),
      clearedToStart: async (runner) => {
        await this.#crew.turnToStart(runner, unwanted);
        if (outlastsStop && !this.#setUp.isDone && !this.#crew.owesPoststop) this.abandon();
        if (!unwanted.aborted) await this.#setUp.require();
        if (outlastsStop && !unwanted.aborted) await this.#runPrekillOnce();
      },
      clearedToKill: async (runner) => {
        await this.#runPrekillOnce();
        await this.#crew.turnToStop(runner, this.allocation, machine.clock);
        await machine.takeTurnToStop();
      },
      allocation: () => this.allocation,
      context: () => this.#context(),
      supplies: () => ALLOCATION_HOOKS.map((hook) => hook.supplies?.(this.#context()) ?? {}).reduce(combined, {}),
      onChange: () => this.#changed(),
      onFailure: () => this.#stopIfOver(),
      onStuck: (runner) => {
        this.#watch.declare(runner);
        this.#stopIfOver();
      },
    };
  }

  #runPrekillOnce(): Promise<void> {
    if (this.#released.signal.aborted) return Promise.resolve();
    this.#prekill ??= runHooks(ALLOCATION_HOOKS, 'prekill', this.#context(), this.#around.machine.log);
    return this.#prekill;
  }

  /**
   * A report is the whole truth, so none is made before the hooks have rebuilt the services of tasks that run on.
   * The report that ends the allocation waits for the hooks too.
   */
  #changed(): void {
    this.#crew.changes.lookAgain();
    this.#around.onChange();
    if (this.#isPrepared && !this.#crew.haveAllEnded) void this.#reporter.report();
  }

  #report(): AllocationReport {
    const [TaskStates, Stuck] = [this.#crew.states, this.#watch.stuck];
    return {
      ID: this.allocation.ID,
      ...clientStatusOf(Object.values(TaskStates)),
      TaskStates,
      Services: Stuck ? [] : this.#catalog.instances,
      ...(Stuck && !this.#crew.haveAllEnded && { Stuck }),
      Checks: this.checks.statesWith(unwatchedChecks(this.allocation, TaskStates)),
      NetworkStatus: this.#network.status,
    };
  }

  #context(): AllocationContext {
    const { machine, server, plugins, ledger, recordsFolder } = this.#around;
    const { clock, allocationsFolder } = machine;
    return {
      machine,
      server,
      plugins,
      ledger,
      recordsFolder,
      unwanted: this.#unwanted.signal,
      released: this.#released.signal,
      isEnding: () => this.#isEnding,
      emit: (happening) => this.#crew.emit(happening),
      allocation: this.allocation,
      node: this.#around.node(),
      folders: allocationFolders(allocationsFolder, this.allocation.ID),
      network: this.#network,
      hostVolumes: this.#assignment.hostVolumes ?? [],
      csiVolumes: this.#assignment.csiVolumes ?? [],
      forbidsExec: this.#assignment.forbidsExec ?? false,
      inheritance: this.#assignment.inheritance,
      catalog: this.#catalog,
      checks: this.checks,
      isTakenOver: this.#crew.mayAnyBeRunning,
      reported: async () => void (await endsWithin(clock, LONGEST_WAIT_FOR_REPORT, this.#reporter.report())),
      pause: (duration) => sleep(clock, duration, this.#tasksOver.signal),
    };
  }
}

const differsForTasks = (before: Allocation, after: Allocation): boolean =>
  before.AllocModifyIndex !== after.AllocModifyIndex ||
  before.Job.Version !== after.Job.Version ||
  before.DeploymentStatus?.Canary !== after.DeploymentStatus?.Canary;
