import { groupBy } from '../../base/collections.ts';
import { MILLISECOND } from '../../base/time.ts';
import { CONNECT_TIMEOUT } from '../../jobspec/connect/gateway.ts';
import { withDefaults } from '../../jobspec/defaults.ts';
import type { Stored } from '../../jobspec/fields.ts';
import { sidecarProxy } from '../../jobspec/schema/connect.ts';
import type { Service } from '../../jobspec/types.ts';
import type { Destination, Listener, Route } from './plan.ts';
import type { Site } from './site.ts';

type SidecarProxy = Stored<typeof sidecarProxy>;
type Upstream = NonNullable<SidecarProxy['Upstreams']>[number];

const LOOPBACK = '127.0.0.1';
const CONNECT_TIMEOUT_MS = CONNECT_TIMEOUT / MILLISECOND;

export function sidecarListeners(service: Service, ownPort: number, site: Site): Listener[] {
  const proxy = service.Connect?.SidecarService?.Proxy ?? withDefaults(sidecarProxy, {});
  const { Config: config } = proxy;
  const host = typeof config?.bind_address === 'string' ? config.bind_address : site.bindAddress;
  // A service that only calls others may have no port.
  const servicePort = proxy.LocalServicePort || (service.PortLabel ? site.portOf(service.PortLabel) : 0);
  const local = (port: number): Destination => ({
    service: service.Name,
    targets: port > 0 ? [{ host: proxy.LocalServiceAddress || LOOPBACK, port, isProxy: false }] : [],
    connectTimeoutMs: positive(config?.local_connect_timeout_ms) ?? CONNECT_TIMEOUT_MS,
  });
  const exposed = groupBy(proxy.Expose?.Paths ?? [], ({ ListenerPort }) => site.portOf(ListenerPort));
  return [
    {
      kind: 'mesh',
      name: `inbound ${service.Name}`,
      bind: { host, port: positive(config?.bind_port) ?? ownPort },
      ...(servicePort > 0 ? { destinations: [local(servicePort)], plain: service.Name } : { destinations: [] }),
    },
    ...(proxy.Upstreams ?? []).flatMap((upstream) => upstreamListener(upstream, site) ?? []),
    ...[...exposed].map(
      ([port, paths]): Listener => ({
        kind: 'http',
        name: `exposed ${paths.map(({ Path }) => Path).join(', ')}`,
        bind: { host, port },
        routes: paths.map(
          ({ Path, Protocol, LocalPathPort }): Route => ({
            hosts: ['*'],
            path: Path,
            protocol: /^(http2|grpc)$/i.test(Protocol) ? 'http2' : 'http',
            destination: local(LocalPathPort || servicePort),
          }),
        ),
      }),
    ),
  ];
}

/** One with neither port nor path only carries settings for a transparent proxy. */
function upstreamListener(upstream: Upstream, { catalog }: Site): Listener | undefined {
  const {
    DestinationName: service,
    LocalBindPort: port,
    LocalBindSocketPath: path,
    LocalBindSocketMode: mode,
  } = upstream;
  if (!port && !path) return undefined;
  return {
    kind: 'tcp',
    name: `upstream ${service}`,
    bind: path ? { path, ...(mode && { mode }) } : { host: upstream.LocalBindAddress || LOOPBACK, port },
    destination: {
      service,
      targets: catalog.meshTargets(service),
      connectTimeoutMs: positive(upstream.Config?.connect_timeout_ms) ?? CONNECT_TIMEOUT_MS,
    },
  };
}

/** A `config` block is free-form, and Consul takes a number in quotes. */
const positive = (value: unknown): number | undefined => (Number(value) > 0 ? Number(value) : undefined);
