import { existsSync, readdirSync, statSync } from 'node:fs';
import { expect, test } from 'vitest';
import { volumeFoldersIn } from '../../../src/agent/volume-folders.ts';
import {
  createHostVolume,
  deleteHostVolume,
  registerHostVolume,
} from '../../../src/server/host-volumes/host-volumes.ts';
import { deleteVolumeClaim } from '../../../src/server/host-volumes/sticky-claims.ts';
import { planJob } from '../../../src/server/jobs/dry-runs.ts';
import { stopJob } from '../../../src/server/jobs/jobs.ts';
import { startDrain } from '../../../src/server/nodes/drains.ts';
import { registerNode } from '../../../src/server/nodes/nodes.ts';
import { putSchedulerConfig, schedulerConfigOf } from '../../../src/server/scheduling/config.ts';
import { writtenJob } from '../../support/jobs.ts';
import { keyOf, serverRig } from '../../support/server-rig.ts';
import { temporaryFolder } from '../../support/temporary-folder.ts';

const BLANK = { ID: '', Namespace: 'default', PluginID: '', NodeID: '', NodePool: '', HostPath: '' };
const SOLE = 'single-node-single-writer';
const allowing = (...modes) => ({
  RequestedCapabilities: modes.map((AccessMode) => ({ AccessMode, AttachmentMode: 'file-system' })),
});
const using = (request = {}, options = {}) => ({
  ...options,
  group: { Volumes: { v: { Name: 'v', Type: 'host', Source: 'data', ...request } } },
});

async function volumeRig() {
  const rig = await serverRig({ a: {}, b: {} });
  const parent = temporaryFolder();
  const folders = volumeFoldersIn(parent);
  return Object.assign(rig, {
    parent,
    create: (spec = {}) =>
      rig.settled(createHostVolume(rig.server, folders, { ...BLANK, Name: 'data', PluginID: 'mkdir', ...spec })),
    register: (spec) => rig.settled(registerHostVolume(rig.server, folders, { ...BLANK, Name: 'data', ...spec })),
    delete: ({ ID }) => rig.settled(deleteHostVolume(rig.server, folders, ID)),
    fits: (options) => !planJob(rig.server, writtenJob('probe', options), { withDiff: false }).FailedTGAllocs,
  });
}

const refusalOf = (action) =>
  action.then(
    () => 'accepted',
    (error) => error.fullText,
  );

test('a job waits for its volume, goes to its node, and is told its path', async () => {
  const rig = await volumeRig();
  await rig.run('db', using());
  expect(rig.unended('db')).toEqual([]);
  const { HostPath } = await rig.create({ NodeID: 'b' });
  expect(rig.unended('db')).toEqual(['db.app[0] v0 running on b']);
  expect(rig.nodes.get('b').assignments.assigned[0].hostVolumes).toMatchObject([{ Name: 'data', Path: HostPath }]);
});

test('a system job spreads to a node when that gets the volume', async () => {
  const rig = await volumeRig();
  await rig.create();
  await rig.run('agent', using({}, { type: 'system' }));
  expect(rig.unended('agent')).toEqual(['agent.app[0] v0 running on a']);
  await rig.create();
  expect(rig.unended('agent')).toHaveLength(2);
});

test("a node's dynamic volumes outlast its registering again, and its configured ones follow its word", async () => {
  const rig = await volumeRig();
  await rig.create({ NodeID: 'a' });
  const offer = (HostVolumes) => registerNode(rig.server, { ...rig.state.nodes.get('a'), HostVolumes }, {});
  await offer({ etc: { ID: '', Name: 'etc', Path: '/etc', ReadOnly: true } });
  expect(Object.keys(rig.state.nodes.get('a').HostVolumes)).toEqual(['etc', 'data']);
  expect(rig.fits(using({ Source: 'etc' }))).toBe(false);
  expect(rig.fits(using({ Source: 'etc', ReadOnly: true }))).toBe(true);
  expect(rig.fits(using({ Source: 'constructor' }))).toBe(false);
  await offer({});
  expect(Object.keys(rig.state.nodes.get('a').HostVolumes)).toEqual(['data']);
});

