import { basename, join, relative, resolve } from 'node:path';
import { messageOf, systemCodeOf } from '../../base/errors.ts';
import { set } from '../convert.ts';
import type { Files } from '../host.ts';
import { ValueError } from '../value-error.ts';
import { utf8Text } from './bytes.ts';
import { type FunctionFamily, fixed, metered, type Spend } from './define.ts';
import { globLibrary } from './libraries.ts';
import { checkLength, string } from './parameters.ts';

const STEPS_PER_SYSTEM_CALL = 20;
const path = string('path');

/** Without `Files` they still exist, so that a call is told why it cannot work. */
export function filesystemFunctions(optionalFiles: Files | undefined): FunctionFamily {
  const files = (): Files => {
    if (!optionalFiles) throw new ValueError('file system functions are disabled here');
    return optionalFiles;
  };
  return {
    abspath: fixed([path], (text) => resolve(files().workingFolder, text)),
    basename: fixed([path], (text) => basename(text) || text.charAt(0) || '.'),
    dirname: fixed([path], (text) => cleaned(text.slice(0, text.lastIndexOf('/') + 1))),
    file: fixed([path], (text) => utf8Text(read(files(), text), `contents of ${text}`)),
    filebase64: fixed([path], (text) => Buffer.from(read(files(), text)).toString('base64')),
    fileexists: fixed([path], (text) => exists(files(), text)),
    fileset: metered([path, string('pattern')], (folder, pattern, spend) => {
      const root = resolve(files().workingFolder, folder);
      const found = asking(folder, () => search(files(), root, pattern, spend));
      return set(found.map((each) => relative(root, each)));
    }),
    pathexpand: fixed([path], (text) => withHome(files(), text)),
  };
}

/** Without `.` and `..` steps, doubled slashes or a final one. */
const cleaned = (text: string): string => join(text, '.');

function withHome(files: Files, text: string): string {
  if (!text.startsWith('~')) return text;
  if (!/^~(?:\/|$)/.test(text)) throw new ValueError("only your own home folder can be expanded, not another user's");
  return cleaned(files.homeFolder + text.slice(1));
}

const absolute = (files: Files, text: string): string => resolve(files.workingFolder, withHome(files, text));

function asking<Answer>(text: string, ask: () => Answer): Answer {
  try {
    return ask();
  } catch (error) {
    throw systemCodeOf(error) ? new ValueError(`cannot read ${text}: ${messageOf(error)}`) : error;
  }
}

function exists(files: Files, text: string): boolean {
  const found = asking(text, () => files.inspect(absolute(files, text)));
  if (found && found.kind !== 'file') throw new ValueError(`${text} is not a regular file`);
  return found !== undefined;
}

function read(files: Files, text: string): Uint8Array {
  const found = asking(text, () => files.inspect(absolute(files, text)));
  if (!found) {
    const hint = /^[/~]/.test(text) ? '' : ' (a relative path starts at the working directory)';
    throw new ValueError(`no file exists at ${text}${hint}`);
  }
  // A device or a pipe may never end.
  if (found.kind !== 'file') throw new ValueError(`${text} is not a regular file`);
  checkLength(found.sizeBytes);
  return asking(text, () => files.read(absolute(files, text)));
}

/** The regular files under `root` that match. Only the folders that the pattern can reach are listed. */
function search(files: Files, root: string, pattern: string, spend: Spend): string[] {
  const [, fixedPart = '', glob = ''] = /^([^*?[{\\]*\/)?(.*)$/s.exec(cleaned(pattern)) ?? [];
  const matches = matcherFor(glob);
  const maxDepth = glob.includes('**') ? Number.POSITIVE_INFINITY : glob.split('/').length;
  const start = join(root, fixedPart);
  const visit = (inside: string, depth: number): string[] => {
    spend(STEPS_PER_SYSTEM_CALL);
    if (depth === maxDepth && !matches(inside)) return [];
    const here = join(start, inside);
    const kind = files.inspect(here)?.kind;
    if (kind === 'file') return matches(inside) ? [here] : [];
    if (kind !== 'folder' || depth === maxDepth) return [];
    return files.list(here).flatMap((name) => visit(join(inside, name), depth + 1));
  };
  return visit('', 0);
}

function matcherFor(glob: string): (path: string) => boolean {
  // Parentheses and bars are plain characters in Nomad's patterns.
  const escaped = glob.replace(/\\.|[()|]/gs, (found) => (found.length === 1 ? `\\${found}` : found));
  try {
    return globLibrary()(escaped, { dot: true, nonegate: true, noextglob: true, strictBrackets: true });
  } catch (error) {
    throw new ValueError(`the pattern is not valid (${messageOf(error)})`);
  }
}
