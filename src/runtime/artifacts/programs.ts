import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { systemCodeOf } from '../../base/errors.ts';
import type { StringMap } from '../../model/record.ts';

/** How much of the end of a program's complaints is kept for an event. */
const MAX_COMPLAINT_LENGTH = 1000;

export interface ProgramOptions {
  readonly environment: StringMap;
  readonly signal: AbortSignal;
  readonly cwd?: string;
}

/** What a program prints. Throws if it fails. It and its children are killed if `signal` aborts or the reader leaves. */
export async function* outputOf(
  program: string,
  args: readonly string[],
  { environment, signal, cwd }: ProgramOptions,
): AsyncIterable<Buffer> {
  signal.throwIfAborted();
  // In a session of its own it has no terminal to ask for a password on, and its children can be killed with it.
  const child = spawn(program, args, { cwd, env: environment, detached: true, stdio: ['ignore', 'pipe', 'pipe'] });
  await once(child, 'spawn').catch((error) => {
    throw systemCodeOf(error) === 'ENOENT'
      ? new Error(`it needs the program ${program}, which is not installed`)
      : error;
  });
  let complaints = '';
  child.stderr.setEncoding('utf8').on('data', (text: string) => {
    complaints = (complaints + text).slice(-2 * MAX_COMPLAINT_LENGTH);
  });
  const closed = once(child, 'close');
  const kill = (): void => {
    const isRunning = child.exitCode === null && child.signalCode === null;
    if (isRunning && child.pid) process.kill(-child.pid, 'SIGKILL');
    child.stdout.destroy();
    child.stderr.destroy();
  };
  signal.addEventListener('abort', kill);
  try {
    signal.throwIfAborted();
    yield* child.stdout;
    const [code, killedBy] = await closed;
    if (code !== 0) throw new Error(`${program} exited with ${code ?? killedBy}: ${lastLinesOf(complaints)}`);
  } finally {
    signal.removeEventListener('abort', kill);
    kill();
    await closed;
  }
}

/** The cut falls between words, since half a URL could not be recognised and have its password hidden. */
const lastLinesOf = (text: string): string =>
  (text.length > MAX_COMPLAINT_LENGTH ? text.slice(-MAX_COMPLAINT_LENGTH).replace(/^\S*/, '') : text).trim();

/** For a program that prints little. */
export async function runProgram(program: string, args: readonly string[], options: ProgramOptions): Promise<string> {
  let output = '';
  for await (const chunk of outputOf(program, args, options)) output += chunk;
  return output;
}
