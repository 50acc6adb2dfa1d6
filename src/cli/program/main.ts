import { fileURLToPath } from 'node:url';
import { Config, settings } from '@oclif/core';
import { UserError } from '../../base/errors.ts';
import { reportFailure } from '../failure.ts';
import { shieldCommandLine } from '../flags/go-flags.ts';
import { endQuietlyOnClosedPipe } from './closed-pipe.ts';
import { COMMAND_IDS } from './command-ids.ts';
import { findCommand } from './find-command.ts';
import { asksForHelp, HELP } from './help-flags.ts';
import { type CommandClass, loadCommand } from './load-command.ts';

const VERSION = ['-v', '-version', '--version'];

export interface Program {
  run(words: readonly string[]): Promise<void>;
  /** By id, for oclif to make its manifest from. */
  allCommands(): Promise<Record<string, CommandClass>>;
}

let hasWorkLeft = false;

export const program: Program = {
  async run(words) {
    settings.enableAutoTranspile = false;
    endQuietlyOnClosedPipe(() => hasWorkLeft);
    await dispatch(words).catch((error: unknown) => reportFailure(error, 1));
  },
  allCommands: async () =>
    Object.fromEntries(await Promise.all(COMMAND_IDS.map(async (id) => [id, await loadCommand(id)]))),
};

async function dispatch([first = '-help', ...others]: readonly string[]): Promise<void> {
  if (VERSION.includes(first)) return dispatch(['version']);
  if (first === '-autocomplete-install') {
    throw new UserError('nomadish leaves the files of your shell to you.', {
      code: 'unsupported',
      next: 'See the line to run with: nomadish completion -help',
    });
  }
  const words = first === 'help' ? [...others, '-help'] : [first, ...others];
  const invocation = findCommand(words, COMMAND_IDS);
  // Only help needs this loaded, which reads the manifest of every command.
  const config = new Config({
    root: fileURLToPath(new URL('..', import.meta.url)),
    userPlugins: false,
    devPlugins: false,
  });
  if (invocation) {
    const Chosen = await loadCommand(invocation.id);
    const rest = wordsFor(Chosen, invocation.rest);
    if (!asksForHelp(rest)) return execute(Chosen, rest, config);
  }

  const flag = words.find((word) => word.startsWith('-'));
  if (!invocation && flag !== undefined && !HELP.includes(flag)) {
    throw new UserError(`The flag ${flag} must come after the command.`, { code: 'invalid' });
  }
  await config.load();
  const { NomadishHelp } = await import('./help.ts');
  await new NomadishHelp(config).showHelp(invocation?.id.split(':') ?? words.filter((word) => !word.startsWith('-')));
  // As in Nomad: a script whose command came out empty has not done its work.
  if (flag === undefined) process.exitCode = 1;
}

async function execute(Chosen: CommandClass, words: readonly string[], config: Config): Promise<void> {
  // A command that can follow only passes a stream on, and whoever reads that may leave at any time.
  hasWorkLeft = !Chosen.flags?.follow;
  await new Chosen([...words], config).execute();
  hasWorkLeft = false;
}

const wordsFor = (
  { baseFlags, flags, argumentsBeforeCommand }: CommandClass,
  rest: readonly string[],
): readonly string[] =>
  argumentsBeforeCommand === undefined
    ? rest
    : shieldCommandLine(rest, { ...baseFlags, ...flags }, argumentsBeforeCommand);
