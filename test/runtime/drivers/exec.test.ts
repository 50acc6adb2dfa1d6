import { spawnSync } from 'node:child_process';
import {
  chmodSync,
  existsSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  rmdirSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { basename, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { findCgroupSite } from '../../../src/runtime/drivers/exec/cgroup-site.ts';
import { probeSandbox } from '../../../src/runtime/drivers/exec/probe.ts';
import { mountOptions, systemView } from '../../../src/runtime/drivers/exec/view.ts';
import { noSandbox, succeeds } from '../../support/sandbox.ts';
import { describeUnless } from '../../support/skipping.ts';
import { temporaryFolder } from '../../support/temporary-folder.ts';
import { BATCH, shell as rawShell, restarts } from '../support/allocations.ts';
import { driverContract } from '../support/driver-contract.ts';
import {
  isRoot,
  killWrapper,
  otherNetwork,
  outcomeOf,
  processContract,
  processesOf,
  tappedNode,
} from '../support/process-contract.ts';
import { AWAIT_TEST, platform, testNode } from '../support/test-node.ts';

const task = (Config: object, more = {}) => ({ Name: 'main', Driver: 'exec', Config, ...more });
const shell = (script: string, more = {}) => rawShell(script, { Driver: 'exec', ...more });
const shellWith = (config: object, script: string, more = {}) =>
  task({ command: 'sh', args: ['-c', script], ...config }, more);

const site = findCgroupSite();
const cgroupsOf = ({ id }) =>
  [site.memory, site.cpu, site.cpuTime].flatMap((parent) =>
    parent ? readdirSync(parent).flatMap((name) => (name.includes(id) ? join(parent, name) : [])) : [],
  );

async function outputOf(what: object, supplies = {}) {
  const job = (await tappedNode(supplies)).assign([what], BATCH);
  await expect.poll(() => job.current().ClientStatus).toMatch(/complete|failed/);
  expect([job.current().ClientStatus, await job.log({ stream: 'stderr' }), job.event('Driver Failure')]).toEqual([
    'complete',
    '',
    undefined,
  ]);
  return job.log();
}

describeUnless(noSandbox, 'the driver contract', () =>
  driverContract({
    openNode: testNode,
    shell,
    missingProgram: task({ command: '/no/such/program' }),
    stopSignal: 'SIGINT',
    makeVanish: killWrapper,
    remains: async (job) => [...(await processesOf(job)), ...cgroupsOf(job)],
  }),
);

describeUnless(noSandbox, 'as a driver of processes', () => processContract(shell));

describeUnless(noSandbox, 'the sandbox', () => {
  const NAMESPACES = 'readlink /proc/self/ns/pid /proc/self/ns/ipc /proc/self/ns/mnt';
  const ours = ['pid', 'ipc', 'mnt'].map(
    (kind) => existsSync('/proc/self/ns') && readlinkSync(`/proc/self/ns/${kind}`),
  );

  test("shows the task its own folders and the system's, read-only, and nothing of the cluster", async () => {
    const node = await testNode();
    const script = `id -u; pwd; touch /a /tmp/b /dev/shm/c; touch /etc/x /usr/x 2>&1 | grep -c Read-only
      test -e "$STATE" || echo unseen; mv /local /moved || mv /alloc/logs /alloc/moved || echo fixed; ls /`;
    const job = node.assign([shell(script, { Env: { STATE: node.folder, LC_ALL: 'C' } })], BATCH);
    await job.becomes('complete');
    const [uid, folder, refusals, state, local, ...top] = (await job.log()).trim().split('\n');
    expect([uid, folder, refusals, state, local]).toEqual(['65534', '/', '2', 'unseen', 'fixed']);
    expect(top).toEqual(expect.arrayContaining(['a', 'alloc', 'local', 'secrets', 'usr']));
    expect(top.filter((name) => ['home', 'root', 'var', 'opt'].includes(name))).toEqual([]);
    expect(['main/a', 'main/tmp/b'].map(job.file)).toEqual(['', '']);
    expect(readFileSync('/proc/self/mountinfo', 'utf8')).not.toContain(job.id);
  });

  test.each([
    [{}, [false, false, false]],
    [{ pid_mode: 'host', ipc_mode: 'host' }, [true, true, false]],
  ])(
    'has the namespaces that %j asks for, shares them with a command, and leaves no daemon',
    async (config, shared) => {
      const node = await tappedNode();
      const job = node.assign([shellWith(config, `(setsid sleep 600 &); ${NAMESPACES}; ${AWAIT_TEST}`)], BATCH);
      await job.prints(/mnt/);
      const seen = await job.log();
      expect(ours.map((name) => seen.includes(name))).toEqual(shared);
      expect(await outcomeOf(await node.exec(NAMESPACES))).toEqual({ stdout: seen, stderr: '', code: 0 });
      job.proceed();
      await job.becomes('complete');
      expect([...(await processesOf(job)), ...cgroupsOf(job)]).toEqual([]);
    },
  );

  test('outlasts a task that signals its own process group', async () => {
    expect(await outputOf(shell("trap 'echo caught' TERM; kill 0; echo alive"))).toBe('caught\nalive\n');
  });

  test("gives the task's variables to no program that comes before it", async () => {
    const job = (await testNode()).assign([task({ command: 'true' }, { Env: { LD_PRELOAD: '/none.so' } })], BATCH);
    await job.becomes('complete');
    expect((await job.log({ stream: 'stderr' })).match(/none\.so/g)).toHaveLength(1);
  });

  test('mounts volumes, even where the host has no such folder, and finds programs in them', async () => {
    const hostPath = temporaryFolder();
    chmodSync(hostPath, 0o777);
    const script = 'pwd; echo a >/var/lib/data/a; cat /etc/no/such/a; touch /etc/no/such/b /etc/b 2>&1 | wc -l';
    writeFileSync(join(hostPath, 'tool'), `#!/bin/sh\n${script}; test -s /etc/passwd`, { mode: 0o755 });
    const mounts = [
      { hostPath, taskPath: '/var/lib/data', isReadOnly: false },
      { hostPath, taskPath: '/etc/no/such', isReadOnly: true },
    ];
    expect(await outputOf(task({ command: 'tool', work_dir: '/local' }), { mounts })).toBe('/local\na\n2\n');
  });

  test.runIf(isRoot)("gives a task root's empty volume, and no right over files that are not its own", async () => {
    const [empty, used] = [temporaryFolder(), temporaryFolder()];
    writeFileSync(join(used, 'secret'), '', { mode: 0o600 });
    chmodSync(used, 0o755);
    const mounts = [
      { hostPath: empty, taskPath: '/empty', isReadOnly: false },
      { hostPath: used, taskPath: '/used', isReadOnly: false },
    ];
    const script = 'touch /empty/a && ! cat /used/secret && ! cat /etc/shadow && grep CapBnd /proc/self/status';
    const job = (await tappedNode({ mounts })).assign([shell(script)], BATCH);
    await job.becomes('complete');
    expect(await job.log()).toMatch(/\s0+400\n/);
    expect([empty, used].map((folder) => statSync(folder).uid)).toEqual([65_534, 0]);
    expect(job.state().Events.flatMap(({ Type, DisplayMessage }) => (Type === 'Driver' ? DisplayMessage : []))).toEqual(
      [
        expect.stringContaining(`Gave the empty volume ${empty} to user "nobody"`),
        expect.stringContaining(`"nobody" may not write /used: ${used} belongs to user 0 and has mode 755`),
      ],
    );
  });

  test('makes no mount point beyond a link that the task has left', async () => {
    const mounts = [{ hostPath: temporaryFolder(), taskPath: '/local/deep/data', isReadOnly: true }];
    const node = await tappedNode({ mounts });
    const job = node.assign([shell('mv /local/deep /local/old; ln -s /tmp /local/deep; exit 1')], {
      group: { RestartPolicy: restarts(1) },
    });
    await job.becomes('failed');
    expect(job.event('Driver Failure').DisplayMessage).toContain('/local/deep is a link');
  });

  test("covers a cluster's state that is among the system's files", () => {
    const listing = (state: string) =>
      spawnSync('bwrap', [...mountOptions(systemView(), state), 'ls', '/usr/share'], { encoding: 'utf8' });
    expect(listing('/home/x').stdout).not.toBe('');
    expect(listing('/usr/share')).toMatchObject({ status: 0, stdout: '' });
  });

  test('says what it cannot enforce without cgroups', async () => {
    const { attributes } = await probeSandbox({ platform, environment: {} }, { version: 2, obstacle: 'why' });
    expect(attributes.unenforced).toContain('memory limits, CPU shares (why)');
  });

  test('where bubblewrap fails, the driver says why and runs nothing', async () => {
    const tools = temporaryFolder();
    writeFileSync(join(tools, 'bwrap'), '#!/bin/sh\necho not permitted >&2; exit 1', { mode: 0o755 });
    const node = await testNode({ environment: { PATH: `${tools}:${process.env.PATH}` } });
    const job = node.assign([shell('echo ran')]);
    await job.becomes('failed');
    expect(job.event('Driver Failure').DisplayMessage).toContain('cannot make a sandbox here: not permitted');
    expect([node.machine.drivers.get('exec').health().state, await job.log()]).toEqual(['unhealthy', '']);
  });

  test.each([
    [task({ command: 'true', work_dir: '/home' }), 'work_dir "/home" is not a folder that the task sees'],
    [task({ command: 'true', pid_mode: 'shared' }), '"pid_mode" must be "private" or "host"'],
    [task({ command: 'true', cap_add: ['net_rwa'] }), 'Did you mean "net_raw"?'],
    [task({ command: import.meta.filename }), 'an exec task sees only its own folders'],
  ])('a task that cannot start says why (%#)', async (what, cause) => {
    const job = (await testNode()).assign([what]);
    await job.becomes('failed');
    expect(job.state().Events.at(-2).DisplayMessage).toContain(cause);
    expect(cgroupsOf(job)).toEqual([]);
  });

  test.runIf(isRoot).each([
    ['', { cap_add: ['CAP_NET_RAW'], cap_drop: ['all'] }, 0x2000],
    ['root', { cap_drop: ['chown'] }, 0xa80405fa],
  ])('user "%s" with %j has just those capabilities', async (User, config, expected) => {
    const status = await outputOf(shellWith(config, 'cat /proc/self/status', { User }));
    const sets = ['CapEff', 'CapBnd'].map((name) => Number(`0x${new RegExp(`${name}:\\s*(\\w+)`).exec(status)[1]}`));
    expect(sets).toEqual([expected, expected]);
    expect(status).toMatch(/NoNewPrivs:\s1/);
  });

  test("shows the resolver file of a group's dns on the host's network", async () => {
    const file = join(temporaryFolder(), 'resolver');
    writeFileSync(file, 'nameserver 127.0.0.9\n');
    expect(await outputOf(shell('cat /etc/resolv.conf'), { resolvers: { file } })).toBe('nameserver 127.0.0.9\n');
  });

  test.runIf(isRoot)("shows the hosts and resolver files of the group's network", async () => {
    const [hostsFile, resolverFile] = ['hosts', 'resolver'].map((name) => join(temporaryFolder(), name));
    writeFileSync(hostsFile, 'hosts\n');
    writeFileSync(resolverFile, 'resolver\n');
    const network = { ...(await otherNetwork()), hostsFile, resolverFile };
    expect(await outputOf(shell('cat /etc/hosts /etc/resolv.conf'), { network })).toBe('hosts\nresolver\n');
  });
});

describeUnless(noSandbox || (!site.memory && site.obstacle), 'limits', () => {
  test('a raw_exec task joins the cgroup that it names', async () => {
    const folder = mkdtempSync(join(site.memory, 'nomadish-test-'));
    onTestFinished(() => rmdirSync(folder));
    const override = site.version === 1 ? { cgroup_v1_override: { memory: folder } } : { cgroup_v2_override: folder };
    const seen = await outputOf(shellWith(override, 'cat /proc/self/cgroup', { Driver: 'raw_exec' }));
    expect(seen).toContain(`/${basename(folder)}\n`);
  });

  test('a task that passes its memory limit is killed, and that is said, even if no agent saw it', async () => {
    const node = await testNode();
    const script = `echo up; ${AWAIT_TEST}; head -c 200000000 /dev/zero | tail -n 1 >/dev/null`;
    const job = node.assign([shell(script, { Resources: { MemoryMB: 20, CPU: 250 } })], BATCH);
    await job.prints(/up/);
    if (site.version === 1) expect(readFileSync(join(cgroupsOf(job)[1], 'cpu.shares'), 'utf8')).toBe('250\n');
    node.close();
    job.proceed();
    await expect.poll(() => processesOf(job)).toEqual([]);
    await node.open();
    await job.becomes('failed');
    expect(job.event('Terminated')).toMatchObject({ ExitCode: 137, Message: 'OOM Killed' });
    expect(job.event('Terminated').Details.oom_killed).toBe('true');
    expect(cgroupsOf(job)).toEqual([]);
  });
});

describeUnless(noSandbox || (!succeeds('sh', '-c', 'command -v java') && 'java not found'), 'java', () => {
  const java = (Config: object) => ({ Name: 'main', Driver: 'java', Config });

  test('runs a class in the sandbox, with its options and arguments', async () => {
    const node = await testNode();
    // A class that comes with every runtime, so that no compiler is needed.
    const Config = {
      class: 'sun.security.tools.keytool.Main',
      class_path: '/local',
      jvm_options: ['-Xmx32m', '-XX:+UseSerialGC', '-XX:TieredStopAtLevel=1', '-XshowSettings:properties'],
      args: ['-no-such-option'],
    };
    const jobs = [node.assign([java(Config)], BATCH), node.assign([java({ jar_path: 'local/none.jar' })], BATCH)];
    await Promise.all(jobs.map((job) => job.becomes('failed')));
    const settings = await jobs[0].log({ stream: 'stderr' });
    const { version } = node.machine.drivers.get('java').health().attributes;
    for (const line of ['java.class.path = /local', 'user.dir = /', `java.version = ${version}`]) {
      expect(settings).toContain(`${line}\n`);
    }
    expect(settings).toContain('-no-such-option');
    expect(await jobs[1].log({ stream: 'stderr' })).toContain('jarfile local/none.jar');
  });

  test('needs a jar or a class', async () => {
    const job = (await testNode()).assign([java({ args: ['x'] })]);
    await job.becomes('failed');
    expect(job.state().Events.at(-2).DisplayMessage).toContain('needs "jar_path" or "class"');
  });
});
