import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { plainNamespace } from '../../../src/model/access/namespace.ts';
import { MOST_LOCAL_NODES } from '../../../src/model/nodes/local-node.ts';
import { examplesOf } from '../../../src/scheduler/fit/regexp-examples.ts';
import { claiming } from '../../support/fake-storage.ts';
import { buildJob, type JobOptions, writtenJob } from '../../support/jobs.ts';
import { TestSite } from './site.ts';

const web = (options: JobOptions = {}) => buildJob('web', options);
const nodesOf = ({ Additions }) => Additions.flatMap(({ Node }) => Node ?? []);
const added = ({ Additions }) => Additions.map(({ Kind, Name }) => `${Kind} ${Name}`);
const obstacles = ({ Jobs }) => Jobs.flatMap(({ Obstacles }) => Obstacles).join('\n');

const DISTINCT_HOSTS = ['', 'distinct_hosts', 'true'] as const;
const ON_NAS = ['${node.unique.name}', '=', 'nas'] as const;
const UUID = '9afa5da1-8f39-25a2-48dc-ba31fd7c0023';
const volume = (Source: string, more = {}) => ({ Volumes: { v: { Name: 'v', Type: 'host', Source, ...more } } });
const portOn = (HostNetwork: string) => ({ Networks: [{ DynamicPorts: [{ Label: 'http', HostNetwork }] }] });
const groupsOf = (...all: JobOptions[]) =>
  all.map((options, at) => ({ ...writtenJob('x', options).TaskGroups[0], Name: `g${at}` }));

/** Fits the job, and holds it to what `fit` promises. */
function fitted(job, site = new TestSite()) {
  const fit = site.fit(job);
  expect(obstacles(fit)).toBe('');
  expect(site.places(job)).toBe(true);
  expect(site.propose(job).Additions).toEqual([]);
  return fit;
}

describe('a constraint gets a node that meets it', () => {
  const a = '${meta.a}';
  test.each([
    [[[a, '=', 'x']], { Meta: { a: 'x' } }],
    [[['x', '==', a]], { Meta: { a: 'x' } }],
    [[[a, '>', '5']], { Meta: { a: '6' } }],
    [[['5', '>', a]], { Meta: { a: '4' } }],
    [
      [
        [a, '>', '1'],
        [a, '<', '2'],
      ],
      { Meta: { a: '1.5' } },
    ],
    [
      [
        [a, '>=', 'm'],
        [a, '!=', 'm'],
      ],
      { Meta: { a: 'm1' } },
    ],
    [[[a, 'is_set', '']], { Meta: { a: 'true' } }],
    [[[a, 'version', '> 1.2, < 2']], { Meta: { a: '1.2.1' } }],
    [[[a, 'version', '~> 3.1']], { Meta: { a: '3.1' } }],
    [[[a, 'semver', '< 1.0.0']], { Meta: { a: '0.0.0' } }],
    [
      [
        [a, 'set_contains', 'x,y'],
        [a, 'set_contains', 'z'],
      ],
      { Meta: { a: 'x,y,z' } },
    ],
    [
      [
        [a, 'set_contains_any', 'x, y'],
        [a, '!=', 'x'],
      ],
      { Meta: { a: 'y' } },
    ],
    [
      [
        [a, 'regexp', '^web'],
        [a, 'regexp', 'prod$'],
      ],
      { Meta: { a: expect.stringMatching(/^web.*prod$/) } },
    ],
    [
      [
        [a, '=', '${meta.b}'],
        ['${meta.b}', '=', 'x'],
      ],
      { Meta: { a: 'x', b: 'x' } },
    ],
    [[[a, '=', '${node.datacenter}']], { Meta: { a: 'dc1' } }],
    [[['${node.unique.name}', '!=', 'node1']], { Name: 'node2' }],
    [[['${node.unique.name}', 'regexp', '^pi-[0-9]+$']], { Name: 'pi-1' }],
    [[['${node.unique.id}', '=', UUID]], { ID: UUID }],
    [[['${node.class}', '=', 'gpu']], { NodeClass: 'gpu' }],
    [[['${attr.unique.hostname}', '=', 'nas']], { Name: 'nas', Attributes: { 'unique.hostname': 'nas' } }],
  ])('%j', (constraints, node) => {
    expect(nodesOf(fitted(web({ constraints })))).toMatchObject([node]);
  });
});

