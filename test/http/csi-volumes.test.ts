import { describe, expect, test } from 'vitest';
import { allocationDetails } from '../../src/client/allocations/details.ts';
import { Api } from '../../src/client/api/api.ts';
import { deleteCsiVolume } from '../../src/client/volumes/csi-volumes.ts';
import { volumesServedBy } from '../../src/client/volumes/plugin-dependants.ts';
import { CsiError } from '../../src/model/volumes/csi-calls.ts';
import { formatCsiRequests, formatCsiVolume } from '../../src/render/volumes/csi-volumes.ts';
import { formatAbandonedVolumes } from '../../src/render/volumes/storage-advice.ts';
import { deleteCsiVolume as deleteOnServer } from '../../src/server/csi/removal.ts';
import { claiming, FakeStorage, failure, never, volumeKey } from '../support/fake-storage.ts';
import { guardedApi, inNamespace, routes } from './guarded-api.ts';

const MARKER = 'hush-hush';
const WRITER = { AccessMode: 'single-node-writer', AttachmentMode: 'file-system' };
const READER = { ...WRITER, AccessMode: 'multi-node-reader-only' };
const DB = {
  ID: 'db',
  PluginID: 'disks',
  RequestedCapabilities: [WRITER],
  Secrets: { password: `${MARKER}-secret` },
  MountOptions: { FSType: 'ext4', MountFlags: [`key=${MARKER}-flag`] },
};

/** One node, whose plugin keeps its volumes by name. */
async function cluster() {
  const api = await guardedApi();
  const { rig, owner, address } = api;
  const storage = Object.assign(new FakeStorage(), { rig });
  const [disks, asked] = [new Set<string>(), []];
  const answering = (verb: string, effect) => (call) => {
    asked.push(call);
    return storage.take(verb, () => effect(call));
  };
  const controller = {
    ...storage.controller,
    create: answering('create', ({ Name }) => {
      disks.add(`vol-${Name}`);
      return { ExternalID: `vol-${Name}`, Context: { at: Name }, Capacity: 100, Topologies: [] };
    }),
    validate: answering('validate', ({ ExternalID }) => (disks.has(ExternalID) ? undefined : 'no such disk')),
    delete: answering('delete', ({ ExternalID }) => disks.delete(ExternalID)),
  };
  rig.access = () => ({ csiController: () => controller, releaseVolumes: async () => {} });
  await storage.setPlugins('a', true, { SupportsCreateDelete: true });
  const put =
    (path: string) =>
    (fields = {}) =>
      owner.call(`PUT volume/csi/${path}`, { Volumes: [{ ...DB, ...fields }] });
  const { hostname: host, port } = new URL(address);
  const client = new Api({ name: 'test', options: { host, port, headers: { 'X-Nomad-Token': owner.secret } } });
  const stop = (job: string) => rig.settled(owner.json(`DELETE job/${job}`));
  const read = () => owner.json('GET volume/csi/db');
  return { ...api, storage, disks, asked, client, stop, read, create: put('db/create'), register: put('db') };
}

const refusal = (status: number, text: RegExp) => ({ status, text: expect.stringMatching(text) });

