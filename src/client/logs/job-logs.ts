import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { sortBy, sortedEntries } from '../../base/collections.ts';
import { UserError } from '../../base/errors.ts';
import { naturalOrder } from '../../base/words.ts';
import type { LogStream } from '../../model/allocations/logs.ts';
import { type JobLogEvent, type LoggedTask, stateOf, taskKeyOf } from '../../model/jobs/job-logs.ts';
import type { Api } from '../api/api.ts';
import { Handover } from './handover.ts';
import { type LogScope, type Roster, watchRoster } from './log-roster.ts';
import { type LogReading, RETRY_MS, TaskLog } from './task-log.ts';

/** Each stream takes a connection, and by default Nomad allows one address 100. */
const MAX_REMOTE_STREAMS = 80;
const MAX_LOCAL_STREAMS = 800;

export interface JobLogOptions {
  /** Carry on until the job, or the allocation, has ended. */
  readonly follow?: boolean;
  /** How much to give of each log that is already there. By default, all of it. */
  readonly tailLines?: number;
  /** Asked of a stream that has fallen far behind: how many last lines to skip to, or undefined to read all. */
  readonly skipTo?: () => number | undefined;
  readonly group?: string;
  readonly task?: string;
  /** By default, both. */
  readonly streams?: readonly LogStream[];
  /** Give the bytes too, beside the lines. */
  readonly withBytes?: boolean;
  readonly maxStreams?: number;
  /** Ends the reading with its reason. */
  readonly signal?: AbortSignal;
}

/** The logs of many tasks together. Nothing is read faster than it is taken. */
export async function* readJobLogs(api: Api, scope: LogScope, options: JobLogOptions): AsyncGenerator<JobLogEvent> {
  const handover = new Handover<JobLogEvent>();
  const stop = new AbortController();
  const abort = (): void => stop.abort(options.signal?.reason);
  options.signal?.throwIfAborted();
  options.signal?.addEventListener('abort', abort);
  setMaxListeners(0, stop.signal);
  try {
    yield* handover.until(new Gathering(api, options, handover.give, stop).run(scope));
  } finally {
    options.signal?.removeEventListener('abort', abort);
    stop.abort();
  }
}

/** Keeps a reader on every task that has something to give, as far as the limit allows. */
class Gathering {
  readonly #options: JobLogOptions;
  readonly #reading: LogReading;
  readonly #stop: AbortController;
  readonly #maxStreams: number;
  readonly #logs = new Map<string, TaskLog>();
  readonly #readers = new Map<TaskLog, Promise<void>>();
  #hasListed = false;
  #isConnected = true;
  #isCrowded = false;

  constructor(api: Api, options: JobLogOptions, give: LogReading['give'], stop: AbortController) {
    const { follow = false, withBytes = false, streams = ['stdout', 'stderr'] } = options;
    this.#options = options;
    this.#stop = stop;
    this.#reading = {
      api,
      follow,
      withBytes,
      streams,
      skipTo: options.skipTo,
      give,
      signal: stop.signal,
    };
    this.#maxStreams = options.maxStreams ?? (api.endpoint.isLocal ? MAX_LOCAL_STREAMS : MAX_REMOTE_STREAMS);
  }

  async run(scope: LogScope): Promise<void> {
    const { follow, signal } = this.#reading;
    try {
      for await (const roster of this.#rosters(scope)) {
        await this.#take(roster);
        if (!follow) break;
      }
      while (this.#readers.size > 0) await Promise.all(this.#readers.values());
    } finally {
      // A reader's failure is the reason, and what it made the others throw is not.
      signal.throwIfAborted();
    }
  }

  /** Once it has had one, it waits for a cluster that is away. */
  async *#rosters(scope: LogScope): AsyncGenerator<Roster> {
    const { api, signal, give } = this.#reading;
    for (;;) {
      try {
        for await (const roster of watchRoster(api, scope, signal)) {
          if (!this.#isConnected) await give({ kind: 'reconnected' });
          this.#isConnected = true;
          yield roster;
        }
        return;
      } catch (error) {
        if (!this.#hasListed || !(error instanceof UserError) || error.code === 'forbidden') throw error;
        if (this.#isConnected) await give({ kind: 'disconnected', reason: error.message });
        this.#isConnected = false;
        await sleep(RETRY_MS, undefined, { signal });
      }
    }
  }

  async #take(roster: Roster): Promise<void> {
    const tasks = tasksIn(roster, this.#options);
    const isFirst = !this.#hasListed;
    this.#hasListed = true;
    await this.#reading.give({ kind: 'tasks', tasks });
    for (const logged of tasks) {
      const key = taskKeyOf(logged);
      const known = this.#logs.get(key);
      if (known) await known.update(logged);
      else this.#logs.set(key, new TaskLog(this.#reading, logged, isFirst ? this.#options : { isNew: true }));
    }
    // The past comes first, a task at a time.
    if (isFirst) for (const log of this.#logs.values()) if (log.isWritten) await log.read();

    const present = new Set(tasks.map(taskKeyOf));
    for (const [key, log] of this.#logs) {
      if (roster.isFinal || !present.has(key)) log.finish();
      if (!present.has(key)) this.#logs.delete(key);
    }
    await this.#startReaders();
  }

  async #startReaders(): Promise<void> {
    const { streams, signal, give } = this.#reading;
    if (signal.aborted) return;
    const due = [...this.#logs.values()].filter((log) => log.isDue && !this.#readers.has(log));
    const room = Math.floor(this.#maxStreams / streams.length) - this.#readers.size;
    for (const log of due.splice(0, room)) this.#readers.set(log, this.#read(log));
    const wasCrowded = this.#isCrowded;
    this.#isCrowded = due.length > 0;
    if (this.#isCrowded && !wasCrowded) await give({ kind: 'crowded', waiting: due.length, limit: this.#maxStreams });
  }

  async #read(log: TaskLog): Promise<void> {
    await log.read().catch((error: unknown) => this.#stop.abort(error));
    this.#readers.delete(log);
    await this.#startReaders();
  }
}

/** Oldest allocation first, and its tasks in the order in which they started. */
function tasksIn({ allocations }: Roster, { group, task: wanted }: JobLogOptions): LoggedTask[] {
  return allocations
    .filter(({ TaskGroup }) => TaskGroup === (group ?? TaskGroup))
    .sort((a, b) => a.CreateIndex - b.CreateIndex || naturalOrder(a.Name, b.Name))
    .flatMap((allocation) =>
      sortBy(
        sortedEntries(allocation.TaskStates).map(([task]) => ({ allocation, task })),
        (logged) => stateOf(logged)?.StartedAt ?? '',
      ),
    )
    .filter(({ task }) => task === (wanted ?? task));
}
