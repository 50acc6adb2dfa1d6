// The expected tasks, ports and labels are what Nomad 1.11.3 made of the same jobs.

import { describe, expect, test } from 'vitest';
import { checkBeyondNomad } from '../../src/jobspec/check-beyond-nomad.ts';
import { completeJob } from '../../src/jobspec/complete.ts';
import { diffJobs } from '../../src/jobspec/diff/diff.ts';
import { jobFromJson } from '../../src/jobspec/from-json.ts';
import { validateJob } from '../../src/jobspec/validate.ts';
import { diffLines, jobText, jobWith, read } from './support.ts';

const BRIDGE = 'network { mode = "bridge" }';
const SIDECAR = 'sidecar_service {}';
const INGRESS = 'gateway { ingress { listener { port = 80; service { name = "b" } } } }';
const EXPOSED = 'check { expose = true; type = "http"; path = "/h"; interval = "5s"; timeout = "1s" }';

const meshed = (connect, { network = BRIDGE, service = 'name = "a"; port = 80', more = '', ...parts } = {}) => ({
  ...parts,
  group: `${network}; service { ${service}; connect { ${connect} }; ${more} }`,
});
const groupOf = (...given) => jobWith(meshed(...given)).TaskGroups[0];
const portsOf = (group) => group.Networks[0].DynamicPorts?.map(({ Label, To }) => [Label, To]);
const proxying = (settings) => `sidecar_service { proxy { ${settings} } }`;

describe('a sidecar', () => {
  test('gets a task that starts first, and a port', () => {
    const group = groupOf(SIDECAR);
    expect(portsOf(group)).toEqual([['connect-proxy-a', -1]]);
    expect(group.Tasks[1]).toMatchObject({
      Name: 'connect-proxy-a',
      Kind: 'connect-proxy:a',
      Driver: 'docker',
      Config: { image: '${meta.connect.sidecar_image}' },
      Lifecycle: { Hook: 'prestart', Sidecar: true },
      Identity: { Name: 'default' },
    });
  });

  test('runs on podman in a group that does', () => {
    expect(groupOf(SIDECAR, { driver: 'podman' }).Tasks[1].Driver).toBe('podman');
  });

  test('is named after what its service is called once meta is filled in', () => {
    const group = groupOf(SIDECAR, { job: 'meta { x = "web" }', service: 'name = "${NOMAD_META_x}"' });
    expect([group.Services[0].Name, group.Tasks[1].Name]).toEqual(['web', 'connect-proxy-web']);
  });

  test('keeps its config unless the driver changes', () => {
    const configOf = (settings) => groupOf(`${SIDECAR}; sidecar_task { ${settings} }`).Tasks[1].Config;
    expect(Object.keys(configOf('config { a = 1 }'))).toEqual(['image', 'args', 'a']);
    expect(configOf('driver = "exec"; config { a = 1 }')).toEqual({ a: 1 });
  });

  test('exposes a check on a port of its own', () => {
    const group = groupOf(SIDECAR, { more: EXPOSED });
    const [{ Checks, Connect }] = group.Services;
    expect(portsOf(group)).toContainEqual(['svc_a_ck_99a962', -1]);
    expect(Checks[0].PortLabel).toBe('svc_a_ck_99a962');
    expect(Connect.SidecarService.Proxy.Expose.Paths).toEqual([
      { Path: '/h', Protocol: '', LocalPathPort: 80, ListenerPort: 'svc_a_ck_99a962' },
    ]);
  });
});