test.each([
  ['(?i)^db[[:digit:]]{2}$', 'db11'],
  ['^(alpha|beta)\\.example\\.com$', 'beta.example.com'],
  ['web-.*', 'web-a'],
  ['^\\p{Greek}$', 'Ͱ'],
  ['a\\bb', undefined],
  ['(', undefined],
])('the pattern %s suggests %s', (pattern, example) => {
  expect(examplesOf(pattern)[0]).toBe(example);
});

test.each<[string, JobOptions, string[]]>([
  ['what fits already', { constraints: [['${meta.a}', 'is_not_set', '']], job: { Datacenters: ['x', 'dc*'] } }, []],
  [
    'names',
    { job: { Region: 'eu', Namespace: 'shop', NodePool: 'edge' } },
    ['region eu', 'namespace shop', 'node pool edge', 'node node2'],
  ],
  ['a glob of datacenters', { job: { Datacenters: ['eu-*'] } }, ['node node2']],
  ['distinct hosts', { count: 3, constraints: [DISTINCT_HOSTS] }, ['node node2', 'node node3']],
  [
    'two to a rack',
    { count: 3, constraints: [['${meta.rack}', 'distinct_property', '2']] },
    ['node node2', 'node node3'],
  ],
  [
    'a datacenter each',
    { count: 2, constraints: [['${node.datacenter}', 'distinct_property', '']], job: { Datacenters: ['dc1', 'dc9'] } },
    ['node node2'],
  ],
  [
    'a name each',
    { count: 2, constraints: [DISTINCT_HOSTS, ['${node.unique.name}', 'regexp', '^pi[12]$']] },
    ['node pi1', 'node pi2'],
  ],
  ['more MHz than a node has', { count: 3, cpuMhz: 500 }, ['node node2']],
  ['more MHz than the machine has', { cpuMhz: 5000 }, ['node node2']],
  ['more MHz than the one node that it names', { count: 3, cpuMhz: 500, constraints: [ON_NAS] }, ['node nas']],
  [
    'groups that name one node',
    { job: { TaskGroups: groupsOf(...[600, 700].map((cpuMhz) => ({ cpuMhz, constraints: [ON_NAS] }))) } },
    ['node nas'],
  ],
  ['a static port each', { count: 2, ports: { http: 80 } }, ['node node2']],
  ['a system job', { type: 'system', job: { Datacenters: ['a', 'b'] } }, ['node node2']],
  ['a parameterized job', { type: 'batch', job: { Datacenters: ['a'], ParameterizedJob: {} } }, ['node node2']],
  ['a host network', { group: portOn('lan') }, ['host network lan']],
  ['a host network that meta names', { group: portOn('${meta.net}') }, ['node node2']],
  ['a volume each', { count: 2, group: volume('pg', { PerAlloc: true }) }, ['host volume pg[0]', 'host volume pg[1]']],
  ['a CSI volume', claiming({ pg: {} }), ['CSI volume pg']],
  [
    'groups that can share a node',
    {
      job: {
        TaskGroups: groupsOf({ constraints: [['${meta.a}', '=', '1']] }, { constraints: [['${meta.b}', '=', '1']] }),
      },
    },
    ['node node2'],
  ],
])('the fewest additions for %s', (_, options, expected) => {
  expect(added(fitted(web(options)))).toEqual(expected);
});

