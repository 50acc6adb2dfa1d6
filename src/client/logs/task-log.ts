import { setTimeout as sleep } from 'node:timers/promises';
import { UserError } from '../../base/errors.ts';
import type { LogStream } from '../../model/allocations/logs.ts';
import { hasFinished, hasLog, type JobLogEvent, type LoggedTask, stateOf } from '../../model/jobs/job-logs.ts';
import type { Api } from '../api/api.ts';
import { GAP, LogCursor } from './log-cursor.ts';
import { WholeLines } from './whole-lines.ts';

export const RETRY_MS = 500;
/** Nomad may write a task's last output a moment after it has reported the task's end. */
const SETTLE_MS = 1500;
/** A Nomad node that has just started does not know its allocations yet. */
const MAX_QUIET_REFUSALS = 6;
/** For the last lines of a task that was being followed. */
const MAX_LAST_ATTEMPTS = 3;

/** A frame of this size was cut from more, so a reader that gets only such frames has not caught up. */
const FULL_FRAME_BYTES = 2 ** 16;
const FAR_BEHIND_BYTES = 2 ** 21;

/** What the logs of all tasks share. */
export interface LogReading {
  readonly api: Api;
  readonly follow: boolean;
  readonly withBytes: boolean;
  readonly streams: readonly LogStream[];
  readonly skipTo: (() => number | undefined) | undefined;
  readonly signal: AbortSignal;
  readonly give: (event: JobLogEvent) => Promise<void>;
}

interface Beginning {
  readonly tailLines?: number;
  /** The task came after the reading began. */
  readonly isNew?: boolean;
}

interface StreamLog {
  readonly stream: LogStream;
  readonly cursor: LogCursor;
  lines: WholeLines;
  tailLines: number | undefined;
}

/** Nothing answered, which says nothing about this one log. */
const isClusterAway = ({ code, cause }: UserError): boolean => code === 'unavailable' && cause !== undefined;

const restartsOf = (logged: LoggedTask): number => stateOf(logged)?.Restarts ?? 0;

/** It has finished, or waits to be restarted. */
const isQuiet = (logged: LoggedTask): boolean =>
  hasFinished(logged) || (hasLog(logged) && stateOf(logged)?.State === 'pending');

/** The streams of one task, from its first start to its last end. */
export class TaskLog {
  readonly #reading: LogReading;
  readonly #streams: readonly StreamLog[];
  #latest: LoggedTask;
  /** As it was when it last stopped writing. */
  #lastQuiet: LoggedTask;
  /** Aborts once all of the task's output is in its files. */
  #written = new AbortController();
  #settling: NodeJS.Timeout | undefined;
  #isRead = false;
  #trouble: string | undefined;