describe('a gateway', () => {
  test.each([
    ['', [250, 128, 2, 5e9]],
    ['sidecar_task {}', [100, 300, 10, 0]],
    ['sidecar_task { resources { cpu = 2000; memory = 2048 } }', [2000, 2048, 10, 0]],
  ])('with %j has the resources that Nomad gives it', (custom, expected) => {
    const { Resources, LogConfig, ShutdownDelay } = groupOf(`${INGRESS}; ${custom}`).Tasks[1];
    expect([Resources.CPU, Resources.MemoryMB, LogConfig.MaxFiles, ShutdownDelay]).toEqual(expected);
  });

  test.each([
    [INGRESS, 'b', 80, undefined],
    ['gateway { terminating { service { name = "b" } } }', 'default', -1, [['connect-terminating-a', -1]]],
    ['gateway { mesh {} }', 'lan', -1, [['connect-mesh-a-lan', -1]]],
  ])('%s listens on every address of its own network', (connect, name, port, ports) => {
    const job = jobWith(meshed(connect, { service: 'name = "a"' }));
    expect(diffLines(diffJobs(undefined, job))).toContain(
      `/j/g/Service/ConsulConnect/Gateway/Proxy/EnvoyGatewayBindAddresses.${name} Added [] [0.0.0.0:${port}]`,
    );
    expect(portsOf(job.TaskGroups[0])).toEqual(ports);
  });

  test("shares the host's network if its group does", () => {
    const group = groupOf(INGRESS, { network: 'network { mode = "host" }' });
    expect(group.Tasks[1].Config.network_mode).toBe('host');
    expect(group.Services[0].Connect.Gateway.Proxy.EnvoyGatewayBindAddresses).toBeNull();
  });
});

test("a native service marks the group's only task, and adds none", () => {
  expect(groupOf('native = true').Tasks.map(({ Name, Kind }) => [Name, Kind])).toEqual([['t', 'connect-native:a']]);
});

test.each([
  [meshed(`${SIDECAR}; sidecar_task { name = "envoy"; env { A = 1 } }`, { more: EXPOSED })],
  [meshed(INGRESS)],
  [meshed('gateway { terminating { service { name = "b" } } }', { service: 'name = "a"' })],
  [meshed('native = true')],
])('a stored job is valid, and submitting it again adds nothing: %j', (parts) => {
  const job = jobWith(parts);
  expect(validateJob(job)).toEqual([]);
  expect(completeJob(jobFromJson(JSON.parse(JSON.stringify(job))))).toEqual(job);
});

test.each([
  [meshed(''), /exclusively native/],
  [meshed(SIDECAR, { network: '' }), /exactly one network/],
  [meshed(SIDECAR, { network: 'network { mode = "host" }' }), /invalid network mode/],
  [meshed(SIDECAR, { service: 'name = "A"' }), /uppercase/],
  [meshed(SIDECAR, { more: 'check { type = "tcp"; interval = "5s"; timeout = "1s" }' }), /tcp checks are not valid/],
  [meshed(SIDECAR, { service: 'name = "a"; port = "http"', more: EXPOSED }), /local service port/],
  [meshed(proxying('upstreams { local_bind_port = 1 }; upstreams { local_bind_port = 1 }')), /same address \(:1\)/],
  [meshed(proxying('transparent_proxy { uid = "envoy" }')), /invalid user ID/],
  [meshed(proxying('transparent_proxy { exclude_outbound_cidrs = ["10.0.0.1"] }')), /not a network prefix/],
  [meshed('native = true', { service: 'name = "a"; port = 80; task = "u"' }), /does not exist/],
  [meshed('gateway { ingress {} }'), /at least one listener/],
  [meshed(INGRESS.replace('"b"', '"b"; hosts = ["h"]')), /associating hosts/],
  [meshed('gateway { terminating { service { name = "b"; sni = "b" } } }'), /requires ca_file/],
  [meshed('gateway { mesh {} }', { service: 'name = "a"' }), /port must be set/],
])('refuses %j', (parts, message) => {
  expect(validateJob(jobWith(parts))).toMatchObject([{ severity: 'error', message: expect.stringMatching(message) }]);
});

test("a fault of the proxy's task is shown in the sidecar_task that caused it", () => {
  const text = jobText(
    meshed(`${SIDECAR}; sidecar_task { resources { memory = 5 }; config { imag = 1 } }`, { driver: 'qemu' }),
  );
  const { job, locate } = read(text);
  const problems = [validateJob, checkBeyondNomad].flatMap((check) => check(completeJob(job)));
  const places = problems.map(({ path }) => locate(path));
  expect(places.map(({ start, end }) => text.slice(start, end))).toEqual(['memory = 5', 'imag = 1']);
});
