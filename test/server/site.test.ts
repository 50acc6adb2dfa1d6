import { describe, expect, test } from 'vitest';
import { deregisterCsiVolume } from '../../src/server/csi/removal.ts';
import { planJob } from '../../src/server/jobs/dry-runs.ts';
import { stopJob } from '../../src/server/jobs/jobs.ts';
import { deleteNamespace } from '../../src/server/namespaces.ts';
import { startDrain } from '../../src/server/nodes/drains.ts';
import { addLocalNode, localNodesOf } from '../../src/server/nodes/local-nodes.ts';
import { registerNode } from '../../src/server/nodes/nodes.ts';
import { addToSite, storedSite } from '../../src/server/site.ts';
import { writtenJob } from '../support/jobs.ts';
import { buildNode } from '../support/nodes.ts';
import { keyOf, serverRig } from '../support/server-rig.ts';

const MACHINE = { CPU: 4000, Cores: 2, MemoryMB: 8000, DiskMB: 9000 };
const ID = '11111111-2222-3333-4444-555555555555';
const at = (address: string) => ({ address, Attributes: { 'unique.network.ip-address': address } });

async function siteRig(nodes = { a: at('127.0.0.1'), b: at('127.0.0.2') }) {
  const rig = await serverRig(nodes);
  return Object.assign(rig, {
    add: (additions) => rig.settled(addToSite(rig.server, additions, MACHINE)),
    plan: (options, fields = {}) =>
      planJob(rig.server, { ...writtenJob('probe', options), ...fields }, { withDiff: false }),
    assigned: (node: string) => rig.nodes.get(node).assignments.assigned,
  });
}

const using = (request, options = {}) => ({
  ...options,
  group: { Volumes: { v: { Name: 'v', Type: 'host', Source: 'data', ...request } } },
});

const EVERYTHING = {
  Regions: ['eu', 'global'],
  Namespaces: ['prod', 'default'],
  NodePools: ['gpu', 'all'],
  Nodes: [
    { Name: 'pi', Datacenter: 'east', Meta: { rack: '1' } },
    { Name: 'pi', Datacenter: 'west', ID },
  ],
  HostNetworks: ['lan', 'default'],
  HostVolumes: ['data'],
  CSIVolumes: [{ Namespace: 'prod', ID: 'pg' }],
};

test('what is added outlasts the agent, and adding it again writes nothing', async () => {
  const rig = await siteRig();
  await rig.add(EVERYTHING);
  await rig.restart();
  const { index } = rig.server;
  await rig.add(EVERYTHING);
  await rig.startNode('a');
  expect(rig.server.index).toBe(index);
  expect(localNodesOf(rig.state)).toMatchObject(EVERYTHING.Nodes);
  expect(storedSite(rig.server)).toMatchObject({
    Regions: ['global', 'eu'],
    Namespaces: ['default', 'prod'],
    NodePools: ['all', 'default', 'gpu'],
    CSIVolumes: EVERYTHING.CSIVolumes,
  });
});

test.each([
  [{ Namespaces: ['prod', 'a b'] }, 'Namespace "a b" is not valid'],
  [{ NodePools: ['a.b'] }, 'Node pool "a.b" is not valid'],
  [{ HostVolumes: [''] }, 'Host volume "" is not valid'],
  [{ CSIVolumes: [{ Namespace: 'other', ID: 'pg' }] }, 'namespace "other"'],
  [{ Nodes: [{ Name: 'big', MemoryMB: 8001 }] }, 'the machine has 8000'],
  [{ Nodes: [{ Name: 'x', ID: '../x' }] }, 'must be a UUID'],
  [{ Nodes: [...EVERYTHING.Nodes, { Name: 'x', ID }] }, 'Node pi already has the id'],
  [{ Nodes: [{ Name: 'x', Attributes: { 'cpu.arch': 'arm' } }] }, '"cpu.arch": it describes the CPU'],
])('%j is refused, and all that came with it', async (bad, cause) => {
  const rig = await siteRig();
  const { index } = rig.server;
  expect(await rig.add({ ...EVERYTHING, ...bad }).catch((error) => error.fullText)).toContain(cause);
  expect(rig.server.index).toBe(index);
});

test('only a plain node becomes the first, which the configuration speaks for', async () => {
  const { server } = await siteRig();
  expect(await addLocalNode(server, { Datacenter: 'east' })).toMatchObject({ Ordinal: 2 });
  expect(await addLocalNode(server, {})).toMatchObject({ Ordinal: 1 });
});

test('a job is admitted once the cluster answers to its region', async () => {
  const rig = await siteRig();
  expect(() => rig.plan({}, { Region: 'eu' })).toThrow('is not valid');
  await rig.add({ Regions: ['eu'] });
  expect(rig.plan({}, { Region: 'eu' }).FailedTGAllocs).toBeNull();
});

