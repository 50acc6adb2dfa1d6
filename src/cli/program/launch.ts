// Loads the built program. Compiling it would take longer than most commands, so V8's compiled code is kept on disk.

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { Script } from 'node:vm';
import { codeCacheFile, keepCode, readCode } from './code-cache.ts';
import { COMMAND_IDS } from './command-ids.ts';
import { asksForHelp } from './help-flags.ts';
import type { Program } from './main.ts';
import { inLongForm } from './short-forms.ts';

declare const BUILD_ID: string;
/** The commands that client.js lacks. It is much smaller, and so is loaded sooner. */
declare const BUILD_HEAVY_IDS: readonly string[];

/** By then a command that goes on, such as the agent, has compiled what it needs to start. */
const KEEP_AFTER_MS = 1500;

export function load(typed: readonly string[]): Program {
  const words = inLongForm(typed);
  const isNamed = (id: string): boolean => id.split(':').every((word, place) => words[place] === word);
  // Help runs none of its command, and must not be what that command's cache is made from.
  const command = asksForHelp(words) ? undefined : COMMAND_IDS.find(isNamed);
  const filename = join(__dirname, command && !BUILD_HEAVY_IDS.includes(command) ? 'client.js' : 'program.js');
  // V8 compiles a function when it is first called, so each command has a cache of just those that it calls.
  const cacheFile = codeCacheFile(__dirname, `${BUILD_ID}-${process.version}`, command ?? 'help');
  const cachedData = cacheFile ? readCode(cacheFile) : undefined;
  const script = new Script(readFileSync(filename, 'latin1'), { filename, cachedData });

  if (cacheFile && (!cachedData || script.cachedDataRejected)) {
    const keep = (): void => {
      process.off('exit', keep);
      keepCode(cacheFile, script.createCachedData());
    };
    process.on('exit', keep);
    setTimeout(keep, KEEP_AFTER_MS).unref();
  }
  let program!: Program;
  script.runInThisContext()((built: Program) => (program = built), require, pathToFileURL(filename).href);
  return program;
}
