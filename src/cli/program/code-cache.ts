// Where compiled code is kept between runs. It only saves time, so a failure to read or keep it is no error.

import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';

/** Beside the program, or in the user's cache folder. What it holds is run, so it is never in another user's folder. */
export function codeCacheFile(programFolder: string, build: string, command: string): string | undefined {
  const { XDG_CACHE_HOME, HOME = '' } = process.env;
  if (isOwn(programFolder)) return join(programFolder, 'compiled', build, command);
  if (!isOwn(XDG_CACHE_HOME || HOME)) return undefined;
  return join(XDG_CACHE_HOME || join(HOME, '.cache'), 'nomadish', 'compiled', build, command);
}

const isOwn = (folder: string): boolean => attempt(() => statSync(folder).uid === process.getuid?.()) ?? false;

export const readCode = (file: string): Buffer | undefined => attempt(() => readFileSync(file));

/** V8 has no checksum to notice damage by, so the file appears only once it is whole. Other builds' files go. */
export function keepCode(file: string, code: Uint8Array): void {
  const [ofBuild, ofAllBuilds, draft] = [dirname(file), dirname(dirname(file)), `${file}.${process.pid}`];
  attempt(() => {
    mkdirSync(ofBuild, { recursive: true });
    writeFileSync(draft, code, { flush: true, mode: 0o600 });
    renameSync(draft, file);
    for (const build of readdirSync(ofAllBuilds)) {
      if (build !== basename(ofBuild)) rmSync(join(ofAllBuilds, build), { recursive: true });
    }
  });
  attempt(() => rmSync(draft));
}

function attempt<Result>(action: () => Result): Result | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}
