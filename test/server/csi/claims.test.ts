import { describe, expect, test } from 'vitest';
import { HOUR } from '../../../src/base/time.ts';
import { isLive } from '../../../src/model/allocations/allocation.ts';
import { shortId } from '../../../src/model/record.ts';
import { stopAllocation } from '../../../src/server/allocations/steering.ts';
import { collectGarbage } from '../../../src/server/collection.ts';
import { assertUnclaimed, claimsSettled, detachCsiVolume, dropClaims } from '../../../src/server/csi/detach.ts';
import { grantsFor } from '../../../src/server/csi/grants.ts';
import { sealFor } from '../../../src/server/csi/secrets.ts';
import { registerJob, stopJob } from '../../../src/server/jobs/jobs.ts';
import { startDrain } from '../../../src/server/nodes/drains.ts';
import { removeLocalNode } from '../../../src/server/nodes/local-nodes.ts';
import { claiming, failure, never, storageRig, volumeKey } from '../../support/fake-storage.ts';
import { type JobOptions, writtenJob } from '../../support/jobs.ts';
import { keyOf, type ServerRig } from '../../support/server-rig.ts';

const AT_ONCE = { jobs: 0, evaluations: 0, batchEvaluations: 0, deployments: 0, nodes: 0 };
const SHARED = { AccessMode: 'multi-node-multi-writer' };
const UNABORTED = new AbortController().signal;

const on = (node: string): JobOptions => ({ constraints: [['${node.unique.name}', '=', node]] });
/** It begins on `a`, and can move to `b`. */
const fondOfA = (group = {}): JobOptions => ({
  group: { Affinities: [{ LTarget: '${node.unique.name}', Operand: '=', RTarget: 'a', Weight: 100 }], ...group },
});

const live = (rig: ServerRig, job: string) => rig.allocations(job).find(isLive);
const waitOf = (rig: ServerRig, job: string) => live(rig, job).Waiting && live(rig, job).ClientDescription;
const stop = (rig: ServerRig, job: string, options = {}) => rig.settled(stopJob(rig.server, keyOf(job), options));
const drain = (rig: ServerRig, node: string) =>
  startDrain(rig.server, node, { Deadline: HOUR, IgnoreSystemJobs: false });

/** A promise, and the way to resolve it. */
function gate() {
  let open: () => void;
  const opened = new Promise<void>((resolve) => {
    open = resolve;
  });
  return { open, wait: () => opened };
}

test('a volume follows its allocation through a drain, though the agent dies at every step', async () => {
  const { rig, storage } = await storageRig();
  storage.killsAgent = true;
  const job = writtenJob('web', claiming({ db: {} }, fondOfA()));
  expect(await storage.outlive(registerJob(rig.server, { job }))).toBe(4);
  expect(rig.unended('web')).toEqual(['web.app[0] v0 running on a']);
  await rig.wait('15s');
  await storage.outlive(drain(rig, 'a'));
  expect([rig.unended('web'), storage.stages()]).toEqual([['web.app[0] v0 running on b'], ['db on b: granted']]);
  await storage.outlive(stopJob(rig.server, keyOf('web'), { purge: true }));

  const order = ['a', 'b'].flatMap((node) => ['publish', 'release', 'unpublish'].map((verb) => `${verb} db ${node}`));
  expect(storage.calls).toEqual(order.flatMap((call) => [call, call]));
  expect([storage.stages(), [...storage.attached]]).toEqual([[], []]);
});