describe('creating', () => {
  test('gives the plugin all of the file, and asks it once however often it is repeated', async () => {
    const { create, read, asked, storage } = await cluster();
    const RequestedTopologies = { Required: [{ Segments: { rack: '1' } }] };
    const fields = { RequestedCapacityMin: 10, Parameters: { tier: 'fast' }, SnapshotID: 's', RequestedTopologies };
    const answers = await Promise.all([create(fields), create(fields), create({ ExternalID: 'x' })]);
    expect(answers.map(({ text }) => JSON.parse(text).Warnings)).toEqual([
      '',
      '',
      expect.stringMatching(/^external_id/),
    ]);
    expect(storage.calls).toEqual(['create', 'validate', 'validate']);
    expect(asked[0]).toMatchObject({
      ...{ Name: 'db', MinBytes: 10, SnapshotID: 's', Secrets: DB.Secrets, Parameters: fields.Parameters },
      Usages: [{ ...WRITER, MountOptions: DB.MountOptions }],
      RequiredTopologies: RequestedTopologies.Required,
    });
    expect(await read()).toMatchObject({ ...fields, ExternalID: 'vol-db', Context: { at: 'db' }, Capacity: 100 });
  });

  test('warns of a size below capacity_min, and takes the same file again whatever size was given', async () => {
    const { create } = await cluster();
    for (const _ of ['new', 'again']) {
      const { Warnings } = JSON.parse((await create({ RequestedCapacityMin: 200 })).text);
      expect(Warnings).toBe('the plugin has given 100 bytes, and capacity_min asks for 200');
      expect((await create({ ID: 'small', RequestedCapacityMax: 50 })).status).toBe(200);
    }
    expect(await create({ RequestedCapacityMin: 201 })).toEqual(refusal(501, /Expanding/));
  });

  test('finds the same storage again if its record could not be written', async () => {
    const { rig, create, disks } = await cluster();
    rig.database.pragma('query_only = ON');
    expect(await create()).toEqual(refusal(500, /was made, as "vol-db".*create it again/s));
    rig.database.pragma('query_only = OFF');
    expect([(await create()).status, [...disks]]).toEqual([200, ['vol-db']]);
  });

  test('says why it cannot, and what to do', async () => {
    const { rig, create, storage } = await cluster();
    expect(await create({ PluginID: 'disk' })).toEqual(refusal(400, /no CSI plugin named.*"disks".*plugin status/s));
    expect(await create({ RequestedCapabilities: [] })).toEqual(refusal(400, /needs a capability/));
    expect(await create({ Namespace: 'gone' })).toEqual(refusal(400, /nonexistent namespace/));
    expect(await create({ CloneID: 'x' })).toEqual(refusal(400, /cannot clone/));
    storage.trouble.set('create', failure('UNAVAILABLE', true));
    expect(await create()).toEqual(refusal(500, /the plugin said UNAVAILABLE.*try again.*plugin status disks/s));
    await storage.setPlugins('a');
    expect(await create()).toEqual(refusal(400, /cannot create volumes.*volume register/s));
    await storage.setPlugins('a', false);
    expect(await create()).toEqual(refusal(409, /no healthy controller.*plugin status disks/s));
    expect(rig.state.csiVolumes.find()).toEqual([]);
  });

  test('never lets two volumes share their data by accident, or one delete that of the other', async () => {
    const { owner, create, register, disks } = await cluster();
    await create();
    expect(await create({ ID: 'twin', Name: 'db' })).toEqual(refusal(409, /a name of its own/));
    await register({ ID: 'twin', ExternalID: 'vol-db' });
    expect(await owner.call('DELETE volume/csi/twin/delete')).toEqual(refusal(409, /volume deregister twin/));
    expect(disks.size).toBe(1);
  });
});

describe('registering', () => {
  test("takes the controller's word, and does not replace a folder", async () => {
    const { register, create, storage, owner, disks } = await cluster();
    expect(await register({ ExternalID: 'old' })).toEqual(refusal(400, /no such disk/));
    disks.add('old');
    await storage.addVolume('db');
    for (const put of [register, create]) expect(await put()).toEqual(refusal(409, /plain folder.*deregister db/s));
    await owner.json('DELETE volume/csi/db');
    expect((await register({ ExternalID: 'old' })).status).toBe(200);
  });

  test('changes only what may change, and less while the volume is claimed', async () => {
    const { rig, create, register, read, asked, stop } = await cluster();
    await create({ Parameters: { tier: 'fast' } });
    const fixed = { Name: 'x', ExternalID: 'x', SnapshotID: 'x', Parameters: { tier: 'x' } };
    expect(await register(fixed)).toEqual(refusal(409, /name and external_id and snapshot_id and parameters cannot/));
    expect(await register({ RequestedCapacityMin: 101 })).toEqual(refusal(501, /Expanding/));
    expect(await register({ RequestedCapacityMax: 99 })).toEqual(refusal(409, /cannot shrink/));

    await rig.run('web', claiming({ db: {} }));
    const narrower = [{ MountOptions: null }, { RequestedCapabilities: [READER] }];
    for (const change of narrower) expect(await register(change)).toEqual(refusal(409, /in use.*job stop web/s));
    const Secrets = { password: 'new' };
    expect((await register({ Secrets, RequestedCapabilities: [WRITER, READER] })).status).toBe(200);
    expect((await register(await read())).status).toBe(200);
    expect(asked.at(-1)).toMatchObject({ Secrets, Usages: [{ MountOptions: DB.MountOptions }, READER] });

    await stop('web');
    for (const change of narrower) expect((await register(change)).status).toBe(200);
  });
});

