import { expect, test } from 'vitest';
import { SECOND } from '../../../src/base/time.ts';
import { leadsTo } from '../../../src/model/services/service.ts';
import { resolveServices } from '../../../src/runtime/allocation/service-catalog.ts';
import { resolveChecks } from '../../../src/runtime/checks/resolve-checks.ts';
import { groupAsOwner } from '../../../src/runtime/hooks/services.ts';
import { asGateway, HOST_IP, MESH_NODE, meshAllocation, withSidecar } from '../support/mesh.ts';

const network = { ownAddress: () => ({ ip: '203.0.113.2' }), environment: {} };
const ownerOf = (service: object) => groupAsOwner({ allocation: meshAllocation(service), node: MESH_NODE, network });

test('a sidecar is registered beside its service, at a port of the host, with its tags and meta', () => {
  const labels = { Tags: ['blue'], Meta: { team: 'a' } };
  const [service, sidecar] = resolveServices(ownerOf(withSidecar({}, labels)));
  expect(service).toMatchObject({ ServiceName: 'api', Address: HOST_IP, Port: 9001 });
  expect(service.Connect).toBeUndefined();
  expect(sidecar).toMatchObject({
    ...labels,
    ID: `${service.ID}-sidecar-proxy`,
    ServiceName: 'api-sidecar-proxy',
    Address: HOST_IP,
    Port: 20_000,
    Connect: { Role: 'proxy', Destinations: ['api'], DestinationID: service.ID },
  });
});

test("a sidecar's own tags and meta take the place of its service's", () => {
  const own = { Tags: ['${NOMAD_JOB_ID}'], Meta: { own: '${NOMAD_DC}' } };
  const [, sidecar] = resolveServices(ownerOf(withSidecar(own, { Tags: ['blue'], Meta: { team: 'a' } })));
  expect([sidecar.Tags, sidecar.Meta]).toEqual([['web'], { own: 'dc1' }]);
});

test('a sidecar has a listening check unless it declines, and an exposed check goes to the port set aside', () => {
  const Checks = [{ Name: 'up', Type: 'http', Path: '/', Expose: true, Interval: SECOND, Timeout: SECOND }];
  const checksOf = (sidecar: object) =>
    resolveChecks(ownerOf(withSidecar(sidecar, { Checks })), undefined).map(({ check, serviceName, port }) => [
      check.Name,
      serviceName,
      port,
    ]);
  expect(checksOf({})).toEqual([
    ['up', 'api', 20_001],
    ['Connect Sidecar Listening', 'api-sidecar-proxy', 20_000],
  ]);
  expect(checksOf({ DisableDefaultTCPCheck: true })).toEqual([['up', 'api', 20_001]]);
});

test.each([
  ['native', { Name: 'db', PortLabel: '1', Connect: { Native: true } }, ['db']],
  ['terminating', asGateway({ Terminating: { Services: [{ Name: 'db' }] } }), ['db']],
  ['terminating', asGateway({ Terminating: { Services: [{ Name: '*' }] } }), ['db', 'cache']],
  ['ingress', asGateway({ Ingress: { Listeners: [{ Port: 80, Services: [{ Name: 'db' }] }] } }), []],
])('the mesh reaches the right services through an instance that is %s', (role, service, reached) => {
  const [instance, ...others] = resolveServices(ownerOf(service));
  expect([instance.Connect.Role, others]).toEqual([role, []]);
  expect(['db', 'cache'].filter((name) => leadsTo(instance, name))).toEqual(reached);
});
