import type { Clock } from '../../base/clock.ts';
import { messageOf } from '../../base/errors.ts';
import type { Log } from '../../base/log.ts';
import { type Nanos, SECOND } from '../../base/time.ts';
import { Conditions, sleep } from '../waiting.ts';
import type { RecordChange, TaskRecord } from './record.ts';
import { saveTaskRecord } from './record-file.ts';

const SAVE_AGAIN_AFTER: Nanos = SECOND;

interface JournalOptions {
  readonly folder: string;
  readonly clock: Clock;
  readonly log: Log;
  readonly released: AbortSignal;
  onChange(): void;
}

/** Holds a task's record. Once the agent has let go, any change throws, which ends whatever was under way. */
export class TaskJournal {
  readonly #options: JournalOptions;
  readonly #conditions = new Conditions();
  #record: TaskRecord;
  #isSaved = true;

  constructor(record: TaskRecord, options: JournalOptions) {
    this.#record = record;
    this.#options = options;
  }

  get record(): TaskRecord {
    return this.#record;
  }

  /** For what must not happen unless it is on disk. If it throws, the record is unchanged. */
  commit(...changes: RecordChange[]): void {
    const record = this.#changed(changes);
    saveTaskRecord(this.#options.folder, record);
    this.#isSaved = true;
    this.#adopt(record);
  }

  /** For what has happened, or must: a full disk is no reason to leave a task running, or the server in the dark. */
  update(...changes: RecordChange[]): void {
    const record = this.#changed(changes);
    try {
      saveTaskRecord(this.#options.folder, record);
      this.#isSaved = true;
    } catch (error) {
      if (this.#isSaved)
        this.#options.log.warn(`Cannot save the state of task "${record.taskName}": ${messageOf(error)}`);
      this.#isSaved = false;
    }
    this.#adopt(record);
  }

  /** Resolves once the record is on disk, or `giveUp` aborts. */
  async untilSaved(giveUp: AbortSignal): Promise<void> {
    while (!this.#isSaved && !giveUp.aborted) {
      await sleep(this.#options.clock, SAVE_AGAIN_AFTER, giveUp);
      this.update();
    }
  }

  /** Resolves once the record is as wanted. Once `forget` aborts it never will. */
  until(isAsWanted: (record: TaskRecord) => boolean, forget?: AbortSignal): Promise<void> {
    return this.#conditions.until(() => isAsWanted(this.#record), forget);
  }

  #changed(changes: readonly RecordChange[]): TaskRecord {
    this.#options.released.throwIfAborted();
    const now = this.#options.clock.now();
    return changes.reduce((record, change) => change(record, now), this.#record);
  }

  #adopt(record: TaskRecord): void {
    const isNews = record.state !== this.#record.state;
    this.#record = record;
    this.#conditions.lookAgain();
    if (isNews) this.#options.onChange();
  }
}
