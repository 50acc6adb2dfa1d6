import { closeSync, readSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { openFile, writeWithin } from '../confined.ts';
import type { TaskFolders } from '../folders.ts';
import { receiptFileOf, receiptFor } from '../proxy/receipt.ts';
import { Bell } from '../waiting.ts';
import { watchFolder } from '../watch-folder.ts';

export const PLAN_FILE = 'plan.json';

const RECEIPT_FILE = receiptFileOf(PLAN_FILE);
const RECEIPT_BYTES = receiptFor('').length;

/** A proxy's plan and its receipt, in the task's `local` folder. The task can write there, so no link is followed. */
export class PlanFile {
  readonly #folder: string;

  constructor({ local }: TaskFolders) {
    this.#folder = local;
  }

  write(text: string): void {
    writeWithin(this.#folder, PLAN_FILE, text, { mode: 0o644 });
  }

  /** Names the plan that the proxy follows. Undefined until it listens. */
  get receipt(): string | undefined {
    let descriptor: number | undefined;
    try {
      descriptor = openFile(this.#folder, [RECEIPT_FILE]);
      const bytes = Buffer.alloc(RECEIPT_BYTES);
      return bytes.toString('latin1', 0, readSync(descriptor, bytes));
    } catch {
      return undefined;
    } finally {
      if (descriptor !== undefined) closeSync(descriptor);
    }
  }

  forgetReceipt(): void {
    rmSync(join(this.#folder, RECEIPT_FILE), { force: true });
  }

  /** Resolves once `isMet` holds, or `givenUp` aborts. */
  async until(isMet: () => boolean, givenUp: AbortSignal): Promise<void> {
    const bell = new Bell();
    const stopWatching = watchFolder(this.#folder, bell.ring);
    givenUp.addEventListener('abort', bell.ring);
    while (!givenUp.aborted && !isMet()) await bell.wait();
    givenUp.removeEventListener('abort', bell.ring);
    stopWatching();
  }
}
