import { closeSync, lstatSync, readSync, type Stats } from 'node:fs';
import { lstat, readdir } from 'node:fs/promises';
import { basename, join, normalize, sep } from 'node:path';
import { getSystemErrorMap } from 'node:util';
import { messageOf, systemCodeOf, UserError } from '../../base/errors.ts';
import type { FileChunk, FileInfo, FileRequest } from '../../model/allocations/files.ts';
import { holdFolder, OutsideFolder, openFile, resolveWithin } from '../confined.ts';
import type { AllocationFolders } from '../folders.ts';
import { watchFolder } from '../watch-folder.ts';
import { BINARY, contentTypeOf, fileInfo } from './file-info.ts';
import { type FileSource, readFile } from './read-file.ts';

const CLOSED_FOLDERS = ['secrets', 'private'];
const SAMPLE_BYTES = 512;

export type Activity = Pick<FileSource, 'hasEnded' | 'onChange'>;

/** An allocation's folder as the API shows it. No path or link leads out of it, or into a task's secrets. */
export class FolderBrowser {
  readonly #folders: AllocationFolders;
  readonly #activity: Activity;

  constructor(folders: AllocationFolders, activity: Activity) {
    this.#folders = folders;
    this.#activity = activity;
  }

  /** Links are listed as links. */
  async list(path: string): Promise<FileInfo[]> {
    const folder = explained(path, () => holdFolder(this.#folders.root, this.#resolve(path)));
    try {
      const files: FileInfo[] = [];
      // As bytes, since a name need not be UTF-8.
      for (const name of (await readdir(folder.path, 'buffer')).sort(Buffer.compare)) {
        const stats = await lstat(Buffer.concat([Buffer.from(folder.path + sep), name])).catch(unlessGone);
        if (stats) files.push(fileInfo(name.toString(), stats));
      }
      return files;
    } catch (error) {
      throw explanation(path, error);
    } finally {
      folder.close();
    }
  }

  stat(path: string): FileInfo {
    return explained(path, () => {
      const names = this.#resolve(path);
      const stats = this.#look(names);
      const name = basename(join(this.#folders.root, path));
      return { ...fileInfo(name, stats), ContentType: stats.isFile() ? this.#contentType(names, name) : BINARY };
    });
  }

  /** Throws at once, and not at the first chunk, if the file cannot be read. */
  read(request: FileRequest, signal: AbortSignal): AsyncIterable<FileChunk> {
    const { path } = request;
    const names = explained(path, () => this.#resolve(path));
    const open = (): number => explained(path, () => this.#open(names, path));
    closeSync(open());
    const source: FileSource = {
      open,
      look: () => orUndefined(() => this.#look(names)),
      hasEnded: this.#activity.hasEnded,
      onChange: (listener) => {
        const folder = join(this.#folders.root, ...names.slice(0, -1));
        const stops = [watchFolder(folder, listener), this.#activity.onChange(listener)];
        return () => {
          for (const stop of stops) stop();
        };
      },
    };
    return readFile(source, request, signal);
  }

  /** The path is judged as it is written and as it leads. The latter is what is opened, and has no link in it. */
  #resolve(path: string): string[] {
    if (path.includes('\0')) throw new UserError('A path cannot hold a zero byte.', { code: 'invalid' });
    const relative = `.${sep}${path}`;
    this.#refuseSecrets(normalize(relative).split(sep), path);
    const names = resolveWithin(this.#folders.root, relative);
    this.#refuseSecrets(names, path);
    return names;
  }

  #refuseSecrets([task, folder = '']: readonly string[], path: string): void {
    // Some file systems take other cases and forms of a name for the name.
    const isClosed = CLOSED_FOLDERS.includes(folder.normalize('NFKC').toLowerCase());
    if (!isClosed || task === basename(this.#folders.shared)) return;
    throw new UserError(`Reading secret file prohibited: ${JSON.stringify(path)}`, { code: 'forbidden' });
  }

  #look(names: readonly string[]): Stats {
    const folder = holdFolder(this.#folders.root, names.slice(0, -1));
    try {
      return lstatSync(`${folder.path}${sep}${names.at(-1) ?? '.'}`);
    } finally {
      folder.close();
    }
  }

  /** It looks first, since merely opening a device or a pipe can have an effect. */
  #open(names: readonly string[], path: string): number {
    const stats = this.#look(names);
    if (stats.isFile()) return openFile(this.#folders.root, names);
    const kind = stats.isDirectory() ? 'a directory' : 'not a plain file';
    throw new UserError(`${JSON.stringify(path)} is ${kind}`, { code: 'invalid' });
  }

  #contentType(names: readonly string[], name: string): string {
    const descriptor = orUndefined(() => openFile(this.#folders.root, names));
    if (descriptor === undefined) return BINARY;
    try {
      const start = Buffer.alloc(SAMPLE_BYTES);
      return contentTypeOf(name, start.subarray(0, readSync(descriptor, start)));
    } finally {
      closeSync(descriptor);
    }
  }
}

function orUndefined<Result>(attempt: () => Result): Result | undefined {
  try {
    return attempt();
  } catch {
    return undefined;
  }
}

function unlessGone(error: unknown): undefined {
  if (systemCodeOf(error) !== 'ENOENT') throw error;
}

function explained<Result>(path: string, attempt: () => Result): Result {
  try {
    return attempt();
  } catch (error) {
    throw explanation(path, error);
  }
}

/** In terms of the path that was asked for. The system's own message would name the host's. */
function explanation(path: string, cause: unknown): UserError {
  if (cause instanceof UserError) return cause;
  const shown = JSON.stringify(path);
  if (cause instanceof OutsideFolder)
    return new UserError(`Path escapes the alloc directory: ${shown}`, { code: 'forbidden', cause });
  const [name, meaning] = getSystemErrorMap().get((cause as NodeJS.ErrnoException).errno ?? 0) ?? [];
  const code = name === 'ENOENT' ? 'not-found' : 'invalid';
  return new UserError(meaning ? `${shown}: ${meaning}` : messageOf(cause), { code, cause });
}
