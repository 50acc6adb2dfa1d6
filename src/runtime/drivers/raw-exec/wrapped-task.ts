import { join } from 'node:path';
import type { Clock } from '../../../base/clock.ts';
import { sumBy } from '../../../base/collections.ts';
import { messageOf, UserError } from '../../../base/errors.ts';
import type { Log } from '../../../base/log.ts';
import { MILLISECOND, MINUTE, type Nanos, SECOND } from '../../../base/time.ts';
import { MARKER_VARIABLE } from '../../../model/allocations/task-marker.ts';
import { isRunning, type ProcessEntry } from '../../../system/platform/platform.ts';
import { readText } from '../../files.ts';
import type { ProcessTable } from '../../host/process-table.ts';
import { Bell, sleep } from '../../waiting.ts';
import { watchFolder } from '../../watch-folder.ts';
import type { ExecRequest, ExecSession, Launch, Run, RunningTask, TaskExit, UsageSample } from '../driver.ts';
import type { Command } from './command.ts';
import { startSession } from './exec-session.ts';
import { collectLogPieces } from './log-pieces.ts';
import { send } from './signals.ts';
import { type Claim, COMPLAINT_FILE, EXIT_FILE, PID_FILE, type WrapperTools } from './wrapper.ts';

export const markerOf = ({ allocationId, taskName, number }: Run): string => `${allocationId}/${taskName}/${number}`;

/** An exit wakes the agent at once. This is for an earlier agent's wrapper that is killed before it can record one. */
const LOOK_AT_ADOPTED_EVERY: Nanos = 30 * SECOND;
/** The end of our own child is heard of, so this is only for news that the folder's watch has dropped. */
const LOOK_AT_OWN_EVERY: Nanos = 5 * MINUTE;
/** How long the wrapper may wait for the end of the output, which a process that was not found may be holding open. */
const OUTPUT_GRACE: Nanos = 2 * SECOND;
const HIGHEST_SIGNAL = 64;

export interface ProcessTools extends WrapperTools {
  readonly clock: Clock;
  readonly log: Log;
  readProcessTable(): Promise<ProcessTable>;
  /** How to run these words beside the task whose first process is `pid`. */
  commandBeside(run: Run, launch: Launch, words: readonly string[], pid: number): Command;
}

/** A task under its wrapper. It is the same whether this agent started it or an earlier one did. */
export class WrappedTask implements RunningTask {
  readonly exited: Promise<TaskExit | undefined>;
  readonly #run: Run;
  readonly #claim: Claim;
  readonly #tools: ProcessTools;
  /** If the wrapper had ended before we looked, the task's pid may be another program's by now. */
  readonly #isPidCurrent: boolean;
  readonly #sessions = new Set<ExecSession>();
  readonly #hasPid = new Bell();
  #seen: readonly ProcessEntry[] = [];
  #hasWarned = false;

  /** A caller that has started the wrapper gives a `bell`, and rings it when that ends. */
  constructor(run: Run, claim: Claim, tools: ProcessTools, bell?: Bell) {
    this.#run = run;
    this.#claim = claim;
    this.#tools = tools;
    this.#isPidCurrent = this.#isWrapperRunning() || this.#hasOutlivedWrapper();
    this.exited = this.#watch(bell ?? new Bell(), bell ? LOOK_AT_OWN_EVERY : LOOK_AT_ADOPTED_EVERY);
    // Its owner may be released before it has begun to wait.
    this.exited.catch(() => {});
  }

  get hasVanished(): boolean {
    return this.#hasExited() && !this.#recordedExit();
  }

  async hasExited(): Promise<boolean> {
    return this.#hasExited();
  }

