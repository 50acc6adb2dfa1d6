import { describe, expect, test } from 'vitest';
import { pauseDeployment } from '../../src/server/deployments/steering.ts';
import { stopJob } from '../../src/server/jobs/jobs.ts';
import { LoopRunner } from '../../src/server/loops/runner.ts';
import { cancelDrain, startDrain } from '../../src/server/nodes/drains.ts';
import { setEligibility } from '../../src/server/nodes/nodes.ts';
import { keyOf, serverRig } from '../support/server-rig.ts';

const statuses = (rig, id) =>
  rig
    .evaluations(id)
    .map(({ Status }) => Status)
    .sort();
const isRelease =
  (release) =>
  ({ Job }) =>
    Job.TaskGroups[0].Tasks[0].Env.RELEASE === release;
const AN_HOUR = { Deadline: 3600e9, IgnoreSystemJobs: false };

describe('a blocked job', () => {
  test('starts once memory is freed, across a restart', async () => {
    const rig = await serverRig({ a: { memoryMb: 512 } });
    await rig.run('db', { memoryMb: 400 });
    await rig.run('web', { memoryMb: 200 });
    expect([rig.job('web').Status, statuses(rig, 'web')]).toEqual(['pending', ['blocked', 'complete']]);
    expect(rig.state.summaries.get('default/web').Summary.app.Queued).toBe(1);
    await rig.restart();
    await rig.settled(stopJob(rig.server, keyOf('db')));
    expect([rig.unended('web'), statuses(rig, 'web')]).toEqual([
      ['web.app[0] v0 running on a'],
      ['complete', 'complete'],
    ]);
  });

  test('has one blocked evaluation however often it is tried, and starts on a new node', async () => {
    const rig = await serverRig({ a: { memoryMb: 100 } });
    await rig.run('web', { memoryMb: 200 });
    await rig.run('web', { memoryMb: 300 });
    await rig.addNode('small', { memoryMb: 100 });
    expect(statuses(rig, 'web')).toEqual(['blocked', 'canceled', 'complete', 'complete']);
    await rig.addNode('big');
    expect(rig.unended('web')).toEqual(['web.app[0] v1 running on big']);
  });
});

describe('a rollout', () => {
  test('replaces one allocation at a time, resumes after a restart, and ends stable', async () => {
    const rig = await serverRig();
    await rig.run('web', { count: 2 });
    await rig.wait('10s');
    await rig.run('web', { count: 2, release: '2' });
    await rig.wait('9s');
    expect(rig.unended('web')).toEqual(['web.app[0] v1 running on a', 'web.app[1] v0 running on a']);
    await rig.restart();
    await rig.wait('2s');
    expect(rig.unended('web')).toEqual(['web.app[0] v1 running on a', 'web.app[1] v1 running on a']);
    expect([rig.deployment('web').Status, rig.job('web').Stable]).toEqual(['running', false]);
    await rig.wait('10s');
    expect([rig.deployment('web').Status, rig.job('web').Stable]).toEqual(['successful', true]);
  });

  test('that is paused lets what was lost come back as it was, where the new version found no room', async () => {
    const rig = await serverRig({ a: { memoryMb: 100 } });
    await rig.run('web');
    await rig.wait('11s');
    await rig.addNode('b', { memoryMb: 100 });
    await rig.run('web', { memoryMb: 200 });
    await rig.stopNode('a');
    expect(rig.unended('web')).toEqual([]);
    await rig.settled(pauseDeployment(rig.server, rig.deployment('web').ID));
    expect(rig.unended('web')).toEqual(['web.app[0] v0 running on b']);
  });

  test('that fails goes back to the stable version', async () => {
    const rig = await serverRig();
    const update = { AutoRevert: true };
    rig.behaviour.crashes = isRelease('bad');
    await rig.run('web', { update });
    await rig.wait('11s');
    await rig.run('web', { update, release: 'bad' });
    await rig.wait('11m');
    expect(rig.unended('web')).toEqual(['web.app[0] v2 running on a']);
    expect(isRelease('1')({ Job: rig.job('web') })).toBe(true);
  });

  test('holds a replacement back until its predecessor has ended', async () => {
    const rig = await serverRig();
    await rig.run('web');
    const [old] = rig.allocations('web');
    rig.behaviour.lingers = () => true;
    await rig.run('web', { release: '2' });
    expect(rig.unended('web')).toEqual(['web.app[0] v0 running on a', 'web.app[0] v1 pending on a']);
    await rig.settled(rig.nodes.get('a').report(old, 'complete'));
    expect(rig.unended('web')).toEqual(['web.app[0] v1 running on a']);
  });

  test('holds a new allocation back until the one that had its port has ended', async () => {
    const rig = await serverRig();
    await rig.run('web', { ports: { http: 80 } });
    const [old] = rig.allocations('web');
    rig.behaviour.lingers = () => true;
    await rig.run('web', { ports: { http: 80 }, group: { Name: 'renamed' } });
    expect(rig.unended('web')).toContain('web.renamed[0] v1 pending on a');
    await rig.settled(rig.nodes.get('a').report(old, 'complete'));
    expect(rig.unended('web')).toEqual(['web.renamed[0] v1 running on a']);
  });
});

