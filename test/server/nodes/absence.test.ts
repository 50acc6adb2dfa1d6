import { describe, expect, test } from 'vitest';
import { SECOND } from '../../../src/base/time.ts';
import { isLive } from '../../../src/model/allocations/allocation.ts';
import { healthRow } from '../../../src/model/services/consul-shapes.ts';
import { reportTaker } from '../../../src/server/allocations/reports.ts';
import { stopAllocation } from '../../../src/server/allocations/steering.ts';
import { consulInstances } from '../../../src/server/catalog/consul.ts';
import { startDrain } from '../../../src/server/nodes/drains.ts';
import { registerNode } from '../../../src/server/nodes/nodes.ts';
import type { JobOptions } from '../../support/jobs.ts';
import { type ServerRig, serverRig } from '../../support/server-rig.ts';

const HOUR = 3600 * SECOND;

const withDisconnect = (Disconnect: object, options: JobOptions = {}): JobOptions => ({
  ...options,
  group: { Disconnect, Services: [{ Name: 'web', Provider: 'nomad' }] },
});

/** Oldest first. */
const standing = (rig: ServerRig) =>
  rig
    .allocations('web')
    .sort((a, b) => a.CreateIndex - b.CreateIndex)
    .map((each) => `${each.NodeName} ${each.DesiredStatus} ${each.ClientStatus}`);

const statusOfA = (rig: ServerRig) => rig.state.nodes.get('a').Status;
const registered = (rig: ServerRig) =>
  rig.state.services
    .find()
    .map(({ NodeID }) => NodeID)
    .sort();
const summary = (rig: ServerRig) => rig.state.summaries.get('default/web').Summary.app;
const evaluationBy = (rig: ServerRig, trigger: string) =>
  rig.evaluations('web').findLast((each) => each.TriggeredBy === trigger);

/** The job `web` has rolled out on `a`, which has then fallen silent. No write may leave two live namesakes. */
async function afterOutage(options: JobOptions, nodes = { a: {}, b: {} } as object) {
  const rig = await serverRig({ ...nodes });
  rig.server.subscribe(() => {
    const live = rig.allocations('web').filter((each) => isLive(each) && each.Job.Type !== 'system');
    if (new Set(live.map(({ Name }) => Name)).size < live.length) rig.logged.push('two live allocations share a name');
  });
  await rig.run('web', options);
  await rig.wait('1m');
  await rig.stopNode('a');
  return rig;
}

test('what ran on a node that is down is lost and replaced, and stays so when the node is back', async () => {
  const rig = await afterOutage(withDisconnect(undefined));
  await rig.restart();
  expect([statusOfA(rig), registered(rig)]).toEqual(['down', ['b']]);
  await rig.startNode('a');
  expect([statusOfA(rig), standing(rig)]).toEqual(['ready', ['a stop lost', 'b run running']]);
  expect(summary(rig)).toMatchObject({ Lost: 1, Running: 1 });
});

