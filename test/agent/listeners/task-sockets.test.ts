import { expect, test } from 'vitest';
import { rationingSockets } from '../../../src/agent/listeners/task-sockets.ts';
import { linuxPlatform } from '../../../src/system/platform/linux.ts';
import { posixPlatform } from '../../../src/system/platform/posix.ts';

test("tasks' sockets take half of the descriptors at most, and one that closes or fails makes room", async () => {
  const open = new Set<string>();
  const serve = rationingSockets(async (path) => {
    if (path === 'broken') throw new Error('no such folder');
    open.add(path);
    return { close: async () => void open.delete(path) };
  }, 4);
  await expect(serve('broken')).rejects.toThrow('no such folder');
  const [first] = await Promise.all([serve('a'), serve('b'), expect(serve('c')).rejects.toThrow('ulimit -n')]);
  await first.close();
  await serve('d');
  expect([...open]).toEqual(['b', 'd']);
});

test.runIf(process.platform === 'linux')('both platforms find the limit that Node.js reports', () => {
  const { soft } = process.report.getReport().userLimits.open_files;
  expect([linuxPlatform().openFileLimit(), posixPlatform().openFileLimit()]).toEqual([soft, soft]);
});
