import { Writable } from 'node:stream';
import chalk from 'chalk';
import { UserError } from '../../base/errors.ts';
import { printable } from '../../base/words.ts';
import { execInTask, type TaskAddress } from '../../client/allocations/exec.ts';
import { lendOwnStreams } from '../../client/allocations/own-terminal.ts';
import { shortId } from '../../model/record.ts';
import type { Target } from './action.ts';

const FIND_SHELL = ['/bin/sh', '-c', 'command -v bash || echo /bin/sh'];
const LONGEST_SEARCH_MS = 10_000;
const LONGEST_ANSWER_CHARACTERS = 500;
const ESCAPE_KEY = '~';

/** Undoes what a full-screen program leaves if it is cut off: styles, line drawing, margins, key and mouse modes. */
const PLAIN_MODES = '\x1b[0m\x1b(B\x1b7\x1b[r\x1b8\x1b[?1l\x1b>\x1b[?1000l\x1b[?1002l\x1b[?1003l\x1b[?1006l';

/** Lends the terminal to a shell in the task. It is lent at once, so that what is typed ahead is never taken for keys. */
export async function openShell(target: Target, address: TaskAddress): Promise<void> {
  const { session, name } = target;
  const { api, signal, subject } = session;
  const lending = { passesInput: true, hasTerminal: true, escapeKey: ESCAPE_KEY.charCodeAt(0), signal };
  const code = await session.lendTerminal(() =>
    lendOwnStreams(lending, async (attachment) => {
      const shell = await findShell(target, address);
      const hint = `Leave the shell to go back. If it hangs, type Enter ${ESCAPE_KEY} and a dot.`;
      attachment.stdout.write(`${chalk.bold(`Shell in ${name} on ${subject.name}`)}\r\n${chalk.dim(hint)}\r\n`);
      return execInTask(api, address, [shell], attachment).finally(() => attachment.stdout.write(`${PLAIN_MODES}\r\n`));
    }),
  );
  if (code === undefined) session.say(`Hung up on the shell in ${name}.`);
  else session.say(`The shell in ${name} ended${code === 0 ? '' : ` with exit code ${code}`}.`);
}

/** Asked apart from the session, whose exit code could not tell a missing shell from a mistyped last command. */
async function findShell({ session, name }: Target, address: TaskAddress): Promise<string> {
  const [stdout, stderr] = [new Answer(), new Answer()];
  const late = AbortSignal.timeout(LONGEST_SEARCH_MS);
  const signal = AbortSignal.any([session.signal, late]);
  const code = await execInTask(session.api, address, FIND_SHELL, { stdout, stderr, signal }).catch(
    (cause: unknown) => {
      if (!late.aborted && !(cause instanceof UserError)) throw cause;
      const why = cause instanceof UserError ? cause.fullText : `It did not answer in ${LONGEST_SEARCH_MS / 1000} s.`;
      throw new UserError(`Cannot open a shell in ${name}.`, { code: 'failed', why, cause });
    },
  );
  if (code === 0) return stdout.text.trim();
  const { allocation, task } = address;
  const command = session.subject.suggestFor(allocation)(
    'alloc exec',
    ['-task', task],
    shortId(allocation.ID),
    'PROGRAM',
  );
  throw new UserError(`There is no shell in ${name}.`, {
    code: 'not-found',
    why: printable(stderr.text + stdout.text).trim(),
    next: `Run a program that it has: ${command}`,
  });
}

class Answer extends Writable {
  text = '';

  override _write(chunk: Buffer, _encoding: string, done: () => void): void {
    this.text = (this.text + chunk).slice(0, LONGEST_ANSWER_CHARACTERS);
    done();
  }
}
