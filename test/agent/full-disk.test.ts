import { expect, test } from 'vitest';
import { namingFullDisk } from '../../src/agent/full-disk.ts';
import { openDatabase } from '../../src/state/database.ts';

test('a start that fails for a full disk says so, however deep the cause lies', () => {
  const home = { folder: '/srv/home' };
  const failureOf = (migration: string) => {
    try {
      return openDatabase(':memory:', [migration]);
    } catch (error) {
      return error;
    }
  };
  const full = failureOf('PRAGMA max_page_count = 3; CREATE TABLE big AS SELECT zeroblob(100000)');
  expect(namingFullDisk(full, home).fullText).toMatch(/the disk is full.*\/srv\/home.*Make room/s);
  const other = failureOf('nonsense');
  expect(namingFullDisk(other, home)).toBe(other);
});