test.each<[JobOptions, string]>([
  [{ constraints: [['${attr.kernel.name}', '=', 'windows']] }, '${attr.kernel.name} = windows, and here that is linux'],
  [
    {
      constraints: [
        ['${meta.a}', '=', '1'],
        ['${meta.a}', '=', '2'],
      ],
    },
    'meets ${meta.a} = 1 and ${meta.a} = 2',
  ],
  [{ constraints: [['meta.a', '=', '1']] }, 'compares the plain text "meta.a"'],
  [{ constraints: [['${node.unique.id}', '=', 'short']] }, 'meets ${node.unique.id} = short'],
  [{ count: 2, constraints: [DISTINCT_HOSTS, ['${node.unique.name}', '=', 'pi']] }, 'only pi can suit it'],
  [{ count: 3, memoryMb: 1500 }, 'needs 4500 MiB of memory in all, and the machine has 4000 MiB'],
  [{ count: 2, ports: { http: 80 } }, 'Local nodes share one address'],
  [{ task: { Resources: { Cores: 3 } } }, 'needs 3 cores to itself, and the machine has 2 free'],
  [{ task: { Resources: { Devices: [{ Name: 'nvidia/gpu' }] } } }, 'the device "nvidia/gpu"'],
  [{ task: { KillSignal: 'HUP' } }, 'This machine has no signal called HUP.'],
  [{ task: { Driver: 'qemu' } }, 'The qemu driver is not available'],
  [{ job: { Namespace: '{{ team }}' } }, 'No namespace can be called "{{ team }}"'],
])('%j is named, and gets nothing', (options, expected) => {
  const job = web({ ...options, job: { Datacenters: ['east'], Namespace: 'shop', ...options.job } });
  const fit = new TestSite({ HasAddressPerNode: false }).propose(job);
  expect(obstacles(fit)).toContain(expected);
  expect(fit.Additions).toEqual([]);
});

test('a cluster that is nearly full of nodes is not taken past its limit', () => {
  const site = new TestSite();
  site.site.Nodes = Array.from({ length: MOST_LOCAL_NODES - 1 }, (_, at) => ({ ID: `id-${at}`, Name: `node${at}` }));
  expect(site.propose(web({ count: 2, constraints: [DISTINCT_HOSTS] })).Additions).toHaveLength(1);
  expect(obstacles(site.propose(web({ count: 3, constraints: [DISTINCT_HOSTS] })))).toContain('too many nodes');
});

test('a namespace that forbids the driver is named', () => {
  const site = new TestSite();
  site.namespaces = [{ ...plainNamespace('default'), Capabilities: { DisabledTaskDrivers: ['raw_exec'] } }];
  expect(obstacles(site.propose(web()))).toContain('is not allowed in namespace "default"');
});

test('a node that a job names is not made twice because it takes no work', () => {
  const site = new TestSite();
  site.world.changeNode({ ...site.world.nodes.get('node1'), SchedulingEligibility: 'ineligible' });
  const fit = site.propose(web({ constraints: [['${node.unique.name}', '=', 'node1']] }));
  expect(obstacles(fit)).toBe('It asks for node node1, which is ineligible.');
});

test('nor is it made twice out of nodes that were planned for another job', () => {
  const spread = buildJob('spread', { count: 3, constraints: [DISTINCT_HOSTS] });
  const fit = new TestSite().propose(spread, web({ count: 2, constraints: [DISTINCT_HOSTS, ON_NAS] }));
  expect(obstacles(fit)).toContain('only nas can suit it');
  expect(added(fit)).toEqual(['node node2', 'node node3']);
});

test('jobs share a new node, unless one would undo what another needs', () => {
  const wanting = (id, ...constraints) => buildJob(id, { constraints, job: { Datacenters: ['east'] } });
  const jobs = [
    wanting('a', ['${meta.a}', '=', '1'], ['${meta.c}', 'is_not_set', '']),
    wanting('b', ['${meta.b}', '=', '1']),
    wanting('c', ['${meta.c}', '=', '1']),
  ];
  const site = new TestSite();
  expect(site.fit(...jobs).Additions).toMatchObject([
    { Node: { Meta: { a: '1', b: '1' } }, For: [{ JobID: 'a' }, { JobID: 'b' }] },
    { Node: { Meta: { c: '1' } }, For: [{ JobID: 'c', Reason: 'datacenters east; ${meta.c} = 1' }] },
  ]);
  expect(jobs.map((job) => site.places(job))).toEqual([true, true, true]);
});

test('a job that runs gets what its whole update needs, and not only its first step', () => {
  const site = new TestSite();
  site.run(web({ count: 3 }));
  expect(nodesOf(site.propose(web({ count: 3, release: '2', constraints: [DISTINCT_HOSTS] })))).toHaveLength(2);
});