describe('granting', () => {
  test("a grant has the secrets, the controller's context, and the job's mount options over the volume's", async () => {
    const { rig, storage } = await storageRig();
    const Sealed = sealFor(rig.server, volumeKey('db'), { Secrets: { key: 'k' }, MountFlags: ['noatime'] });
    await storage.addVolume('db', { Sealed, MountOptions: { FSType: 'ext4' } });
    await storage.addVolume('folder');
    await rig.run('web', claiming({ db: { ReadOnly: true, MountOptions: { FSType: 'xfs' } }, folder: {} }, on('a')));
    const MountOptions = { FSType: 'xfs', MountFlags: ['noatime'] };
    const told = { ExternalID: 'db', Secrets: { key: 'k' }, ReadOnly: true, Usage: { MountOptions } };
    expect(storage.published).toMatchObject([told]);
    expect(grantsFor(rig.server, live(rig, 'web'))).toMatchObject([{ ...told, PublishContext: { device: 'db a' } }]);
    expect(JSON.stringify(storage.claims())).not.toMatch(/noatime|"k"/);
  });

  test('an update in place and a new agent keep the claims, with no call', async () => {
    const { rig, storage } = await storageRig();
    for (const id of ['data[0]', 'data[1]']) await storage.addVolume(id, {});
    const options = claiming({ data: { PerAlloc: true } }, { count: 2, update: { MaxParallel: 2 }, ...on('a') });
    await rig.run('web', options);
    const claims = storage.claims();
    await rig.run('web', { ...options, job: { Priority: 60 } });
    await rig.restart();
    expect(rig.unended('web')).toEqual(['web.app[0] v1 running on a', 'web.app[1] v1 running on a']);
    expect([storage.claims(), storage.calls.sort()]).toEqual([claims, ['publish data[0] a', 'publish data[1] a']]);
  });

  test('a controller that attaches nothing is not called', async () => {
    const { rig, storage } = await storageRig();
    await storage.setPlugins('c', true, { SupportsAttachDetach: false });
    await rig.run('web', claiming({ db: {} }, on('a')));
    await stop(rig, 'web');
    expect([storage.calls, storage.stages()]).toEqual([['release db a'], []]);
  });

  test('a failure that may pass is retried with back-off, and the allocation says so', async () => {
    const { rig, storage } = await storageRig();
    storage.trouble.set('publish db a', failure('ABORTED', true));
    await rig.run('web', claiming({ db: {} }, on('a')));
    await rig.wait('7s');
    await rig.restart();
    expect(storage.calls).toHaveLength(4);
    expect(waitOf(rig, 'web')).toBe(
      'Waiting for volume "db": it has yet to be attached to a (the plugin said ABORTED)',
    );
    storage.trouble.clear();
    await rig.wait('8s');
    expect(rig.unended('web')).toEqual(['web.app[0] v0 running on a']);
  });

  test.each([
    ['back', -2 * HOUR, false],
    ['forwards', 2 * HOUR, false],
    ['back, and the agent restarts', -2 * HOUR, true],
  ])('a back-off lasts as long when the clock is set %s', async (_, change, restarts) => {
    const { rig, storage } = await storageRig();
    storage.trouble.set('publish db a', failure('ABORTED', true));
    await rig.run('web', claiming({ db: {} }, on('a')));
    await rig.wait('7s');
    storage.trouble.clear();
    rig.clock.setBy(change);
    if (restarts) await rig.restart();
    await rig.wait('7s');
    expect(storage.calls).toHaveLength(4);
    await rig.wait('2s');
    expect(rig.unended('web')).toEqual(['web.app[0] v0 running on a']);
  });

  test('a refusal lets the allocation go only to fail, and leaves no claim', async () => {
    const { rig, storage } = await storageRig();
    for (const verb of ['publish', 'unpublish']) storage.trouble.set(`${verb} db a`, failure('NOT_FOUND', false));
    rig.behaviour.hangs = () => true;
    await rig.run('web', claiming({ db: {} }, on('a')));
    const allocation = live(rig, 'web');
    expect(allocation.Waiting).toBeUndefined();
    expect(() => grantsFor(rig.server, allocation)).toThrow('"db" cannot be attached: the plugin said NOT_FOUND');
    await rig.settled(rig.nodes.get('a').report(allocation, 'failed'));
    expect([storage.calls, storage.stages()]).toEqual([['publish db a', 'unpublish db a'], []]);
  });

  test('a publish that hangs holds up no other volume, and is undone if its allocation was stopped', async () => {
    const { rig, storage } = await storageRig();
    const answer = gate();
    storage.trouble.set('publish db a', answer.wait);
    await storage.addVolume('logs', {});
    await rig.run('web', claiming({ db: {} }, on('a')));
    await rig.run('other', claiming({ logs: {} }, on('a')));
    expect(rig.unended('other')).toEqual(['other.app[0] v0 running on a']);
    await stop(rig, 'web');
    expect(storage.stages()).toEqual(['db on a: detaching', 'logs on a: granted']);
    answer.open();
    await rig.settle();
    expect([storage.stages(), [...storage.attached]]).toEqual([['logs on a: granted'], ['logs a']]);
  });

  test('a group takes all of its volumes or none, and one that is stopped while it waits leaves nothing', async () => {
    const { rig, storage } = await storageRig();
    await storage.addVolume('aux', {});
    await rig.run('web', claiming({ db: {} }, on('a')));
    const [first] = rig.allocations('web');
    storage.trouble.set('release db a', never);
    await rig.run('web', claiming({ aux: {}, db: {} }, on('b')));
    expect(waitOf(rig, 'web')).toBe(
      `Waiting for volume "db", which allocation ${shortId(first.ID)} has claimed: a has yet to unmount it`,
    );
    await stop(rig, 'web');
    expect([storage.stages(), [...storage.attached]]).toEqual([['db on a: unmounting'], ['db a']]);
  });

  test('a volume that is being deleted is not claimed, even by an allocation that was placed before', async () => {
    const { rig, storage } = await storageRig();
    await storage.addVolume('doomed', {});
    await rig.run('web', on('a'));
    const [first] = rig.allocations('web');
    rig.behaviour.lingers = () => true;
    await rig.run('web', claiming({ doomed: {} }, on('a')));
    await storage.addVolume('doomed', { Deleting: true });
    await rig.settled(rig.nodes.get('a').report(first, 'complete'));
    expect([waitOf(rig, 'web'), storage.stages()]).toEqual(['Waiting for volume "doomed": it is being deleted', []]);
    await storage.addVolume('doomed', { Deleting: undefined });
    expect(rig.unended('web')).toEqual(['web.app[0] v1 running on a']);
  });

  test("a node's allocations share one attachment, which goes with the last", async () => {
    const { rig, storage } = await storageRig();
    await rig.run('web', claiming({ db: SHARED }, { count: 2, ...on('a') }));
    await rig.run('reader', claiming({ db: { ...SHARED, ReadOnly: true } }, on('a')));
    await stop(rig, 'web');
    expect([...storage.attached]).toEqual(['db a']);
    await stop(rig, 'reader');
    expect(storage.calls).toEqual(['publish db a', ...Array(3).fill('release db a'), 'unpublish db a']);
  });

  test('a claim that comes while its node is being detached is published after that', async () => {
    const { rig, storage } = await storageRig();
    const answer = gate();
    storage.trouble.set('unpublish db a', answer.wait);
    await rig.run('web', claiming({ db: SHARED }, on('a')));
    await stop(rig, 'web');
    await rig.run('next', claiming({ db: SHARED }, on('a')));
    expect(storage.stages()).toEqual(['db on a: detaching', 'db on a: attaching']);
    answer.open();
    await rig.settle();
    expect([rig.unended('next'), [...storage.attached]]).toEqual([['next.app[0] v0 running on a'], ['db a']]);
  });
});