test('a failed allocation loses its services, and is replaced after the delay, across a restart', async () => {
  const rig = await serverRig();
  await rig.run('web', { group: { Services: [{ Name: 'web', Provider: 'nomad' }] } });
  await rig.wait('11s');
  expect(rig.state.services.find()).toHaveLength(1);
  const [first] = rig.allocations('web');
  await rig.settled(rig.nodes.get('a').report(first, 'failed'));
  await rig.settled(rig.nodes.get('a').report(first, 'running'));
  await rig.restart();
  await rig.wait('29s');
  expect([rig.unended('web'), rig.state.services.find(), rig.job('web').Status]).toEqual([[], [], 'pending']);
  await rig.wait('2s');
  expect(rig.unended('web')).toEqual(['web.app[0] v0 running on a']);
});

describe('a drain', () => {
  test('moves the work one allocation at a time, and leaves the node ineligible', async () => {
    const rig = await serverRig();
    await rig.run('web', { count: 2 });
    await rig.wait('11s');
    await rig.addNode('b');
    await rig.settled(startDrain(rig.server, 'a', AN_HOUR));
    expect(rig.unended('web')).toEqual(['web.app[0] v0 running on b', 'web.app[1] v0 running on a']);
    await expect(setEligibility(rig.server, 'a', 'eligible')).rejects.toThrow('cannot be eligible while it drains');
    await rig.restart();
    await rig.wait('11s');
    expect(rig.unended('web')).toEqual(['web.app[0] v0 running on b', 'web.app[1] v0 running on b']);
    expect(rig.state.nodes.get('a')).toMatchObject({
      Drain: false,
      SchedulingEligibility: 'ineligible',
      LastDrain: { Status: 'complete' },
    });
  });

  test('that cuts batch work short leaves a new version waiting for room', async () => {
    const rig = await serverRig({ a: { memoryMb: 100 } });
    await rig.run('sum', { type: 'batch' });
    await rig.run('sum', { type: 'batch', memoryMb: 200 });
    await rig.settled(startDrain(rig.server, 'a', { ...AN_HOUR, Deadline: -1 }));
    await rig.addNode('b');
    expect(rig.unended('sum')).toEqual(['sum.app[0] v1 running on b']);
  });

  test('of the only node is undone by disabling it', async () => {
    const rig = await serverRig();
    await rig.run('web');
    await rig.run('logs', { type: 'system' });
    await rig.wait('11s');
    await rig.settled(startDrain(rig.server, 'a', AN_HOUR));
    expect([...rig.unended('web'), ...rig.unended('logs')]).toEqual([]);
    await rig.settled(cancelDrain(rig.server, 'a', { markEligible: true }));
    expect([...rig.unended('web'), ...rig.unended('logs')]).toEqual([
      'web.app[0] v0 running on a',
      'logs.app[0] v0 running on a',
    ]);
  });
});

test('a cluster at rest writes nothing', async () => {
  const rig = await serverRig();
  await rig.run('web', { count: 2 });
  await rig.wait('1m');
  const { index } = rig.server;
  await rig.restart();
  await rig.wait('24h');
  expect(rig.server.index).toBe(index);
});