test('memory that running jobs hold is not promised again on a new node', () => {
  const site = new TestSite();
  site.run(buildJob('large', { memoryMb: 3000 }));
  expect(obstacles(site.propose(web({ memoryMb: 2000 })))).toContain('of which other jobs hold 3000 MiB');
});

test('a system job that would start on a new node is told of', () => {
  const site = new TestSite();
  site.run(buildJob('everywhere', { type: 'system' }));
  site.run(buildJob('only-dc1', { type: 'system', job: { Datacenters: ['dc1'] } }));
  const { Spreading } = site.propose(web({ job: { Datacenters: ['east'] } }));
  expect(Spreading).toEqual([{ Namespace: 'default', JobID: 'everywhere', NodeNames: ['node2'] }]);
});

test('the room that a system job will take on a new node is not counted on', () => {
  const site = new TestSite();
  site.run(buildJob('everywhere', { type: 'system', cpuMhz: 600 }));
  expect(nodesOf(fitted(web({ count: 3, cpuMhz: 300 }), site))).toHaveLength(2);
});

test('a system job that would be missing from some nodes is named, and still gets its namespace', () => {
  const site = new TestSite({ HasAddressPerNode: false });
  site.fit(web({ count: 2, constraints: [DISTINCT_HOSTS] }));
  const fit = site.propose(buildJob('proxy', { type: 'system', ports: { http: 80 }, job: { Namespace: 'edge' } }));
  expect(obstacles(fit)).toContain('It would be missing from node2');
  expect(added(fit)).toEqual(['namespace edge']);
});

test('meta that is only interpolated, and what reaches the host, are listed', () => {
  const Config = { image: 'app', privileged: true, volumes: ['local/a:/a', '/etc:/etc'] };
  const task = { Driver: 'docker', Config, Env: { A: '${meta.domain}', B: '${meta.rack}' } };
  const asking = buildJob('racked', { constraints: [['${meta.rack}', '=', '1']] });
  expect(new TestSite().propose(web({ task }), asking).Jobs[0]).toMatchObject({
    UnsetMeta: ['domain'],
    HostAccess: ['privileged in task "main"', 'volumes /etc:/etc in task "main"'],
  });
});

test('over random jobs, each is placed or is told why not, and fitting it again adds nothing', () => {
  const target = fc.constantFrom(
    '${meta.a}',
    '${meta.b}',
    '${node.class}',
    '${node.unique.name}',
    '${attr.unique.hostname}',
    '${node.datacenter}',
  );
  const operator = fc.constantFrom(
    '=',
    '!=',
    '<',
    '>=',
    'regexp',
    'set_contains',
    'set_contains_any',
    'is_set',
    'is_not_set',
  );
  const constraint = fc.oneof(
    {
      weight: 4,
      arbitrary: fc.tuple(target, operator, fc.oneof(fc.constantFrom('1', '2', 'x', 'x,y', 'r[12]'), target)),
    },
    fc.tuple(target, fc.constant('distinct_property'), fc.constantFrom('', '2')),
    fc.constant(DISTINCT_HOSTS),
  );
  const group = fc.record({
    count: fc.integer({ min: 1, max: 3 }),
    cpuMhz: fc.constantFrom(100, 100, 600, 1500),
    memoryMb: fc.constantFrom(50, 50, 700),
    constraints: fc.array(constraint, { maxLength: 2 }),
    group: fc.constantFrom(
      {},
      {},
      volume('data'),
      volume('data', { PerAlloc: true }),
      portOn('lan'),
      portOn('${meta.a}'),
    ),
    ports: fc.constantFrom(undefined, undefined, { http: 80 }),
  });
  const job = fc.record({
    Type: fc.constantFrom('service', 'service', 'batch', 'system'),
    Datacenters: fc.constantFrom(['*'], ['dc1'], ['east', 'we*']),
    NodePool: fc.constantFrom('default', 'default', 'edge', 'all'),
    TaskGroups: fc.array(group, { minLength: 1, maxLength: 2 }).map((all) => groupsOf(...all)),
  });
  const outcomes = { placed: 0, named: 0 };
  const property = fc.property(
    fc.boolean(),
    fc.array(job, { minLength: 1, maxLength: 3 }),
    (HasAddressPerNode, all) => {
      const site = new TestSite({ HasAddressPerNode });
      for (const [at, fields] of all.entries()) {
        const each = buildJob(`job${at}`, { job: fields });
        const isPlaceable = obstacles(site.fit(each)) === '';
        outcomes[isPlaceable ? 'placed' : 'named']++;
        expect(site.places(each)).toBe(isPlaceable);
        expect(site.propose(each).Additions).toEqual([]);
        if (!isPlaceable) continue;
        site.run(each);
        expect(site.propose(each)).toMatchObject({ Additions: [], Jobs: [{ Obstacles: [] }] });
      }
    },
  );
  fc.assert(property, { seed: 7, numRuns: 30 });
  expect(outcomes.placed).toBeGreaterThan(outcomes.named);
  expect(outcomes.named).toBeGreaterThan(0);
});

