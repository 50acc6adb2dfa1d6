// To make room on a full disk one must stop a job or collect garbage, and both begin with a write. So some room is kept.

import { randomBytes } from 'node:crypto';
import { appendFileSync, statfsSync, truncateSync } from 'node:fs';
import { dirname } from 'node:path';
import { sizeOf } from './soundness.ts';

/** Twice what the write-ahead log grows to before SQLite uses it again from its start. */
export const RESERVE_BYTES = 8 * 2 ** 20;
const PORTION_BYTES = 2 ** 20;
const NEXT_PORTION_MS = 100;
const LOOK_FOR_ROOM_MS = 10_000;

/** A file that does nothing but take room. It never throws: without it, a write merely fails as it would have. */
export class Reserve {
  readonly #file: string;
  #timer: NodeJS.Timeout | undefined;

  constructor(file: string) {
    this.#file = file;
    this.#growAfter(NEXT_PORTION_MS);
  }

  /**
   * Frees a portion if the disk is full. Returns a function that takes back what is left of it,
   * before the task that filled the disk can.
   */
  lend(): () => void {
    let lent = 0;
    try {
      if (this.#freeBytes() < PORTION_BYTES) {
        const size = sizeOf(this.#file);
        truncateSync(this.#file, Math.max(0, size - PORTION_BYTES));
        lent = Math.min(size, PORTION_BYTES);
      }
    } catch {
      // There is none yet.
    }
    return () => {
      if (lent > 0 && !this.#append(lent)) this.#growAfter(LOOK_FOR_ROOM_MS);
    };
  }

  close(): void {
    clearTimeout(this.#timer);
  }

  #growAfter(delayMs: number): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#grow(), delayMs).unref();
  }

  /** A little at a time, and never out of the last room that there is. */
  #grow(): void {
    try {
      const missing = RESERVE_BYTES - sizeOf(this.#file);
      if (missing <= 0) return;
      const hasGrown = this.#freeBytes() > RESERVE_BYTES && this.#append(Math.min(missing, PORTION_BYTES));
      this.#growAfter(hasGrown ? NEXT_PORTION_MS : LOOK_FOR_ROOM_MS);
    } catch {
      // The home is gone.
    }
  }

  /** Says whether all of it fitted. */
  #append(bytes: number): boolean {
    try {
      // Zeros take no room on a file system that compresses.
      appendFileSync(this.#file, randomBytes(bytes), { mode: 0o600 });
      return true;
    } catch {
      return false;
    }
  }

  #freeBytes(): number {
    const { bavail, bsize } = statfsSync(dirname(this.#file));
    return bavail * bsize;
  }
}
