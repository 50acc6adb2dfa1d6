import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  truncateSync,
  watch,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { finishRestore } from '../../src/agent/snapshots/restore.ts';
import { currentHome, prepareHome } from '../../src/client/local/home.ts';
import { openDatabase } from '../../src/state/database.ts';
import { Store } from '../../src/state/store.ts';
import { runCli } from '../support/cli.ts';
import { coldCluster, shellTask, type TestCluster } from '../support/cluster.ts';
import { isAlive } from '../support/processes.ts';
import { temporaryFolder } from '../support/temporary-folder.ts';

const fixture = (name: string) => fileURLToPath(new URL(`../fixtures/${name}`, import.meta.url));
const SNAPSHOT = ['operator', 'snapshot'];

/** Each start of the job's task adds its process id to a file. */
function tracked({ folder }: TestCluster, name: string, { more = '', script = 'exec sleep 600' } = {}) {
  const file = join(folder, `${name}.pids`);
  return {
    hcl: `job "${name}" {\n${more}\ngroup "g" {${shellTask('t', `echo $$ >> ${file}; ${script}`)}}\n}`,
    /** For each start, whether it still runs. */
    starts: () => (existsSync(file) ? readFileSync(file, 'utf8').trim().split('\n').map(Number).map(isAlive) : []),
  };
}

test('a live cluster goes back to its snapshot, with no task orphaned or started twice', async () => {
  const cluster = coldCluster();
  const [kept, stopped] = [tracked(cluster, 'kept'), tracked(cluster, 'stopped')];
  const gate = join(cluster.folder, 'gate');
  const batch = tracked(cluster, 'batch', {
    more: 'type = "batch"',
    script: `until [ -e ${gate} ]; do sleep 0.1; done`,
  });
  const [later, elsewhere] = [tracked(cluster, 'later'), tracked(cluster, 'elsewhere', { more: 'node_pool = "new"' })];
  const jobs = [kept, stopped, batch, later, elsewhere];
  const starts = () => jobs.map((job) => job.starts());
  const batchStatus = async () => (await cluster.allocations('batch')).map(({ ClientStatus }) => ClientStatus);
  for (const { hcl } of [kept, stopped, batch]) await cluster.submit(hcl);
  await cluster.api.put('/v1/var/secret', { Items: { is: 'old' } });
  await expect.poll(starts).toEqual([[true], [true], [true], [], []]);
  await cluster.ok(...SNAPSHOT, 'save', 'backup.snap');
  expect(statSync(join(cluster.folder, 'backup.snap')).mode & 0o777).toBe(0o600);
  expect(await cluster.ok(...SNAPSHOT, 'inspect', 'backup.snap')).toMatch(/Keys += .*variables.*\njobs +3\n/s);

  writeFileSync(gate, '');
  await cluster.api.put('/v1/var/secret', { Items: { is: 'new' } });
  await cluster.api.delete('/v1/job/stopped', { purge: true });
  await cluster.ok('node', 'add', '-pool', 'new');
  for (const { hcl } of [later, elsewhere]) await cluster.submit(hcl);
  await expect.poll(starts).toEqual([[true], [false], [false], [true], [true]]);
  await expect.poll(batchStatus).toEqual(['complete']);
  const { index } = await cluster.api.call('/v1/var/secret', {});
  const { Pid, Address } = await cluster.api.get('/v1/nomadish/agent');

  const unasked = await cluster.cli(...SNAPSHOT, 'restore', 'backup.snap');
  expect(unasked).toMatchObject({ code: 1, stderr: expect.stringContaining(`cluster in ${cluster.home.folder}`) });
  const wrong = await cluster.cli(...SNAPSHOT, 'restore', '-yes', 'kept.pids');
  expect(wrong).toMatchObject({ code: 1, stderr: expect.stringContaining('not a snapshot') });
  const [, keptIn] = /kept in (.+)/.exec(await cluster.ok(...SNAPSHOT, 'restore', '-yes', 'backup.snap'));

  expect(await cluster.api.get('/v1/var/secret', { index })).toMatchObject({ Items: { is: 'old' } });
  expect(await cluster.api.get('/v1/nomadish/agent')).toMatchObject({ Pid, Address });
  expect(readdirSync(keptIn)).toEqual(expect.arrayContaining(['keys', 'state.db']));
  await expect.poll(batchStatus).toEqual(['complete']);
  await expect.poll(starts).toEqual([[true], [false, true], [false], [false], [false]]);
  await cluster.ok('cluster', 'down');
  expect(starts().flat()).not.toContain(true);
});

test('tasks that a snapshot does not know get their kill_signal and their time, before its own start', async () => {
  const cluster = coldCluster();
  const diary = join(cluster.folder, 'diary');
  const entries = () => (existsSync(diary) ? readFileSync(diary, 'utf8').trim().split('\n') : []);
  const submit = (name: string, onSignal: string, { more = '', timeout = '20s' } = {}) => {
    const script = `trap '${onSignal}; echo ${name} stops >> ${diary}; exit' USR1; echo ${name} starts >> ${diary}; while :; do sleep 0.05; done`;
    const task = shellTask('t', script, `kill_signal = "SIGUSR1"\nkill_timeout = "${timeout}"`);
    return cluster.submit(`job "${name}" {\n${more}\ngroup "g" {${task}}\n}`);
  };
  await submit('old', ':');
  await expect.poll(entries).toEqual(['old starts']);
  await cluster.ok(...SNAPSHOT, 'save', 'backup.snap');
  await cluster.ok('job', 'stop', 'old');
  await cluster.ok('node', 'add', '-pool', 'new');
  await submit('slow', 'sleep 0.5');
  await submit('far', ':', { more: 'node_pool = "new"' });
  await submit('deaf', 'sleep 600', { timeout: '50ms' });
  await expect.poll(entries).toHaveLength(5);
  await cluster.ok(...SNAPSHOT, 'restore', '-yes', 'backup.snap');
  await expect.poll(() => entries().slice(5)).toEqual(['far stops', 'slow stops', 'old starts']);
});