describe('CSI volumes', () => {
  const PLUGIN = { type: 'system', task: { CSIPluginConfig: { ID: 'disks', Type: 'node' } } } as const;

  function siteWithDisk() {
    const site = new TestSite();
    const RequestedCapabilities = [{ AccessMode: 'single-node-writer', AttachmentMode: 'file-system' }];
    site.site.CSIVolumes.push({ Namespace: 'default', ID: 'pg' });
    site.pluginVolumes.pg = { PluginID: 'disks', RequestedCapabilities };
    return site;
  }

  test("a plugin's job fits", () => expect(added(fitted(web(PLUGIN)))).toEqual([]));

  test('files that name one volume in different modes share one folder', () => {
    const reader = buildJob('reader', claiming({ pg: { AccessMode: 'multi-node-reader-only', ReadOnly: true } }));
    const fit = new TestSite().fit(web(claiming({ pg: {} })), reader);
    expect([added(fit), obstacles(fit)]).toEqual([['CSI volume pg'], '']);
  });

  test('no folder stands in for a volume whose plugin is not running', () => {
    const fit = siteWithDisk().propose(web(claiming({ pg: {} })));
    expect([added(fit), obstacles(fit)]).toEqual([[], expect.stringContaining('CSI plugin "disks"')]);
  });

  test("a folder completes a per_alloc set of folders, and never one of a plugin's volumes", () => {
    const site = siteWithDisk();
    const job = web(claiming({ pg: { PerAlloc: true } }, { count: 2 }));
    site.run(buildJob('disks', PLUGIN));
    site.site.CSIVolumes.push({ Namespace: 'default', ID: 'pg[0]' });
    expect(added(site.propose(job))).toEqual(['CSI volume pg[1]']);
    site.pluginVolumes['pg[0]'] = site.pluginVolumes.pg;
    const fit = site.propose(job);
    expect([added(fit), obstacles(fit)]).toEqual([[], expect.stringMatching(/"pg\[1]".*wants it registered/)]);
  });

  test('a new node counts on the plugin that a system job will bring to it', () => {
    const site = siteWithDisk();
    site.run(buildJob('disks', PLUGIN));
    const fit = site.propose(web(claiming({ pg: {} }, { job: { Datacenters: ['far'] } })));
    expect([added(fit), obstacles(fit)]).toEqual([['node node2'], '']);
  });

  test('no node is planned for a topology that the plugin has never reported', () => {
    const site = siteWithDisk();
    site.run(buildJob('disks', PLUGIN));
    site.pluginVolumes.pg.Topologies = [{ Segments: { zone: 'z9' } }];
    const disks = { Healthy: true, NodeInfo: { AccessibleTopology: { Segments: { zone: 'z1' } } } };
    site.world.changeNode({ ...site.world.nodes.get('node1'), CSINodePlugins: { disks } });
    const fit = site.propose(web(claiming({ pg: {} })));
    expect([added(fit), obstacles(fit)]).toEqual([[], expect.stringContaining('wants zone=z9 and finds zone=z1')]);
  });

  test('allocations that cannot share a folder are told so', () => {
    const fit = new TestSite().propose(
      web({ job: { TaskGroups: groupsOf(claiming({ pg: {} }), claiming({ pg: {} })) } }),
    );
    expect(added(fit)).toEqual([]);
    expect(obstacles(fit)).toMatch(
      /wants to write as single-node-writer and finds it taken by web.g0\[0].*cannot share "pg"/,
    );
  });
});
