import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { coldCluster, shellTask, type TestCluster } from '../support/cluster.ts';
import { isAlive } from '../support/processes.ts';

/** A task that notes its process id, and that only SIGKILL ends. Its group has this `disconnect` block. */
const job = (cluster: TestCluster, name: string, disconnect = '') => `job "${name}" {
  group "app" {
    ${disconnect && `disconnect {\n${disconnect}\n}`}
    ${shellTask('t', `trap '' INT TERM; echo $$ > ${cluster.folder}/$NOMAD_ALLOC_ID; exec sleep 600`, 'kill_timeout = "10ms"')}
  }
}`;

async function pidOf(cluster: TestCluster, { ID }) {
  const read = () => Number(readFileSync(join(cluster.folder, ID), 'utf8'));
  await expect.poll(read).toBeGreaterThan(0);
  return read();
}

/** Runs the jobs on node1, and then adds node2. Gives their process ids. */
async function runOnFirstNode(cluster: TestCluster, jobs: Record<string, string>) {
  await cluster.ok('cluster', 'up');
  await Promise.all(Object.entries(jobs).map(([name, disconnect]) => cluster.submit(job(cluster, name, disconnect))));
  const pids: Record<string, number> = {};
  for (const name of Object.keys(jobs)) pids[name] = await pidOf(cluster, (await cluster.running(name))[0]);
  await cluster.api.put('/v1/nomadish/nodes', {});
  return pids;
}

const firstNode = async (cluster: TestCluster) =>
  (await cluster.api.get('/v1/nodes')).find(({ Name }) => Name === 'node1');

const standing = (cluster: TestCluster, name: string) =>
  expect.poll(async () =>
    (await cluster.allocations(name)).map((each) => `${each.NodeName} ${each.ClientStatus}`).sort(),
  );

const AWAITED = 'lost_after = "1h"\nreplace = false';

test('a stopped node loses its tasks, and stays down until it is started', async () => {
  const cluster = coldCluster();
  const pids = await runOnFirstNode(cluster, { web: '', db: AWAITED });
  const byPrefix = await cluster.cli('node', 'stop', (await firstNode(cluster)).ID.slice(0, 6));
  expect(byPrefix).toMatchObject({ code: 1, stderr: expect.stringContaining('Add -yes') });
  expect(isAlive(pids.web)).toBe(true);

  expect(await cluster.ok('node', 'stop', 'node1')).toMatch(/Undo it with: nomadish node start node1\n$/);
  expect(Object.values(pids).filter(isAlive)).toEqual([]);
  await standing(cluster, 'web').toEqual(['node1 lost', 'node2 running']);

  await cluster.crash();
  await cluster.ok('cluster', 'up');
  expect((await firstNode(cluster)).Status).toBe('disconnected');
  await standing(cluster, 'db').toEqual(['node1 unknown']);
  expect(await cluster.ok('node', 'drain', '-dry-run', 'node1')).toMatch(/^Node node1 .* is disconnected/);

  expect(await cluster.ok('node', 'start', 'node1')).toMatch(/Undo it with: nomadish node stop node1\n$/);
  const [db] = await cluster.running('db');
  expect(db.TaskStates.t.Restarts).toBe(0);
  expect(db.TaskStates.t.Events.map(({ Type }) => Type).slice(-3)).toEqual(['Interrupted', 'Reconnected', 'Started']);
});

test('a node that is cut off runs on, and then stops what the server gave up', async () => {
  const cluster = coldCluster();
  const pids = await runOnFirstNode(cluster, { web: '', db: AWAITED, lone: 'stop_on_client_after = "300ms"' });
  await cluster.ok('node', 'stop', '-keep-tasks', 'node1');
  await standing(cluster, 'lone').toEqual(['node1 lost', 'node2 running']);
  await expect.poll(() => isAlive(pids.lone)).toBe(false);
  expect([pids.web, pids.db].map(isAlive)).toEqual([true, true]);

  await cluster.ok('node', 'start', 'node1');
  await standing(cluster, 'db').toEqual(['node1 running']);
  await expect.poll(() => isAlive(pids.web)).toBe(false);
  expect(isAlive(pids.db)).toBe(true);
});

test.for([
  ['cluster down', ['cluster', 'down']],
  ['node remove', ['node', 'remove', '-yes', 'node1']],
])('%s leaves nothing running on a node that is cut off, even one that was collected', async ([, command]) => {
  const cluster = coldCluster();
  const pids = await runOnFirstNode(cluster, { web: '' });
  await cluster.ok('node', 'stop', '-keep-tasks', 'node1');
  await standing(cluster, 'web').toEqual(['node1 lost', 'node2 running']);
  await cluster.api.put('/v1/system/gc', {});
  expect([await firstNode(cluster), isAlive(pids.web)]).toEqual([undefined, true]);
  await cluster.ok(...command);
  expect(isAlive(pids.web)).toBe(false);
});
