import { expect, test } from 'vitest';
import { NO_RETENTION } from '../../src/model/cluster/collection.ts';
import { collectGarbage } from '../../src/server/collection.ts';
import { startDrain } from '../../src/server/nodes/drains.ts';
import { serverRig } from '../support/server-rig.ts';

/** The first version runs on `a`. Later ones never get as far as starting, so what they are due stays in view. */
async function afterFirstVersion(EphemeralDisk) {
  const rig = await serverRig({ a: {}, b: {} });
  const release = (release: string) => rig.run('db', { release, group: { EphemeralDisk }, update: { MaxParallel: 0 } });
  await release('0');
  const [first] = rig.allocations('db');
  rig.behaviour.hangs = () => true;
  const latest = () =>
    [...rig.nodes.values()]
      .flatMap(({ assignments }) => assignments.assigned)
      .find(({ allocation }) => allocation.DesiredStatus === 'run');
  const drain = () => rig.settled(startDrain(rig.server, 'a', { Deadline: -1, IgnoreSystemJobs: false }));
  return { rig, first, release, latest, drain };
}

test('a replacement is told of the disk only when its predecessor has ended', async () => {
  const { rig, first, release, latest } = await afterFirstVersion({ Sticky: true });
  rig.behaviour.lingers = () => true;
  await release('1');
  expect(latest()).toMatchObject({ mayStart: false, inheritance: undefined });
  await rig.settled(rig.nodes.get('a').report(first, 'complete'));
  expect(latest()).toMatchObject({ mayStart: true, inheritance: { kind: 'data', from: [first.ID] } });
});

test('a plain disk is due nothing', async () => {
  const { release, latest } = await afterFirstVersion({});
  await release('1');
  expect(latest()).toMatchObject({ mayStart: true, inheritance: undefined });
});

test('the line leads past one that only waited, and through one that never started, and none of it is collected', async () => {
  const { rig, first, release, latest } = await afterFirstVersion({ Sticky: true });
  const end = (allocation) => rig.settled(rig.nodes.get('a').report(allocation, 'complete', { TaskStates: {} }));
  rig.behaviour.lingers = () => true;
  await release('1');
  const waited = latest().allocation;
  await release('2');
  const unstarted = latest().allocation;
  await end(waited);
  await rig.settled(rig.nodes.get('a').report(first, 'complete'));
  await release('3');
  await end(unstarted);
  await rig.settled(collectGarbage(rig.server, NO_RETENTION));
  await rig.restart();
  expect(latest().inheritance).toEqual({ kind: 'data', from: [unstarted.ID, first.ID] });
});

test.each([
  [{ Migrate: true }, { kind: 'data' }],
  [{ Sticky: true }, { kind: 'nothing', reason: expect.stringMatching(/ran on a, and .* does not set migrate/) }],
])('on another node, %j is due %j', async (disk, inheritance) => {
  const { latest, drain } = await afterFirstVersion(disk);
  await drain();
  expect(latest()).toMatchObject({ allocation: { NodeID: 'b' }, inheritance });
});

test('a migrating disk waits for a stuck predecessor', async () => {
  const { rig, latest, drain } = await afterFirstVersion({ Migrate: true });
  rig.behaviour.sticks = () => true;
  await drain();
  expect(latest()).toMatchObject({ allocation: { Waiting: { For: 'disk' } }, inheritance: undefined });
});

test('nothing is taken from a lost predecessor', async () => {
  const { rig, latest } = await afterFirstVersion({ Migrate: true });
  await rig.stopNode('a');
  expect(latest().inheritance).toEqual({
    kind: 'nothing',
    reason: expect.stringMatching(/is lost, and may still write/),
  });
});
