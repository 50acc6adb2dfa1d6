import { systemCodeOf } from '../../../base/errors.ts';

/** A process that has just ended, or that has made itself another user's, cannot be signalled. */
export function send(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal);
  } catch (error) {
    if (systemCodeOf(error) !== 'ESRCH' && systemCodeOf(error) !== 'EPERM') throw error;
  }
}
