import { isatty } from 'node:tty';
import { type Command, Flags } from '@oclif/core';
import { UserError } from '../base/errors.ts';
import type { Attachment } from '../client/allocations/exec.ts';
import { lendOwnStreams } from '../client/allocations/own-terminal.ts';
import { ApiCommand } from './api-command.ts';
import { unlessInterrupted } from './interrupt.ts';

/** What a shell reports of a command that was hung up on. */
const HUNG_UP = 129;

export const attachmentFlags = {
  stdin: Flags.boolean({ char: 'i', allowNo: true, default: true, summary: 'Pass input on (-i=false: do not)' }),
  tty: Flags.boolean({
    char: 't',
    allowNo: true,
    summary: 'Give the command a terminal (default: if input and output are one)',
  }),
  escape: Flags.string({
    char: 'e',
    default: '~',
    summary: 'At the start of a line, this character and a dot hang up a terminal; or "none"',
  }),
};

/** A command that lends its streams to one inside a task, and exits as that does. */
export abstract class AttachedCommand<Self extends typeof Command> extends ApiCommand<Self> {
  protected async attach(run: (attachment: Attachment) => Promise<number>): Promise<void> {
    const flags = this.input.flags as unknown as { stdin: boolean; tty?: boolean; escape: string };
    const lending = {
      passesInput: flags.stdin,
      hasTerminal: flags.tty ?? (flags.stdin && isatty(0) && isatty(1)),
      escapeKey: escapeKeyOf(flags.escape),
    };
    await unlessInterrupted(async (signal) => {
      const code = await lendOwnStreams({ ...lending, signal }, run);
      if (code === undefined) this.note('\nConnection closed.');
      process.exitCode = code ?? HUNG_UP;
    });
  }
}

function escapeKeyOf(character: string): number | undefined {
  if (character === 'none') return undefined;
  if (Buffer.byteLength(character) === 1) return character.charCodeAt(0);
  throw new UserError(`-e takes one ASCII character or "none", not "${character}".`, { code: 'invalid' });
}