describe('removing', () => {
  test('is refused in use, keeps the record if the plugin fails, and passes on secrets', async () => {
    const { rig, owner, create, read, storage, stop, client, asked, disks } = await cluster();
    await create();
    await rig.run('web', claiming({ db: {} }));
    for (const path of ['db', 'db?force=true', 'db/delete', 'db/detach?node=a'])
      expect(await owner.call(`DELETE volume/csi/${path}`)).toEqual(refusal(409, /in use.*job stop web/s));
    await stop('web');
    storage.trouble.set('delete', failure('FAILED_PRECONDITION', false));
    expect(await owner.call('DELETE volume/csi/db/delete')).toEqual(refusal(500, /FAILED_PRECONDITION/));
    expect(await read()).toMatchObject({ Schedulable: true });
    storage.trouble.clear();
    await deleteCsiVolume(client, volumeKey('db'), { admin: 'é=€' });
    expect(asked.at(-1).Secrets).toEqual({ ...DB.Secrets, admin: 'é=€' });
    expect([disks.size, rig.state.csiVolumes.find()]).toEqual([0, []]);
  });

  test('lets nothing claim a volume whose deletion was cut short', async () => {
    const { rig, create, storage } = await cluster();
    await create();
    const remove = () => deleteOnServer(rig.server, {}, volumeKey('db'), { signal: new AbortController().signal });
    storage.trouble.set('delete', never);
    void remove();
    await rig.settle();
    await rig.restart();
    await rig.run('web', claiming({ db: {} }));
    expect(storage.claims()).toEqual([]);
    storage.trouble.clear();
    await remove();
    expect(rig.state.csiVolumes.find()).toEqual([]);
  });

  test('takes force while a claim cannot be freed, and the status says why', async () => {
    const { rig, owner, create, read, storage, stop, client } = await cluster();
    await create();
    await rig.run('web', claiming({ db: {} }));
    expect(await owner.json('GET volumes?type=csi&node_id=a')).toMatchObject([
      { ...WRITER, CurrentWriters: 1, CurrentReaders: 0, Schedulable: true, ControllersHealthy: 1, NodesHealthy: 1 },
    ]);
    storage.trouble.set('unpublish vol-db a', failure('INTERNAL', true));
    await stop('web');
    expect(formatCsiVolume(await read(), { now: 0 })).toMatch(/a +write +detaching +it has yet .*said INTERNAL/);
    const details = await allocationDetails(client, rig.allocations('web')[0]);
    expect(formatCsiRequests(details)).toMatch(/db +db +false +disks +true +detaching/);
    expect(await owner.call('DELETE volume/csi/db')).toEqual(refusal(409, /said INTERNAL.*deregister -force db/s));
    await owner.json('DELETE volume/csi/db?force=true');
    expect([storage.claims(), rig.state.csiVolumes.find()]).toEqual([[], []]);
  });
});

test('secrets and mount flags reach the plugin, and no answer, event, filter or table', async () => {
  const { rig, owner, create, register, storage, read } = await cluster();
  const said = [await create(), await register(), await register({ Name: 'other' })];
  await rig.run('web', claiming({ db: {} }));
  expect(storage.published).toMatchObject([{ Secrets: DB.Secrets, Usage: { MountOptions: DB.MountOptions } }]);

  const [allocation] = rig.allocations('web');
  const reads = routes.filter(
    ({ method, path }) => method === 'GET' && !/stream|monitor|client|checks|metrics|local|snapshot/.test(path),
  );
  for (const path of new Set(
    reads.flatMap(({ path }) => ['db', 'disks', 'web', 'a', allocation.ID].map((id) => path.replace(':id', id))),
  ))
    said.push(await owner.call(`GET ${path}?type=csi`));
  for (const path of ['search', 'search/fuzzy'])
    said.push(await owner.call(`PUT ${path}`, { Prefix: '', Text: 'hush', Context: 'all' }));
  const stream = (await owner.open('GET event/stream?index=1')).body.pipeThrough(new TextDecoderStream());
  let streamed = '';
  for await (const text of stream) {
    streamed += text;
    if (streamed.includes('"Stage":"granted"')) break;
  }
  for (const part of ['CSIVolumeRegistered', 'CSIVolumeClaim', '[REDACTED]']) expect(streamed).toContain(part);
  expect(JSON.stringify(said) + streamed).not.toMatch(/hush-|Sealed|PublishContext|ReadAllocs/);
  expect(rig.database.serialize().includes(MARKER)).toBe(false);

  const filtered = (filter: string) => owner.call(`GET volumes?type=csi&filter=${encodeURIComponent(filter)}`);
  expect((await filtered('MountOptions.FSType == "ext4"')).text).toContain('"db"');
  for (const filter of [
    `"key=GUESS-flag" in MountOptions.MountFlags`,
    'Secrets.password == "GUESS-secret"',
    'Sealed is not empty',
  ])
    expect(await filtered(filter.replace('GUESS', MARKER))).toEqual(await filtered(filter));
  expect(await read()).toMatchObject({ Secrets: null, Allocations: [{ ID: allocation.ID }] });
});

