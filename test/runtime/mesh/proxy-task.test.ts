import { expect, test } from 'vitest';
import { hostAccessIn } from '../../../src/acl/host-access.ts';
import { groupOf } from '../../../src/model/allocations/allocation.ts';
import { unsupportedIn } from '../../../src/model/jobs/unsupported.ts';
import { meshWarnings } from '../../../src/model/services/mesh-limits.ts';
import { inContainer, inSandbox } from '../../../src/runtime/mesh/proxy-launch.ts';
import { asRun, PROXY_DRIVER } from '../../../src/runtime/mesh/proxy-task.ts';
import { upstreamVariables } from '../../../src/runtime/mesh/upstream-variables.ts';
import { jobOf } from '../support/allocations.ts';
import { asGateway, meshAllocation, withSidecar } from '../support/mesh.ts';

const withUpstream = (more: object) =>
  withSidecar({ Proxy: { Upstreams: [{ DestinationName: 'count-api', LocalBindPort: 8080, ...more }] } });

const ingress = (more: object, service: object = {}) =>
  asGateway({
    Ingress: { Listeners: [{ Port: 80, Protocol: 'http', Services: [{ Name: 'a', ...service }] }], ...more },
  });

test("a proxy's task runs the built-in proxy, whatever its driver, user and options", () => {
  const custom = { Driver: 'raw_exec', User: 'root', Config: { command: '/bin/envoy', unheard_of: true } };
  const allocation = meshAllocation(withSidecar({}, {}, custom));
  const group = groupOf(allocation);
  const [main, proxy] = group.Tasks;
  expect(asRun(proxy, group)).toEqual({ ...proxy, Driver: PROXY_DRIVER, User: '', Config: null });
  expect(asRun(main, group)).toBe(main);
  expect(unsupportedIn(allocation.Job)).toEqual([]);
});

test("a proxy's shutdown delay is kept only where it may serve somebody", () => {
  const delayOf = (service: object, ...others: object[]) => {
    const group = groupOf(meshAllocation(service));
    return asRun(group.Tasks[1], { ...group, Tasks: [...group.Tasks, ...others] }).ShutdownDelay;
  };
  const shipper = { Lifecycle: { Hook: 'poststart', Sidecar: true } };
  expect([delayOf(withSidecar()), delayOf(withSidecar(), shipper), delayOf(ingress({}))]).toEqual([0, 5e9, 5e9]);
});

test.each(['connect-native:api', 'connect-ingress:api', 'connect-proxy:other'])(
  'a kind of %s changes nothing',
  (Kind) => {
    const group = groupOf(meshAllocation(withSidecar()));
    const task = { ...group.Tasks[0], Kind };
    expect(asRun(task, group)).toBe(task);
  },
);

test.each([inSandbox, inContainer])('a proxy has a heap that fits, and no variable that loads code (%#)', (carry) => {
  const environment = {
    NODE_OPTIONS: '-r /alloc/x',
    LD_PRELOAD: '/alloc/x',
    OPENSSL_CONF: '/alloc/x',
    NOMAD_DC: 'dc1',
  };
  const launch = { task: {}, environment, mounts: [], resources: { Memory: { MemoryMB: 128, MemoryMaxMB: 0 } } };
  const carried = carry(launch, { script: '/run/proxy.cjs', node: { program: '/bin/node', mounts: [] } });
  expect(Object.keys(environment).filter((name) => name in carried.environment)).toEqual(['NOMAD_DC']);
  expect(carried.config.args).toContain('--max-old-space-size=64');
});

test.each([
  ['host', expect.stringContaining("a gateway on the host's network")],
  ['bridge', undefined],
])(
  "whatever its task's options, it is the group's mode (%s) that gives a gateway the host's network",
  (Mode, cause) => {
    const gateway = ingress({});
    const Connect = { ...gateway.Connect, SidecarTask: { Config: { network_mode: 'bridge' } } };
    const { TaskGroups } = jobOf([], { group: { Networks: [{ Mode }], Services: [{ ...gateway, Connect }] } });
    expect(hostAccessIn(TaskGroups)).toEqual(cause);
  },
);

test('an upstream is in the environment under both forms of its name', () => {
  expect(upstreamVariables(groupOf(meshAllocation(withUpstream({}))))).toEqual({
    'NOMAD_UPSTREAM_IP_count-api': '127.0.0.1',
    'NOMAD_UPSTREAM_PORT_count-api': '8080',
    'NOMAD_UPSTREAM_ADDR_count-api': '127.0.0.1:8080',
    NOMAD_UPSTREAM_IP_count_api: '127.0.0.1',
    NOMAD_UPSTREAM_PORT_count_api: '8080',
    NOMAD_UPSTREAM_ADDR_count_api: '127.0.0.1:8080',
  });
});

test('an upstream on a Unix socket has no variables', () => {
  const service = withUpstream({ LocalBindPort: 0, LocalBindSocketPath: '/alloc/tmp/api.sock' });
  expect(upstreamVariables(groupOf(meshAllocation(service)))).toEqual({});
});

test.each([
  ['native', { Name: 'db', PortLabel: '1', Connect: { Native: true } }],
  ['transparent_proxy', withSidecar({ Proxy: { TransparentProxy: {} } })],
  ['config "envoy_stats_bind_addr"', withSidecar({ Proxy: { Config: { envoy_stats_bind_addr: ':1' } } })],
  ['config "image"', withSidecar({}, {}, { Config: { image: 'envoy:1' } })],
  ['config "args"', withSidecar({}, {}, { Config: { args: ['-l', 'debug'] } })],
  ['user', withSidecar({}, {}, { User: 'root' })],
  ['datacenter', withUpstream({ Datacenter: 'dc2' })],
  ['destination_peer', withUpstream({ DestinationPeer: 'east' })],
  ['mesh_gateway', withUpstream({ MeshGateway: { Mode: 'local' } })],
  ['config "limits"', withUpstream({ Config: { limits: {} } })],
  ['tls', ingress({ TLS: { Enabled: true } })],
  ['sds', ingress({}, { TLS: { SDS: { ClusterName: 'a', CertResource: 'b' } } })],
  ['a mesh gateway', asGateway({ Mesh: {} })],
])('a job that asks for %s is warned by name', (name, service) => {
  expect(meshWarnings(meshAllocation(service).Job)).toEqual([expect.stringContaining(`"${service.Name}": ${name} `)]);
});

test('a job that asks only for what is there is not warned', () => {
  const sized = withSidecar({}, { Name: 'sized' }, { Resources: { MemoryMB: 64 } });
  const { Job } = meshAllocation(withUpstream({ Config: { connect_timeout_ms: 1 } }), sized, ingress({}));
  expect(meshWarnings(Job)).toEqual([]);
});
