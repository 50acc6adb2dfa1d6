import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { StringMap } from '../../model/record.ts';

/** `user:password`, by the name of a machine. */
export type Logins = ReadonlyMap<string, string>;

/** As with git and curl, a file that cannot be read holds no logins. */
export async function readLogins({ NETRC, HOME }: StringMap): Promise<Logins> {
  const path = NETRC || (HOME && join(HOME, '.netrc'));
  return parseNetrc(path ? await readFile(path, 'utf8').catch(() => '') : '');
}

/** `default` is left out, since it would go to any server that a job cares to name. */
function parseNetrc(text: string): Logins {
  const meant = text.replace(/^[ \t]*#.*$/gm, '').replace(/^[ \t]*macdef\s.*(\r?\n.+)*/gm, '');
  const words = (meant.match(/"(?:[^"\\]|\\.)*"|\S+/g) ?? []).map(unquoted);
  const entries: Map<string, string>[] = [];
  for (let word = words.shift(); word !== undefined; word = words.shift()) {
    if (word === 'machine' || word === 'default') entries.push(new Map());
    if (['machine', 'login', 'password', 'account'].includes(word)) entries.at(-1)?.set(word, words.shift() ?? '');
  }
  // Of two entries for one machine, the first counts.
  const named = entries.filter((entry) => entry.has('machine')).reverse();
  return new Map(
    named.map((entry) => [
      entry.get('machine')?.toLowerCase() ?? '',
      `${entry.get('login') ?? ''}:${entry.get('password') ?? ''}`,
    ]),
  );
}

const unquoted = (word: string): string => (/^".*"$/s.test(word) ? word.slice(1, -1).replace(/\\(.)/g, '$1') : word);
