import { messageOf, UserError } from '../base/errors.ts';
import { formatError } from '../render/text/error.ts';
import { forTerminal } from '../render/text/terminal.ts';

/** Prints a failure and sets the exit code. Only a bug shows a stack trace. */
export function reportFailure(error: unknown, exitCode: number): void {
  process.exitCode = exitCode;
  process.stderr.write(`${forTerminal(formatError(explain(error)))}\n`);
}

function explain(error: unknown): UserError {
  if (error instanceof UserError) return error;
  // oclif marks its own errors, which are about usage.
  if (error instanceof Error && 'oclif' in error) return new UserError(error.message, { code: 'invalid' });
  return new UserError('nomadish met a bug of its own.', {
    code: 'failed',
    why: (error instanceof Error && error.stack) || messageOf(error),
  });
}
