import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type AllocatedPort, portsOfTask } from '../../../model/allocations/allocated-resources.ts';
import { type Resolvers, resolverText } from '../../network/resolvers.ts';
import { innerPort } from '../../task/environment.ts';
import { StartFailure } from '../../task/start-failure.ts';
import type { GroupNetwork, Mount, OwnAddress } from '../driver.ts';
import type { Inspection } from './container.ts';
import type { ContainerOrder } from './container-spec.ts';

/** These belong to a network namespace, so a container that joins one cannot choose them. */
const OF_THE_NAMESPACE = ['hostname', 'mac_address', 'ipv4_address', 'ipv6_address', 'network_aliases'] as const;

export interface ContainerNetwork {
  /** These two are parts of the request that creates the container. */
  readonly settings: object;
  readonly hostSettings: object;
  readonly mounts: readonly Mount[];
  readonly environment: Readonly<Record<string, string>>;
}

/** As in Nomad, a `network_mode` takes a container out of its group's network. */
export function containerNetwork(order: ContainerOrder): ContainerNetwork {
  const { launch, config } = order;
  const ports = publishedPorts(order);
  const network = launch.network && !config.network_mode ? joined(launch.network, order) : ownNetwork(ports, order);
  const mapped = ports.filter(({ Label }) => Object.hasOwn(config.port_map, Label));
  const variables = mapped.map(({ Label, To }) => [`NOMAD_PORT_${Label.replace(/[^\w.]/g, '_')}`, String(To)]);
  return { ...network, environment: Object.fromEntries(variables) };
}

/** The group's ports that `ports` names, and all of the task's own, which `port_map` may lead elsewhere. */
function publishedPorts({ launch, config }: ContainerOrder): AllocatedPort[] {
  const own = portsOfTask(launch.resources);
  const stray = Object.keys(config.port_map).find((label) => !own.some(({ Label }) => Label === label));
  if (stray !== undefined && own.length === 0) {
    const advice = 'For a port of the group, give it a "to" and list it in "ports"';
    throw new StartFailure('validation', `port_map names "${stray}", but the task's resources have no port. ${advice}`);
  }
  const named = [...new Set(config.ports)].filter((label) => !own.some(({ Label }) => Label === label));
  return [
    ...named.map((label) => portLabelled(label, launch.ports)),
    ...own.map((port) => ({ ...port, To: config.port_map[port.Label] ?? port.Value })),
  ];
}

function portLabelled(label: string, ports: readonly AllocatedPort[]): AllocatedPort {
  const port = ports.find(({ Label }) => Label === label);
  if (!port) throw new StartFailure('validation', `ports names "${label}", but the group's network has no such port`);
  return port;
}

function ownNetwork(ports: readonly AllocatedPort[], order: ContainerOrder): Omit<ContainerNetwork, 'environment'> {
  const { config } = order;
  const { network_mode: mode, network_aliases: Aliases, ipv4_address: IPv4Address, ipv6_address: IPv6Address } = config;
  // A container on the host's network, or on another's, has no ports of its own to publish.
  const bindings = portBindings(/^(host$|none$|container:|ns:)/.test(mode) ? [] : ports);
  // One in another's namespace has that one's resolvers.
  const resolvers = /^(container|ns):/.test(config.network_mode) ? undefined : resolversOf(order);
  const hasAddress = IPv4Address !== '' || IPv6Address !== '';
  const endpoint = { Aliases, ...(hasAddress && { IPAMConfig: { IPv4Address, IPv6Address } }) };
  return {
    settings: {
      Hostname: config.hostname,
      MacAddress: config.mac_address,
      ExposedPorts: Object.fromEntries(Object.keys(bindings).map((port) => [port, {}])),
      ...((hasAddress || Aliases.length > 0) && {
        NetworkingConfig: { EndpointsConfig: { [mode || 'bridge']: endpoint } },
      }),
    },
    hostSettings: {
      NetworkMode: mode || 'bridge',
      PortBindings: bindings,
      Dns: resolvers?.servers ?? config.dns_servers,
      DnsSearch: resolvers?.searches ?? config.dns_search_domains,
      DnsOptions: resolvers?.options ?? config.dns_options,
      ExtraHosts: config.extra_hosts,
    },
    mounts: [],
  };
}

export function portBindings(ports: readonly AllocatedPort[]): Record<string, { HostIp: string; HostPort: string }[]> {
  const bindings: ReturnType<typeof portBindings> = {};
  for (const port of ports) {
    for (const protocol of ['tcp', 'udp']) {
      const inner = `${innerPort(port)}/${protocol}`;
      bindings[inner] = [...(bindings[inner] ?? []), { HostIp: port.HostIP, HostPort: String(port.Value) }];
    }
  }
  return bindings;
}

/** The holder publishes the group's ports. Engines take no names or resolvers for a guest, so those come as files. */
function joined(network: GroupNetwork, order: ContainerOrder): Omit<ContainerNetwork, 'environment'> {
  const { run, config, isBesideHolder } = order;
  const misplaced = OF_THE_NAMESPACE.find((key) => config[key].length > 0);
  if (misplaced) {
    const advice = misplaced === 'hostname' ? ". Set it in the group's network block" : '';
    throw new StartFailure('validation', `${misplaced} cannot be set for one task of a bridge network${advice}`);
  }
  const shared = readFileSync(network.resolverFile, 'utf8');
  const own = resolverText(shared, resolversOf(order));
  const resolverFile = own === shared ? network.resolverFile : join(run.folder, 'resolv.conf');
  if (own !== shared) writeFileSync(resolverFile, own);
  const inEtc = (name: string, hostPath: string): Mount => ({
    hostPath,
    taskPath: `/etc/${name}`,
    isReadOnly: false,
    propagation: 'private',
  });
  return {
    // Docker passes the holder's name on, and refuses to be told it.
    settings: order.isPodman ? { Hostname: network.hostname } : {},
    hostSettings: { NetworkMode: isBesideHolder ? `container:${network.holderId}` : `ns:${network.namespacePath}` },
    mounts: [inEtc('hosts', network.hostsFile), inEtc('resolv.conf', resolverFile)],
  };
}

/** The task's own settings come before its group's. */
function resolversOf({ config, launch: { resolvers: ofGroup } }: ContainerOrder): Resolvers {
  const either = (own: readonly string[], shared: readonly string[] = []): readonly string[] =>
    own.length > 0 ? own : shared;
  return {
    servers: ofGroup?.includesTasksOwn ? ofGroup.servers : either(config.dns_servers, ofGroup?.servers),
    searches: either(config.dns_search_domains, ofGroup?.searches),
    options: either(config.dns_options, ofGroup?.options),
  };
}

/** An engine's default network is behind the host's ports. On any other, services have the container's own address. */
export function ownAddressOf({ NetworkSettings: { Networks, Ports } }: Inspection): OwnAddress | undefined {
  const [network = '', attached] = Object.entries(Networks ?? {}).find(([, each]) => each.IPAddress) ?? [];
  if (!attached?.IPAddress) return undefined;
  const innerPorts = Object.entries(Ports ?? {}).flatMap(([inner, outer]) =>
    (outer ?? []).map(({ HostPort }) => [HostPort, Number.parseInt(inner, 10)]),
  );
  const isPreferred = !['bridge', 'podman'].includes(network);
  return { ip: attached.IPAddress, isPreferred, innerPorts: Object.fromEntries(innerPorts) };
}