  constructor(reading: LogReading, logged: LoggedTask, { tailLines, isNew }: Beginning) {
    this.#reading = reading;
    this.#latest = logged;
    this.#lastQuiet = logged;
    this.#streams = reading.streams.map((stream) => ({
      stream,
      cursor: new LogCursor(reading.api, { ...logged, stream }),
      lines: new WholeLines(),
      tailLines: hasLog(logged) ? tailLines : undefined,
    }));
    const finishedAgoMs = Date.now() - Date.parse(stateOf(logged)?.FinishedAt ?? '');
    if (!reading.follow || isQuiet(logged)) this.finish(isNew || Math.abs(finishedAgoMs) < SETTLE_MS);
  }

  /** Whether `read` has something to give. */
  get isDue(): boolean {
    return !this.#isRead && (hasLog(this.#latest) || this.isWritten);
  }

  get isWritten(): boolean {
    return this.#written.signal.aborted;
  }

  async update(logged: LoggedTask): Promise<void> {
    const [before, now] = [stateOf(this.#latest), stateOf(logged)];
    const hasMoved = now?.StartedAt !== before?.StartedAt || hasFinished(logged) !== hasFinished(this.#latest);
    const wasCutShort = this.#settling !== undefined && !this.isWritten && !hasFinished(this.#latest);
    const previous = this.#latest;
    this.#latest = logged;
    if (hasMoved || !isQuiet(logged)) this.#reopen();
    if (isQuiet(logged)) this.finish();
    // A restart is told after the last line before it, unless it is too quick for that.
    else if (wasCutShort) await this.#reading.give({ kind: 'state', ...previous });
    else if (restartsOf(logged) > restartsOf(previous)) await this.#reading.give({ kind: 'state', ...logged });
  }

  /** Says that the task will write no more, unless it starts again. */
  finish(isRecent = true): void {
    const { api, follow } = this.#reading;
    this.#lastQuiet = this.#latest;
    if (!isRecent || !follow || api.endpoint.isLocal || !hasLog(this.#latest)) this.#written.abort();
    else if (!this.isWritten) this.#settling ??= setTimeout(() => this.#written.abort(), SETTLE_MS).unref();
  }

  #reopen(): void {
    clearTimeout(this.#settling);
    this.#settling = undefined;
    if (this.isWritten) this.#written = new AbortController();
    this.#isRead = false;
  }

  async read(): Promise<void> {
    const { follow, give } = this.#reading;
    const written = this.#written.signal;
    const streams = hasLog(this.#latest) ? this.#streams : [];
    // What is all there is read a stream at a time, so that it prints the same way each time.
    if (written.aborted) for (const stream of streams) await this.#readStream(stream, written);
    else await Promise.all(streams.map((stream) => this.#readStream(stream, written)));
    this.#isRead = written === this.#written.signal;
    // Of an allocation that vanished as it ran, the last that is known is out of date.
    if (streams.length === 0 || (follow && isQuiet(this.#lastQuiet))) await give({ kind: 'state', ...this.#lastQuiet });
  }

  async #readStream(log: StreamLog, written: AbortSignal): Promise<void> {
    const { signal, follow } = this.#reading;
    const following = AbortSignal.any([signal, written]);
    let attemptsLeft = following.aborted ? 1 : MAX_LAST_ATTEMPTS;
    for (let refusals = 0; !following.aborted; ) {
      const failure = await this.#copy(log, true, following);
      // The watch on the allocations tells of a cluster that is away, once for all.
      refusals = failure && failure.code !== 'unavailable' ? refusals + 1 : 0;
      if (failure && refusals === MAX_QUIET_REFUSALS) await this.#complain(failure);
      await sleep(RETRY_MS, undefined, { signal: following }).catch(() => {});
    }
    for (;;) {
      const failure = await this.#copy(log, false, signal);
      signal.throwIfAborted();
      if (!failure) break;
      if (isClusterAway(failure) && !follow) throw failure;
      if (!isClusterAway(failure) && (failure.code === 'not-found' || --attemptsLeft === 0)) {
        await this.#complain(failure);
        break;
      }
      await sleep(RETRY_MS, undefined, { signal });
    }
    // If the task runs again already, it may be in the middle of a line.
    if (this.isWritten) await this.#giveLines(log, log.lines.end());
  }

  /** Reads over one connection. Returns a failure that another might not meet. */
  async #copy(log: StreamLog, follow: boolean, signal: AbortSignal): Promise<UserError | undefined> {
    try {
      const { cursor, tailLines } = log;
      if (tailLines !== undefined) {
        const tail = await cursor.tail(tailLines, signal);
        log.tailLines = undefined;
        for (const chunk of tail) await this.#giveLines(log, log.lines.add(chunk), chunk);
        if (!follow) return undefined;
      }
      let behindBytes = 0;
      for await (const chunk of cursor.read(follow, signal)) {
        await (chunk === GAP ? this.#giveGap(log) : this.#giveLines(log, log.lines.add(chunk), chunk));
        behindBytes = chunk !== GAP && chunk.length >= FULL_FRAME_BYTES ? behindBytes + chunk.length : 0;
        if (follow && behindBytes >= FAR_BEHIND_BYTES && (await this.#skips(log))) break;
      }
    } catch (error) {
      if (signal.aborted) return undefined;
      if (error instanceof UserError && error.code !== 'forbidden') return error;
      throw error;
    }
    return undefined;
  }

  /** If so, the next connection starts afresh at the end. */
  async #skips(log: StreamLog): Promise<boolean> {
    log.tailLines = this.#reading.skipTo?.();
    if (log.tailLines === undefined) return false;
    log.lines = new WholeLines();
    await this.#reading.give({ kind: 'skipped', ...this.#latest });
    return true;
  }

  async #giveLines({ stream }: StreamLog, lines: readonly string[], chunk?: Buffer): Promise<void> {
    const { give, withBytes } = this.#reading;
    const bytes = withBytes ? chunk : undefined;
    if (lines.length > 0 || bytes)
      await give({ kind: 'lines', ...this.#latest, stream, lines, ...(bytes && { bytes }) });
  }

  /** The half lines on its two sides must not be read as one. */
  async #giveGap(log: StreamLog): Promise<void> {
    await this.#giveLines(log, log.lines.end());
    await this.#reading.give({ kind: 'gap', ...this.#latest, stream: log.stream });
  }

  async #complain({ code, message }: UserError): Promise<void> {
    if (code === this.#trouble) return;
    this.#trouble = code;
    await this.#reading.give({ kind: 'unreadable', ...this.#latest, reason: message });
  }
}
