import { expect, test } from 'vitest';
import { plainPool } from '../../../src/model/nodes/node-pool.ts';
import { DEFAULT_SCHEDULER_CONFIG } from '../../../src/model/scheduling/scheduler-config.ts';
import { checkJob, planJob } from '../../../src/server/jobs/dry-runs.ts';
import { stopJob } from '../../../src/server/jobs/jobs.ts';
import { deleteNodePool, nodePoolsOf, putNodePool } from '../../../src/server/nodes/pools.ts';
import { putSchedulerConfig } from '../../../src/server/scheduling/config.ts';
import { writtenJob } from '../../support/jobs.ts';
import { keyOf, serverRig } from '../../support/server-rig.ts';

const configure = (rig, settings, checkIndex?) =>
  rig.settled(putSchedulerConfig(rig.server, { ...DEFAULT_SCHEDULER_CONFIG, ...settings }, checkIndex));

test('a plan names its victims, which end before the newcomer starts and are then placed elsewhere', async () => {
  const rig = await serverRig({ a: { memoryMb: 1000 } });
  await rig.run('low', { memoryMb: 900, job: { Priority: 20 } });
  await rig.addNode('b', { Datacenter: 'dc2' });
  const [victim] = rig.allocations('low');
  const agent = { type: 'system', memoryMb: 500, job: { Datacenters: ['dc1'] } };
  expect(planJob(rig.server, writtenJob('agent', agent), { withDiff: false }).Annotations).toMatchObject({
    DesiredTGUpdates: { app: { Place: 1, Preemptions: 1 } },
    PreemptedAllocs: [{ ID: victim.ID, JobID: 'low' }],
  });

  const seen = new Set();
  rig.server.subscribe((changes) => {
    for (const { after } of changes.in(rig.state.allocations))
      if (after.JobID === 'agent' || after.ID === victim.ID)
        seen.add(`${after.JobID} ${after.Waiting ? 'waits' : after.ClientStatus}`);
  });
  await rig.run('agent', agent);
  expect([...seen].slice(0, 3)).toEqual(['low running', 'agent waits', 'low complete']);
  expect(rig.allocations('agent')).toMatchObject([{ ClientStatus: 'running', PreemptedAllocations: [victim.ID] }]);
  expect(rig.unended('low')).toEqual(['low.app[0] v0 running on b']);
  expect(rig.evaluations('low').map(({ TriggeredBy }) => TriggeredBy)).toContain('preemption');
});

test('turning preemption on wakes a blocked job', async () => {
  const rig = await serverRig({ a: { memoryMb: 1000 } });
  await rig.run('low', { memoryMb: 900, job: { Priority: 20 } });
  await rig.run('web', { memoryMb: 500 });
  expect(rig.unended('web')).toEqual([]);
  await configure(rig, { PreemptionConfig: { ServiceSchedulerEnabled: true } });
  expect([...rig.unended('web'), ...rig.unended('low')]).toEqual(['web.app[0] v0 running on a']);
});

test('paused evaluations wait, across a restart, and a stale index changes nothing', async () => {
  const rig = await serverRig();
  const { Index } = await configure(rig, { PauseEvalBroker: true });
  await rig.run('web');
  await rig.restart();
  expect(await configure(rig, {}, Index - 1)).toMatchObject({ Updated: false });
  expect(rig.unended('web')).toEqual([]);
  await configure(rig, {}, Index);
  expect(rig.unended('web')).toHaveLength(1);
});

test('memory_max draws a warning until oversubscription is on', async () => {
  const rig = await serverRig();
  const job = writtenJob('web', { task: { Resources: { MemoryMB: 100, MemoryMaxMB: 200 } } });
  expect(checkJob(rig.server, job).Warnings).toContain('Task "app.main" memory_max value will be ignored');
  await configure(rig, { MemoryOversubscriptionEnabled: true });
  expect(checkJob(rig.server, job).Warnings).toBe('');
});

test('a pool comes from a node or an operator, and stays while it is in use', async () => {
  const rig = await serverRig({ a: {}, b: { NodePool: 'gpu' } });
  await expect(rig.run('web', { job: { NodePool: 'spare' } })).rejects.toThrow('not valid');
  await putNodePool(rig.server, plainPool('spare'));
  await rig.run('web', { job: { NodePool: 'spare' } });
  expect(nodePoolsOf(rig.state).map(({ Name }) => Name)).toEqual(['all', 'default', 'gpu', 'spare']);

  await expect(deleteNodePool(rig.server, 'gpu')).rejects.toMatchObject({ why: 'It has node b.' });
  await expect(deleteNodePool(rig.server, 'spare')).rejects.toMatchObject({ why: 'It has job web.' });
  await expect(putNodePool(rig.server, plainPool('default'))).rejects.toThrow('built in');
  await expect(putNodePool(rig.server, plainPool('a b'))).rejects.toThrow('not valid');
  await rig.settled(stopJob(rig.server, keyOf('web')));
  await deleteNodePool(rig.server, 'spare');
  expect(nodePoolsOf(rig.state)).toHaveLength(3);
});

test.each([
  ['on one node', 'a'],
  ['between local nodes', 'b'],
])('a core that a plan hands on %s is not used until its holder has ended', async (_, to) => {
  const local = { cores: [0], Attributes: { 'nomadish.version': '1' } };
  const rig = await serverRig({ a: local, b: local });
  const pinned = (Name, node) => ({
    group: { Name },
    task: { Resources: { Cores: 1, MemoryMB: 100 } },
    constraints: [['${node.unique.name}', '=', node] as const],
  });
  await rig.run('web', pinned('old', 'a'));
  const [old] = rig.allocations('web');
  rig.behaviour.lingers = () => true;
  await rig.run('web', pinned('new', to));
  expect(rig.allocations('web').flatMap(({ Waiting }) => Waiting ?? [])).toMatchObject([
    { For: 'capacity', Resource: 'cores', AllocID: old.ID },
  ]);
  await rig.settled(rig.nodes.get('a').report(old, 'complete'));
  expect(rig.unended('web')).toEqual([`web.new[0] v1 running on ${to}`]);
});

test('what is evicted while canaries await promotion comes back as it was', async () => {
  const rig = await serverRig({ a: { memoryMb: 1000 } });
  const low = { memoryMb: 900, job: { Priority: 20 }, update: { Canary: 1 } };
  await rig.run('low', low);
  await rig.wait('15s');
  await rig.addNode('b', { Datacenter: 'dc2' });
  await rig.run('low', { ...low, release: '2' });
  await rig.run('agent', { type: 'system', memoryMb: 500, job: { Datacenters: ['dc1'] } });
  expect(rig.unended('low')).toEqual(['low.app[0] v0 running on b', 'low.app[0] v1 running on b']);
});

test('a plan that does not fit shows the evaluation that would wait, and keeps none', async () => {
  const rig = await serverRig({ a: { memoryMb: 1000 } });
  const plan = (memoryMb: number) => planJob(rig.server, writtenJob('web', { memoryMb }), { withDiff: false });
  const { CreatedEvals, FailedTGAllocs } = plan(2000);
  expect(CreatedEvals).toMatchObject([{ JobID: 'web', Status: 'blocked', FailedTGAllocs }]);
  expect(rig.state.evaluations.get(CreatedEvals[0].ID)).toBeUndefined();
  expect(plan(100).CreatedEvals).toBeNull();
});
