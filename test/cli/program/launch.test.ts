import { execFileSync } from 'node:child_process';
import {
  chownSync,
  copyFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { temporaryFolder } from '../../support/temporary-folder.ts';

/** A copy of the built program that has never run. */
function install() {
  const root = temporaryFolder();
  for (const folder of ['bin', 'dist', 'cache']) mkdirSync(join(root, folder));
  for (const file of ['bin/run.js', 'bin/package.json', 'dist/launch.cjs', 'dist/client.js']) {
    copyFileSync(new URL(`../../../${file}`, import.meta.url), join(root, file));
  }
  const env = { XDG_CACHE_HOME: join(root, 'cache') };
  const version = () => execFileSync(process.execPath, [join(root, 'bin/run.js'), 'version'], { env }).toString();
  return { root, version };
}

test("compiled code is kept once, made again if it is cut short, and another build's goes", () => {
  const { root, version } = install();
  const compiled = join(root, 'dist/compiled');
  mkdirSync(join(compiled, 'older'), { recursive: true });
  const said = version();
  const [build, ...others] = readdirSync(compiled);
  expect(others).toEqual([]);
  const file = join(compiled, build, 'version');
  const { ino, size } = statSync(file);

  expect(version()).toBe(said);
  expect(statSync(file).ino).toBe(ino);

  writeFileSync(file, readFileSync(file).subarray(0, size >> 1));
  expect(version()).toBe(said);
  expect(statSync(file).size).toBeGreaterThan(size >> 1);
});

test.runIf(process.getuid() === 0)("compiled code is never kept in another user's folder", () => {
  const { root, version } = install();
  for (const folder of ['dist', 'cache']) chownSync(join(root, folder), 65534, 65534);
  expect(version()).toContain('nomadish');
  expect(readdirSync(join(root, 'cache'))).toEqual([]);

  chownSync(join(root, 'cache'), 0, 0);
  version();
  expect(readdirSync(join(root, 'cache/nomadish/compiled'))).toHaveLength(1);
  expect(existsSync(join(root, 'dist/compiled'))).toBe(false);
});
