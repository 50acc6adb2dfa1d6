// Version 2's controllers are played by plain folders, which check what is read and written, not what a kernel makes of it.

import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { findCgroupSite, foreseeCgroupSite } from '../../../src/runtime/drivers/exec/cgroup-site.ts';
import { TaskCgroups } from '../../../src/runtime/drivers/exec/task-cgroups.ts';
import { joiningCgroup } from '../../../src/runtime/drivers/raw-exec/launchers.ts';
import { readText } from '../../../src/runtime/files.ts';
import { systemClock } from '../../../src/system/clock.ts';
import { succeeds } from '../../support/sandbox.ts';
import { temporaryFolder } from '../../support/temporary-folder.ts';

function fill(folder: string, files: Record<string, string>) {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
}

function version2(files = {}, path = '/app.scope', find = findCgroupSite) {
  const root = temporaryFolder();
  const own = join(root, 'fs/app.scope');
  fill(root, { 'self/cgroup': `0::${path}\n`, 'self/mountinfo': `3 2 0:2 / ${root}/fs rw - cgroup2 cgroup2 rw\n` });
  const usual = { 'cgroup.type': 'domain', 'cgroup.controllers': 'cpu io memory', 'cgroup.procs': `${process.pid}\n` };
  fill(own, { ...usual, 'cgroup.subtree_control': '', ...files });
  return { root, own, site: find(join(root, 'self')) };
}

const read = (...path: string[]) => readFileSync(join(...path), 'utf8');

test('an agent that has a cgroup to itself moves to a leaf, and hands the controllers down', () => {
  const { own, site } = version2();
  expect(site).toMatchObject({ version: 2, memory: own, cpu: own });
  expect(read(own, 'nomadish-agent/cgroup.procs')).toBe(String(process.pid));
  expect(read(own, 'cgroup.subtree_control')).toBe('+cpu +memory');
});

test('to foresee that changes nothing', () => {
  const { own, site } = version2({}, '/app.scope', foreseeCgroupSite);
  expect(site).toMatchObject({ version: 2, memory: own, cpu: own });
  expect([existsSync(join(own, 'nomadish-agent')), read(own, 'cgroup.subtree_control')]).toEqual([false, '']);
});

test('an agent that starts in that leaf goes no deeper, and uses the controllers that there are', () => {
  const files = { 'cgroup.controllers': 'memory', 'cgroup.subtree_control': 'memory' };
  const { own, site } = version2(files, '/app.scope/nomadish-agent');
  expect(site).toMatchObject({ memory: own, cpu: undefined });
});

test('a cgroup that is shared with other programs is left alone', () => {
  const { own, site } = version2({ 'cgroup.procs': `1\n${process.pid}\n` });
  expect(site).toEqual({ version: 2, obstacle: expect.stringMatching(/shares its cgroup.*systemd-run.*Delegate=yes/) });
  expect([existsSync(join(own, 'nomadish-agent')), read(own, 'cgroup.subtree_control')]).toEqual([false, '']);
});

test('version 1 is found where controllers share a mount that begins at the agent’s cgroup', () => {
  const root = temporaryFolder();
  fill(root, {
    cgroup: '2:cpu,cpuacct:/box\n0::/\n',
    mountinfo: `3 2 0:2 /box ${root} rw - cgroup x rw,cpu,cpuacct\n`,
  });
  expect(findCgroupSite(root)).toMatchObject({ version: 1, memory: undefined, cpu: root, cpuTime: root });
});

test('in version 2, a task gets its limits, and the next agent reads its figures', () => {
  const { root, own, site } = version2();
  const run = { allocationId: 'a', taskName: '../main', number: 1, folder: root };
  TaskCgroups.plan(run, site).make({ Cpu: { CpuShares: 1024 }, Memory: { MemoryMB: 1, MemoryMaxMB: 2 } });
  const cgroups = TaskCgroups.of(run);
  const [folder] = cgroups.folders;
  expect(cgroups.folders.map(dirname)).toEqual([own]);
  expect(['memory.low', 'memory.max', 'cpu.weight'].map((name) => read(folder, name))).toEqual([
    '1048576',
    '2097152',
    '39',
  ]);
  expect(cgroups.hasKilledForMemory()).toBe(false);
  fill(folder, {
    'memory.events': 'oom 1\noom_kill 1\n',
    'memory.stat': 'anon 10\nfile 20\nfile_mapped 5\n',
    'memory.current': '40\n',
    'cpu.stat': 'usage_usec 3\nuser_usec 2\nsystem_usec 1\n',
  });
  expect(cgroups.hasKilledForMemory()).toBe(true);
  expect(cgroups.usage()).toEqual({
    userCpu: 2000,
    systemCpu: 1000,
    memory: { RSS: 10, Cache: 20, Swap: 0, Usage: 40 },
  });
});

// A machine whose controllers are in version 1 mounts version 2 beside them, with processes and nothing else.
const unified = '/sys/fs/cgroup/unified';
const ownPath = /^0::(.*)/m.exec(readText('/proc/self/cgroup') ?? '')?.[1];
const parent = join(existsSync(unified) ? unified : '/sys/fs/cgroup', ownPath ?? 'none');

test.runIf(succeeds('test', '-w', join(parent, 'cgroup.procs')))(
  'a real version 2 cgroup is removed with all that is in it, by the next agent',
  async () => {
    const released = new AbortController().signal;
    const run = { allocationId: randomUUID(), taskName: 'main', number: 1, folder: temporaryFolder(), released };
    const cgroups = TaskCgroups.plan(run, { version: 2, cpuTime: parent });
    cgroups.make({ Cpu: { CpuShares: 100 }, Memory: { MemoryMB: 10, MemoryMaxMB: 0 } });
    onTestFinished(() => cgroups.remove(systemClock));
    const [folder] = cgroups.folders;
    const child = spawn('sh', ['-ec', `${joiningCgroup(folder)}; setsid sleep 600 & echo; wait`]);
    const closed = once(child, 'close');
    await once(child.stdout, 'data');
    await TaskCgroups.of(run).remove(systemClock);
    expect([existsSync(folder), await closed]).toEqual([false, [null, 'SIGKILL']]);
  },
);