// The answers are those of Nomad 1.11.
test.each([
  [[], {}, 3, true],
  [[], { ReadOnly: true }, 1, false],
  [[], { AccessMode: 'single-node-multi-writer' }, 1, false],
  [[SOLE], {}, 1, false],
  [[SOLE], { AccessMode: SOLE }, 1, true],
  [[SOLE], { AccessMode: SOLE }, 2, false],
  [[SOLE], { AccessMode: SOLE, ReadOnly: true }, 2, true],
  [[SOLE], { AccessMode: SOLE, AttachmentMode: 'block-device' }, 1, false],
])('a volume with modes %j, asked for with %j by %i, fits: %s', async (modes, request, count, fits) => {
  const rig = await volumeRig();
  await rig.create(allowing(...modes));
  expect(rig.fits(using(request, { count }))).toBe(fits);
});

test('a sole writer keeps out every other writer until it has ended, whatever their priority', async () => {
  const rig = await volumeRig();
  await putSchedulerConfig(rig.server, {
    ...schedulerConfigOf(rig.state),
    PreemptionConfig: { ServiceSchedulerEnabled: true },
  });
  await rig.create(allowing(SOLE, 'single-node-writer'));
  await rig.run('first', using({ AccessMode: SOLE }));
  expect(rig.fits(using())).toBe(false);
  await rig.run('second', using({ AccessMode: SOLE }, { job: { Priority: 90 } }));
  rig.behaviour.lingers = () => true;
  await rig.settled(stopJob(rig.server, keyOf('first')));
  expect(rig.unended('second')).toEqual([]);
  await rig.settled(rig.nodes.get('a').report(rig.allocations('first')[0], 'complete'));
  expect(rig.unended('second')).toEqual(['second.app[0] v0 running on a']);
});

test.each(['app', 'renamed'])('a writer of group %s waits for the sole writer that is stuck', async (Name) => {
  const rig = await volumeRig();
  await rig.create(allowing(SOLE));
  const { group } = using({ AccessMode: SOLE });
  await rig.run('db', { group });
  const [old] = rig.allocations('db');
  rig.behaviour.sticks = ({ ID }) => ID === old.ID;
  await rig.run('db', { group: { ...group, Name }, release: '2' });
  await rig.wait('10m');
  const { Waiting } = rig.allocations('db').find(({ ID }) => ID !== old.ID);
  expect(Waiting).toMatchObject({ For: 'volume', Volume: 'data', AllocID: old.ID, IsStuck: true });
  await rig.settled(rig.nodes.get('a').report(old, 'complete'));
  expect(rig.unended('db')).toEqual([`db.${Name}[0] v1 running on a`]);
});

test('per_alloc sends each allocation to the volume of its index', async () => {
  const rig = await volumeRig();
  await rig.create({ Name: 'data[0]', NodeID: 'b' });
  await rig.create({ Name: 'data[2]', NodeID: 'a' });
  await rig.run('db', using({ PerAlloc: true }, { count: 3 }));
  expect(rig.unended('db')).toEqual(['db.app[0] v0 running on b', 'db.app[2] v0 running on a']);
});

test('a sticky volume is kept through a stop and a drain, until its claim is deleted', async () => {
  const rig = await volumeRig();
  await rig.create({ NodeID: 'b' });
  await rig.run('db', using({ Sticky: true }));
  await rig.create({ NodeID: 'a' });
  await rig.settled(stopJob(rig.server, keyOf('db')));
  await rig.run('db', using({ Sticky: true }));
  expect(rig.unended('db')).toEqual(['db.app[0] v2 running on b']);

  await rig.settled(startDrain(rig.server, 'b', { Deadline: -1, IgnoreSystemJobs: false }));
  expect(rig.unended('db')).toEqual([]);
  await rig.settled(deleteVolumeClaim(rig.server, rig.state.volumeClaims.find()[0].ID));
  expect(rig.unended('db')).toEqual(['db.app[0] v2 running on a']);

  expect(rig.state.volumeClaims.find()).toHaveLength(1);
  await rig.settled(stopJob(rig.server, keyOf('db'), { purge: true }));
  expect(rig.state.volumeClaims.find()).toEqual([]);
});

