// Checks the command lines that the help and the manual show against the real commands and flags.

import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { wordsOf } from '../../src/cli/completion/line.ts';
import { shieldCommandLine } from '../../src/cli/flags/go-flags.ts';
import { findCommand } from '../../src/cli/program/find-command.ts';

export const manifest = JSON.parse(readFileSync(new URL('../../oclif.manifest.json', import.meta.url), 'utf8'));

/** The command that a shell would run, given what follows the program's name. */
export function callIn(line: string) {
  const words = wordsOf(line.replace(/\)"?( .*)?$/, '').trim());
  const end = words.findIndex((word) => /^([|<>#]|>>|&&?|2>.*)$/.test(word));
  return findCommand(end < 0 ? words : words.slice(0, end), Object.keys(manifest.commands));
}

/** Each of those lines that does not parse, with the reason. */
export async function refusalsOf(lines: readonly string[]): Promise<string[]> {
  const classes = await createRequire(import.meta.url)('../../dist/launch.cjs')
    .load([])
    .allCommands();
  const refusals = [];
  for (const line of lines) {
    try {
      const { id, rest } = callIn(line);
      const Class = classes[id];
      const words = shieldCommandLine(rest, Class.flags ?? {}, Class.argumentsBeforeCommand ?? Infinity);
      await new Class([...words], {}).init();
    } catch (error) {
      refusals.push(`${line}: ${error.message}`);
    }
  }
  return refusals;
}
