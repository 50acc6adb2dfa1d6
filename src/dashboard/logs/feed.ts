import { setImmediate as nextTurn } from 'node:timers/promises';
import { UserError } from '../../base/errors.ts';
import type { JobLogEvent, LoggedTask } from '../../model/jobs/job-logs.ts';
import { describeLogNotice, type LogPrefixes } from '../../render/allocations/job-logs.ts';
import { LogBuffer, type Origin } from './buffer.ts';
import { LogWindow } from './window.ts';

const OURS: Origin = { label: '', colour: 'cyan', kind: 'notice' };

/** One reading of some logs, into a buffer with a window on it. */
export class LogFeed {
  readonly buffer = new LogBuffer();
  readonly window = new LogWindow(this.buffer);
  /** Undefined until they are known. */
  tasks: readonly LoggedTask[] | undefined;
  hasEnded = false;
  hasSkipped = false;
  readonly #prefixes: LogPrefixes;
  readonly #closed = new AbortController();
  #wake: (() => void) | undefined;

  constructor(prefixes: LogPrefixes) {
    this.#prefixes = prefixes;
  }

  async run(read: (signal: AbortSignal) => AsyncIterable<JobLogEvent>, onChange: () => void): Promise<void> {
    const { signal } = this.#closed;
    try {
      for await (const event of read(signal)) {
        this.#take(event);
        this.makeRoom();
        onChange();
        // What a person is reading is not dropped for a flood. That waits in the cluster instead.
        while (this.buffer.isOverfull && !signal.aborted) await new Promise<void>((wake) => (this.#wake = wake));
        // Keys get their turn between any two batches.
        await nextTurn();
      }
    } catch (error) {
      if (signal.aborted) return;
      if (!(error instanceof UserError)) throw error;
      this.buffer.add(OURS, error.fullText.split('\n'));
    }
    this.hasEnded = true;
  }

  /** Drops what it must and may, after new lines or a move of the window. */
  makeRoom(): void {
    this.buffer.trim(this.window.pausedLine ?? Infinity);
    if (!this.buffer.isOverfull) this.#wake?.();
  }

  close(): void {
    this.#closed.abort();
    this.#wake?.();
  }

  #take(event: JobLogEvent): void {
    this.hasSkipped ||= event.kind === 'skipped' || event.kind === 'gap';
    if (event.kind === 'tasks') {
      this.tasks = event.tasks;
      this.#prefixes.meet(event.tasks);
    } else if (event.kind === 'lines') this.buffer.add(this.#originOf(event, event.stream), event.lines);
    else this.buffer.add('task' in event ? this.#originOf(event, 'notice') : OURS, [describeLogNotice(event)]);
  }

  #originOf(logged: LoggedTask, kind: Origin['kind']): Origin {
    return { label: this.#prefixes.labelOf(logged), colour: this.#prefixes.colourOf(logged), kind };
  }
}
