import { systemCodeOf } from '../../base/errors.ts';

/** What a shell reports of a program that SIGPIPE ended. */
const CUT_SHORT = 141;

/**
 * Ends the process without a word once either output has lost its reader, as after `| head -1`.
 * A command that still had work to do then, such as a rollout to judge, must not pass for a success.
 */
export function endQuietlyOnClosedPipe(hasWorkLeft: () => boolean): void {
  const end = (error: Error): void => {
    if (systemCodeOf(error) !== 'EPIPE') throw error;
    process.exit(process.exitCode || (hasWorkLeft() ? CUT_SHORT : 0));
  };
  process.stdout.on('error', end);
  process.stderr.on('error', end);
}