describe('a host network', () => {
  const port = (HostNetwork: string) => ({
    group: { Networks: [{ ReservedPorts: [{ Label: 'web', Value: 80, HostNetwork }] }] },
  });

  test("is at each node's own address, whose ports it shares with the others", async () => {
    const rig = await siteRig({ a: at('127.0.0.1') });
    await rig.run('first', port('default'));
    await rig.add({ HostNetworks: ['lan'] });
    await rig.run('second', port('lan'));
    expect(rig.unended('second')).toEqual([]);
    await rig.addNode('later', at('127.0.0.2'));
    expect(rig.allocations('second')[0].AllocatedResources.Shared.Ports).toMatchObject([{ HostIP: '127.0.0.2' }]);
  });

  test("of the agent's configuration wins, as does a volume", async () => {
    const rig = await siteRig({});
    await rig.add({ HostNetworks: ['lan'], HostVolumes: ['data'] });
    const configured = {
      ...buildNode('a', { ...at('127.0.0.1'), hostNetworks: { lan: '10.0.0.1' } }),
      HostNetworks: { lan: { Name: 'lan', CIDR: '10.0.0.0/8' } },
      HostVolumes: { data: { ID: '', Name: 'data', Path: '/srv' } },
    };
    await registerNode(rig.server, configured, {});
    const { NodeResources, HostNetworks, HostVolumes } = configured;
    expect(rig.state.nodes.get('a')).toMatchObject({ NodeResources, HostNetworks, HostVolumes });
  });
});

describe('a host volume', () => {
  test('wakes the job that waits for it, and is a folder of each node', async () => {
    const rig = await siteRig();
    await rig.run('agent', using({ AccessMode: 'single-node-single-writer' }, { type: 'system' }));
    await rig.add({ HostVolumes: ['data'] });
    await rig.addNode('later');
    expect(['a', 'b', 'later'].map((node) => rig.assigned(node)[0].hostVolumes[0].Path)).toEqual([
      '/volumes/host/a/data',
      '/volumes/host/b/data',
      '/volumes/host/later/data',
    ]);
  });

  test('keeps a sticky allocation to the node that has its data', async () => {
    const rig = await siteRig();
    await rig.add({ HostVolumes: ['data'] });
    await rig.run('db', using({ Sticky: true }));
    const [{ NodeID }] = rig.allocations('db');
    await rig.settled(startDrain(rig.server, NodeID, { Deadline: -1, IgnoreSystemJobs: false }));
    expect(rig.unended('db')).toEqual([]);
  });
});

describe('a CSI volume', () => {
  const gently = { force: false, signal: new AbortController().signal };
  const csi = { Type: 'csi', AccessMode: 'multi-node-multi-writer', AttachmentMode: 'file-system' };
  const key = (ID: string, Namespace = 'default') => ({ Namespace, ID });

  test("is needed in the job's namespace, by each index for per_alloc", async () => {
    const rig = await siteRig();
    const job = using({ ...csi, PerAlloc: true }, { count: 2 });
    await rig.add({ Namespaces: ['prod'], CSIVolumes: [key('data[0]'), key('data[1]', 'prod')] });
    expect(rig.plan(job).FailedTGAllocs.app.ConstraintFiltered).toEqual({ 'missing CSI Volume data[1]': 2 });
    await rig.run('db', job);
    expect(rig.unended('db')).toHaveLength(1);
    await rig.add({ CSIVolumes: [key('data[1]')] });
    expect(rig.unended('db')).toHaveLength(2);
    await expect(deleteNamespace(rig.server, 'prod')).rejects.toThrow('in use');
  });

  test('is one folder on every node, and stays while it is used', async () => {
    const rig = await siteRig();
    await rig.add({ CSIVolumes: [key('data')] });
    await rig.run('db', using(csi, { type: 'system' }));
    for (const node of ['a', 'b']) expect(rig.assigned(node)[0].csiVolumes[0].Path).toBe('/volumes/csi/default/data');
    await expect(deregisterCsiVolume(rig.server, key('data'), gently)).rejects.toThrow('in use');
    await rig.settled(stopJob(rig.server, keyOf('db'), {}));
    await deregisterCsiVolume(rig.server, key('data'), gently);
    expect(rig.state.csiVolumes.find()).toEqual([]);
  });

  test.each([
    [{ MountOptions: { FSType: 'ext4' } }, 'mount_options have no effect'],
    [{ AttachmentMode: 'block-device' }, 'not a block device'],
  ])('cannot honour %j, and warns of it', async (request, warning) => {
    const [rig, job] = [await siteRig(), using({ ...csi, ...request })];
    expect(rig.plan(job).Warnings).not.toContain(warning);
    await rig.add({ CSIVolumes: [key('data')] });
    expect(rig.plan(job).Warnings).toContain(warning);
  });
});
