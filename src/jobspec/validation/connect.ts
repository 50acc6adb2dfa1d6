import ipaddr from 'ipaddr.js';
import { isExposed, localPortOf } from '../connect/expose.ts';
import { roleOf } from '../connect/roles.ts';
import type { Check, Connect, Service, Task, TaskGroup } from '../types.ts';
import { error, type Finding, inBlock, inEach, quote, repeats, warning } from './finding.ts';
import { checkGateway } from './gateway.ts';

type SidecarProxy = NonNullable<NonNullable<Connect['SidecarService']>['Proxy']>;

/** Checks how a group's services take part in the mesh. */
export function checkConnect(group: TaskGroup): Finding[] {
  const isTakenAddress = repeats();
  const checkProxy = (proxy: SidecarProxy): Finding[] => [
    ...inEach(proxy, 'Upstreams', ({ LocalBindAddress, LocalBindPort, LocalBindSocketPath }) => {
      const address = LocalBindSocketPath || `${LocalBindAddress}:${LocalBindPort}`;
      return [isTakenAddress(address) && error(`Another upstream of this group uses the same address (${address})`)];
    }),
    ...inBlock(proxy, 'TransparentProxy', (transparent) => checkTransparentProxy(transparent, group)),
  ];
  return [
    ...inEach(group, 'Services', (service) => [
      ...inBlock(service, 'Connect', (connect) => [
        ...checkRole(connect, service, group),
        ...inBlock(connect, 'Gateway', checkGateway),
        ...inBlock(connect, 'SidecarService', (sidecar) => inBlock(sidecar, 'Proxy', checkProxy)),
      ]),
      ...inEach(service, 'Checks', (check) => checkCheck(check, service, group)),
    ]),
    ...inEach(group, 'Tasks', (task) => checkProxyTask(task, group)),
  ];
}

function checkRole(connect: Connect, service: Service, group: TaskGroup): Finding[] {
  if ([connect.Native, connect.SidecarService, connect.Gateway].filter(Boolean).length !== 1) {
    return [error('Consul Connect must be exclusively native, make use of a sidecar, or represent a Gateway')];
  }
  const { Name, PortLabel, TaskName } = service;
  const role = roleOf(connect);
  return [
    role === 'proxy' &&
      /\p{Lu}/u.test(Name) &&
      error(`Consul Connect service name ${quote(Name)} must not contain uppercase characters`),
    role === 'mesh' &&
      connect.Gateway?.Mesh &&
      !PortLabel &&
      error('service.port must be set for mesh gateway service'),
    connect.SidecarTask?.LogConfig.Disabled &&
      warning('"disabled" has no effect in the logs of a sidecar_task', 'SidecarTask', 'LogConfig', 'Disabled'),
    ...(role === 'native'
      ? [
          !PortLabel && error('A Connect Native service requires setting the port'),
          !TaskName && error('A Connect Native service requires setting the task'),
          TaskName &&
            !group.Tasks.some((task) => task.Name === TaskName) &&
            error(`task ${quote(TaskName)}, named by this Connect Native service, does not exist`),
          connect.SidecarTask && warning('sidecar_task has no effect: a native service has no proxy', 'SidecarTask'),
        ]
      : [checkNetworkMode(group, role === 'proxy' ? ['bridge'] : ['bridge', 'host'])]),
  ];
}

function checkNetworkMode({ Networks }: TaskGroup, modes: readonly string[]): Finding {
  const wanted = `${modes.map(quote).join(', ')} or "cni/..."`;
  const [network, ...others] = Networks ?? [];
  if (!network || others.length > 0) {
    return error(`Consul Connect needs exactly one network, of mode ${wanted}; the group has ${Networks?.length ?? 0}`);
  }
  const fits = modes.includes(network.Mode) || network.Mode.startsWith('cni/');
  return !fits && error(`invalid network mode for Consul Connect: ${quote(network.Mode)} (must be ${wanted})`);
}

function checkCheck(check: Check, service: Service, { Networks }: TaskGroup): Finding[] {
  const hasSidecar = !!service.Connect?.SidecarService;
  return [
    hasSidecar && check.Type === 'tcp' && error('tcp checks are not valid for Connect enabled services', 'Type'),
    check.Expose && !hasSidecar && error('an exposed check requires a Connect sidecar_service', 'Expose'),
    check.Expose &&
      !['http', 'grpc'].includes(check.Type.toLowerCase()) &&
      error('expose may only be set on HTTP or gRPC checks', 'Expose'),
    hasSidecar &&
      isExposed(check) &&
      localPortOf(service, Networks?.[0]) === undefined &&
      error(
        "unable to determine local service port for an exposed check: the service's port must be a number or a static port",
        'Expose',
      ),
  ];
}

const isUint16 = (text: string): boolean => /^\d+$/.test(text) && Number(text) < 2 ** 16;

const isCidr = (text: string): boolean =>
  ipaddr.isValidCIDR(text) &&
  !/\/0\d/.test(text) &&
  (text.includes(':') || ipaddr.IPv4.isValidFourPartDecimal(text.replace(/\/.*/, '')));

function checkTransparentProxy(proxy: NonNullable<SidecarProxy['TransparentProxy']>, group: TaskGroup): Finding[] {
  const network = group.Networks?.[0];
  const isStaticPort = (label: string): boolean => !!network?.ReservedPorts?.some(({ Label }) => Label === label);
  return [
    proxy.UID !== '' && !isUint16(proxy.UID) && error(`invalid user ID ${quote(proxy.UID)}`, 'UID'),
    ...inEach(proxy, 'ExcludeUIDs', (uid) => [!isUint16(uid) && error(`invalid user ID ${quote(uid)}`)]),
    ...inEach(proxy, 'ExcludeOutboundCIDRs', (cidr) => [
      !isCidr(cidr) && error(`${quote(cidr)} is not a network prefix, such as "10.0.0.0/8"`),
    ]),
    ...inEach(proxy, 'ExcludeInboundPorts', (port) => [
      !isUint16(port) &&
        !isStaticPort(port) &&
        error(`transparent proxy port ${quote(port)} must be numeric or the label of a static port`),
    ]),
    network?.DNS && !proxy.NoDNS && error('transparent proxy cannot be used with network.dns unless no_dns=true'),
    (group.Services ?? []).filter(({ Connect }) => Connect).length > 1 &&
      error('transparent proxy requires that the group has only one connect block'),
  ];
}

function checkProxyTask({ Kind, Leader, Services }: Task, group: TaskGroup): Finding[] {
  const name = /^connect-proxy:(.+)/.exec(Kind)?.[1];
  if (name === undefined) return [];
  return [
    Leader && error('Connect proxy task must not have leader set', 'Leader'),
    Services && error('Connect proxy task must not have a service block', 'Services'),
    !group.Services?.some(({ Name, Connect }) => Name === name && Connect?.SidecarService) &&
      error(`Connect proxy service name (${quote(name)}) not found in the group's Connect services`, 'Kind'),
  ];
}
