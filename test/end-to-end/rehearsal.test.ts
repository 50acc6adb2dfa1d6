import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { hasEnded } from '../../src/model/allocations/allocation.ts';
import { cleanEnvironment, EXECUTABLE, runCli } from '../support/cli.ts';
import { coldCluster, shellTask, TestCluster } from '../support/cluster.ts';
import { jobWithSecrets } from '../support/job-with-secrets.ts';
import { writtenJob } from '../support/jobs.ts';
import { MockNomad } from '../support/mock-nomad.ts';

const TRAP = fileURLToPath(new URL('../fixtures/trap-the-world.cjs', import.meta.url));
const RACK = ['-filter', 'Meta.rack == "r1"'];
const MODES = { AccessMode: 'single-node-writer', AttachmentMode: 'file-system' };
const GPU = { Vendor: 'nvidia', Type: 'gpu', Name: 'T4' };
const Migrate = { MinHealthyTime: 1e6 };

const gpuJob = (id: string) =>
  writtenJob(id, { group: { Migrate }, task: { Resources: { Devices: [{ Name: 'nvidia/gpu' }] } } });

/** Two racks of two nodes. `a1` and `b1` have a GPU each, and `a1` has the storage controller. */
function realCluster(): MockNomad {
  const real = new MockNomad();
  real.mostPerPage = 3;
  const plugin = { PluginID: 'disks', Healthy: true, Provider: 'disks.example.com', RequiresControllerPlugin: true };
  const nodes = ['a1', 'a2', 'b1', 'b2'].map((name) =>
    real.addNode(
      name,
      {
        SecretID: 'hush-node',
        Meta: { rack: name < 'b' ? 'r1' : 'r2' },
        CSINodePlugins: { disks: { ...plugin, NodeInfo: { ID: name, MaxVolumes: 2 ** 63 } } },
      },
      { Devices: name.endsWith('1') ? [{ ...GPU, Instances: [{ ID: 'gpu0', Healthy: true }] }] : null },
    ),
  );
  const [a1, a2] = nodes;
  const earlier = real.addJob({ ...jobWithSecrets(), Priority: 40 });
  const web = real.addJob(jobWithSecrets());
  for (const [index, node] of nodes.entries())
    real.place(index ? web : earlier, index, node, { message: 'hush-event' });

  const CSIPluginConfig = { ID: 'disks', Type: 'controller' };
  const controller = real.place(
    real.addJob(writtenJob('disks', { group: { Migrate }, task: { CSIPluginConfig } })),
    0,
    a1,
  );
  const ControllerInfo = { SupportsAttachDetach: true };
  Object.assign(a1, { CSIControllerPlugins: { disks: { ...plugin, AllocID: controller.ID, ControllerInfo } } });
  real.csiVolumes.push({
    ...{ ID: 'data', Namespace: 'default', PluginID: 'disks', RequestedCapabilities: [MODES], Topologies: null },
    ...{
      Secrets: { a: 'hush' },
      Parameters: { a: 'hush' },
      Context: { a: 'hush' },
      MountOptions: { MountFlags: ['hush'] },
    },
  });
  const Volumes = { data: { Type: 'csi', Source: 'data', ...MODES, MountOptions: { MountFlags: ['hush-flag'] } } };
  real.place(real.addJob(writtenJob('db', { group: { Migrate, Volumes } })), 0, a2);
  real.place(real.addJob(gpuJob('train')), 0, a1, { devices: [{ ...GPU, DeviceIDs: ['gpu0'] }] });
  real.place(real.addJob(writtenJob('crunch', { type: 'batch' })), 0, a2);
  real.addJob({ ...writtenJob('idle', { count: 0 }), NodePool: 'unread' });
  return real;
}

/** Runs the cluster's agent with the trap. Gives a way to read what has been caught. */
async function startTrapped(cluster: TestCluster) {
  const TRAP_FILE = join(cluster.folder, 'trapped');
  const env = { ...cleanEnvironment(), ...cluster.options.env, TRAP_FILE };
  spawn(process.execPath, ['-r', TRAP, EXECUTABLE, 'agent'], { env, stdio: 'ignore' });
  await vi.waitFor(() => cluster.api.get('/v1/status/leader'), { timeout: 60_000 });
  return () => readFileSync(TRAP_FILE, 'utf8').trim().split('\n');
}

const real = realCluster();
let address: string;
beforeAll(async () => {
  address = await real.listen();
});
afterAll(() => real.close());

