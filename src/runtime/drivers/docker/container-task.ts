import type { Clock } from '../../../base/clock.ts';
import { messageOf, UserError } from '../../../base/errors.ts';
import type { Log } from '../../../base/log.ts';
import { type Nanos, SECOND } from '../../../base/time.ts';
import { LOG_STREAMS } from '../../logs/log-files.ts';
import { sleep } from '../../waiting.ts';
import type {
  ExecRequest,
  ExecSession,
  Launch,
  OwnAddress,
  Run,
  RunningTask,
  TaskExit,
  UsageSample,
} from '../driver.ts';
import type { Container } from './container.ts';
import { execInContainer } from './container-exec.ts';
import { ownAddressOf } from './container-network.ts';
import { type ContainerStats, sampleOf } from './container-stats.ts';
import { type Engine, isRefusal } from './engine.ts';
import { LogCopy } from './log-copy.ts';
import { logEntries, terminalLogEntries } from './log-frames.ts';

const LOG_RETRY_DELAY: Nanos = SECOND;
/** The status for a `logging` type that keeps nothing to read back. */
const UNREADABLE_LOG = 501;
const LAST_COPY_ATTEMPTS = 3;
const STATS_TIMEOUT: Nanos = 5 * SECOND;
/** The engine logs the two streams side by side, so one's entries may be a little older than the other's last. */
const STREAM_SKEW_SECONDS = 10;

export interface ContainerTools {
  readonly engine: Engine;
  readonly clock: Clock;
  readonly log: Log;
}

/** A container that has been started. The engine keeps its exit code and its output until it is removed. */
export class ContainerTask implements RunningTask {
  readonly exited: Promise<TaskExit | undefined>;
  readonly #run: Run;
  readonly #container: Container;
  readonly #tools: ContainerTools;
  readonly #hasTerminal: boolean;
  /** Aborts when the container has stopped, or is released. */
  readonly #over = new AbortController();
  readonly #following: Promise<void>;

  constructor(run: Run, container: Container, tools: ContainerTools, hasTerminal: boolean) {
    this.#run = run;
    this.#container = container;
    this.#tools = tools;
    this.#hasTerminal = hasTerminal;
    this.exited = this.#waitForExit().finally(() => this.#over.abort());
    // Its owner may be released before it has begun to wait.
    this.exited.catch(() => {});
    this.#following = this.#followLogs();
  }

  async hasExited(): Promise<boolean> {
    return !(await this.#container.inspect())?.State.Running;
  }

  signal(name: NodeJS.Signals, abandoned?: AbortSignal): Promise<void> {
    return this.#container.signal(name, abandoned);
  }

  exec(_: Launch, request: ExecRequest): Promise<ExecSession> {
    return execInContainer(
      { ...this.#tools, containerPath: this.#container.path, released: this.#run.released },
      request,
    );
  }

  async ownAddress(): Promise<OwnAddress | undefined> {
    const found = await this.#container.inspect();
    return found && ownAddressOf(found);
  }

  async sample(): Promise<UsageSample | undefined> {
    const options = {
      query: { stream: 'false', 'one-shot': 'true' },
      signal: this.#over.signal,
      timeout: STATS_TIMEOUT,
    };
    try {
      const stats = await this.#tools.engine.call<ContainerStats | undefined>(
        'GET',
        `${this.#container.path}/stats`,
        options,
      );
      return stats && sampleOf(stats);
    } catch (error) {
      if (this.#over.signal.aborted) return undefined;
      throw new UserError(`Cannot measure task "${this.#run.taskName}".`, {
        code: 'unavailable',
        why: messageOf(error),
      });
    }
  }

  async destroy(): Promise<void> {
    if (!this.#over.signal.aborted) await this.signal('SIGKILL');
    await this.exited;
    await this.#following;
    await this.#copyLastLogs();
    await this.#container.remove();
  }

  async #waitForExit(): Promise<TaskExit | undefined> {
    for (;;) {
      await this.#container.untilStopped();
      const state = (await this.#container.inspect())?.State;
      if (!state) return undefined;
      if (state.Running) continue;
      const { ExitCode: code, OOMKilled: isOutOfMemory } = state;
      const message = isOutOfMemory ? 'OOM Killed' : `Docker container exited with non-zero exit code: ${code}`;
      return code === 0 ? { code, signal: 0 } : { code, signal: 0, message, isOutOfMemory };
    }
  }

  /** A failure here loses nothing: the next attempt, or the last copy, starts where this one got to. */
  async #followLogs(): Promise<void> {
    const { signal } = this.#over;
    while (!signal.aborted && !this.#run.logs.isDisabled) {
      const failure = await this.#copyLogs({ follow: true, signal }).catch((error: unknown) => error);
      if (isRefusal(failure, UNREADABLE_LOG)) return;
      await sleep(this.#tools.clock, LOG_RETRY_DELAY, signal);
    }
  }

  async #copyLastLogs(): Promise<void> {
    const { released, logs, taskName, allocationId } = this.#run;
    for (let attempt = 1; attempt <= LAST_COPY_ATTEMPTS && !logs.isDisabled; attempt++) {
      try {
        return await this.#copyLogs({ follow: false, signal: released });
      } catch (error) {
        released.throwIfAborted();
        if (isRefusal(error, 404) || isRefusal(error, UNREADABLE_LOG)) return;
        this.#tools.log.warn(`Cannot keep the last output of ${allocationId}/${taskName}: ${messageOf(error)}`);
        // This waits for an engine that is away.
        await this.#container.inspect();
      }
    }
  }

  async #copyLogs({ follow, signal }: { follow: boolean; signal: AbortSignal }): Promise<void> {
    this.#run.released.throwIfAborted();
    const copies = LOG_STREAMS.map((stream) => ({ stream, copy: new LogCopy(this.#run, stream) }));
    const lastSecond = Math.max(...copies.map(({ copy }) => Math.floor(Date.parse(copy.lastTime) / 1000) || 0));
    const since = String(Math.max(0, lastSecond - STREAM_SKEW_SECONDS));
    const query = { stdout: 'true', stderr: 'true', timestamps: 'true', follow: String(follow), since };
    await this.#tools.engine.stream(
      'GET',
      `${this.#container.path}/logs`,
      { query, signal, timeout: Infinity },
      async (response) => {
        for await (const entries of (this.#hasTerminal ? terminalLogEntries : logEntries)(response)) {
          this.#run.released.throwIfAborted();
          for (const { stream, copy } of copies) copy.append(entries.filter((entry) => entry.stream === stream));
        }
      },
    );
  }
}
