// SQLite takes a lost or damaged write-ahead log for a shorter one, and opens an older state without a word.
// So the index of the last write is also noted in a file of its own.

import { closeSync, constants, openSync, readFileSync, writeSync } from 'node:fs';
import type { Store } from './store.ts';

const DIGITS = 16;

export const witnessOf = (databaseFile: string): string => `${databaseFile}-index`;

/** The database has reached at least this. Zero if nothing is known. */
export function witnessedIndex(databaseFile: string): number {
  try {
    return Number(readFileSync(witnessOf(databaseFile), 'latin1')) || 0;
  } catch {
    return 0;
  }
}

/** It is written after each commit and never flushed, so it can lag but cannot lead. Returns a way to stop. */
export function keepWitness(store: Store, databaseFile: string): () => void {
  const file = openSync(witnessOf(databaseFile), constants.O_WRONLY | constants.O_CREAT, 0o600);
  const unsubscribe = store.subscribe(({ index }) => {
    if (index < store.index) return;
    try {
      writeSync(file, String(index).padStart(DIGITS, '0'), 0);
    } catch {
      // The write that it would have told of is safe.
    }
  });
  return () => {
    unsubscribe();
    closeSync(file);
  };
}
