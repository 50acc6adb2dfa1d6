import { describe, expect, test } from 'vitest';
import { addressOf, destinationsOf } from '../../../src/runtime/proxy/plan.ts';
import { planFor } from '../../../src/runtime/proxy/plan-for.ts';
import { asGateway, meshAllocation, withSidecar } from '../support/mesh.ts';

const Weights = { Passing: 5, Warning: 2 };

const instance = (
  ServiceName: string,
  Port: number,
  Role?: string,
  Destinations = [ServiceName],
  Health = 'passing',
) => ({
  service: { ServiceName, Address: 'node', Port, Health, Weights, Connect: Role && { Role, Destinations } },
});

const catalog = [
  instance('db', 1),
  instance('db-sidecar-proxy', 2, 'proxy', ['db']),
  instance('db-sidecar-proxy', 3, 'proxy', ['db'], 'warning'),
  instance('db-sidecar-proxy', 4, 'proxy', ['db'], 'critical'),
  instance('db-sidecar-proxy', 5, 'proxy', ['db'], 'pending'),
  instance('queue', 6, 'native'),
  instance('legacy', 7),
  instance('mail', 8),
  instance('sick', 10, undefined, [], 'critical'),
  instance('way-out', 9, 'terminating', ['*']),
];

function listenersFor(service: object, ...Ports: object[]) {
  const allocation = meshAllocation(service);
  allocation.AllocatedResources.Shared.Ports.push(...Ports);
  const task = allocation.Job.TaskGroups[0].Tasks.find(({ Kind }) => Kind);
  const variables = new Map([['NOMAD_META_store', 'db']]);
  return planFor({ allocation, task, variables, bindAddress: '0.0.0.0', catalog }).listeners;
}

/** A line for each way through the proxy. A target that is another proxy has a star. */
const ways = (service: object, ...ports: object[]) =>
  listenersFor(service, ...ports).flatMap((listener) =>
    destinationsOf(listener).map(({ service: name, targets }) =>
      [
        listener.kind,
        addressOf(listener.bind),
        name,
        ...targets.map((each) => addressOf(each) + (each.isProxy ? '*' : '')),
      ].join(' '),
    ),
  );

describe('a sidecar', () => {
  test.each([
    ['a number', {}, {}, 'mesh 0.0.0.0:20000 api 127.0.0.1:9001'],
    ['a label', {}, { PortLabel: 'http' }, 'mesh 0.0.0.0:20000 api 127.0.0.1:80'],
    ['overridden', { LocalServiceAddress: '::1', LocalServicePort: 81 }, {}, 'mesh 0.0.0.0:20000 api [::1]:81'],
  ])('finds its service when the port is %s', (_, proxy, service, way) => {
    expect(ways(withSidecar({ Proxy: proxy }, service), { Label: 'http', Value: 25_000, To: 80 })).toEqual([way]);
  });

  test('leads nowhere if its service has no port', () => {
    expect(listenersFor(withSidecar({}, { PortLabel: '' }))).toMatchObject([{ kind: 'mesh', destinations: [] }]);
  });

  test('weighs instances by their health, and doubts a port that no proxy answers on', () => {
    const Upstreams = ['db', 'queue'].map((DestinationName, index) => ({ DestinationName, LocalBindPort: index + 1 }));
    const [, db, queue] = listenersFor(withSidecar({ Proxy: { Upstreams } }));
    expect(db.destination.targets.map(({ weight }) => weight)).toEqual([5, 2]);
    expect(queue.destination.targets).toMatchObject([{ mayBeHollow: true }]);
  });

  test('leads each upstream to the healthy ways into its service', () => {
    const Upstreams = [
      { DestinationName: '${NOMAD_META_store}', LocalBindPort: 5432 },
      { DestinationName: 'queue', LocalBindPort: 5672, LocalBindAddress: '127.0.0.2' },
      { DestinationName: 'legacy', LocalBindSocketPath: '/alloc/legacy.sock' },
      { DestinationName: 'sick', LocalBindPort: 999 },
      { DestinationName: 'unknown', LocalBindPort: 1000 },
    ];
    expect(ways(withSidecar({ Proxy: { Upstreams } })).slice(1)).toEqual([
      'tcp 127.0.0.1:5432 db node:2* node:3*',
      'tcp 127.0.0.2:5672 queue node:6',
      'tcp /alloc/legacy.sock legacy node:9*',
      'tcp 127.0.0.1:999 sick',
      'tcp 127.0.0.1:1000 unknown',
    ]);
  });

  test('exposes the paths of one port on one listener, and names a port that is missing', () => {
    const Paths = [
      { Path: '/metrics', LocalPathPort: 9100, ListenerPort: 'open' },
      { Path: '/grpc.health.v1.Health/Check', Protocol: 'http2', ListenerPort: 'open' },
    ];
    const service = withSidecar({ Proxy: { Expose: { Paths } } });
    expect(listenersFor(service, { Label: 'open', Value: 25_000, To: -1 }).slice(1)).toMatchObject([
      {
        bind: { port: 25_000 },
        routes: [
          { path: '/metrics', protocol: 'http', destination: { targets: [{ port: 9100 }] } },
          { protocol: 'http2', destination: { targets: [{ port: 9001 }] } },
        ],
      },
    ]);
    expect(() => listenersFor(service)).toThrow('needs the port "open"');
  });
});

describe('a gateway', () => {
  const tcp = { Port: 5432, Services: [{ Name: 'db' }] };

  test('has each listener once, with hosts by default, and every service of the mesh for a star', () => {
    const Services = [{ Name: 'db', Hosts: ['db.example'] }, { Name: '*' }];
    const [first, second, ...others] = listenersFor(
      asGateway({ Ingress: { Listeners: [tcp, { Port: 80, Protocol: 'grpc', Services }] } }),
    );
    expect([first.kind, first.bind, others]).toEqual(['tcp', { host: '0.0.0.0', port: 5432 }, []]);
    expect(second.routes.map(({ hosts, protocol }) => `${hosts} ${protocol}`)).toEqual([
      'db.example http2',
      'legacy.ingress.* http2',
      'mail.ingress.* http2',
      'queue.ingress.* http2',
      'sick.ingress.* http2',
    ]);
  });

  test.each([
    [true, '127.0.0.1:5432'],
    [false, '0.0.0.0:5432'],
  ])('with an address of its own and no_default_bind = %s listens on %s', (EnvoyGatewayNoDefaultBind, address) => {
    const settings = {
      EnvoyGatewayNoDefaultBind,
      EnvoyGatewayBindAddresses: { own: { Address: '127.0.0.1', Port: 1 } },
    };
    const listeners = listenersFor(asGateway({ Proxy: settings, Ingress: { Listeners: [tcp] } }));
    expect(listeners.map(({ bind }) => addressOf(bind))).toEqual([address]);
  });

  test('terminates for what is outside the mesh, with TLS where there is an authority', () => {
    const gateway = asGateway({
      Terminating: { Services: [{ Name: 'mail', CAFile: '/ca.pem', SNI: 'mx' }, { Name: '*' }] },
    });
    expect(ways(gateway)).toEqual([
      'mesh 0.0.0.0:20000 mail node:8',
      'mesh 0.0.0.0:20000 legacy node:7',
      'mesh 0.0.0.0:20000 sick',
    ]);
    expect(listenersFor(gateway)[0].destinations.map(({ tls }) => tls)).toEqual([
      { caFile: '/ca.pem', sni: 'mx' },
      undefined,
      undefined,
    ]);
  });
});
