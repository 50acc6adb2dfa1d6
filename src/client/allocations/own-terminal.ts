import { spawnSync } from 'node:child_process';
import { PassThrough } from 'node:stream';
import { UserError } from '../../base/errors.ts';
import { withEscapes } from './escape-keys.ts';
import type { Attachment, Window } from './exec.ts';

export interface Lending {
  readonly passesInput: boolean;
  readonly hasTerminal: boolean;
  /** The key that, with a dot, hangs a terminal up. */
  readonly escapeKey?: number;
  readonly signal?: AbortSignal;
}

/**
 * Lends this process's streams to a remote command, and takes them back as they were, however that ends.
 * Gives the command's exit code, or undefined if the person hung up.
 */
export async function lendOwnStreams(
  { passesInput, hasTerminal, escapeKey, signal }: Lending,
  run: (attachment: Attachment) => Promise<number>,
): Promise<number | undefined> {
  const { stdout, stderr } = process;
  const hungUp = new AbortController();
  const restore = hasTerminal && passesInput ? makeRaw() : undefined;
  // Read through a pipe of our own, which can be taken away without closing the real input.
  const input = passesInput ? process.stdin.pipe(new PassThrough()) : undefined;
  const hasEscapes = input && hasTerminal && escapeKey !== undefined;
  try {
    return await run({
      stdin: hasEscapes ? withEscapes(input, escapeKey, () => hungUp.abort()) : input,
      stdout,
      stderr,
      window: hasTerminal ? ownWindow : undefined,
      signal: AbortSignal.any([hungUp.signal, ...(signal ? [signal] : [])]),
    });
  } catch (error) {
    if (hungUp.signal.aborted) return undefined;
    throw error;
  } finally {
    if (input) process.stdin.unpipe(input).pause();
    input?.end();
    restore?.();
  }
}

const ownWindow: Window = {
  size() {
    const screen = [process.stdout, process.stderr].find(({ isTTY }) => isTTY);
    return { rows: screen?.rows || 24, columns: screen?.columns || 80 };
  },
  onResize(listener) {
    const screen = [process.stdout, process.stderr].find(({ isTTY }) => isTTY);
    screen?.on('resize', listener);
    return () => screen?.off('resize', listener);
  },
};

/** Returns a way to undo it. Node also does that itself when the process exits. */
function makeRaw(): () => void {
  const { stdin } = process;
  if (!stdin.isTTY) {
    throw new UserError('The command cannot have a terminal, since the input is not one.', {
      code: 'invalid',
      next: 'Leave out -t, or add -i=false.',
    });
  }
  const wasRaw = stdin.isRaw;
  stdin.setRawMode(true);
  // Node's raw mode still turns a line feed into a new line, which would misplace a full-screen program's text.
  spawnSync('stty', ['-opost'], { stdio: ['inherit', 'ignore', 'ignore'] });
  return () => {
    // A terminal that has been closed has no mode to restore.
    stdin.once('error', () => {}).setRawMode(false);
    if (wasRaw) stdin.setRawMode(true);
  };
}
