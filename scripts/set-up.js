// Installs and builds whatever is missing or out of date. It runs on a fresh clone, so it may use Node's modules only.
import { spawnSync } from 'node:child_process';
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const root = fileURLToPath(new URL('..', import.meta.url));
const changedAt = (path) => statSync(join(root, path), { throwIfNoEntry: false })?.mtimeMs ?? 0;
const filesIn = (folder) => readdirSync(join(root, folder), { recursive: true }).map((path) => join(folder, path));

function make(target, sources, notice, npmArguments) {
  if (sources.every((source) => changedAt(source) <= changedAt(target))) return;
  console.error(notice);
  const { status } = spawnSync('npm', npmArguments, { cwd: root, stdio: ['ignore', 2, 2] });
  if (status !== 0) process.exit(status ?? 1);
}

const INSTALLED = 'node_modules/.package-lock.json';
make(INSTALLED, ['package-lock.json'], 'Installing. This can take two minutes if SQLite has to be compiled.', [
  'ci',
  '--include=dev',
]);
make('dist/launch.cjs', [INSTALLED, 'package.json', 'scripts/build.js', ...filesIn('src')], 'Building.', [
  'run',
  '--silent',
  'build',
]);