test('a volume cannot change or be deleted until its last user has ended', async () => {
  const rig = await volumeRig();
  const volume = await rig.create();
  await rig.run('db', using());
  rig.behaviour.lingers = () => true;
  await rig.settled(stopJob(rig.server, keyOf('db')));
  expect(await refusalOf(rig.delete(volume))).toMatch(/is in use.*\n.*db\.app\[0\]/);
  expect(await refusalOf(rig.create({ ID: volume.ID, Parameters: { mode: '0755' } }))).toMatch(/is in use/);
  expect(statSync(volume.HostPath).mode & 0o777).toBe(0o700);

  await rig.settled(rig.nodes.get('a').report(rig.allocations('db')[0], 'complete'));
  await rig.create({ ID: volume.ID, Parameters: { mode: '0755' } });
  expect(statSync(volume.HostPath).mode & 0o777).toBe(0o755);
  await rig.delete(volume);
  expect(existsSync(volume.HostPath)).toBe(false);
  expect(rig.fits(using())).toBe(false);
});

test('a volume is unavailable, and cannot change, while its node is gone', async () => {
  const rig = await volumeRig();
  const { ID, HostPath } = await rig.create({ NodeID: 'b' });
  const node = rig.state.nodes.get('b');
  await rig.server.write('NodeDeregistration', (tx) => tx.nodes.delete(node));
  expect(rig.state.hostVolumes.get(ID).State).toBe('unavailable');
  expect(await refusalOf(rig.create({ ID, Parameters: { mode: '0755' } }))).toMatch(/its node is gone/);
  expect(statSync(HostPath).mode & 0o777).toBe(0o700);
  await rig.settled(registerNode(rig.server, node, {}));
  expect([rig.state.hostVolumes.get(ID).State, rig.fits(using())]).toEqual(['ready', true]);
});

// The shape is that of Nomad 1.11.
test('making and deleting a volume are events', async () => {
  const rig = await volumeRig();
  const volume = await rig.create();
  const { Events: made, Index } = rig.server.events.firstAfter(volume.CreateIndex - 1);
  await rig.delete(volume);
  const events = [...made, ...rig.server.events.firstAfter(Index).Events];
  const about = { Key: volume.ID, FilterKeys: [volume.ID, 'data', 'mkdir'], Payload: { Volume: volume } };
  expect(events.filter(({ Topic }) => Topic === 'HostVolume')).toMatchObject([
    { ...about, Type: 'HostVolumeRegistered' },
    { ...about, Type: 'HostVolumeDeleted' },
  ]);
});

test('a registered folder must exist, and is left when the volume is deleted', async () => {
  const rig = await volumeRig();
  const HostPath = temporaryFolder();
  expect(await refusalOf(rig.register({ HostPath }))).toMatch(/needs a node_id/);
  expect(await refusalOf(rig.register({ NodeID: 'a', HostPath: `${HostPath}/none` }))).toMatch(/ENOENT/);
  const volume = await rig.register({ NodeID: 'a', HostPath });
  expect(await refusalOf(rig.create({ ID: volume.ID }))).toMatch(/It was registered/);
  await rig.delete(volume);
  expect(existsSync(HostPath)).toBe(true);
});

test.each([
  [{ PluginID: 'lvm' }, /plugin "lvm" is not supported/],
  [{ Parameters: { size: '1' } }, /takes mode, uid, gid, and not "size"/],
  [{ Parameters: { mode: 'rwx' } }, /mode must be an octal mode/],
  [{ Parameters: { uid: 'root' } }, /uid must be a user's number/],
  [{ HostPath: '/srv' }, /To choose one, register it/],
  [{ Name: '' }, /needs a name/],
  [allowing('multi-node-multi-writer'), /access_mode must be one of/],
  [{ RequestedCapacityMinBytes: 2, RequestedCapacityMaxBytes: 1 }, /capacity_max is below/],
  [{ NodePool: 'gpu' }, /a is not in pool gpu/],
  [{ Constraints: [{ LTarget: '${meta.rack}', Operand: '=', RTarget: 'r9' }] }, /b fails the constraint/],
])('%j is refused, and leaves no folder', async (spec, complaint) => {
  const rig = await volumeRig();
  expect(await refusalOf(rig.create(spec))).toMatch(complaint);
  expect(readdirSync(rig.parent)).toEqual([]);
});

test('of two volumes of one name that race for a node, one is made', async () => {
  const rig = await volumeRig();
  const outcomes = await Promise.all([1, 2].map(() => refusalOf(rig.create({ NodeID: 'a' }))));
  expect(outcomes.sort()).toEqual([expect.stringContaining('a has a volume of that name'), 'accepted']);
  expect(readdirSync(rig.parent)).toHaveLength(1);
});
