import { linkSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { messageOf, systemCodeOf, UserError } from '../base/errors.ts';
import { flush } from './durable-files.ts';

export type KeyName = 'variables' | 'volumes' | 'identities' | 'stripping';

/** The cluster's secret keys. They are kept apart from the database, so that a copy of it gives nothing away. */
export interface Keyring {
  get(name: KeyName): Buffer | undefined;
  /** The key is on disk when this returns. It never replaces one. */
  add(name: KeyName, key: Buffer): void;
  /** Where a person finds the key. */
  placeOf(name: KeyName): string;
}

/** A file for each key, read at each use: one that is lost is missed at once, and one that is put back works at once. */
export function keyringIn(folder: string): Keyring {
  const placeOf = (name: KeyName): string => join(folder, `${name}.key`);
  const failure = (verb: string, name: KeyName, cause: unknown): UserError =>
    new UserError(`Cannot ${verb} the key ${placeOf(name)}.`, { code: 'failed', why: messageOf(cause), cause });
  return {
    placeOf,
    get(name) {
      try {
        return Buffer.from(readFileSync(placeOf(name), 'utf8'), 'base64');
      } catch (cause) {
        if (systemCodeOf(cause) === 'ENOENT') return undefined;
        throw failure('read', name, cause);
      }
    },
    add(name, key) {
      try {
        mkdirSync(folder, { recursive: true, mode: 0o700 });
        createDurably(placeOf(name), `${key.toString('base64')}\n`);
        flush(dirname(folder));
      } catch (cause) {
        throw failure('save', name, cause);
      }
    },
  };
}

/** Whole or not at all. Unlike a rename, a link fails rather than replace a file. */
function createDurably(path: string, text: string): void {
  const draft = `${path}.new`;
  rmSync(draft, { force: true });
  writeFileSync(draft, text, { mode: 0o600, flag: 'wx' });
  try {
    flush(draft);
    linkSync(draft, path);
  } finally {
    rmSync(draft);
  }
  flush(dirname(path));
}
