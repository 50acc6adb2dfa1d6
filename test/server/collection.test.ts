import { expect, test } from 'vitest';
import { mapValues } from '../../src/base/collections.ts';
import { DEFAULT_RETENTION, NO_RETENTION } from '../../src/model/cluster/collection.ts';
import { collectGarbage } from '../../src/server/collection.ts';
import { stopJob } from '../../src/server/jobs/jobs.ts';
import { requestEvaluation } from '../../src/server/scheduling/evaluations.ts';
import { keyOf, serverRig } from '../support/server-rig.ts';

const A_WEEK = mapValues(NO_RETENTION, () => DEFAULT_RETENTION);
const NOTHING = { Jobs: 0, Allocations: 0, Evaluations: 0, Deployments: 0, Nodes: 0 };

const collect = (rig, retention = NO_RETENTION) => rig.settled(collectGarbage(rig.server, retention));
const evaluate = (rig, id) =>
  rig.settled(rig.server.write('EvaluationUpdated', (tx) => requestEvaluation(tx, keyOf(id), 'job-register')));
const end = (rig, allocation, status) => rig.settled(rig.nodes.get('a').report(allocation, status));
const JOB_TABLES = ['jobs', 'summaries', 'versions', 'submissions', 'allocations', 'evaluations', 'deployments'];

test('history is kept for seven days, and a stopped job then leaves nothing behind', async () => {
  const rig = await serverRig();
  await rig.run('web', { count: 2 }, { source: { Source: '', Format: 'hcl2', VariableFlags: null, Variables: '' } });
  await rig.wait('24h');
  await rig.settled(stopJob(rig.server, keyOf('web')));
  await rig.wait('167h');
  expect(await collect(rig, A_WEEK)).toEqual(NOTHING);
  await rig.wait('1h');
  expect(await collect(rig, A_WEEK)).toEqual({ ...NOTHING, Jobs: 1, Allocations: 2, Evaluations: 2, Deployments: 1 });
  expect(JOB_TABLES.flatMap((table) => rig.state[table].find())).toEqual([]);
});

test('a running job loses its old allocations, and the versions that only they kept', async () => {
  const rig = await serverRig();
  for (let release = 0; release < 10; release++) await rig.run('web', { release: String(release) });
  await rig.wait('1m');
  expect(await collect(rig)).toEqual({ ...NOTHING, Allocations: 9, Evaluations: 9, Deployments: 9 });
  expect([rig.unended('web'), rig.state.versions.find().length]).toEqual([['web.app[0] v9 running on a'], 6]);
  expect(rig.state.summaries.get('default/web').Summary.app.Complete).toBe(9);
});

test('each kind goes by its own threshold', async () => {
  const rig = await serverRig();
  for (const [id, type] of [
    ['web', 'service'],
    ['once', 'batch'],
  ]) {
    await rig.run(id, { type });
    await rig.settled(stopJob(rig.server, keyOf(id)));
  }
  await rig.wait('2h');
  await collect(rig, { ...A_WEEK, evaluations: 3600e9 });
  expect(['web', 'once'].map((id) => [rig.job(id).Status, rig.allocations(id).length])).toEqual([
    ['dead', 0],
    ['dead', 1],
  ]);
});

test('a collection that removes nothing from a table neither moves its index nor wakes its watchers', async () => {
  const rig = await serverRig();
  await rig.run('web');
  await rig.run('web');
  await rig.wait('1m');
  const woken = [];
  rig.server.subscribe((changes) => woken.push(...changes.tables));
  const before = rig.state.allocations.index;
  expect(await collect(rig)).toEqual({ ...NOTHING, Evaluations: 1 });
  const { index } = rig.server;
  expect(await collect(rig)).toEqual(NOTHING);
  expect([woken, rig.state.allocations.index, rig.server.index]).toEqual([['evaluations'], before, index]);
});

test('batch work that is done is not forgotten, and so not done again, while the rest of its job runs', async () => {
  const rig = await serverRig();
  await rig.run('work', { type: 'batch', count: 2 });
  const [first, second] = rig.allocations('work');
  await end(rig, first, 'complete');
  await collect(rig);
  await evaluate(rig, 'work');
  expect(rig.allocations('work').map(({ ID }) => ID)).toEqual([first.ID, second.ID]);
  await end(rig, second, 'complete');
  expect(await collect(rig)).toMatchObject({ Jobs: 1, Allocations: 2 });
});

test('a failed rollout stays halted, and a used-up reschedule policy stays used up', async () => {
  const rig = await serverRig();
  const group = { ReschedulePolicy: { Attempts: 0, Unlimited: false } };
  await rig.run('web', { count: 3, group });
  await rig.wait('1m');
  rig.behaviour.crashes = () => true;
  await rig.run('web', { count: 3, group, release: 'bad' });
  await rig.wait('1h');
  const before = rig.unended('web');
  await collect(rig);
  await evaluate(rig, 'web');
  expect([rig.deployment('web').Status, before.length, rig.unended('web')]).toEqual(['failed', 2, before]);
  expect(rig.allocations('web').filter(({ Job }) => Job.Version === 1)).toHaveLength(1);
});

test('a stopped job is not kept for the retry that it had coming', async () => {
  const rig = await serverRig();
  rig.behaviour.crashes = () => true;
  await rig.run('web');
  await rig.settled(stopJob(rig.server, keyOf('web')));
  expect((await collect(rig)).Jobs).toBe(1);
});

test('what a purged job left goes once it has ended, and not before', async () => {
  const rig = await serverRig();
  await rig.run('web');
  rig.behaviour.lingers = () => true;
  await rig.settled(stopJob(rig.server, keyOf('web'), { purge: true }));
  await collect(rig);
  await end(rig, rig.allocations('web')[0], 'complete');
  await collect(rig);
  expect(JOB_TABLES.flatMap((table) => rig.state[table].find())).toEqual([]);
});

test('a node goes when it has been down for its threshold', async () => {
  const rig = await serverRig({ a: {}, b: {} });
  await rig.server.write('NodeRegistration', (tx) => tx.nodes.put({ ...tx.nodes.get('b'), Status: 'down' }));
  expect((await collect(rig, A_WEEK)).Nodes).toBe(0);
  await rig.wait('168h');
  await collect(rig, A_WEEK);
  expect(rig.state.nodes.find().map(({ Name }) => Name)).toEqual(['a']);
});
