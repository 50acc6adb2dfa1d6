import { setMaxListeners } from 'node:events';
import { constants } from 'node:os';

export const ENDING_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** Runs work that Ctrl-C ends early, so that the command can still say its last words. Says whether it finished. */
export async function unlessInterrupted(work: (signal: AbortSignal) => Promise<void>): Promise<boolean> {
  const interruption = new AbortController();
  // Each request that is under way listens.
  setMaxListeners(0, interruption.signal);
  const interrupt = (signal: (typeof ENDING_SIGNALS)[number]): void => {
    process.exitCode = 128 + constants.signals[signal];
    interruption.abort();
  };
  // Not `once`: the library that restores the cursor ends the process if it finds itself the only listener.
  for (const signal of ENDING_SIGNALS) process.on(signal, interrupt);
  try {
    await work(interruption.signal);
  } catch (error) {
    if (!interruption.signal.aborted) throw error;
  } finally {
    for (const signal of ENDING_SIGNALS) process.off(signal, interrupt);
  }
  return !interruption.signal.aborted;
}
