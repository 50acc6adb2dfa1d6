import { expect, test } from 'vitest';
import { absentFunctionWarnings } from '../../src/jobspec/absent-functions.ts';
import { dataFor } from '../../src/server/templates/task-data.ts';
import { buildJob } from '../support/jobs.ts';
import { serverRig } from '../support/server-rig.ts';
import { render } from './support.ts';

const nodeIn = (Datacenter: string, address: string) => ({
  Datacenter,
  Attributes: { 'kernel.name': 'linux', 'unique.network.ip-address': address },
});

const check = (ServiceID: string, Status: string) => ({
  ServiceID,
  Name: 'alive',
  Status,
  Since: 0,
  UpSince: 0,
  Output: '',
});

/** Each node has one allocation, which reports whatever instances and checks it is told to. */
async function catalog() {
  const rig = await serverRig({ a: nodeIn('west', '10.0.0.1'), b: nodeIn('east', '10.0.0.2') });
  await rig.run('host', { type: 'system' });
  const on = (node: string) => rig.allocations('host').find(({ NodeID }) => NodeID === node);
  function report(NodeID: string, instances, Checks = {}) {
    const common = { NodeID, AllocID: on(NodeID).ID, JobID: 'host', Namespace: 'default', Provider: 'consul' };
    const Services = instances.map((each) => ({
      ...common,
      ServiceName: 'web',
      Address: '10.1.1.1',
      Port: 80,
      Tags: [],
      ...each,
    }));
    return rig.settled(rig.nodes.get(NodeID).report(on(NodeID), 'running', { Services, Checks }));
  }
  return { rig, report, sourceOn: (node: string) => dataFor(rig.server, on(node), 'main') };
}

async function stocked() {
  const { report, sourceOn } = await catalog();
  const proxy = { Role: 'proxy', Destinations: ['web'], DestinationID: 'b1' };
  await report(
    'a',
    [
      { ID: 'z1', Tags: ['v1.2', 'primary'], Meta: { zone: '7' }, TaggedAddresses: { wan: '192.0.2.1' } },
      { ID: 'a2', Tags: ['primary'] },
      { ID: 'a3' },
      { ID: 'n1', Provider: 'nomad' },
    ],
    { x: check('a2', 'warning'), y: check('a3', 'pending'), z: check('z1', 'passing') },
  );
  await report('b', [
    { ID: 'b1', Namespace: 'other', Tags: ['spare'] },
    { ID: 'b2', ServiceName: 'web-sidecar-proxy', Connect: proxy },
  ]);
  return sourceOn('b');
}

test('instances are chosen by name, tag and health, and ordered by node and id', async () => {
  const source = await stocked();
  const cases = {
    'service "web"': 'z1 b1',
    'service "web?ns=a&partition=b@elsewhere"': 'z1 b1',
    'service "primary.web"': 'z1',
    'service "v1.2.web"': 'z1',
    'service "Primary.WEB"': 'z1',
    'service "web|any"': 'a2 a3 z1 b1',
    'service "primary.web" "passing, warning"': 'a2 z1',
    'service "web|critical"': 'a3',
    'service "web|maintenance"': '',
    'service "web~_agent"': 'b1 z1',
    'service "web@dc1~b|any"': 'b1 a2 a3 z1',
    'service "none"': '',
    'service ""': '',
    'connect "web"': 'b2',
    'connect "WEB"': 'b2',
    'nomadService "web"': 'n1',
    '(service "web" "any" | byTag).primary': 'a2 z1',
    'index (service "web" | byMeta "zone|int") "00007"': 'z1',
    nodes: 'a b',
    'nodes "@dc2~_agent"': 'b a',
    'node.Services': 'b1 b2',
    '(node "a@dc1").Services': 'a2 a3 z1',
  };
  for (const [call, ids] of Object.entries(cases))
    expect(render(`{{ range ${call} }}{{ .ID }} {{ end }}`, source).trim(), call).toBe(ids);
});