test('a plugin that repeats a mount flag as it undoes a mount gets it into no claim', async () => {
  const { rig, create, storage, read, stop } = await cluster();
  await create();
  await rig.run('web', claiming({ db: {} }));
  const busy = new CsiError(`busy: key=${MARKER}-flag, or ${MARKER}-flag`, { code: 'INTERNAL', mayPass: false });
  storage.trouble.set('unpublish vol-db a', () => Promise.reject(busy));
  await stop('web');
  expect((await read()).Claims).toMatchObject([{ Failure: { Message: 'busy: [REDACTED], or [REDACTED]' } }]);
});

test('the status of a volume sends its reader to the plugin only if there is one to see', async () => {
  const { rig, create, read } = await cluster();
  await create();
  await rig.server.write('NodeRegistration', (tx) =>
    tx.nodes.put({ ...tx.nodes.get('a'), CSINodePlugins: null, CSIControllerPlugins: null }),
  );
  expect(formatCsiVolume(await read(), { now: 0 })).toContain('Its plugin is not running. Run the job');
  await rig.run('storage', { task: { CSIPluginConfig: { ID: 'disks', Type: 'monolith' } } });
  expect(formatCsiVolume(await read(), { now: 0 })).toContain('plugin status disks');
});

test("the end of a plugin's job is warned of with those of its volumes that are claimed", async () => {
  const { rig, create, client } = await cluster();
  for (const ID of ['db', 'idle']) await create({ ID });
  await rig.run('web', claiming({ db: {} }));
  await rig.run('storage', { task: { CSIPluginConfig: { ID: 'disks', Type: 'monolith' } } });
  const servedBy = (JobID: string) => volumesServedBy(client, { Namespace: 'default', JobID });
  expect(formatAbandonedVolumes('storage', await servedBy('storage'))).toMatch(/^Warning: "storage" .* in use: db\./);
  expect([await servedBy('web'), await servedBy('gone')]).toEqual([[], []]);
});

test('a token needs the right to write in each namespace of the body, and to read plugins', async () => {
  const { owner, holder } = await cluster();
  await owner.json('PUT namespace/other', { Name: 'other' });
  const writer = await holder(inNamespace('default', 'write'));
  const trusted = await holder(`${inNamespace('default', 'write')}plugin { policy = "read" }`);
  const put = (client, ...Volumes) => client.call('PUT volume/csi/db/create', { Volumes });
  expect(await put(writer, DB)).toEqual(refusal(403, /plugin \{ policy = "read"/));
  expect(await put(trusted, DB, { ...DB, Namespace: 'other' })).toEqual(refusal(403, /in namespace "other"/));
  expect((await put(trusted, DB)).status).toBe(200);
  expect((await writer.call('DELETE volume/csi/db/delete')).status).toBe(403);

  const lister = await holder('namespace "default" { capabilities = ["csi-list-volume"] }');
  expect((await lister.call('GET event/stream?topic=CSIVolume')).status).toBe(403);
  expect((await lister.call('GET volumes?filter=Context.at=="db"')).text).not.toContain('vol-db');
  expect(await owner.call('GET volumes/snapshot')).toEqual(refusal(501, /snapshots are not supported/));
});
