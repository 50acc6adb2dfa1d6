import { execFileSync } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync, renameSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { holdFolder, OutsideFolder, openFile, resolveWithin, writeWithin } from '../../src/runtime/confined.ts';
import { temporaryFolder } from '../support/temporary-folder.ts';

function folders() {
  const outside = temporaryFolder();
  const root = join(outside, 'root');
  mkdirSync(join(root, 'a/b'), { recursive: true });
  return { outside, root };
}

test('links and dots are followed for as long as they stay inside', () => {
  const { outside, root } = folders();
  symlinkSync('a/b', join(root, 'relative'));
  symlinkSync(join(root, 'a'), join(root, 'absolute'));
  symlinkSync(outside, join(root, 'away'));
  symlinkSync('loop', join(root, 'loop'));
  expect(resolveWithin(root, 'relative/../new/file')).toEqual(['a', 'new', 'file']);
  expect(resolveWithin(root, join(root, 'absolute/b'))).toEqual(['a', 'b']);
  for (const path of ['..', 'a/../../root', 'away/root', `${root}-too`]) {
    expect(() => resolveWithin(root, path), path).toThrow(OutsideFolder);
  }
  expect(() => resolveWithin(root, 'loop')).toThrow('too many links');
});

test('a link that is swapped in after a path was resolved is not followed', () => {
  const { outside, root } = folders();
  writeFileSync(join(outside, 'b'), 'private');
  const names = resolveWithin(root, 'a/b');
  renameSync(join(root, 'a'), join(root, 'gone'));
  symlinkSync(outside, join(root, 'a'));
  expect(() => openFile(root, names)).toThrow(/ENOTDIR|ELOOP/);
  expect(() => holdFolder(root, ['a', 'new'], { mode: 0o777 })).toThrow(/ENOTDIR|ELOOP/);
  expect(readdirSync(outside)).toEqual(['b', 'root']);
});

test('a pipe is refused rather than waited for', () => {
  const { root } = folders();
  execFileSync('mkfifo', [join(root, 'pipe')]);
  expect(() => openFile(root, ['pipe'])).toThrow('not a plain file');
});

test('a write replaces a link in the place of its file, and leaves no draft', () => {
  const { outside, root } = folders();
  writeFileSync(join(outside, 'target'), 'private');
  symlinkSync(join(outside, 'target'), join(root, 'a/b/file'));
  writeWithin(root, 'a/b/file', 'new', { mode: 0o644 });
  expect(readFileSync(join(outside, 'target'), 'utf8')).toBe('private');
  expect(readFileSync(join(root, 'a/b/file'), 'utf8')).toBe('new');
  expect(readdirSync(join(root, 'a/b'))).toEqual(['file']);
});