test("records have consul-template's fields", async () => {
  const source = await stocked();
  const json = (call: string) => JSON.parse(render(`{{ ${call} | toJSON }}`, source));
  expect(json('service "v1.2.web"')).toEqual([
    {
      Node: 'a',
      NodeID: 'a',
      NodeAddress: '10.0.0.1',
      NodeTaggedAddresses: expect.objectContaining({ lan: '10.0.0.1' }),
      NodeMeta: expect.any(Object),
      ServiceMeta: { zone: '7', 'external-source': 'nomad' },
      Address: '10.1.1.1',
      ServiceTaggedAddresses: { wan: { Address: '192.0.2.1', Port: 80 } },
      ID: 'z1',
      Name: 'web',
      Tags: ['primary', 'v1.2'],
      Checks: [
        expect.objectContaining({ CheckID: 'serfHealth', Status: 'passing' }),
        expect.objectContaining({ Name: 'alive', Status: 'passing', ServiceID: 'z1' }),
      ],
      Status: 'passing',
      Port: 80,
      Weights: { Passing: 1, Warning: 1 },
    },
  ]);
  expect(json('services "@dc1"')).toEqual([
    { Name: 'web', Tags: ['primary', 'spare', 'v1.2'] },
    { Name: 'web-sidecar-proxy', Tags: [] },
  ]);
  expect(json('node.Node')).toMatchObject({ Node: 'b', Address: '10.0.0.2', Datacenter: 'east' });
  expect(json('node "none"')).toEqual({ Node: null, Services: [] });
  expect(json('datacenters true')).toEqual(['east', 'west']);
});

test.for([
  ['service "a b"', 'service: "a b" is not of the form [TAG.]NAME'],
  ['service "web|healthy"', 'the filter "healthy" is none of any, passing'],
  ['service "web?colour=red"', 'has the option "colour", which is none of ns'],
  ['connect "web?peer=other"', 'asks a peer, and the local cluster has none'],
  ['nodes "dc1"', 'is not of the form [?OPTIONS][@DATACENTER][~NEAR]'],
  ['key "a@b@c"', 'is not of the form PATH'],
  ['peerings', 'peerings: the local cluster has one catalog'],
])('%s fails', ([call, why]) => {
  expect(() => render(`{{ ${call} }}`)).toThrow(why);
});

test('a change wakes only the templates that it concerns', async () => {
  const { rig, report, sourceOn } = await catalog();
  const woken = new Set();
  for (const call of ['service "web"', 'service "db"', 'connect "web"', 'nomadService "web"', 'services', 'nodes']) {
    const source = sourceOn('b');
    const look = () => render(`{{ ${call} | len }}`, source);
    look();
    source.watch(() => {
      woken.add(call);
      look();
    });
  }
  async function wokenBy(change: Promise<unknown>) {
    await change;
    const calls = [...woken].sort();
    woken.clear();
    return calls;
  }
  const web = [{ ID: 'w' }];
  const checks = (second: string) => ({ x: check('w', 'critical'), y: check('w', second) });
  expect(await wokenBy(report('a', web, checks('passing')))).toEqual(['service "web"', 'services']);
  expect(await wokenBy(report('a', web, checks('passing')))).toEqual([]);
  expect(await wokenBy(report('a', web, checks('warning')))).toEqual(['service "web"']);
  expect(await wokenBy(report('b', [{ ID: 'n', Provider: 'nomad' }]))).toEqual(['nomadService "web"']);
  const native = { ID: 'm', ServiceName: 'gate', Connect: { Role: 'terminating', Destinations: ['web'] } };
  expect(await wokenBy(report('b', [{ ID: 'n', Provider: 'nomad' }, native]))).toEqual(['connect "web"', 'services']);
  expect(await wokenBy(rig.addNode('c'))).toEqual(['nodes']);
  expect(await wokenBy(rig.stopNode('a'))).toEqual(['nodes', 'service "web"', 'services']);
});

test('a job is warned of the look-ups that will fail', () => {
  const Templates = ['{{ with caLeaf "a" }}{{ end }}', 'caRoots {{ service "a" }}', '{{ caRoots'].map(
    (EmbeddedTmpl) => ({
      EmbeddedTmpl,
      DestPath: 'cert',
    }),
  );
  expect(absentFunctionWarnings(buildJob('a', { task: { Templates } }))).toEqual([
    expect.stringContaining(
      '"cert" of task "main" calls caLeaf, which will fail: the local cluster has no certificate',
    ),
  ]);
});
