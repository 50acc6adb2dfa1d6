// Installing and building, each only if it is out of date. It runs on a fresh clone, so it may use Node's modules only.

import { spawnSync } from 'node:child_process';
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = fileURLToPath(new URL('..', import.meta.url));
export const INSTALLED = 'node_modules/.package-lock.json';

const changedAt = (path) => statSync(join(root, path), { throwIfNoEntry: false })?.mtimeMs ?? 0;
const filesIn = (folder) => readdirSync(join(root, folder), { recursive: true }).map((path) => join(folder, path));

export const isStale = (target, sources) => sources.some((source) => changedAt(source) > changedAt(target));

/** Its output goes to standard error, since `npm pack` prints its answer on the other. */
export function run(notice, [program, ...args], env = process.env) {
  console.error(notice);
  const { status } = spawnSync(program, args, { cwd: root, env, stdio: ['ignore', 2, 2] });
  if (status !== 0) process.exit(status ?? 1);
}

export function buildIfStale() {
  const sources = ['package.json', 'package-lock.json', ...filesIn('scripts'), ...filesIn('src')];
  if (isStale('dist/launch.cjs', sources)) run('Building.', [process.execPath, 'scripts/build.js']);
}
