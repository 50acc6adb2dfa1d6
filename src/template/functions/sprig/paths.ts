import { posix } from 'node:path';
import { type Functions, fn, text } from '../define.ts';
import { byCharacter } from '../strings.ts';

const cleanPath = (path: string): string => posix.normalize(path).replace(/(?<=.)\/$/, '');

const base = byCharacter((path) => posix.basename(path) || (path ? '/' : '.'));
const dir = byCharacter((path) => cleanPath(path.slice(0, path.lastIndexOf('/') + 1)));
const ext = byCharacter((path) => /\.[^./]*$/.exec(path)?.[0] ?? '');
const clean = byCharacter(cleanPath);
const isAbs = fn([text], (path) => path.startsWith('/'));

export const paths: Functions = {
  base,
  dir,
  ext,
  clean,
  isAbs,
  osBase: base,
  osDir: dir,
  osExt: ext,
  osClean: clean,
  osIsAbs: isAbs,
};
