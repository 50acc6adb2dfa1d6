import { fileURLToPath } from 'node:url';
import { type Command, Config, loadHelpClass, settings } from '@oclif/core';
import { systemCodeOf, UserError } from '../base/errors.ts';
import type { BaseCommand } from './base-command.ts';
import { COMMAND_IDS } from './command-ids.ts';
import { reportFailure } from './failure.ts';
import { findCommand } from './find-command.ts';
import { shieldCommandLine } from './go-flags.ts';

const HELP = ['-h', '-help', '--help'];
const VERSION = ['-v', '-version', '--version'];

type CommandClass = Pick<typeof BaseCommand, 'id' | 'flags' | 'baseFlags'> & {
  new (words: string[], config: Config): BaseCommand<typeof Command>;
  /** How many arguments come before those that are another program's command line. */
  readonly argumentsBeforeCommand?: number;
};

export interface Program {
  run(words: readonly string[]): Promise<void>;
  /** By id, for oclif to make its manifest from. */
  allCommands(): Promise<Record<string, CommandClass>>;
}

export const program: Program = {
  async run(words) {
    settings.enableAutoTranspile = false;
    process.stdout.on('error', endQuietlyOnClosedPipe);
    await dispatch(words).catch((error: unknown) => reportFailure(error, 1));
  },
  allCommands: async () =>
    Object.fromEntries(await Promise.all(COMMAND_IDS.map(async (id) => [id, await loadCommand(id)]))),
};

async function dispatch([first = '-help', ...others]: readonly string[]): Promise<void> {
  if (VERSION.includes(first)) return dispatch(['version']);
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
    if (!asksForHelp(rest)) return new Chosen([...rest], config).execute();
  }

  const flag = words.find((word) => word.startsWith('-'));
  if (!invocation && flag !== undefined && !HELP.includes(flag)) {
    throw new UserError(`The flag ${flag} must come after the command.`, { code: 'invalid' });
  }
  await config.load();
  const Help = await loadHelpClass(config);
  await new Help(config).showHelp(invocation?.id.split(':') ?? words.filter((word) => !word.startsWith('-')));
}

async function loadCommand(id: string): Promise<CommandClass> {
  const file: { default: CommandClass } = await import(`../commands/${id.replaceAll(':', '/')}.ts`);
  return Object.assign(file.default, { id });
}

const wordsFor = (
  { baseFlags, flags, argumentsBeforeCommand }: CommandClass,
  rest: readonly string[],
): readonly string[] =>
  argumentsBeforeCommand === undefined
    ? rest
    : shieldCommandLine(rest, { ...baseFlags, ...flags }, argumentsBeforeCommand);

const asksForHelp = (words: readonly string[]): boolean =>
  HELP.includes(words.find((word) => word === '--' || HELP.includes(word)) ?? '');

function endQuietlyOnClosedPipe(error: Error): void {
  if (systemCodeOf(error) !== 'EPIPE') throw error;
  process.exit(0);
}