test('a duplicate name that is already in state is repaired when the agent starts', async () => {
  const rig = await serverRig();
  await rig.run('web');
  await rig.wait('11s');
  const [original] = rig.state.allocations.find();
  await rig.server.write('PlanResult', (tx) => tx.allocations.put({ ...original, ID: 'twin', CreateIndex: 0 }));
  await rig.restart();
  expect(rig.unended('web')).toEqual(['web.app[0] v0 running on a']);
  expect(rig.state.allocations.get('twin').DesiredStatus).toBe('stop');
});

test('a paced loop rests for longer than its pass took, and then takes all that has changed at once', async () => {
  const rig = await serverRig();
  const nodesSeen = [];
  const pass = (tx) => {
    nodesSeen.push(tx.nodes.find().length);
    rig.clock.step(rig.clock.now() + 10e6);
    return undefined;
  };
  const runner = new LoopRunner(
    { name: 'slow', cause: 'NodeDrain', wakesOn: ['nodes'], isPaced: true, pass },
    rig.server,
  );
  await rig.settle();
  for (const name of ['b', 'c', 'd']) await rig.addNode(name);
  await rig.wait('180ms');
  expect(nodesSeen).toEqual([1]);
  await rig.wait('1s');
  expect(nodesSeen).toEqual([1, 4]);
  runner.stop();
});

test('what was lost long ago does not come back for a slot that a later version did without', async () => {
  const rig = await serverRig({ a: { memoryMb: 100 }, b: { memoryMb: 100 } });
  await rig.run('web', { count: 2 });
  await rig.wait('1m');
  await rig.stopNode('b');
  await rig.run('web', { count: 1, release: '2' });
  await rig.wait('1m');
  await rig.addNode('c');
  await rig.run('web', { count: 2, release: '3', update: { Canary: 1 } });
  expect(rig.unended('web')).toEqual(['web.app[0] v1 running on a', 'web.app[0] v2 running on c']);
});

test('what was scaled away, and lost as it stopped, does not come back while canaries are on trial', async () => {
  const rig = await serverRig({ a: { memoryMb: 100 }, b: { memoryMb: 100 } });
  await rig.run('web', { count: 2 });
  await rig.wait('1m');
  rig.behaviour.lingers = () => true;
  await rig.run('web', { count: 1 });
  await rig.addNode('c');
  await rig.run('web', { count: 2, release: '2', update: { Canary: 1 } });
  await rig.stopNode('b');
  await rig.run('web', { count: 2, release: '2', update: { Canary: 1 } });
  expect(rig.unended('web')).toEqual(['web.app[0] v1 running on a', 'web.app[0] v2 running on c']);
});

test('what was lost comes back when there is room again, though two rollouts since have failed', async () => {
  const rig = await serverRig();
  await rig.run('web', { count: 3 });
  await rig.wait('1m');
  rig.behaviour.crashes = (allocation) => !isRelease('1')(allocation);
  for (const release of ['bad', 'worse']) {
    await rig.run('web', { count: 3, release });
    await rig.wait('15m');
  }
  const survivors = rig.unended('web');
  expect([rig.deployment('web').Status, survivors.length]).toEqual(['failed', 2]);
  await rig.stopNode('a');
  await rig.startNode('a');
  await rig.wait('1m');
  expect(rig.unended('web')).toEqual(survivors);
});

test('two jobs that are rolled back in one write each keep their own versions', async () => {
  const rig = await serverRig();
  const update = { AutoRevert: true };
  rig.behaviour.crashes = isRelease('bad');
  for (const release of ['1', 'bad']) {
    for (const id of ['api', 'web']) await rig.run(id, { update, release });
    await rig.wait('11m');
  }
  expect(rig.job('api').JobModifyIndex).toBe(rig.job('web').JobModifyIndex);
  for (const id of ['api', 'web']) {
    expect(rig.unended(id)).toEqual([`${id}.app[0] v2 running on a`]);
    expect(rig.allocations(id).filter(({ Job }) => Job.ID !== id)).toEqual([]);
  }
});
