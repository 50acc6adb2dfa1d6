import { EventEmitter } from 'node:events';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf, UserError } from '../base/errors.ts';
import { type Nanos, SECOND } from '../base/time.ts';
import { commandIn } from '../model/access/namespace.ts';
import { type Allocation, groupOf, hasEnded } from '../model/allocations/allocation.ts';
import type { Assignment, Assignments } from '../model/allocations/assignment.ts';
import type { LogChunk, LogRequest } from '../model/allocations/logs.ts';
import type { RestartRequest } from '../model/allocations/restart.ts';
import type { AllocationUsage, HostUsage } from '../model/allocations/usage.ts';
import type { LocalNode } from '../model/nodes/local-node.ts';
import type { DynamicMeta, NodeMeta } from '../model/nodes/node-meta.ts';
import { shortId } from '../model/record.ts';
import type { CheckResults } from '../model/services/check.ts';
import type { CsiController } from '../model/volumes/csi-calls.ts';
import { pluginBlocksOf, runsPlugin } from '../model/volumes/csi-plugin.ts';
import { signalNamed } from '../system/signals.ts';
import { AllocationRunner } from './allocation/runner.ts';
import { type Activity, FolderBrowser } from './browse/folder-browser.ts';
import { LONGEST_WAIT_FOR_UNMOUNT, MountLedger } from './csi/mount-ledger.ts';
import { PluginRegistry } from './csi/plugin-registry.ts';
import { dropMountsOf } from './csi/staging-folders.ts';
import type { ExecRequest, ExecSession } from './drivers/driver.ts';
import { namesIn } from './files.ts';
import { type AllocationFolders, allocationFolders, fileNameOf, recordsFolder } from './folders.ts';
import { measureHostUsage } from './host/host-usage.ts';
import { assertNotCollected, readLogs } from './logs/read-logs.ts';
import type { Machine } from './machine.ts';
import { removeOrphan } from './orphans.ts';
import { Registration } from './registration.ts';
import type { ServerLink } from './server-link.ts';
import { stopsWithin, timeToStop } from './stopping.ts';
import { notMeantToRun } from './task/restart.ts';
import { totalUsage } from './task/usage.ts';
import { endsWithin, sharedController } from './waiting.ts';

/** How long past its own delays and timeouts an allocation may take to stop. */
const STOP_GRACE: Nanos = 15 * SECOND;
/** Of a larger batch of new allocations the rest are taken on in turns, since each costs a quarter of a millisecond. */
const TAKEN_ON_AT_ONCE = 20;

/** Resolves once the node is registered. It then takes over its running tasks, and runs what it is assigned. */
export async function startNode(machine: Machine, settings: LocalNode, server: ServerLink): Promise<NodeRunner> {
  const node = new NodeRunner(await machineOf(machine, settings), settings, server);
  try {
    await node.open();
  } catch (error) {
    node.close();
    throw error;
  }
  return node;
}

export const machineOf = async (host: Machine, { DockerHost }: LocalNode): Promise<Machine> =>
  DockerHost ? host.withEngineAt(DockerHost) : host;

export class NodeRunner {
  readonly #machine: Machine;
  readonly #server: ServerLink;
  readonly #registration: Registration;
  readonly #recordsFolder: string;
  readonly #plugins = new PluginRegistry();
  readonly #ledger: MountLedger;
  /** One that has ended stays until a view leaves it out, so that a view from before its end cannot start it again. */
  readonly #runners = new Map<string, AllocationRunner>();
  /** New allocations that wait for their turn to get a runner. */
  readonly #queued = new Map<string, Assignment>();
  readonly #suspended = new WeakSet<AllocationRunner>();
  readonly #released = sharedController();
  /** Aborts when the server is to hear no more of the node itself. */
  readonly #unlisted = new AbortController();
  /** Emits an allocation's id when its tasks may have changed. */
  readonly #changes = new EventEmitter().setMaxListeners(0);
  #orphanRemoval: Promise<unknown> | undefined;
  #orphanWait: Promise<unknown> | undefined;
  #appliedIndex = -1;
  #stopWatching = (): void => {};

