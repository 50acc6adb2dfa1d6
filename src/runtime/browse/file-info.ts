import type { Stats } from 'node:fs';
import { MILLISECOND, toTimestamp } from '../../base/time.ts';
import type { FileInfo } from '../../model/allocations/files.ts';

export const fileInfo = (Name: string, stats: Stats): FileInfo => ({
  Name,
  IsDir: stats.isDirectory(),
  Size: stats.size,
  FileMode: modeOf(stats),
  ModTime: toTimestamp(stats.mtimeMs * MILLISECOND),
});

/** Go's letters, in Go's order. */
function modeOf(stats: Stats): string {
  const { mode } = stats;
  const traits = {
    d: stats.isDirectory(),
    L: stats.isSymbolicLink(),
    D: stats.isBlockDevice() || stats.isCharacterDevice(),
    p: stats.isFIFO(),
    S: stats.isSocket(),
    u: mode & 0o4000,
    g: mode & 0o2000,
    c: stats.isCharacterDevice(),
    t: mode & 0o1000,
  };
  const kind = Object.entries(traits).flatMap(([letter, isSo]) => (isSo ? letter : []));
  const rights = [...'rwxrwxrwx'].map((letter, at) => (mode & (0o400 >> at) ? letter : '-'));
  return (kind.join('') || '-') + rights.join('');
}

export const BINARY = 'application/octet-stream';
const TEXT_CONTROLS = Buffer.from('\t\n\f\r\x1b');

/** Tells text from the rest, by the start of a file. */
export function contentTypeOf(name: string, start: Uint8Array): string {
  if (name.endsWith('.json')) return 'application/json';
  return start.every((byte) => byte >= 0x20 || TEXT_CONTROLS.includes(byte)) ? 'text/plain; charset=utf-8' : BINARY;
}
