import { describe, expect, test } from 'vitest';
import { isLive } from '../../src/model/allocations/allocation.ts';
import { evaluateJob } from '../../src/server/allocations/steering.ts';
import { startDrain } from '../../src/server/nodes/drains.ts';
import { registerNode } from '../../src/server/nodes/nodes.ts';
import { keyOf, serverRig } from '../support/server-rig.ts';

const RELEASE_2 = { release: '2' };

const isHealthyAndLive = (allocation) => isLive(allocation) && allocation.DeploymentStatus?.Healthy;

/** One running copy of `web` on node `a`, which will not stop until the test says what becomes of it. */
async function withStubbornCopy(options = {}, node = {}) {
  const rig = await serverRig({ a: node });
  await rig.run('web', options);
  await rig.wait('15s');
  const [old] = rig.allocations('web');
  rig.behaviour.lingers = ({ ID }) => ID === old.ID;
  return {
    rig,
    old,
    short: old.ID.slice(0, 8),
    stick: () => rig.settled(rig.nodes.get('a').reportStuck(old)),
    end: () => rig.settled(rig.nodes.get('a').report(old, 'complete')),
    current: (job = 'web') => rig.allocations(job).find(isLive),
    stored: () => rig.state.allocations.get(old.ID),
  };
}

function setDriver(rig, name: string, Healthy: boolean) {
  const node = rig.state.nodes.get(name);
  const raw_exec = { ...node.Drivers.raw_exec, Healthy, HealthDescription: Healthy ? 'Healthy' : 'No answer' };
  return rig.settled(registerNode(rig.server, { ...node, Drivers: { raw_exec } }, { HTTPAddr: node.HTTPAddr }));
}