  constructor(machine: Machine, settings: LocalNode, server: ServerLink) {
    this.#machine = machine;
    this.#server = server;
    this.#registration = new Registration(machine, settings, server, this.#plugins);
    this.#recordsFolder = recordsFolder(machine.allocationsFolder, settings.ID);
    this.#ledger = new MountLedger({
      machine,
      nodeId: settings.ID,
      plugins: this.#plugins,
      released: this.#released.signal,
      isInUse: (id) => this.#runners.get(id)?.mayRunTasks ?? existsSync(join(this.#recordsFolder, fileNameOf(id))),
    });
  }

  async open(): Promise<void> {
    await this.#registration.open(this.#unlisted.signal, () => {
      for (const runner of this.#runners.values()) void runner.refresh();
    });
    this.#stopWatching = this.#server.watchAssignments(this.#registration.fingerprint.ID, (view) => this.#apply(view));
  }

  meta(): NodeMeta {
    return this.#registration.meta;
  }

  setDynamicMeta(meta: DynamicMeta): Promise<void> {
    return this.#registration.setDynamicMeta(meta);
  }

  hostUsage(): Promise<HostUsage> {
    return measureHostUsage(this.#machine);
  }

  async allocationUsage({ ID }: Allocation): Promise<AllocationUsage> {
    return this.#runners.get(ID)?.usage() ?? totalUsage({}, this.#machine.clock.now());
  }

  allocationChecks({ ID }: Allocation): CheckResults {
    return this.#runners.get(ID)?.checks.results ?? null;
  }

  async restartTasks(allocation: Allocation, request: RestartRequest): Promise<void> {
    const runner = this.#runners.get(allocation.ID);
    if (!runner) throw notMeantToRun();
    if (await endsWithin(this.#machine.clock, timeToStop(allocation) + STOP_GRACE, runner.restart(request))) return;
    throw new UserError(`A task of ${allocation.Name} has not stopped. It restarts once it has.`, {
      code: 'unavailable',
      why: 'Its process will not die, or the Docker engine does not answer.',
      next: `Replace it with: ${commandIn(allocation.Namespace, 'alloc stop', shortId(allocation.ID))}`,
    });
  }

  async signalTasks(allocation: Allocation, task: string | undefined, signalName: string): Promise<void> {
    await this.#runnerOf(allocation).signal(task, signalNamed(signalName));
  }

  async exec(allocation: Allocation, task: string, request: ExecRequest): Promise<ExecSession> {
    try {
      return await this.#runnerOf(allocation).exec(task, request);
    } catch (cause) {
      if (cause instanceof UserError) throw cause;
      throw new UserError(`Cannot run the command in task "${task}": ${messageOf(cause)}`, { code: 'failed', cause });
    }
  }

  readLogs(allocation: Allocation, request: LogRequest, signal: AbortSignal): AsyncIterable<LogChunk> {
    const folder = this.#foldersOf(allocation).logs;
    return readLogs({ folder, ...this.#activityOf(allocation, [request.task]) }, request, signal);
  }

  files(allocation: Allocation): FolderBrowser {
    const tasks = groupOf(allocation).Tasks.map(({ Name }) => Name);
    return new FolderBrowser(this.#foldersOf(allocation), this.#activityOf(allocation, tasks));
  }

  csiController(pluginId: string): CsiController | undefined {
    return this.#plugins.healthy('controller', pluginId)?.connection.controller;
  }

  async releaseVolumes(allocationId: string, volumeIds: readonly string[]): Promise<void> {
    await this.#ledger.release(allocationId, volumeIds);
  }

  /**
   * Stops the tasks that are due, and reports those still wanted as pending: the next agent starts them in place.
   * The node takes no more work. Rejects, when the others have stopped, if some allocation will not.
   */
  async stopTasks(isDue = (_allocation: Allocation) => true): Promise<void> {
    const { clock } = this.#machine;
    this.#takeNoMore();
    const stuck: string[] = [];
    const stop = async (runner: AllocationRunner): Promise<void> => {
      const { allocation, done } = runner;
      if (this.#suspended.has(runner) || !isDue(allocation)) return;
      this.#suspended.add(runner);
      if (runsPlugin(allocation)) await this.#letPluginsFinish(allocation);
      runner.suspend();
      if (!(await stopsWithin(this.#machine, timeToStop(allocation) + STOP_GRACE, done)))
        stuck.push(`${allocation.Name} (${shortId(allocation.ID)})`);
    };
    this.#orphanWait ??= endsWithin(clock, STOP_GRACE, Promise.resolve(this.#orphanRemoval));
    await Promise.all([...[...this.#runners.values()].map(stop), this.#orphanWait]);
    if (stuck.length === 0) return;
    throw new UserError(`Cannot stop ${stuck.join(', ')}.`, {
      code: 'unavailable',
      why: 'A process will not die, the Docker engine does not answer, or the state cannot be written.',
    });
  }

  /** For a node that the server has forgotten. Resolves once its last task is gone, however long that takes. */
  async retire(): Promise<void> {
    this.#takeNoMore();
    this.#unlisted.abort();
    const runners = [...this.#runners.values()];
    for (const runner of runners) runner.abandon();
    await Promise.all([...runners.map(({ done }) => done), this.#orphanRemoval]);
    await dropMountsOf(this.#machine, this.#registration.fingerprint.ID);
  }

  /** Lets go. Tasks run on, and nothing here keeps the process alive. */
  close(): void {
    this.#takeNoMore();
    this.#unlisted.abort();
    this.#released.abort();
    for (const runner of this.#runners.values()) runner.release();
    this.#wakeLogReaders();
  }

  #takeNoMore(): void {
    this.#stopWatching();
    this.#queued.clear();
  }

  /** A plugin that this agent has only just taken over has not yet been asked to unmount anything. */
  async #letPluginsFinish(allocation: Allocation): Promise<void> {
    const pluginIds = pluginBlocksOf(groupOf(allocation)).map(({ ID }) => ID);
    await endsWithin(this.#machine.clock, LONGEST_WAIT_FOR_UNMOUNT, this.#ledger.whenSwept(pluginIds));
  }

  #runnerOf({ ID, Name }: Allocation): AllocationRunner {
    const runner = this.#runners.get(ID);
    if (runner) return runner;
    throw new UserError(`Allocation ${shortId(ID)} of ${Name} is not running.`, { code: 'conflict' });
  }

  #foldersOf(allocation: Allocation): AllocationFolders {
    const folders = allocationFolders(this.#machine.allocationsFolder, allocation.ID);
    assertNotCollected(allocation, folders);
    return folders;
  }

  /** For whoever follows what these tasks write. */
  #activityOf(allocation: Allocation, tasks: readonly string[]): Activity {
    const { ID, CreateIndex } = allocation;
    const hasTaskEnded = (task: string): boolean =>
      this.#runners.get(ID)?.hasTaskEnded(task) ??
      (hasEnded(allocation) || (this.#appliedIndex >= CreateIndex && !this.#queued.has(ID)));
    return {
      hasEnded: () => {
        if (tasks.every(hasTaskEnded)) return true;
        // They may run on unseen, so a follower must not be left to think that they have ended.
        if (this.#released.signal.aborted) throw new UserError('The node has stopped.', { code: 'unavailable' });
        return false;
      },
      onChange: (listener) => {
        this.#changes.on(ID, listener);
        return () => this.#changes.off(ID, listener);
      },
    };
  }

  #apply({ index, assigned }: Assignments): void {
    if (index <= this.#appliedIndex || this.#released.signal.aborted) return;
    this.#appliedIndex = index;
    const ids = new Set(assigned.map(({ allocation }) => allocation.ID));
    // The first view may hold tasks that run already, and those must be in hand before anyone asks for them.
    let room = this.#orphanRemoval ? TAKEN_ON_AT_ONCE : Infinity;
    this.#orphanRemoval ??= this.#removeOrphans(ids);
    for (const id of this.#queued.keys()) if (!ids.has(id)) this.#queued.delete(id);
    for (const assignment of assigned) {
      const { ID } = assignment.allocation;
      if (this.#queued.has(ID)) this.#queued.set(ID, assignment);
      else if (this.#runners.has(ID) || room-- > 0) this.#assign(assignment);
      else void this.#assignInTurn(assignment);
    }
    for (const [id, runner] of this.#runners) {
      if (ids.has(id)) continue;
      runner.abandon();
      void runner.done.then(() => this.#runners.delete(id));
    }
    this.#wakeLogReaders();
  }

  async #assignInTurn(assignment: Assignment): Promise<void> {
    const { ID } = assignment.allocation;
    this.#queued.set(ID, assignment);
    await this.#machine.takeTurn();
    const latest = this.#queued.get(ID);
    this.#queued.delete(ID);
    if (latest) this.#assign(latest);
  }

  #assign(assignment: Assignment): void {
    const { ID } = assignment.allocation;
    try {
      const runner = this.#runners.get(ID);
      if (runner) runner.update(assignment);
      else this.#runners.set(ID, this.#newRunner(assignment));
    } catch (error) {
      this.#machine.log.error(`Cannot take on allocation ${ID}`, error);
    }
  }

  #newRunner(assignment: Assignment): AllocationRunner {
    const { ID } = assignment.allocation;
    return new AllocationRunner(assignment, {
      machine: this.#machine,
      recordsFolder: join(this.#recordsFolder, fileNameOf(ID)),
      node: () => this.#registration.fingerprint,
      server: this.#server,
      plugins: this.#plugins,
      ledger: this.#ledger,
      onChange: () => this.#changes.emit(ID),
    });
  }

  #removeOrphans(assigned: ReadonlySet<string>): Promise<unknown> {
    const orphans = namesIn(this.#recordsFolder).filter((id) => !assigned.has(id));
    return Promise.all(
      orphans.map((id) => removeOrphan(this.#machine, id, join(this.#recordsFolder, id), this.#released.signal)),
    ).then(() => void this.#ledger.sweep());
  }

  #wakeLogReaders(): void {
    for (const id of this.#changes.eventNames()) this.#changes.emit(id);
  }
}
