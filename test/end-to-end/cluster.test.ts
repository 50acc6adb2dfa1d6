import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { describe, expect, onTestFinished, test } from 'vitest';
import { prepareHome } from '../../src/client/local/home.ts';
import { agentStatus } from '../../src/client/local/local-cluster.ts';
import { cleanEnvironment, EXECUTABLE, runCli } from '../support/cli.ts';
import { coldCluster, shellTask } from '../support/cluster.ts';
import { listening } from '../support/ports.ts';
import { isAlive } from '../support/processes.ts';
import { noSandbox } from '../support/sandbox.ts';

const job = (id, script = 'echo $$; exec sleep 600') => `job "${id}" {\n group "g" {${shellTask('t', script)}}\n}`;
const statusOf = async (cluster) => JSON.parse(await cluster.ok('cluster', 'status', '-json'));

/** The process ids that the job's task has printed, once there are `count`. */
async function pidsOf(cluster, id, count = 1) {
  const read = async () => (await cluster.cli('alloc', 'logs', id)).stdout.split('\n').filter(Boolean).map(Number);
  await expect.poll(read).toHaveLength(count);
  return read();
}

describe('starting', () => {
  test('ten commands racing on a cold home start one agent', async () => {
    const cluster = coldCluster();
    const results = await Promise.all(Array.from({ length: 10 }, () => cluster.cli('node', 'status', '-json')));
    expect(results.map(({ code }) => code)).toEqual(Array(10).fill(0));
    expect(results.filter(({ stderr }) => stderr.includes('Started the local cluster'))).toHaveLength(1);
    expect(new Set(results.flatMap(({ stdout }) => JSON.parse(stdout).map(({ ID }) => ID))).size).toBe(1);
    expect(readFileSync(cluster.home.logFile, 'utf8').match(/is ready/g)).toHaveLength(1);
  });

  test('a long home with spaces works, and its state is the owner’s alone', async () => {
    const cluster = coldCluster({ homeName: `a long home ${'x'.repeat(120)}` });
    await cluster.submit(job('web'));
    await cluster.running('web');
    const { privateFolder, databaseFile, socket } = cluster.home;
    expect([privateFolder, databaseFile, socket].map((path) => statSync(path).mode & 0o077)).toEqual([0, 0, 0]);
  });

  test('status and down start nothing', async () => {
    const cluster = coldCluster();
    expect(await cluster.ok('cluster', 'down')).toContain('not running');
    expect((await statusOf(cluster)).Status).toBe('absent');
    expect(existsSync(cluster.home.folder)).toBe(false);
  });

  test('a taken port is refused by name; a free one is moved to, and remembered', async () => {
    const cluster = coldCluster();
    const holder = await listening();
    const port = String(holder.port);
    const refusal = { code: 1, stderr: expect.stringContaining(`port ${port}.\nAnother program has that port.`) };
    expect(await cluster.cli('cluster', 'up', '-port', port)).toMatchObject(refusal);
    await cluster.ok('cluster', 'up');
    const { Address } = await statusOf(cluster);
    expect(await cluster.cli('cluster', 'up', '-port', port)).toMatchObject(refusal);
    expect((await statusOf(cluster)).Address).toBe(Address);

    await holder.release();
    await cluster.ok('cluster', 'up', '-port', port);
    await cluster.crash();
    const { NOMAD_ADDR, NOMAD_TOKEN } = JSON.parse(await cluster.ok('cluster', 'env', '--json'));
    expect(NOMAD_ADDR).toBe(`http://127.0.0.1:${port}`);
    const statusWith = async (token) =>
      (await fetch(`${NOMAD_ADDR}/v1/jobs`, { headers: { 'X-Nomad-Token': token } })).status;
    expect([await statusWith(NOMAD_TOKEN), await statusWith('')]).toEqual([200, 403]);
  });

  test('a broken configuration is pointed into, from the background too', async () => {
    const cluster = coldCluster();
    mkdirSync(cluster.home.folder);
    writeFileSync(cluster.home.configFile, 'datacentre = "east"\n');
    const { code, stderr } = await cluster.cli('job', 'status');
    expect([code, stderr]).toEqual([1, expect.stringMatching(/agent\.hcl:1,1.*Did you mean "datacenter"/s)]);
  });

  test('the foreground agent takes a configuration, has its home to itself, and leaves tasks running', async () => {
    const cluster = coldCluster();
    const config = cluster.file('name = "big"\ndatacenter = "east"\nclient { memory_total_mb = 512 }', 'agent.hcl');
    const env = { ...cleanEnvironment(), ...cluster.options.env };
    const agent = spawn(process.execPath, [EXECUTABLE, 'agent', '-config', config], {
      env,
      cwd: cluster.folder,
      stdio: 'ignore',
    });
    onTestFinished(() => void agent.kill());
    await expect.poll(async () => (await statusOf(cluster)).Pid).toBe(agent.pid);
    expect(await cluster.api.get('/v1/nodes', { resources: true })).toMatchObject([
      { Name: 'big', Datacenter: 'east', NodeResources: { Memory: { MemoryMB: 512 } } },
    ]);
    expect(await cluster.cli('agent')).toMatchObject({ code: 1, stderr: expect.stringContaining('already running') });

    await cluster.submit(job('web'));
    const [pid] = await pidsOf(cluster, 'web');
    agent.kill('SIGINT');
    expect(await once(agent, 'exit')).toEqual([0, null]);
    expect(isAlive(pid)).toBe(true);
  });
});

