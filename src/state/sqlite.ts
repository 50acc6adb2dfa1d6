// SQLite is a native module. An install may have left it unbuilt, and it serves only one major version of Node.js.

import { accessSync, constants } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname } from 'node:path';
import Database from 'better-sqlite3';
import { messageOf, UserError } from '../base/errors.ts';
import { quoteWord } from '../base/words.ts';

/** Throws a `UserError` with the cure. Call it before a failure to open a file could be blamed on that file. */
export function assertSqliteLoads(): void {
  try {
    new Database(':memory:').close();
  } catch (cause) {
    const folder = dirname(createRequire(import.meta.url).resolve('better-sqlite3/package.json'));
    // Unlike `npm rebuild`, a script that is asked for by name runs whatever npm has been told to ignore or approve.
    const cure = `cd ${quoteWord(folder)} && npm run install`;
    throw new UserError("The local cluster cannot load SQLite's native module.", {
      code: 'failed',
      why: reasonFor(messageOf(cause)),
      next: `Nothing is lost. Build it${isWritable(folder) ? '' : ', as the user who installed nomadish,'} with:\n${cure}`,
      cause,
    });
  }
}

function reasonFor(complaint: string): string {
  if (complaint.includes('Could not locate the bindings file'))
    return 'It was never built: npm did not run the install script of better-sqlite3.';
  if (/NODE_MODULE_VERSION|did not self-register|undefined symbol|symbol not found/i.test(complaint))
    return `It was built for another version of Node.js than this one, ${process.version}.`;
  return complaint;
}

function isWritable(folder: string): boolean {
  try {
    accessSync(folder, constants.W_OK);
    return true;
  } catch {
    return false;
  }
}
