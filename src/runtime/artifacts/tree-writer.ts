import { chmod, link, mkdir, rm, symlink, utimes, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { Allowance } from './limits.ts';
import type { ArtifactSettings } from './settings.ts';
import { failingAs } from './system-errors.ts';

/** No set-id or sticky bit comes out of an archive. */
const PERMISSIONS = 0o777;
const OWNER_MAY_ALL = 0o700;

export type Entry = { readonly name: string } & (
  | { readonly kind: 'folder'; readonly mode: number }
  | {
      readonly kind: 'file';
      readonly mode: number;
      readonly modified?: Date | undefined;
      readonly bytes: AsyncIterable<Buffer>;
    }
  | { readonly kind: 'link' | 'hard link'; readonly target: string }
);

/**
 * Writes an archive's entries beneath a new folder that nobody else can reach.
 * Links are made last, and their folders before any of them, so nothing is ever written through one.
 */
export class TreeWriter {
  readonly #root: string;
  readonly #signal: AbortSignal;
  readonly #bytes: Allowance;
  readonly #entries: Allowance;
  readonly #links = new Map<string, Entry & { readonly target: string }>();

  constructor(root: string, settings: ArtifactSettings, signal: AbortSignal) {
    this.#root = root;
    this.#signal = signal;
    this.#bytes = Allowance.bySetting('decompression_size_limit', settings.maxUnpackedBytes, 'bytes');
    this.#entries = Allowance.bySetting('decompression_file_count_limit', settings.maxUnpackedFiles, 'entries');
  }

  async add(entry: Entry): Promise<void> {
    this.#signal.throwIfAborted();
    this.#entries.spend(1);
    await naming(entry, this.#write(entry));
  }

  async finish(): Promise<void> {
    await mkdir(this.#root, { recursive: true });
    for (const [path, entry] of this.#links) await naming(entry, symlink(entry.target, path));
  }

  async #write(entry: Entry): Promise<void> {
    const path = this.#pathOf(entry.name);
    this.#links.delete(path);
    if (entry.kind === 'folder') {
      await mkdir(path, { recursive: true });
      return chmod(path, (entry.mode & PERMISSIONS) | OWNER_MAY_ALL);
    }
    if (path === this.#root) throw new Error('the archive has an entry with no name');
    await mkdir(dirname(path), { recursive: true });
    // Of two entries with one name, the later counts.
    await rm(path, { force: true });
    if (entry.kind === 'file') {
      await writeFile(path, this.#bytes.metered(entry.bytes), { flag: 'wx', signal: this.#signal });
      await chmod(path, entry.mode & PERMISSIONS);
      if (entry.modified) await utimes(path, entry.modified, entry.modified);
    } else if (entry.kind === 'link') this.#links.set(path, entry);
    else await link(this.#pathOf(entry.target), path);
  }

  /** As with tar, a leading slash is dropped. */
  #pathOf(name: string): string {
    const names = name.split('/').filter(Boolean);
    if (names.includes('..')) throw new Error(`the archive's entry ${JSON.stringify(name)} leads outside its folder`);
    return join(this.#root, ...names);
  }
}

const naming = ({ name }: Entry, work: Promise<void>): Promise<void> =>
  failingAs(`cannot unpack ${JSON.stringify(name)}`, work);
