import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type AllocatedPort, portsOfTask } from '../../../model/allocated-resources.ts';
import { innerPort } from '../../environment.ts';
import { StartFailure } from '../../start-failure.ts';
import type { GroupNetwork, Mount } from '../driver.ts';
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

function ownNetwork(
  ports: readonly AllocatedPort[],
  { config }: ContainerOrder,
): Omit<ContainerNetwork, 'environment'> {
  const { network_mode: mode, network_aliases: Aliases, ipv4_address: IPv4Address, ipv6_address: IPv6Address } = config;
  // A container on the host's network, or on another's, has no ports of its own to publish.
  const bindings = portBindings(/^(host$|none$|container:|ns:)/.test(mode) ? [] : ports);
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
      Dns: config.dns_servers,
      DnsSearch: config.dns_search_domains,
      DnsOptions: config.dns_options,
      ExtraHosts: config.extra_hosts,
    },
    mounts: [],
  };
}

function portBindings(ports: readonly AllocatedPort[]): Record<string, { HostIp: string; HostPort: string }[]> {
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
  const amended = (shared: string, name: string, amend: (text: string) => string): Mount => {
    const text = readFileSync(shared, 'utf8');
    const own = amend(text);
    const hostPath = own === text ? shared : join(run.folder, name);
    if (own !== text) writeFileSync(hostPath, own);
    return { hostPath, taskPath: `/etc/${name}`, isReadOnly: false, propagation: 'private' };
  };
  return {
    settings: {},
    hostSettings: { NetworkMode: isBesideHolder ? `container:${network.holderId}` : `ns:${network.namespacePath}` },
    mounts: [
      amended(network.hostsFile, 'hosts', (text) => withHosts(text, order)),
      amended(network.resolverFile, 'resolv.conf', (text) => withResolvers(text, order)),
    ],
  };
}

function withHosts(hosts: string, { config, gateway }: ContainerOrder): string {
  const lines = config.extra_hosts.map((entry) => {
    const [, name, address] = /^([^\s:=]+)[:=](\S+)$/.exec(entry) ?? [];
    if (!address) throw new StartFailure('validation', `extra_hosts has "${entry}", which is not NAME:ADDRESS`);
    return `${address === 'host-gateway' ? (gateway ?? address) : address}\t${name}`;
  });
  return withLines(hosts, lines);
}

function withResolvers(resolvers: string, { config }: ContainerOrder): string {
  const asOne = (words: readonly string[]): string[] => (words.length > 0 ? [words.join(' ')] : []);
  const chosen = Object.entries({
    nameserver: config.dns_servers,
    search: asOne(config.dns_search_domains),
    options: asOne(config.dns_options),
  }).filter(([, values]) => values.length > 0);
  const kept = resolvers.split('\n').filter((line) => !chosen.some(([keyword]) => line.startsWith(keyword)));
  return withLines(
    kept.join('\n'),
    chosen.flatMap(([keyword, values]) => values.map((value) => `${keyword} ${value}`)),
  );
}

const withLines = (text: string, lines: readonly string[]): string =>
  lines.length === 0 ? text : `${[text.trimEnd(), ...lines].filter(Boolean).join('\n')}\n`;
