import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { constants } from 'node:os';
import { messageOf, UserError } from '../../base/errors.ts';
import type { HeldLock } from '../../client/variable-lock.ts';
import { ENDING_SIGNALS } from '../interrupt.ts';

/** Runs a program for as long as the lock is held, and gives its exit code. The lock outlasts it, whatever the signal. */
export async function runWhileLocked(lock: HeldLock, [program = '', ...args]: readonly string[]): Promise<number> {
  // A group of its own lets a signal reach what a shell has started, but would cut it off from a terminal.
  const detached = !process.stdin.isTTY;
  const child = spawn(program, args, { stdio: 'inherit', detached });
  const signalChild = (signal: NodeJS.Signals): void => {
    if (child.pid && child.exitCode === null && child.signalCode === null)
      process.kill(detached ? -child.pid : child.pid, signal);
  };
  for (const signal of ENDING_SIGNALS) process.on(signal, signalChild);
  const ended = new AbortController();
  const exit = once(child, 'exit').finally(() => ended.abort());
  const keeping = lock.keep(ended.signal).then((isHeld) => {
    if (!isHeld) signalChild('SIGTERM');
    return isHeld;
  });
  try {
    const [code, signal] = (await exit.catch((cause: unknown) => {
      throw new UserError(`Cannot run "${program}".`, { code: 'failed', why: messageOf(cause), cause });
    })) as [number | null, NodeJS.Signals];
    if (await keeping) return code ?? 128 + constants.signals[signal];
    throw new UserError('The lock was lost, so the command was stopped.', { code: 'failed' });
  } finally {
    for (const signal of ENDING_SIGNALS) process.off(signal, signalChild);
    if (await keeping) await lock.release();
  }
}