describe.each([
  ['a plugin', {}],
  ['a folder', undefined],
])('a single writer of %s', (_, fields) => {
  async function writing(group = {}) {
    const { rig, storage } = await storageRig();
    await storage.addVolume('data', fields);
    await rig.run('web', claiming({ data: {} }, fondOfA(group)));
    return { rig, storage, writer: live(rig, 'web') };
  }

  test('keeps the volume for as long as it is stuck', async () => {
    const { rig, storage, writer } = await writing();
    rig.behaviour.sticks = () => true;
    await rig.settled(stopAllocation(rig.server, writer.ID, {}));
    await rig.restart();
    await rig.wait('1m');
    expect(waitOf(rig, 'web')).toBe(
      `Waiting for volume "data", which stuck allocation ${shortId(writer.ID)} has claimed: ` +
        'it is in use on a, as single-node-writer with file-system',
    );
    expect(rig.allocations('web')).toHaveLength(2);
    await rig.settled(rig.nodes.get('a').report(writer, 'complete'));
    expect(storage.claims()).toMatchObject([{ AllocID: live(rig, 'web').ID, Stage: 'granted' }]);
    expect(live(rig, 'web').ClientStatus).toBe('running');
  });

  test('keeps its node from being removed while it is stuck, unless that is stopped', async () => {
    const { rig, storage, writer } = await writing();
    for (const ID of ['a', 'b'])
      await rig.server.write('NodeRegistration', (tx) => tx.localNodes.put({ ID, Name: ID }));
    rig.behaviour.sticks = () => true;
    const remove = () => rig.settled(removeLocalNode(rig.server, 'a', UNABORTED).catch((error) => error.fullText));
    const refusal = `Stuck allocation ${shortId(writer.ID)} may still write to volume "data"`;
    expect(await remove()).toContain(refusal);
    expect(await remove()).toContain(refusal);
    expect(storage.claims()).toMatchObject([{ AllocID: writer.ID, Stage: 'granted' }]);
    await rig.stopNode('a');
    expect(await remove()).toBeUndefined();
    expect(storage.claims()).toMatchObject([{ NodeID: 'b', Stage: 'granted' }]);
  });

  test('keeps it while it is unknown, and loses it only once its kept tasks are dead', async () => {
    const { rig, storage } = await writing({ Disconnect: { LostAfter: HOUR / 30 } });
    await rig.stopNode('a');
    await rig.wait('1m');
    expect(waitOf(rig, 'web')).toMatch(/it may still be in use on a, which is disconnected$/);
    storage.trouble.set('kill a', failure('UNAVAILABLE', true));
    await rig.wait('1m');
    expect(storage.stages()).toEqual(['data on a: unmounting']);
    storage.trouble.clear();
    await rig.restart();
    await rig.wait('2s');
    expect([rig.unended('web'), storage.stages()]).toEqual([['web.app[0] v0 running on b'], ['data on b: granted']]);
    expect(storage.calls).not.toContain('release data a');
  });

  test('makes way for a job that was blocked', async () => {
    const { rig } = await writing();
    await rig.run('next', claiming({ data: {} }, on('b')));
    expect(rig.unended('next')).not.toContain('next.app[0] v0 running on b');
    await stop(rig, 'web');
    expect(rig.unended('next')).toEqual(['next.app[0] v0 running on b']);
  });
});