describe('count means working copies', () => {
  test('a replacement waits for its predecessor until that is stuck, and then the rollout goes on', async () => {
    const { rig, short, stick, end, current, stored } = await withStubbornCopy();
    await rig.run('web', RELEASE_2);
    expect(current()).toMatchObject({ ClientDescription: `Waiting for allocation ${short} to stop` });
    await stick();
    await rig.restart();
    expect(stored()).toMatchObject({ Stuck: {}, ClientDescription: 'Stuck: its process will not die' });
    expect(rig.unended('web')).toEqual(['web.app[0] v0 running on a', 'web.app[0] v1 running on a']);
    await rig.wait('15s');
    expect(rig.deployment('web').Status).toBe('successful');
    await end();
    expect([stored().ClientStatus, stored().Stuck]).toEqual(['complete', undefined]);
  });

  test('a replacement on a node whose driver is unhealthy moves, but not before its predecessor is stuck', async () => {
    const { rig, stick } = await withStubbornCopy();
    await rig.run('web', RELEASE_2);
    await rig.addNode('b');
    await setDriver(rig, 'a', false);
    expect(rig.unended('web')).toEqual(['web.app[0] v0 running on a', 'web.app[0] v1 pending on a']);
    await stick();
    expect(rig.unended('web')).toEqual(['web.app[0] v0 running on a', 'web.app[0] v1 running on b']);
    await rig.wait('15s');
    expect(rig.deployment('web').Status).toBe('successful');
  });

  test('with nowhere to go it says so, and starts when the driver recovers', async () => {
    const { rig, stick, current } = await withStubbornCopy();
    await rig.run('web', RELEASE_2);
    await setDriver(rig, 'a', false);
    await stick();
    const { ID, ClientDescription } = current();
    expect(ClientDescription).toBe('Waiting for a healthy raw_exec driver: No answer');
    await setDriver(rig, 'a', true);
    expect(current()).toMatchObject({ ID, ClientStatus: 'running' });
    expect(rig.evaluations('web').filter(({ Status }) => Status === 'blocked')).toEqual([]);
  });

  test.each([
    ['memory', { memoryMb: 6000 }, 'Waiting for the memory that stuck allocation ID holds'],
    ['port', { ports: { http: 8080 } }, 'Waiting for port 127.0.0.1:8080, which stuck allocation ID holds'],
  ])('its %s stays reserved, and the replacement moves as soon as another node fits', async (_, options, why) => {
    const { rig, short, stick, current } = await withStubbornCopy(options);
    await rig.run('web', { ...options, ...RELEASE_2 });
    await stick();
    await rig.run('other', options);
    expect(current()).toMatchObject({ ClientStatus: 'pending', ClientDescription: why.replace('ID', short) });
    expect(rig.allocations('other')).toEqual([]);
    await rig.run('other', { count: 0 });
    await rig.addNode('b', { address: '127.0.0.2' });
    expect(rig.unended('web')).toEqual(['web.app[0] v0 running on a', 'web.app[0] v1 running on b']);
  });

  test.each([
    ['sticky', { Sticky: true }],
    ['migrating', { Migrate: true }],
  ])('a replacement waits for a %s disk, and says so', async (_, EphemeralDisk) => {
    const { rig, short, stick, end, current } = await withStubbornCopy({ group: { EphemeralDisk } });
    await rig.addNode('b');
    await rig.run('web', { group: { EphemeralDisk }, ...RELEASE_2 });
    await stick();
    expect(current().ClientDescription).toBe(`Waiting for the ephemeral disk of stuck allocation ${short}`);
    await end();
    expect(rig.unended('web')).toEqual(['web.app[0] v1 running on a']);
  });

  test('what a plan hands to another group is not used until it is free', async () => {
    const { rig, end, current } = await withStubbornCopy({ memoryMb: 6000 });
    await rig.run('web', { memoryMb: 6000, group: { Name: 'renamed' } });
    expect(current().Waiting).toMatchObject({ For: 'capacity', Resource: 'memory', IsStuck: false });
    await end();
    expect(rig.unended('web')).toEqual(['web.renamed[0] v1 running on a']);
  });

  test('a second update does not jump the queue', async () => {
    const { rig, old, current } = await withStubbornCopy();
    await rig.run('web', RELEASE_2);
    await rig.run('web', { release: '3' });
    expect(current()).toMatchObject({ Job: { Version: 2 }, Waiting: { For: 'predecessor', AllocID: old.ID } });
  });

  test('one that gets stuck while it fails is rescheduled by its policy, beside what it holds', async () => {
    const { rig, stick } = await withStubbornCopy({ memoryMb: 6000 });
    await stick();
    await rig.wait('1m');
    expect(rig.unended('web')).toEqual(['web.app[0] v0 running on a']);
    await rig.addNode('b');
    expect(rig.unended('web')).toEqual(['web.app[0] v0 running on a', 'web.app[0] v0 running on b']);
  });

  test('a job that counted on its room preempts instead', async () => {
    const { rig, stick } = await withStubbornCopy({}, { memoryMb: 200 });
    await rig.run('idle', { job: { Priority: 10 } });
    await rig.run('web', { count: 0 });
    await rig.run('logs', { type: 'system' });
    expect([rig.unended('idle').length, rig.unended('logs')]).toEqual([1, []]);
    await stick();
    expect([rig.unended('idle'), rig.unended('logs')]).toEqual([[], ['logs.app[0] v0 running on a']]);
  });

  test('one whose replacement had to wait for its room is replaced when it ends at last', async () => {
    const { rig, old, stick } = await withStubbornCopy({ memoryMb: 6000 });
    await stick();
    await rig.wait('1m');
    await rig.settled(rig.nodes.get('a').report(old, 'failed'));
    expect(rig.unended('web')).toEqual(['web.app[0] v0 running on a']);
  });

  test('its delay counts from when it got stuck, whatever its node has said since', async () => {
    const { rig, stick, stored } = await withStubbornCopy({ memoryMb: 6000 });
    await stick();
    await rig.wait('1m');
    await rig.settled(rig.nodes.get('a').reportStuck({ ...rig.allocations('web')[0], Stuck: stored().Stuck }));
    await rig.addNode('b');
    expect(rig.unended('web')).toEqual(['web.app[0] v0 running on a', 'web.app[0] v0 running on b']);
  });

  test('one with no attempt left is replaced when that is forced', async () => {
    const { rig, stick } = await withStubbornCopy({ group: { ReschedulePolicy: { Attempts: 0, Unlimited: false } } });
    await stick();
    expect(rig.unended('web')).toHaveLength(1);
    await rig.settled(evaluateJob(rig.server, keyOf('web'), { forceReschedule: true }));
    expect(rig.unended('web')).toHaveLength(2);
  });

  test("a system job's is replaced beside it, or else as soon as its node can", async () => {
    const roomy = await withStubbornCopy({ type: 'system' });
    await roomy.stick();
    expect(roomy.current()).toMatchObject({ ClientStatus: 'running', PreviousAllocation: roomy.old.ID });

    const { rig, old, stick, current } = await withStubbornCopy({ type: 'system' });
    await setDriver(rig, 'a', false);
    await stick();
    await setDriver(rig, 'a', true);
    await rig.settled(rig.nodes.get('a').report(old, 'failed'));
    expect(current()).toMatchObject({ ClientStatus: 'running', PreviousAllocation: old.ID });
  });

  test('one that was cleared to start, and hangs in a driver that froze, moves', async () => {
    const rig = await serverRig();
    rig.behaviour.hangs = ({ NodeID }) => NodeID === 'a';
    await rig.run('web');
    await rig.addNode('b');
    expect(rig.unended('web')).toEqual(['web.app[0] v0 pending on a']);
    await setDriver(rig, 'a', false);
    expect(rig.unended('web')).toEqual(['web.app[0] v0 running on b']);
  });

  test('it is not healthy, whatever it once was: its rollout is not done', async () => {
    const rig = await serverRig();
    await rig.run('web', { count: 2 });
    await rig.wait('15s');
    await rig.run('web', { count: 2, ...RELEASE_2 });
    await rig.wait('15s');
    await rig.settled(rig.nodes.get('a').reportStuck(rig.allocations('web').find(isHealthyAndLive)));
    await rig.wait('10s');
    expect(rig.deployment('web')).toMatchObject({ Status: 'running', TaskGroups: { app: { HealthyAllocs: 1 } } });
  });

  test('it counts as missing for the pace of a drain', async () => {
    const { rig, stick } = await withStubbornCopy();
    await rig.addNode('b', { memoryMb: 200 });
    await rig.run('web', { count: 2 });
    await rig.wait('15s');
    await stick();
    await rig.settled(startDrain(rig.server, 'b', { Deadline: 0, IgnoreSystemJobs: false }));
    expect(rig.unended('web')).toEqual(['web.app[0] v1 running on a', 'web.app[1] v1 running on b']);
  });

  test('a drain goes on past it', async () => {
    const rig = await serverRig();
    await rig.run('web', { count: 2 });
    await rig.wait('15s');
    await rig.addNode('b');
    rig.behaviour.sticks = () => true;
    await startDrain(rig.server, 'a', { Deadline: 0, IgnoreSystemJobs: false });
    await rig.wait('1m');
    expect(rig.state.nodes.get('a').LastDrain.Status).toBe('complete');
    expect(rig.allocations('web').filter(isLive)).toMatchObject(
      Array(2).fill({ NodeID: 'b', ClientStatus: 'running' }),
    );
  });
});
