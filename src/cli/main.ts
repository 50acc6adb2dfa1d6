import { fileURLToPath } from 'node:url';
import { Config, loadHelpClass, settings } from '@oclif/core';
import { systemCodeOf, UserError } from '../base/errors.ts';
import { reportFailure } from './failure.ts';
import { findCommand, type Invocation } from './find-command.ts';
import { shieldCommandLine } from './go-flags.ts';

const HELP = ['-h', '-help', '--help'];
const VERSION = ['-v', '-version', '--version'];

/** Runs the command line. `executableUrl` is that of bin/run.js. */
export async function main(executableUrl: string): Promise<void> {
  settings.enableAutoTranspile = false;
  process.stdout.on('error', endQuietlyOnClosedPipe);
  try {
    const root = fileURLToPath(new URL('..', executableUrl));
    await dispatch(process.argv.slice(2), await Config.load({ root, userPlugins: false, devPlugins: false }));
  } catch (error) {
    reportFailure(error, 1);
  }
}

async function dispatch([first = '-help', ...others]: readonly string[], config: Config): Promise<unknown> {
  if (VERSION.includes(first)) return config.runCommand('version');
  const words = first === 'help' ? [...others, '-help'] : [first, ...others];
  const command = findCommand(words, config.commandIDs);
  const rest = command ? wordsFor(command, config) : [];
  if (command && !asksForHelp(rest)) return config.runCommand(command.id, [...rest]);

  const firstFlag = words.findIndex((word) => word.startsWith('-'));
  const flag = words[firstFlag];
  if (!command && flag !== undefined && !HELP.includes(flag)) {
    throw new UserError(`The flag ${flag} must come after the command.`, { code: 'invalid' });
  }
  const Help = await loadHelpClass(config);
  return new Help(config).showHelp(command?.id.split(':') ?? words.filter((word) => !word.startsWith('-')));
}

function wordsFor({ id, rest }: Invocation, config: Config): readonly string[] {
  const { flags, argumentsBeforeCommand } = config.findCommand(id, { must: true });
  return typeof argumentsBeforeCommand === 'number' ? shieldCommandLine(rest, flags, argumentsBeforeCommand) : rest;
}

const asksForHelp = (words: readonly string[]): boolean =>
  HELP.includes(words.find((word) => word === '--' || HELP.includes(word)) ?? '');

function endQuietlyOnClosedPipe(error: Error): void {
  if (systemCodeOf(error) !== 'EPIPE') throw error;
  process.exit(0);
}
