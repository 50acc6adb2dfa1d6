import { setTimeout as sleep } from 'node:timers/promises';
import { Args, Flags } from '@oclif/core';
import { UserError } from '../../base/errors.ts';
import { HOUR, MILLISECOND, type Nanos, parseDuration, SECOND } from '../../base/time.ts';
import { printable } from '../../base/words.ts';
import { ApiCommand } from '../../cli/api-command.ts';
import { runWhileLocked } from '../../cli/variables/run-while-locked.ts';
import { HeldLock } from '../../client/variable-lock.ts';
import { tidyPath } from '../../client/variables.ts';
import { DEFAULT_LOCK_TERMS } from '../../model/access/variable-lock.ts';

const durationFlag = Flags.custom<Nanos>({
  helpValue: 'DURATION',
  async parse(text, _, { name }) {
    const duration = parseDuration(text);
    if (duration !== undefined && duration >= 0 && duration <= 24 * HOUR) return duration;
    throw new UserError(`-${name} takes a duration of up to 24h, not "${printable(text)}".`, { code: 'invalid' });
  },
});

export default class VarLock extends ApiCommand<typeof VarLock> {
  static override summary = "Run a command while holding a variable's lock, so that only one runs at a time";
  static override description = 'If the lock is lost, the command gets SIGTERM. The exit code is its own.';
  static override examples = ['<%= config.bin %> var lock locks/migrate ./migrate.sh'];
  static override strict = false;
  static readonly argumentsBeforeCommand = 1;
  static override args = {
    path: Args.string({ required: true, description: "The variable's path. It is made if need be" }),
    command: Args.string({ required: true, description: 'The command, and then its arguments' }),
  };
  static override flags = {
    ttl: durationFlag({ summary: 'How long the lock lasts without a renewal (default: 15s)' }),
    delay: durationFlag({ summary: 'How long nobody can take it after it has lapsed (default: 15s)' }),
    backoff: durationFlag({ summary: 'How long to wait between attempts to take it (default: 1s)' }),
    'early-return': Flags.boolean({ summary: 'If somebody else holds it, run nothing instead of waiting' }),
    shell: Flags.boolean({ summary: 'Run the command through $SHELL', default: true, allowNo: true }),
    verbose: Flags.boolean({ summary: 'Say when the lock is taken' }),
  };

  async run(): Promise<void> {
    const { args, flags, words } = this.input;
    const command = words.slice(1);
    if (args.path.startsWith('@') || args.command.startsWith('@')) {
      throw new UserError('A file for "var lock" is not supported by nomadish.', {
        code: 'unsupported',
        next: 'Write it with "nomadish var put", and then lock its path.',
      });
    }
    const lock = await this.#acquire(tidyPath(args.path));
    if (!lock) return;
    if (flags.verbose) this.note('Holding the lock');
    const line = flags.shell ? [process.env.SHELL || '/bin/sh', '-c', command.join(' ')] : command;
    process.exitCode = await runWhileLocked(lock, line);
  }

  async #acquire(path: string): Promise<HeldLock | undefined> {
    const { ttl, delay, backoff, 'early-return': givesUp } = this.input.flags;
    const terms = { TTL: ttl ?? DEFAULT_LOCK_TERMS.TTL, LockDelay: delay ?? DEFAULT_LOCK_TERMS.LockDelay };
    for (let isFirst = true; ; isFirst = false) {
      const lock = await HeldLock.acquire(this.api, path, terms);
      if (lock) return lock;
      if (isFirst) this.note(printable(`Somebody else holds "${path}". ${givesUp ? 'Nothing was run.' : 'Waiting.'}`));
      if (givesUp) return undefined;
      await sleep((backoff || SECOND) / MILLISECOND);
    }
  }
}
