import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { temporaryFolder } from '../../support/temporary-folder.ts';
import { BATCH, restarts, shell } from '../support/allocations.ts';
import { driverContract } from '../support/driver-contract.ts';
import { isRoot, killWrapper, processContract, processesOf, tappedNode } from '../support/process-contract.ts';
import { AWAIT_TEST, isAlive, testNode } from '../support/test-node.ts';

const isLinux = process.platform === 'linux';

const program = (Config: object, more = {}) => ({ Name: 'main', Driver: 'raw_exec', Config, ...more });

describe.runIf(isLinux)('the driver contract', () =>
  driverContract({
    openNode: testNode,
    shell,
    missingProgram: program({ command: '/no/such/program' }),
    stopSignal: 'SIGINT',
    makeVanish: killWrapper,
    remains: processesOf,
  }),
);

describe.runIf(isLinux)('as a driver of processes', () => processContract(shell));

describe.runIf(isLinux)('ending a process tree', () => {
  const child = `sh -c 'echo pid $$; exec sleep 600'`;
  const pidsOf = async (job, count) => {
    await job.prints(new RegExp(`(pid \\d+\\n){${count}}`));
    return (await job.log()).match(/\d+/g).map(Number);
  };

  test('takes children that left the session, their parent or their environment', async () => {
    const node = await testNode();
    const escapes = [`${child} &`, `setsid env -i ${child} &`, `(setsid ${child} &);`, `(env -i ${child} &);`];
    const job = node.assign([shell(`${escapes.join(' ')} exec sleep 600`)]);
    const bystander = node.assign([shell(`(setsid ${child} &); exec sleep 600`)]);
    const [pids, [spared]] = [await pidsOf(job, 4), await pidsOf(bystander, 1)];
    job.stop();
    await job.becomes('complete');
    expect(pids.filter(isAlive)).toEqual([]);
    expect(isAlive(spared)).toBe(true);
  });

  test('takes what a task leaves behind when it exits by itself', async () => {
    const node = await testNode();
    const job = node.assign([shell(`(setsid ${child} &); ${child} & ${AWAIT_TEST}`)], BATCH);
    const pids = await pidsOf(job, 2);
    job.proceed();
    await job.becomes('complete');
    expect(pids.filter(isAlive)).toEqual([]);
  });

  test('a wrapper that is killed under a watching agent counts as a failure, and its task is not left running', async () => {
    const node = await testNode();
    const job = node.assign([shell(`exec ${child}`)]);
    const [pid] = await pidsOf(job, 1);
    await killWrapper(job);
    await job.becomes('failed');
    expect(job.event('Terminated').Message).toBe('The task is gone and left no exit code');
    expect(isAlive(pid)).toBe(false);
  });
});

test('a task that kills its own process group loses neither its output nor its exit code', async () => {
  const node = await testNode();
  const job = node.assign([shell('echo last words; kill -9 0')], BATCH);
  await job.becomes('failed');
  expect(job.event('Terminated').DisplayMessage).toBe('Exit Code: 137, Signal: 9');
  expect([await job.log(), await job.log({ stream: 'stderr' })]).toEqual(['last words\n', '']);
});

test('a task gets names that a shell would drop, and only a few of the agent’s variables', async () => {
  const node = await testNode({ environment: { AWS_SECRET_ACCESS_KEY: 'no', NOMAD_TOKEN: 'no', LANG: 'C' } });
  const Env = { 'spring.profile': 'a b', 'with-dash': "'", UID: '7', OPTIND: 'x', IFS: ':', PATH: '/usr/bin' };
  const job = node.assign([program({ command: 'env' }, { Env })], BATCH);
  await job.becomes('complete');
  const seen = Object.fromEntries(
    (await job.log())
      .trim()
      .split('\n')
      .map((line) => line.split(/=(.*)/)),
  );
  expect(seen).toMatchObject({ ...Env, LANG: 'C', PWD: join(job.folder, 'main') });
  const others = Object.keys(seen).filter((name) => !(name in Env) && !/^(NOMAD_(?!TOKEN)|SHLVL$|_$)/.test(name));
  expect(others.sort()).toEqual(['LANG', 'NOMADISH_RUN', 'PWD']);
});

test("finds a program in the task's local folder first, makes it executable, and runs it in work_dir", async () => {
  const node = await testNode();
  const work_dir = temporaryFolder();
  const job = node.assign([program({ command: 'ls', work_dir })], BATCH, { mayStart: false });
  mkdirSync(join(job.folder, 'main/local'), { recursive: true });
  writeFileSync(join(job.folder, 'main/local/ls'), '#!/bin/sh\npwd\n');
  node.server.held.clear();
  node.server.publish();
  await job.becomes('complete');
  expect(await job.log()).toBe(`${work_dir}\n`);
});

test.runIf(isLinux)('carries out denied_envvars and oom_score_adj', async () => {
  const node = await testNode();
  const args = ['-c', 'echo $A_1 $A_2 $B; cat /proc/self/oom_score_adj'];
  const Config = { command: 'sh', args, denied_envvars: ['A_*', '(.'], oom_score_adj: 999 };
  const job = node.assign([program(Config, { Env: { A_1: 'a', A_2: 'a', B: 'b' } })], BATCH);
  await job.becomes('complete');
  expect(await job.log()).toBe('b\n999\n');
});

test('refuses a volume by name', async () => {
  const job = (await tappedNode({ mounts: [{ hostPath: '/tmp', taskPath: '/data' }] })).assign([shell('true')]);
  await job.becomes('failed');
  expect(job.state().Events.at(-2).DisplayMessage).toContain('cannot use volume_mount "/data"');
});

test.runIf(isLinux && isRoot)("says which folder keeps a task's user out", async () => {
  const node = await testNode();
  const job = node.assign([shell('true', { User: 'daemon' })]);
  await job.becomes('failed');
  expect(job.event('Driver Failure').DisplayMessage).toContain(`task's folder through ${dirname(node.folder)}:`);
});

test.each([
  [program({ command: 'true', cgroup_v2_override: 'no/such' }), 'the cgroup /sys/fs/cgroup/no/such does not exist'],
  [
    program({ command: 'no-such-thing' }),
    `binary "no-such-thing" could not be found in the task's folder or on its PATH`,
  ],
  [program({ command: '/etc/passwd' }), 'binary "/etc/passwd" cannot be run: /etc/passwd is not executable'],
  [program({ command: 'true', work_dir: '/no/where' }), 'work_dir "/no/where" is not a folder'],
  [program({ command: 'true', arg: [] }), 'Did you mean "args"?'],
  [program({ command: 'echo', args: ['a\0b'] }), 'args cannot hold a NUL character'],
  [shell('echo ${NOMAD_ALOC_ID}'), 'Did you mean "NOMAD_ALLOC_ID"?'],
  [shell('true', { Env: { 'A=B': '' } }), 'cannot set the environment variable "A=B"'],
  [shell('true', { KillSignal: 'SIGNOPE' }), 'kill_signal "SIGNOPE" is not a signal on this system'],
  [shell('true', { Driver: 'qemu' }), 'this node has no driver named "qemu"'],
])('a task that cannot start says why, once (%#)', async (task, cause) => {
  const node = await testNode();
  const job = node.assign([task], { group: { RestartPolicy: restarts(3) } });
  await job.becomes('failed');
  expect(job.state().Restarts).toBe(0);
  expect(job.state().Events.at(-2).DisplayMessage).toContain(cause);
});