describe('lost_after', () => {
  test('an allocation is unknown, is replaced after its reschedule delay, and is lost in the end', async () => {
    const rig = await afterOutage(withDisconnect({ LostAfter: HOUR }));
    expect([statusOfA(rig), standing(rig)]).toEqual(['disconnected', ['a run unknown']]);
    expect(evaluationBy(rig, 'node-update').PlanAnnotations.DesiredTGUpdates.app).toMatchObject({ Disconnect: 1 });
    await rig.wait('30s');
    expect([standing(rig), registered(rig)]).toEqual([
      ['a run unknown', 'b run running'],
      ['a', 'b'],
    ]);
    expect(summary(rig)).toMatchObject({ Unknown: 1, Running: 1 });

    await rig.restart();
    await rig.wait('59m29s');
    expect(statusOfA(rig)).toBe('disconnected');
    await rig.wait('1s');
    expect([statusOfA(rig), standing(rig), registered(rig)]).toEqual(['down', ['a stop lost', 'b run running'], ['b']]);
    expect(summary(rig)).toMatchObject({ Unknown: 0, Lost: 1, Running: 1 });
  });

  test('with replace = false, only being lost brings a replacement', async () => {
    const rig = await afterOutage(withDisconnect({ LostAfter: HOUR, Replace: false }));
    await rig.wait('59m');
    expect(standing(rig)).toEqual(['a run unknown']);
    await rig.wait('1m');
    expect(standing(rig)).toEqual(['a stop lost', 'b run running']);
  });

  test.for(['service', 'batch'] as const)('stopping an unknown %s allocation replaces it', async (type) => {
    const rig = await afterOutage(withDisconnect({ LostAfter: HOUR, Replace: false }, { type }));
    await rig.settled(stopAllocation(rig.server, rig.allocations('web')[0].ID));
    await rig.wait('1m');
    expect([standing(rig), registered(rig)]).toEqual([['a stop unknown', 'b run running'], ['b']]);
  });

  test('the services of an unknown allocation are critical, until its node has told how it stands', async () => {
    const group = { Disconnect: { LostAfter: HOUR, Replace: false }, Services: [{ Name: 'web' }] };
    const rig = await afterOutage({ group }, { a: { Attributes: { 'consul.version': '1.20.0' } } });
    const health = () =>
      consulInstances(rig.state).map((each) => [each.service.Health, healthRow(each).Checks[0].Status]);
    expect(health()).toEqual([['critical', 'critical']]);
    await registerNode(rig.server, rig.state.nodes.get('a'), { HTTPAddr: '127.0.0.1:4646' });
    expect(health()).toEqual([['critical', 'critical']]);
    await rig.startNode('a');
    expect(health()).toEqual([['passing', 'passing']]);
  });

  test('batch work that was finished meanwhile is not tried again when its replacement fails', async () => {
    const group = { Disconnect: { LostAfter: HOUR }, ReschedulePolicy: { Attempts: 5, Interval: 24 * HOUR } };
    const rig = await afterOutage({ type: 'batch', group });
    await rig.wait('1m');
    const [original, replacement] = rig.allocations('web').sort((a, b) => a.CreateIndex - b.CreateIndex);
    await registerNode(rig.server, rig.state.nodes.get('a'), { HTTPAddr: '127.0.0.1:4646' });
    await rig.settled(reportTaker(rig.server)({ ...original, ClientStatus: 'complete', Services: [] }));
    await rig.settled(rig.nodes.get('b').report(replacement, 'failed'));
    await rig.wait('1h');
    expect([standing(rig), rig.job('web').Status]).toEqual([['a run complete', 'b run failed'], 'dead']);
  });

  test('one that is back before it was replaced runs on, and the next outage has its full time', async () => {
    const rig = await afterOutage(withDisconnect({ LostAfter: HOUR, Replace: false }));
    await rig.wait('50m');
    await rig.startNode('a');
    expect(standing(rig)).toEqual(['a run running']);
    expect(evaluationBy(rig, 'max-disconnect-timeout').Status).toBe('canceled');
    expect(rig.evaluations('web').filter((each) => each.PlanAnnotations?.DesiredTGUpdates.app.Reconnect)).toHaveLength(
      1,
    );
    await rig.stopNode('a');
    await rig.wait('50m');
    expect(standing(rig)).toEqual(['a run unknown']);
  });

  test('a replacement that found no room is not put beside the original on its return', async () => {
    const rig = await afterOutage(withDisconnect({ LostAfter: HOUR }), { a: {} });
    await rig.wait('1m');
    expect(summary(rig).Queued).toBe(1);
    await rig.startNode('a');
    expect([standing(rig), summary(rig).Queued]).toEqual([['a run running'], 0]);
  });

  test('one that failed meanwhile is rescheduled', async () => {
    const rig = await afterOutage(withDisconnect({ LostAfter: HOUR }), { a: {} });
    await rig.wait('1m');
    rig.behaviour.crashes = ({ ClientStatus }) => ClientStatus === 'unknown';
    await rig.startNode('a');
    await rig.wait('30s');
    expect(standing(rig)).toEqual(['a stop failed', 'a run running']);
  });

  test('a new version does not wait for an unknown allocation, which stops when it is back', async () => {
    const disconnect = { LostAfter: HOUR, Replace: false };
    const rig = await afterOutage(withDisconnect(disconnect));
    await rig.run('web', withDisconnect(disconnect, { release: '2' }));
    expect(standing(rig)).toEqual(['a stop unknown', 'b run running']);
    await rig.startNode('a');
    expect(standing(rig)).toEqual(['a stop complete', 'b run running']);
  });

  test("a system job's allocation waits for its node, and is placed anew if it was lost", async () => {
    const rig = await afterOutage(withDisconnect({ LostAfter: HOUR }, { type: 'system' }), { a: {} });
    await rig.wait('5m');
    await rig.startNode('a');
    expect(standing(rig)).toEqual(['a run running']);
    await rig.stopNode('a');
    await rig.wait('1h');
    await rig.startNode('a');
    expect(standing(rig)).toEqual(['a stop lost', 'a run running']);
  });
});