describe('freeing', () => {
  test('a node that goes down in the middle of unmounting is taken to be done', async () => {
    const { rig, storage } = await storageRig();
    storage.trouble.set('release db a', never);
    await rig.run('web', claiming({ db: {} }, on('a')));
    await stop(rig, 'web');
    await rig.stopNode('a');
    expect([storage.stages(), [...storage.attached]]).toEqual([[], []]);
  });

  test('a claim outlasts its allocation, its job and its node, until the controller is back', async () => {
    const { rig, storage } = await storageRig();
    await rig.run('web', claiming({ db: {} }, on('a')));
    await storage.setPlugins('c', false);
    await rig.stopNode('a');
    await stop(rig, 'web', { purge: true });
    await rig.wait('10m');
    expect(await collectGarbage(rig.server, AT_ONCE)).toMatchObject({ Allocations: 1, Nodes: 1 });
    await rig.restart();
    const Failure = { Message: 'CSI plugin "disks" has no healthy controller' };
    expect(storage.claims()).toMatchObject([{ Stage: 'detaching', Failure }]);
    await storage.setPlugins('b');
    expect([storage.stages(), [...storage.attached]]).toEqual([[], []]);
  });
});

describe('an operator', () => {
  const db = volumeKey('db');
  const detach = (rig: ServerRig, node: string) => detachCsiVolume(rig.server, db, node, UNABORTED);
  const drop = (rig: ServerRig) => rig.server.write('CSIVolumeDeregistered', (tx) => dropClaims(tx, db));

  async function undetachable() {
    const { rig, storage } = await storageRig();
    storage.trouble.set('unpublish db a', failure('INTERNAL', false));
    await rig.run('web', claiming({ db: {} }, on('a')));
    return { rig, storage };
  }

  test('can neither detach nor force out an allocation that has not ended', async () => {
    const { rig, storage } = await undetachable();
    await expect(detach(rig, 'a')).rejects.toThrow('Volume "db" is in use, so it cannot be detached.');
    await expect(drop(rig)).rejects.toThrow('Volume "db" is in use, so it cannot be removed.');
    await expect(detach(rig, 'nowhere')).rejects.toThrow('node not found');
    expect(storage.stages()).toEqual(['db on a: granted']);
  });

  test('detaches without waiting for the back-off, and is told why that fails', async () => {
    const { rig, storage } = await undetachable();
    await stop(rig, 'web');
    const why = expect.stringContaining('it has yet to be detached from a (the plugin said INTERNAL).');
    await expect(detach(rig, 'a')).rejects.toMatchObject({ why });
    storage.trouble.clear();
    await detach(rig, 'a');
    expect([storage.stages(), [...storage.attached]]).toEqual([[], []]);
  });

  test('drops claims by force, and can detach afterwards', async () => {
    const { rig, storage } = await undetachable();
    await stop(rig, 'web');
    await claimsSettled(rig.server, db, UNABORTED);
    expect(() => assertUnclaimed(rig.state, db, 'be deleted')).toThrow('is still being unpublished');
    await drop(rig);
    expect([storage.stages(), [...storage.attached]]).toEqual([[], ['db a']]);
    await expect(detach(rig, 'a')).rejects.toThrow('Cannot detach volume "db" from a.');
    storage.trouble.clear();
    await detach(rig, 'a');
    expect([...storage.attached]).toEqual([]);
  });
});
