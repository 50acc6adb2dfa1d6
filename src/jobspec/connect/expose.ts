// A check with `expose = true` reaches its service through the sidecar, on a path and a port set aside for it.

import { createHash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { formatDuration } from '../../base/time.ts';
import { withDefaults } from '../defaults.ts';
import { sidecarProxy } from '../schema/connect.ts';
import type { Check, Network, Service } from '../types.ts';

export const isExposed = ({ Expose, Type, Path }: Check): boolean =>
  Expose && ['http', 'grpc'].includes(Type.toLowerCase()) && Path.startsWith('/');

/** The port that the service itself listens on, if that is known before placement. */
export function localPortOf({ PortLabel }: Service, network: Network | undefined): number | undefined {
  const reserved = network?.ReservedPorts?.find(({ Label }) => Label === PortLabel);
  if (reserved) return reserved.Value;
  return /^\+?0*[1-9]\d*$/.test(PortLabel) ? Number(PortLabel) : undefined;
}

/** The label ends in a digest of the check. It is Nomad's, so that one job has the same ports in both. */
function portLabelFor(service: Service, check: Check, index: number): string {
  const headers = Object.entries(check.Header ?? {}).map(([name, values]) => name + (values ?? []).join(''));
  const counted = (name: string, count: number): string => (count ? `${name}:${count}` : '');
  const parts = [
    [`${service.Name}_${index}`, check.Name, check.Type, check.Command, ...(check.Args ?? [])],
    [check.Path, check.Protocol, formatDuration(check.Interval), formatDuration(check.Timeout)],
    [check.Method, check.Body, check.OnUpdate, check.Notes, check.TLSSkipVerify ? 'true' : '', check.TLSServerName],
    [...headers.sort(), check.AddressMode, check.GRPCService, check.GRPCUseTLS ? 'true' : ''],
    [counted('success', check.SuccessBeforePassing), counted('failures', check.FailuresBeforeCritical)],
    [counted('failures-before-warning', check.FailuresBeforeWarning)],
  ];
  return `svc_${service.Name}_ck_${createHash('sha1').update(parts.flat().join('')).digest('hex').slice(0, 6)}`;
}

/** Also gives the labels of the ports that the group must gain. */
export function withExposedChecks(service: Service, network: Network): { service: Service; labels: string[] } {
  const { Connect: connect, Checks: given } = service;
  if (!connect?.SidecarService || !given?.some(isExposed)) return { service, labels: [] };
  const checks = given.map((check, index) =>
    isExposed(check) && !check.PortLabel ? { ...check, PortLabel: portLabelFor(service, check, index) } : check,
  );
  const proxy = connect.SidecarService.Proxy ?? withDefaults(sidecarProxy, {});
  const paths = [...(proxy.Expose?.Paths ?? [])];
  for (const { Path, Protocol, PortLabel } of checks.filter(isExposed)) {
    const path = { Path, Protocol, LocalPathPort: localPortOf(service, network) ?? 0, ListenerPort: PortLabel };
    if (!paths.some((each) => isDeepStrictEqual(each, path))) paths.push(path);
  }
  const SidecarService = { ...connect.SidecarService, Proxy: { ...proxy, Expose: { Paths: paths } } };
  return {
    service: { ...service, Checks: checks, Connect: { ...connect, SidecarService } },
    labels: checks.filter((check, index) => check !== given[index]).map(({ PortLabel }) => PortLabel),
  };
}