describe('reconcile', () => {
  const ORIGINAL = ['a run running', 'b stop complete'];
  const REPLACEMENT = ['a stop complete', 'b run running'];

  async function replaced(Reconcile: string, memoryOfB = 20_000) {
    const rig = await afterOutage(withDisconnect({ LostAfter: HOUR, Reconcile }), { a: {} });
    await rig.addNode('b', { memoryMb: memoryOfB });
    await rig.wait('1m');
    return rig;
  }

  // A smaller node is fuller, and so scores better.
  test.for([
    ['keep_original', 200, ORIGINAL],
    ['keep_replacement', 20_000, REPLACEMENT],
    ['best_score', 20_000, ORIGINAL],
    ['best_score', 200, REPLACEMENT],
  ] as const)('%s, with %i MB on the other node', async ([strategy, memoryOfB, expected]) => {
    const rig = await replaced(strategy, memoryOfB);
    await rig.startNode('a');
    expect(standing(rig)).toEqual(expected);
  });

  test.for([
    ['ran on', true, ORIGINAL],
    ['started afresh', false, REPLACEMENT],
  ] as const)('longest_running, when the original %s', async ([, keepsTasks, expected]) => {
    const rig = await replaced('longest_running');
    rig.behaviour.ranOn = () => keepsTasks;
    await rig.startNode('a');
    expect(standing(rig)).toEqual(expected);
  });

  test('a replacement that runs a newer version is kept, whatever the strategy', async () => {
    const rig = await replaced('keep_original');
    await rig.run('web', withDisconnect({ LostAfter: HOUR, Reconcile: 'keep_original' }, { release: '2' }));
    await rig.startNode('a');
    expect(rig.unended('web')).toEqual(['web.app[0] v1 running on b']);
  });

  test('an original that was kept is replaced again in the next outage', async () => {
    const rig = await replaced('keep_original');
    await rig.startNode('a');
    await rig.stopNode('a');
    await rig.wait('30s');
    expect(standing(rig)).toEqual(['a run unknown', 'b stop complete', 'b run running']);
  });
});

test('with stop_on_client_after, the replacement waits until the node has stopped the original', async () => {
  const rig = await afterOutage(withDisconnect({ StopOnClientAfter: 90 * SECOND }));
  await rig.addNode('c');
  await rig.restart();
  await rig.wait('89s');
  await rig.run('web', withDisconnect({ StopOnClientAfter: 90 * SECOND }));
  expect([statusOfA(rig), standing(rig)]).toEqual(['down', ['a stop lost']]);
  await rig.wait('1s');
  expect(standing(rig)).toEqual(['a stop lost', 'b run running']);
});

describe('an original that is back gives way if its rack has been taken', () => {
  const inRack = (rack: string) => ({ Meta: { rack } });
  const twoRacks = withDisconnect(
    { LostAfter: HOUR, Replace: true, Reconcile: 'keep_original' },
    { count: 2, constraints: [['${meta.rack}', 'distinct_property', '1']] },
  );
  const liveOn = (rig: ServerRig) =>
    rig
      .allocations('web')
      .flatMap((each) => (isLive(each) ? each.NodeName : []))
      .sort();

  /** The allocation on `b` moves to the rack of `a`. */
  async function takeRack(rig: ServerRig) {
    await rig.addNode('a2', inRack('r1'));
    await rig.settled(startDrain(rig.server, 'b', { Deadline: -1, IgnoreSystemJobs: false }));
  }

  test('to its replacement', async () => {
    const rig = await afterOutage(twoRacks, { a: inRack('r1'), b: inRack('r2') });
    await rig.addNode('c', inRack('r3'));
    await rig.wait('1m');
    await takeRack(rig);
    await rig.startNode('a');
    expect(liveOn(rig)).toEqual(['a2', 'c']);
  });

  test('and moves, if it has none', async () => {
    const rig = await afterOutage(twoRacks, { a: inRack('r1'), b: inRack('r2') });
    await takeRack(rig);
    await rig.addNode('c', inRack('r3'));
    await rig.startNode('a');
    expect(liveOn(rig)).toEqual(['a2', 'c']);
  });

  test('but not if only its replacement is there', async () => {
    const rig = await afterOutage(twoRacks, { a: inRack('r1'), b: inRack('r2') });
    await rig.addNode('a2', inRack('r1'));
    await rig.wait('1m');
    expect(liveOn(rig)).toEqual(['a2', 'b']);
    await rig.startNode('a');
    expect(liveOn(rig)).toEqual(['a', 'b']);
  });
});

test('an allocation that is back can be preempted by a job that waited meanwhile', async () => {
  const rig = await serverRig({ a: { memoryMb: 100 } });
  await rig.run('idle', { job: { Priority: 10 }, group: { Disconnect: { LostAfter: 600e9, Replace: false } } });
  await rig.stopNode('a');
  await rig.run('logs', { type: 'system' });
  await rig.startNode('a');
  expect([rig.unended('idle'), rig.unended('logs')]).toEqual([[], ['logs.app[0] v0 running on a']]);
});
