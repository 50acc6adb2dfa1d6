import { MILLISECOND } from '../../base/time.ts';
import { CONNECT_TIMEOUT } from '../../jobspec/connect/gateway.ts';
import type { Gateway, Service } from '../../jobspec/types.ts';
import { EVERY_SERVICE } from './mesh-catalog.ts';
import { addressOf, type Destination, type Endpoint, type HeaderEdits, type Listener, type Route } from './plan.ts';
import type { Site } from './site.ts';

type IngressListener = NonNullable<NonNullable<Gateway['Ingress']>['Listeners']>[number];
type IngressService = NonNullable<IngressListener['Services']>[number];

const EVERY_ADDRESS = '0.0.0.0';

export function gatewayListeners(service: Service, gateway: Gateway, site: Site): Listener[] {
  const connectTimeoutMs = (gateway.Proxy?.ConnectTimeout || CONNECT_TIMEOUT) / MILLISECOND;
  const binds = bindsOf(service, gateway, site);
  if (gateway.Ingress) {
    const reach = (name: string) => ({ service: name, targets: site.catalog.meshTargets(name), connectTimeoutMs });
    // Each listener has its own port, on every address.
    return (gateway.Ingress.Listeners ?? []).flatMap((listener) =>
      distinct(binds.map(({ host }) => ({ host, port: listener.Port }))).flatMap(
        (bind) => ingressListener(listener, bind, reach, site) ?? [],
      ),
    );
  }
  // A mesh gateway leads to other datacenters, of which there are none: it listens, and has nothing to offer.
  const destinations = linkedServices(gateway, site).map((linked) => ({ ...linked, connectTimeoutMs }));
  const placed = binds.map(({ host, port }) => ({ host, port: port > 0 ? port : site.portOf(service.PortLabel) }));
  return distinct(placed).map((bind) => ({ kind: 'mesh', name: `gateway ${service.Name}`, bind, destinations }));
}

/** A port that is not positive stands for the service's own. */
function bindsOf({ TaggedAddresses }: Service, { Proxy: proxy }: Gateway, site: Site): Endpoint[] {
  const hosts = [
    ...(proxy?.EnvoyGatewayNoDefaultBind ? [] : [site.bindAddress]),
    ...(proxy?.EnvoyGatewayBindTaggedAddresses ? Object.values(TaggedAddresses ?? {}) : []),
  ];
  const named = Object.values(proxy?.EnvoyGatewayBindAddresses ?? {});
  return [
    ...hosts.map((host) => ({ host, port: 0 })),
    ...named.map(({ Address, Port }) => ({ host: Address, port: Port })),
  ];
}

/** A port that is bound on every address cannot be bound again on one of them. */
function distinct(binds: readonly Endpoint[]): Endpoint[] {
  const isCovered = ({ host, port }: Endpoint) =>
    host !== EVERY_ADDRESS &&
    !host.includes(':') &&
    binds.some((each) => each.host === EVERY_ADDRESS && each.port === port);
  return [...new Map(binds.filter((bind) => !isCovered(bind)).map((bind) => [addressOf(bind), bind])).values()];
}

function ingressListener(
  { Protocol, Services }: IngressListener,
  bind: Endpoint,
  reach: (name: string) => Destination,
  site: Site,
): Listener | undefined {
  const name = `${Protocol} ingress`;
  if (Protocol === 'tcp') return Services?.[0] && { kind: 'tcp', name, bind, destination: reach(Services[0].Name) };
  const routes = expanded(Services, site.catalog.meshServices).map(
    ({ Name, Hosts, RequestHeaders, ResponseHeaders }): Route => ({
      hosts: Hosts ?? [`${Name}.ingress.*`],
      protocol: Protocol === 'http' ? 'http' : 'http2',
      destination: reach(Name),
      ...(RequestHeaders && { requestHeaders: editsOf(RequestHeaders) }),
      ...(ResponseHeaders && { responseHeaders: editsOf(ResponseHeaders) }),
    }),
  );
  return { kind: 'http', name, bind, routes };
}

const editsOf = (changes: NonNullable<IngressService['RequestHeaders']>): HeaderEdits => ({
  add: changes.Add ?? {},
  set: changes.Set ?? {},
  remove: changes.Remove ?? [],
});

const linkedServices = ({ Terminating }: Gateway, { catalog }: Site): Omit<Destination, 'connectTimeoutMs'>[] =>
  expanded(Terminating?.Services, catalog.outsideServices).map(({ Name, CAFile, CertFile, KeyFile, SNI }) => ({
    service: Name,
    targets: catalog.plainTargets(Name),
    ...(CAFile && {
      tls: { caFile: CAFile, ...(CertFile && { certFile: CertFile, keyFile: KeyFile }), ...(SNI && { sni: SNI }) },
    }),
  }));

/** Puts in the place of `*` each of `names` that has no entry of its own. */
function expanded<Entry extends { readonly Name: string }>(
  given: readonly Entry[] | null | undefined,
  names: readonly string[],
): Entry[] {
  const entries = given ?? [];
  const others = names.filter((name) => !entries.some(({ Name }) => Name === name));
  return entries.flatMap((entry) =>
    entry.Name === EVERY_SERVICE ? others.map((Name) => ({ ...entry, Name })) : entry,
  );
}
