import type { Clock } from '../../../base/clock.ts';
import { messageOf } from '../../../base/errors.ts';
import type { Log } from '../../../base/log.ts';
import { type Nanos, SECOND } from '../../../base/time.ts';
import { LOG_STREAMS } from '../../logs/log-files.ts';
import { endsWithin, sleep, whenAborted } from '../../waiting.ts';
import type { Run } from '../driver.ts';
import type { Container } from './container.ts';
import { type Engine, isRefusal, ReaderFailure } from './engine.ts';
import { LogCopy } from './log-copy.ts';
import { type LogEntry, logEntries, terminalLogEntries } from './log-frames.ts';
import { isReadablePodmanLog, podmanLogEntries } from './podman-log.ts';

const RETRY_DELAY: Nanos = SECOND;
/** The status for a `logging` type that keeps nothing to read back. */
const UNREADABLE_LOG = 501;
const LAST_COPY_ATTEMPTS = 3;
/** The engine logs the two streams side by side, so one's entries may be a little older than the other's last. */
const STREAM_SKEW_SECONDS = 10;
/** An engine takes output faster than it gives it back, and a stop must not wait minutes for that. */
const LONGEST_HURRIED_COPY: Nanos = 5 * SECOND;
const LINES_KEPT_IN_A_HURRY = 1000;

export interface ContainerTools {
  readonly engine: Engine;
  readonly clock: Clock;
  readonly log: Log;
}

export interface EngineLog {
  readonly hasTerminal: boolean;
  /** Where the engine says it is, if it was asked. */
  readonly path: string | undefined;
}

interface Part {
  readonly signal: AbortSignal;
  readonly follow?: boolean;
  readonly lastLines?: number;
}

/** Brings a container's output from the engine's log to the task's. */
export class ContainerOutput {
  readonly #run: Run;
  readonly #container: Container;
  readonly #tools: ContainerTools;
  readonly #hasTerminal: boolean;
  readonly #file: string | undefined;

  constructor(run: Run, container: Container, tools: ContainerTools, { hasTerminal, path }: EngineLog) {
    this.#run = run;
    this.#container = container;
    this.#tools = tools;
    this.#hasTerminal = hasTerminal;
    this.#file = path && isReadablePodmanLog(path) ? path : undefined;
  }

  /** A failure here loses nothing: the next attempt, or the last copy, starts where this one got to. */
  async follow(signal: AbortSignal): Promise<void> {
    while (!signal.aborted && !this.#run.logs.isDisabled) {
      const failure = await this.#copy({ follow: true, signal }).catch((error: unknown) => error);
      if (isRefusal(failure, UNREADABLE_LOG)) return;
      await sleep(this.#tools.clock, RETRY_DELAY, signal);
    }
  }

  /** Once the container has stopped. From when `hurry` aborts, it has little time, and then skips to the last lines. */
  async copyRest(hurry: AbortSignal): Promise<void> {
    const { released, announce } = this.#run;
    const cutShort = new AbortController();
    const whole = this.#insist({ signal: AbortSignal.any([released, cutShort.signal]) });
    try {
      await Promise.race([whole, whenAborted(hurry, cutShort.signal)]);
      if (this.#file) await whole;
      if (await endsWithin(this.#tools.clock, LONGEST_HURRIED_COPY, whole)) return;
    } finally {
      cutShort.abort();
      await whole.catch(() => {});
    }
    if ((await this.#insist({ signal: released, lastLines: LINES_KEPT_IN_A_HURRY })) < LINES_KEPT_IN_A_HURRY) return;
    announce(
      `The log has a gap before its last ${LINES_KEPT_IN_A_HURRY} lines: the task wrote faster than the engine gives output back, and its stop could not wait.`,
    );
  }

  async #insist(part: Part): Promise<number> {
    const { logs, taskName, allocationId } = this.#run;
    for (let attempt = 1; attempt <= LAST_COPY_ATTEMPTS && !logs.isDisabled; attempt++) {
      try {
        return await this.#copy(part);
      } catch (error) {
        part.signal.throwIfAborted();
        if (isRefusal(error, 404) || isRefusal(error, UNREADABLE_LOG)) break;
        this.#tools.log.warn(`Cannot keep the last output of ${allocationId}/${taskName}: ${messageOf(error)}`);
        // This waits for an engine that is away.
        if (!(await this.#container.inspect())) break;
      }
    }
    return 0;
  }

  /** Gives the number of entries that were new. */
  async #copy({ signal, follow = false, lastLines }: Part): Promise<number> {
    this.#run.released.throwIfAborted();
    const copies = LOG_STREAMS.map((stream) => ({ stream, copy: new LogCopy(this.#run, stream) }));
    const lastSecond = Math.max(...copies.map(({ copy }) => Math.floor(Date.parse(copy.lastTime) / 1000) || 0));
    const since = Math.max(0, lastSecond - STREAM_SKEW_SECONDS);
    const keep = async (batches: AsyncIterable<LogEntry[]>): Promise<number> => {
      let count = 0;
      for await (const entries of batches) {
        this.#run.released.throwIfAborted();
        try {
          for (const { stream, copy } of copies)
            count += copy.append(entries.filter((entry) => entry.stream === stream));
        } catch (cause) {
          throw new ReaderFailure(messageOf(cause), { cause });
        }
      }
      return count;
    };
    if (this.#file) return keep(podmanLogEntries(this.#file, { follow, since, signal }));
    const range = { follow: String(follow), since: String(since), tail: String(lastLines ?? 'all') };
    const query = { stdout: 'true', stderr: 'true', timestamps: 'true', ...range };
    return this.#tools.engine.stream(
      'GET',
      `${this.#container.path}/logs`,
      { query, signal, timeout: Infinity },
      (body) => keep((this.#hasTerminal ? terminalLogEntries : logEntries)(body)),
    );
  }
}