describe('a copy', () => {
  const copy = new TestCluster();
  let imported: string;
  let trapped: () => string[];
  const all = (kind: string) => copy.api.get(`/v1/${kind}`, { namespace: '*' });
  const placesOf = async (job: string) =>
    (await all('allocations'))
      .filter((each) => each.JobID === job && !hasEnded(each))
      .map((each) => (each.ClientStatus === 'running' && each.DesiredStatus === 'run' ? each.NodeName : 'moving'))
      .sort();
  const register = (Job: { Namespace?: string }, Submission?: object) =>
    copy.api.put('/v1/jobs', { Job, Submission }, { namespace: Job.Namespace ?? 'default' });

  beforeAll(async () => {
    imported = await copy.ok('cluster', 'import', '-address', address, copy.home.folder);
    trapped = await startTrapped(copy);
  });
  afterAll(() => copy.destroy());

  test('is made with reads alone, page by page, and is quiet', async () => {
    expect(imported).toContain('Copied 4 nodes, 6 jobs and 8 live allocations');
    expect(imported).toContain('may not read these node pools, so they have only their names: unread.');
    expect(imported).toContain(`export NOMADISH_HOME=${copy.home.folder}`);
    expect(real.requests.filter((each) => !each.startsWith('GET ') || /\/v1\/var|submission/.test(each))).toEqual([]);
    expect(await all('evaluations')).toEqual([]);
    const web = (await all('allocations')).filter(({ JobID }) => JobID === 'web');
    expect(web.map(({ JobVersion, Health }) => `${JobVersion} ${Health.Status}`).sort()).toEqual([
      '0 healthy',
      ...Array(3).fill('1 healthy'),
    ]);
    expect((await copy.api.get('/v1/job/web/summary', { namespace: 'shop' })).Summary.app.Running).toBe(4);
    expect((await all('operator/scheduler/configuration')).SchedulerConfig.SchedulerAlgorithm).toBe('spread');
    expect((await copy.api.get('/v1/volume/csi/data')).CurrentWriters).toBe(1);
  });

  test('says what it is, by whichever way it is reached', async () => {
    const { NOMAD_ADDR, NOMAD_TOKEN } = await all('nomadish/environment');
    const [dashboard, status, overNetwork] = await Promise.all([
      copy.ok('dashboard'),
      copy.cli('cluster', 'status'),
      runCli(['node', 'status', '-json'], { env: { NOMAD_ADDR, NOMAD_TOKEN } }),
    ]);
    const notice = new RegExp(`^Rehearsal: a simulated copy of ${address}, taken \\d{4}-\\S+\\n$`);
    expect([status.stderr, overNetwork.stderr]).toEqual([expect.stringMatching(notice), expect.stringMatching(notice)]);
    expect(status.stdout).toMatch(/Rehearsal += a simulated copy of/);
    expect(dashboard).toContain(`REHEARSAL copy of ${address}`);
    const [{ ID }] = await copy.allocations('db');
    for (const path of [`fs/logs/${ID}`, `fs/ls/${ID}`, `allocation/${ID}/stats`])
      await expect(copy.api.get(`/v1/client/${path}`, { task: 'main', type: 'stdout' })).rejects.toThrow(/simulated/);
  });

  test('refuses a drill that a forgotten NOMAD_ADDR would send to the real cluster', async () => {
    const before = real.requests.length;
    const { code, stderr } = await copy.cli('node', 'drain', '-address', address, '-enable', '-yes', 'a1');
    expect([code, real.requests.length]).toEqual([1, before]);
    expect(stderr).toContain('unset NOMAD_ADDR');
  });

  test('finds the real job unchanged, and rolls out a changed secret without storing it', async () => {
    const { VaultToken: _, ConsulToken: __, ...Job } = jobWithSecrets();
    const file = join(copy.folder, 'web.json');
    writeFileSync(file, JSON.stringify({ Job }));
    const [plan, explanation] = await Promise.all([
      copy.ok('job', 'plan', '-json', file),
      copy.ok('job', 'explain', '-json', '-json-file', file),
    ]);
    rmSync(file);
    expect(plan).toContain('Plan: no changes.');
    expect(JSON.parse(explanation).IsSubmitted).toBe(true);
    await register(jobWithSecrets('hush-changed'), { Source: 'hush-source', Format: 'hcl2' });
    await expect.poll(async () => (await all('deployments')).map(({ Status }) => Status)).toEqual(['successful']);
    const files = readdirSync(copy.home.folder, { recursive: true, withFileTypes: true }).filter((each) =>
      each.isFile(),
    );
    expect(files.map(({ name }) => name)).toContain('state.db');
    expect(files.filter(({ parentPath, name }) => readFileSync(join(parentPath, name)).includes('hush'))).toEqual([]);
  });

  test('drains a rack, with its volume, its storage controller, its GPU job and its batch work', async () => {
    await register(writtenJob('report', { type: 'batch', constraints: [['${meta.rack}', '=', 'r2']] }));
    expect(await placesOf('crunch')).toEqual(['a2']);
    expect(await copy.ok('node', 'drain', '-enable', '-yes', ...RACK)).toMatch(/Drain complete on node .*2 of 2/);
    expect(await copy.allocations('crunch')).toMatchObject([{ DesiredStatus: 'run', ClientStatus: 'complete' }]);
    const inOtherRack = expect.stringMatching(/^b\d$/);
    await expect
      .poll(() => Promise.all(['web', 'db', 'disks', 'train'].map(placesOf)))
      .toEqual([Array(4).fill(inOtherRack), [inOtherRack], [inOtherRack], ['b1']]);
  });

  test('carries on after a crash: batch work ends, and a job waits for a GPU until a node brings one', async () => {
    await copy.crash();
    await startTrapped(copy);
    await register(gpuJob('infer'));
    await expect.poll(async () => (await all('evaluations')).some(({ Status }) => Status === 'blocked')).toBe(true);
    await copy.ok('node', 'add', '-like', 'a1', '-count', '2', '-meta', 'rack=r3', 'spare');
    await expect.poll(() => placesOf('infer')).toEqual([expect.stringMatching(/^spare[12]$/)]);
    await expect.poll(async () => (await copy.allocations('report'))[0].ClientStatus).toBe('complete');
  });

  test('loses a rack and gets it back', async () => {
    const statuses = async () => (await all('nodes')).filter(({ Name }) => Name[0] === 'b').map(({ Status }) => Status);
    await copy.ok('node', 'stop', '-yes', '-filter', 'Meta.rack == "r2"');
    expect(await statuses()).toEqual(['down', 'down']);
    const onSpare = expect.stringMatching(/^spare/);
    await expect.poll(() => Promise.all(['web', 'db'].map(placesOf))).toEqual([Array(4).fill(onSpare), [onSpare]]);
    await copy.ok('node', 'start', '-filter', 'Status == "down"');
    expect(await statuses()).toEqual(['ready', 'ready']);
  });

  test('has spawned and dialled nothing in either of its lives, and made no folder', async () => {
    await register(jobWithSecrets('hush-after-the-crash'));
    await expect
      .poll(async () => (await all('deployments')).filter(({ JobID }) => JobID === 'web').map(({ Status }) => Status))
      .toEqual(['successful', 'successful']);
    expect(trapped()).toEqual(['armed', 'armed']);
    expect([readdirSync(copy.home.allocationsFolder), existsSync(copy.home.volumesFolder)]).toEqual([[], false]);
  });

  test('is not mistaken for the ordinary cluster while its context is current', async () => {
    const env = { NOMADISH_HOME: '', XDG_STATE_HOME: copy.folder, XDG_CONFIG_HOME: copy.folder };
    await runCli(['context', 'add', '-home', copy.home.folder, 'drill'], { env });
    const { code, stderr } = await runCli(['cluster', 'destroy', '-yes'], {
      env: { ...env, NOMADISH_CONTEXT: 'drill' },
    });
    expect([code, stderr]).toEqual([1, expect.stringContaining(`run it with NOMADISH_HOME=${copy.home.folder}`)]);
  });

  test('is replaced only when that is asked for, and only by a whole import', async () => {
    const again = ['cluster', 'import', '-address', address];
    expect((await copy.cli(...again)).stderr).toContain('add -replace');
    real.intercept = ({ pathname }) => (pathname === '/v1/jobs' ? 500 : undefined);
    expect((await copy.cli(...again, '-replace')).code).toBe(1);
    expect(await all('nodes')).toHaveLength(6);
    real.intercept = ({ pathname }) => (/operator|job\/web/.test(pathname) ? 403 : undefined);
    const { stdout: said, stderr } = await copy.cli(...again, '-replace');
    expect(stderr).not.toMatch(/Rehearsal:|Warning/);
    expect(said).toContain('Copied 4 nodes, 5 jobs');
    expect(said).toMatch(/may not read the scheduler's.*\n.*may not read the jobs of namespace "shop"/);
  });
});

test('the same trap catches an ordinary agent, whose home is not imported into', async () => {
  const ordinary = coldCluster();
  const trapped = await startTrapped(ordinary);
  await ordinary.submit(`job "one" {\n${shellTask('main', 'sleep 600')}\n}`);
  await expect
    .poll(() => trapped().map((line) => line.split(' ')[0]))
    .toEqual(expect.arrayContaining(['spawn', 'dial']));

  const importing = ['cluster', 'import', '-address', address, '-replace'];
  const [withState, byDefault] = await Promise.all([
    ordinary.cli(...importing),
    runCli(importing, { env: { NOMADISH_HOME: '', HOME: ordinary.folder, XDG_STATE_HOME: ordinary.folder } }),
  ]);
  expect(withState.stderr).toContain('only a rehearsal can be replaced');
  expect(byDefault.stderr).toContain('is the home of the ordinary local cluster');
});

test('an import that is interrupted leaves nothing', async () => {
  const { folder } = coldCluster().home;
  const importer = spawn(process.execPath, [EXECUTABLE, 'cluster', 'import', '-address', address, folder], {
    env: cleanEnvironment(),
  });
  real.intercept = ({ pathname }) =>
    pathname === '/v1/jobs' && importer.kill('SIGINT') ? new Promise(() => {}) : undefined;
  expect(await once(importer, 'exit')).toEqual([130, null]);
  expect(existsSync(folder)).toBe(false);
});