describe('stopping', () => {
  test('down ends the tasks and the agent; only up brings them back, as the same allocations', async () => {
    const cluster = coldCluster();
    await cluster.submit(job('web'));
    const [[before], [pid], { Pid }] = [
      await cluster.running('web'),
      await pidsOf(cluster, 'web'),
      await statusOf(cluster),
    ];
    await cluster.ok('cluster', 'down');
    expect([isAlive(pid), isAlive(Pid)]).toEqual([false, false]);
    expect(await cluster.cli('job', 'status')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('cluster up'),
    });

    await cluster.ok('cluster', 'up');
    expect(await cluster.running('web')).toMatchObject([{ ID: before.ID, TaskStates: { t: { Restarts: 0 } } }]);
    expect((await pidsOf(cluster, 'web', 2)).map(isAlive)).toEqual([false, true]);
  });

  test('while it goes down it refuses changes, and a second down waits with the first', async () => {
    const cluster = coldCluster();
    const [signalled, released] = [`${cluster.folder}/signalled`, `${cluster.folder}/released`];
    const script = `trap 'touch ${signalled}' INT; echo $$; until [ -e ${released} ]; do sleep 0.05; done`;
    await cluster.submit(`job "slow" {\n group "g" {${shellTask('t', script, 'kill_timeout = "30s"')}}\n}`);
    await pidsOf(cluster, 'slow');
    const downs = [cluster.ok('cluster', 'down'), cluster.ok('cluster', 'down')];
    await expect.poll(() => existsSync(signalled)).toBe(true);

    for (const line of ['cluster up', 'node add', `job run ${cluster.file(job('late'))}`]) {
      expect(await cluster.cli(...line.split(' '))).toMatchObject({
        code: 1,
        stderr: expect.stringContaining('going down'),
      });
    }
    expect(await cluster.api.get('/v1/jobs')).toMatchObject([{ ID: 'slow' }]);
    writeFileSync(released, '');
    for (const said of await Promise.all(downs)) expect(said).toContain('is down');
  });

  test('destroy removes read-only folders, and empties a home that it may not remove', async () => {
    // Without this right, root heeds a folder's mode as any other user does.
    const under = process.getuid() === 0 ? ['setpriv', '--bounding-set=-dac_override'] : [];
    const cluster = coldCluster({ under });
    await cluster.submit(job('web', 'mkdir -p local/cache/a; chmod -R a-w local/cache; echo $$; exec sleep 600'));
    await pidsOf(cluster, 'web');
    chmodSync(cluster.folder, 0o500);
    onTestFinished(() => chmodSync(cluster.folder, 0o700));
    await cluster.ok('cluster', 'destroy', '-yes');
    expect(readdirSync(cluster.home.folder)).toEqual([]);
  });

  test('a damaged state is refused, and is destroyed only by force', async () => {
    const cluster = coldCluster();
    prepareHome(cluster.home);
    writeFileSync(cluster.home.databaseFile, 'not what SQLite wrote '.repeat(100));
    const refused = await cluster.cli('cluster', 'destroy', '-yes');
    expect(refused).toMatchObject({ code: 1, stderr: expect.stringMatching(/not a database.*add -force/s) });
    await cluster.ok('cluster', 'destroy', '-yes', '-force');
    expect(existsSync(cluster.home.folder)).toBe(false);
  });

  test.skipIf(noSandbox)('a mount that the agent cannot undo is named by destroy, which offers no force', async () => {
    const cluster = coldCluster();
    await cluster.ok('cluster', 'up');
    await cluster.crash();
    const mount = `${cluster.home.allocationsFolder}/.csi/stuck`;
    const under = ['bwrap', '--dev-bind', '/', '/', '--tmpfs', mount, '--cap-drop', 'CAP_SYS_ADMIN'];
    const { code, stderr } = await runCli(['cluster', 'destroy', '-yes'], { ...cluster.options, under });
    if (await agentStatus(cluster.home)) await cluster.crash();
    expect([code, existsSync(cluster.home.databaseFile)]).toEqual([1, true]);
    expect(stderr).toMatch(/Cannot unmount.*Nothing was deleted.*Try again after: sudo umount \S+stuck\n$/s);
    expect(stderr).not.toContain('-force');
  });

  test('destroy asks, finds the tasks of a killed agent, and removes only what is its own', async () => {
    const cluster = coldCluster();
    await cluster.submit(job('web'));
    const [pid] = await pidsOf(cluster, 'web');
    writeFileSync(`${cluster.home.folder}/notes.txt`, 'mine');
    await cluster.crash();
    expect(await cluster.cli('cluster', 'destroy')).toMatchObject({ code: 1, stderr: expect.stringContaining('-yes') });
    expect(isAlive(pid)).toBe(true);
    await cluster.ok('cluster', 'destroy', '-yes');
    expect([isAlive(pid), readdirSync(cluster.home.folder)]).toEqual([false, ['notes.txt']]);
  });
});