test('a restore is answered once the cluster is back, or with the reason why it is not', async () => {
  const cluster = coldCluster();
  await cluster.ok(...SNAPSHOT, 'save', 'backup.snap');
  const bytes = readFileSync(join(cluster.folder, 'backup.snap'));
  const { NOMAD_ADDR, NOMAD_TOKEN } = await cluster.api.get('/v1/nomadish/environment');
  const headers = { 'X-Nomad-Token': NOMAD_TOKEN };
  const restore = () => fetch(`${NOMAD_ADDR}/v1/operator/snapshot`, { method: 'PUT', headers, body: bytes });
  expect((await restore()).status).toBe(200);
  expect(await cluster.api.get('/v1/nodes')).toMatchObject([{ Status: 'ready' }]);

  // A later step of the restore cannot take this folder's name.
  const obstacle = join(cluster.home.privateFolder, 'restore-2-fitted');
  mkdirSync(join(obstacle, 'in the way'), { recursive: true });
  expect(await (await restore()).text()).toContain('Cannot finish restoring');
  rmSync(obstacle, { recursive: true });
});

test('an agent that is told to end while it checks a snapshot ends, though the caller waits', async () => {
  const cluster = coldCluster();
  await cluster.ok(...SNAPSHOT, 'save', 'backup.snap');
  const { Pid } = await cluster.api.get('/v1/nomadish/agent');
  const watcher = watch(cluster.home.privateFolder, (_, name) => {
    if (!name?.startsWith('snapshot-scratch')) return;
    watcher.close();
    process.kill(Pid, 'SIGTERM');
  });
  // Whether it is refused, accepted or done depends on how far the agent had come.
  const bytes = readFileSync(join(cluster.folder, 'backup.snap'));
  cluster.api.put('/v1/operator/snapshot', bytes).catch(() => {});
  await expect.poll(() => isAlive(Pid)).toBe(false);
});

test('a snapshot brings a cluster back in a new home, and in its own when no agent can start there', async () => {
  const [cluster, copy] = [coldCluster(), coldCluster({ homeName: 'another home' })];
  const web = tracked(cluster, 'web');
  const file = join(cluster.folder, 'backup.snap');
  await cluster.submit(web.hcl);
  await cluster.api.put('/v1/var/secret', { Items: { is: 'safe' } });
  await cluster.running('web');
  const { NOMAD_TOKEN } = await cluster.api.get('/v1/nomadish/environment');
  await cluster.ok(...SNAPSHOT, 'save', file);

  expect(await copy.ok(...SNAPSHOT, 'restore', '-yes', file)).toBe('Snapshot Restored\n');
  const { Address } = await copy.api.get('/v1/nomadish/agent');
  expect(await copy.ok('var', 'get', '-address', Address, '-token', NOMAD_TOKEN, '-item', 'is', 'secret')).toMatch(
    'safe',
  );
  await expect.poll(web.starts).toEqual([true, true]);
  await copy.ok('cluster', 'down');
  expect(web.starts()).toEqual([true, false]);

  await cluster.crash();
  truncateSync(cluster.home.databaseFile);
  const refused = await cluster.cli('job', 'status');
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringMatching(/It is empty.*snapshot restore FILE/s) });
  await cluster.ok(...SNAPSHOT, 'restore', '-yes', file);
  await cluster.running('web');
  expect(web.starts()).toEqual([true, false]);
});

test('a restore that is killed at any step leaves the old state or the new, each with its own key', async () => {
  const outcomes = [];
  for (let rename = 1, code: unknown; code !== 0; rename++) {
    const home = currentHome(temporaryFolder());
    prepareHome(home);
    openDatabase(home.databaseFile).close();
    writeFileSync(home.downMarker, '');
    const env = {
      NOMADISH_HOME: home.folder,
      NODE_OPTIONS: `--require ${JSON.stringify(fixture('die-at-rename.cjs'))}`,
      DIE_AT_RENAME: String(rename),
    };
    ({ code } = await runCli([...SNAPSHOT, 'restore', '-yes', fixture('stored-state/0.1.0.snap')], { env }));
    expect([0, 'SIGKILL']).toContain(code);
    await finishRestore(home);
    const store = new Store(openDatabase(home.databaseFile));
    const folders = readdirSync(home.privateFolder).filter((name) => /^(keys|re|snapshot)/.test(name));
    outcomes.push([store.state.jobs.find().length, ...folders.map((name) => name.split('-')[0])].join(' '));
    store.close();
  }
  expect(outcomes).toEqual(['0', ...Array(7).fill('3 keys replaced')]);
});
