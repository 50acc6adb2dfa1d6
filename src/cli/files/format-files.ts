import { randomUUID } from 'node:crypto';
import { access, constants, open, readdir, realpath, rename, rm, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { compare } from '../../base/collections.ts';
import { messageOf, systemCodeOf, UserError } from '../../base/errors.ts';
import type { SourceFile } from '../../hcl/diagnostic.ts';
import { formatFile } from '../../hcl/format/format.ts';
import { formatDiagnostics } from '../../render/jobs/diagnostics.ts';

const isHclName = (path: string): boolean => /\.(?:hcl|nomad)$/.test(path);

/** The file itself, or the HCL files of a folder. Links to folders are not followed. */
export async function hclFilesAt(path: string, isRecursive: boolean): Promise<string[]> {
  try {
    if ((await stat(path)).isDirectory()) return await hclFilesIn(path, isRecursive);
  } catch (cause) {
    const why = systemCodeOf(cause) === 'ENOENT' ? 'There is no such file or folder.' : messageOf(cause);
    throw new UserError(`Cannot read ${path}.`, { code: 'invalid', why, cause });
  }
  if (isHclName(path)) return [path];
  throw new UserError(`Cannot format ${path}.`, {
    code: 'invalid',
    why: 'Only files whose names end in .hcl or .nomad are formatted.',
    next: 'For any other, pass its text to: nomadish fmt -',
  });
}

async function hclFilesIn(folder: string, isRecursive: boolean): Promise<string[]> {
  const entries = await readdir(folder, { withFileTypes: true });
  const found: string[][] = [];
  for (const entry of entries.sort((a, b) => compare(a.name, b.name))) {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) found.push(isRecursive ? await hclFilesIn(path, true) : []);
    else if (isHclName(path) && (entry.isFile() || entry.isSymbolicLink())) found.push([path]);
  }
  return found.flat();
}

export function formattedText(source: SourceFile): string {
  const { text, diagnostics } = formatFile(source);
  if (text !== undefined) return text;
  throw new UserError(`Cannot format ${source.name}.`, { code: 'invalid', why: `\n${formatDiagnostics(diagnostics)}` });
}

/** The file holds its old text or the new, whatever goes wrong. It keeps its owner and mode, and a link stays a link. */
export async function replaceFile(path: string, text: string): Promise<void> {
  try {
    const target = await realpath(path);
    // Renaming would get past a file's own protection.
    await access(target, constants.W_OK);
    const draft = join(dirname(target), `.nomadish-${randomUUID()}.tmp`);
    try {
      await writeLike(target, draft, text);
      await rename(draft, target);
    } finally {
      await rm(draft, { force: true });
    }
  } catch (cause) {
    throw new UserError(`Cannot write ${path}, which is unchanged.`, { code: 'invalid', why: messageOf(cause), cause });
  }
}

async function writeLike(model: string, path: string, text: string): Promise<void> {
  const { mode, uid, gid } = await stat(model);
  const file = await open(path, 'wx', 0o600);
  try {
    await file.writeFile(text);
    // Only root may give a file away, so a file shared through its group passes to whoever formats it.
    await file.chown(process.getuid?.() === 0 ? uid : -1, gid).catch((error: unknown) => {
      if (systemCodeOf(error) !== 'EPERM') throw error;
    });
    await file.chmod(mode);
    await file.sync();
  } finally {
    await file.close();
  }
}