test('a bad filter is refused even where there is no service to try it on', async () => {
  const { code, stderr } = await coldCluster().cli('service', 'list', '-filter', 'Tags ==');
  expect([code, stderr]).toEqual([1, expect.stringContaining('The filter does not work')]);
});

test('a killed agent loses no line of output and no exit code', async () => {
  const cluster = coldCluster();
  const gate = (name) => `${cluster.folder}/${name}`;
  const counting = `i=0; until [ -e ${gate('enough')} ]; do i=$((i+1)); echo $i; echo $i > ${gate('count')}; sleep 0.01; done; echo end`;
  const failing = `echo $$; until [ -e ${gate('fail')} ]; do sleep 0.01; done; exit 7`;
  const once = 'restart { attempts = 0 }\n reschedule { attempts = 0 }';
  for (const [id, script] of Object.entries({ counting, failing })) {
    await cluster.submit(`job "${id}" {\n type = "batch"\n group "g" {\n ${once}\n${shellTask('t', script)}}\n}`);
    await cluster.running(id);
  }
  const [pid] = await pidsOf(cluster, 'failing');
  await cluster.crash();

  const counted = () => Number(readFileSync(gate('count'), 'utf8'));
  const atCrash = counted();
  writeFileSync(gate('fail'), '');
  await expect.poll(() => counted() > atCrash + 10 && !isAlive(pid)).toBe(true);
  await cluster.ok('cluster', 'up');
  writeFileSync(gate('enough'), '');

  const lines = (await cluster.ok('alloc', 'logs', '-f', '-stdout', 'counting')).trimEnd().split('\n');
  expect(lines).toEqual([...Array.from({ length: counted() }, (_, index) => String(index + 1)), 'end']);
  await expect.poll(() => cluster.allocations('failing')).toMatchObject([{ ClientStatus: 'failed' }]);
  const [{ TaskStates }] = await cluster.allocations('failing');
  expect(TaskStates.t.Events.filter(({ Type }) => Type === 'Terminated')).toMatchObject([{ ExitCode: 7 }]);
});