  /** Waits for the launcher. If that gave up, so that the task never ran, resolves with what it said. */
  async launchFailure(): Promise<string | undefined> {
    // The watch tells of the pid as soon as it has moved any output, so no task is seen to print before it has started.
    await Promise.race([this.#hasPid.wait(), this.exited]);
    if (this.#numberIn(PID_FILE) !== undefined) return undefined;
    return readText(join(this.#run.folder, COMPLAINT_FILE))?.trim() || 'it ended without a word';
  }

  async exec(launch: Launch, { command, terminal }: ExecRequest): Promise<ExecSession> {
    await this.#launched();
    const pid = this.#numberIn(PID_FILE);
    if (!pid || this.#hasExited()) throw new UserError(`Task "${this.#run.taskName}" has ended.`, { code: 'invalid' });
    const { commandBeside, searchPath } = this.#tools;
    // If the agent is killed, the outermost shell is the orphan, and the next agent must know it for the task's.
    const around = { PATH: searchPath, [MARKER_VARIABLE]: markerOf(this.#run) };
    const session = await startSession(commandBeside(this.#run, launch, command, pid), terminal, around);
    this.#sessions.add(session);
    void session.exited.then(() => this.#sessions.delete(session));
    if (this.#run.released.aborted || this.#hasExited()) session.kill();
    return session;
  }

  async signal(name: NodeJS.Signals): Promise<void> {
    await this.#launched();
    // Children are noted first: once their parent has gone, nothing else may link them to the task.
    await this.#tree();
    const pid = this.#numberIn(PID_FILE);
    if (pid && !this.#hasExited()) send(pid, name);
  }

  async sample(): Promise<UsageSample | undefined> {
    const tree = await this.#tree();
    if (this.#hasExited()) return undefined;
    return {
      time: this.#tools.clock.now(),
      userCpu: sumBy(tree, (entry) => entry.userCpuMs) * MILLISECOND,
      systemCpu: sumBy(tree, (entry) => entry.systemCpuMs) * MILLISECOND,
      memory: { RSS: sumBy(tree, (entry) => entry.residentBytes) },
    };
  }

  async destroy(): Promise<void> {
    const { clock } = this.#tools;
    await this.#launched();
    // A process may fork between being found and being killed, so this goes on until none is found.
    await this.#until(async () => {
      const tree = await this.#tree();
      // The table may be some seconds old, and a pid in it another program's by now.
      for (const each of tree) if (isRunning(this.#tools.platform, each)) send(each.pid, 'SIGKILL');
      return tree.length === 0;
    });
    const deadline = clock.elapsed() + OUTPUT_GRACE;
    await this.#until(() => {
      if (!this.#isWrapperRunning()) return true;
      if (clock.elapsed() > deadline) send(-this.#claim.pid, 'SIGKILL');
      return false;
    });
    this.#collectLogs();
  }

  async #watch(bell: Bell, lookEvery: Nanos): Promise<TaskExit | undefined> {
    const { clock } = this.#tools;
    const { folder, released } = this.#run;
    const stopWatching = watchFolder(folder, bell.ring);
    released.addEventListener('abort', bell.ring);
    try {
      for (;;) {
        released.throwIfAborted();
        this.#collectLogs();
        if (this.#numberIn(PID_FILE) !== undefined) this.#hasPid.ring();
        if (this.#hasExited()) return this.#recordedExit();
        const cancel = clock.after(lookEvery, bell.ring);
        await bell.wait();
        cancel();
      }
    } finally {
      for (const session of this.#sessions) session.kill();
      stopWatching();
      released.removeEventListener('abort', bell.ring);
    }
  }

  #launched(): Promise<void> {
    return this.#until(() => this.#numberIn(PID_FILE) !== undefined || this.#hasExited());
  }

  #hasExited(): boolean {
    return this.#numberIn(EXIT_FILE) !== undefined || !this.#isWrapperRunning();
  }

  #recordedExit(): TaskExit | undefined {
    const code = this.#numberIn(EXIT_FILE);
    // With no pid, the agent died before it had sent the command, and the code is not the task's.
    if (code === undefined || this.#numberIn(PID_FILE) === undefined) return undefined;
    // This is how a shell reports a death by signal.
    return { code, signal: code > 128 && code <= 128 + HIGHEST_SIGNAL ? code - 128 : 0 };
  }

  #isWrapperRunning(): boolean {
    const { platform } = this.#tools;
    return this.#claim.bootId === platform.bootId && isRunning(platform, this.#claim);
  }

  #hasOutlivedWrapper(): boolean {
    const { platform } = this.#tools;
    const pid = this.#numberIn(PID_FILE);
    const task = pid === undefined ? undefined : platform.process(pid);
    return task !== undefined && platform.startedWith(this.#claim, task);
  }

  #numberIn(file: string): number | undefined {
    const digits = /^\d+(?=\n)/.exec(readText(join(this.#run.folder, file)) ?? '');
    return digits ? Number(digits[0]) : undefined;
  }

  async #tree(): Promise<readonly ProcessEntry[]> {
    if (this.#claim.bootId !== this.#tools.platform.bootId) return [];
    const table = await this.#tools.readProcessTable();
    this.#run.released.throwIfAborted();
    this.#seen = table.tree({
      leaderPid: this.#isPidCurrent ? this.#numberIn(PID_FILE) : undefined,
      marker: `${MARKER_VARIABLE}=${markerOf(this.#run)}`,
      notBefore: this.#claim.startedAt,
      seen: this.#seen,
      hasKeeper: this.#tools.isSandboxed && !this.#hasExited(),
    });
    return this.#seen;
  }

  /** Output that cannot be moved stays where it is, and is no reason to disturb the task. */
  #collectLogs(): void {
    try {
      collectLogPieces(this.#run);
    } catch (error) {
      if (!this.#hasWarned) this.#tools.log.warn(`Cannot keep the log of ${markerOf(this.#run)}: ${messageOf(error)}`);
      this.#hasWarned = true;
    }
  }

  /** For waits of a moment on processes that are not our children, whose end no event announces. */
  async #until(isDone: () => boolean | Promise<boolean>): Promise<void> {
    const { released } = this.#run;
    for (let pause = MILLISECOND; !(await isDone()); pause = Math.min(2 * pause, SECOND)) {
      await sleep(this.#tools.clock, pause, released);
      released.throwIfAborted();
    }
  }
}
