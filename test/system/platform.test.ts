import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { linuxPlatform } from '../../src/system/platform/linux.ts';
import { isRunning } from '../../src/system/platform/platform.ts';
import { posixPlatform } from '../../src/system/platform/posix.ts';

const platforms = [
  ...(process.platform === 'linux' ? [['/proc', linuxPlatform] as const] : []),
  ...(existsSync('/bin/ps') ? [['ps', posixPlatform] as const] : []),
];

test.each(platforms)('%s knows a process by pid and start time, and takes a zombie for dead', async (_, open) => {
  const platform = open();
  // `sleep` never collects the child that it inherits.
  const child = spawn('sh', ['-c', 'sleep 0.1 & echo $!; exec sleep 600'], { detached: true });
  onTestFinished(() => void child.kill('SIGKILL'));
  const zombie = Number(await once(child.stdout, 'data'));
  const entry = platform.process(child.pid);
  expect(entry).toMatchObject({ pid: child.pid, parentPid: process.pid, leaderPid: child.pid });
  expect(isRunning(platform, entry)).toBe(true);
  expect(isRunning(platform, { ...entry, startedAt: entry.startedAt - 1 })).toBe(false);
  expect((await platform.processes()).map(({ pid }) => pid)).toContain(child.pid);
  expect(platform.process(process.pid).residentBytes / process.memoryUsage.rss()).toBeCloseTo(1, 0);
  await expect.poll(() => platform.process(zombie)).toBeUndefined();
});
