import type { TaskGroup } from '../../jobspec/types.ts';
import type { StringMap } from '../../model/record.ts';
import { addressOf } from '../proxy/plan.ts';

const LOOPBACK = '127.0.0.1';
const INCLUDING_LOOPBACK = ['', '0.0.0.0', '::'];

/** As in Nomad, a name with dashes is there both as it is and as an identifier. A Unix socket has none. */
export function upstreamVariables({ Services }: TaskGroup): StringMap {
  const upstreams = (Services ?? []).flatMap(({ Connect }) => Connect?.SidecarService?.Proxy?.Upstreams ?? []);
  const variables = upstreams.flatMap(({ DestinationName, LocalBindAddress, LocalBindPort: port }) => {
    if (!port) return [];
    const host = INCLUDING_LOOPBACK.includes(LocalBindAddress) ? LOOPBACK : LocalBindAddress;
    return [DestinationName, DestinationName.replace(/[^\w.]/g, '_')].flatMap((name) => [
      [`NOMAD_UPSTREAM_IP_${name}`, host],
      [`NOMAD_UPSTREAM_PORT_${name}`, String(port)],
      [`NOMAD_UPSTREAM_ADDR_${name}`, addressOf({ host, port })],
    ]);
  });
  return Object.fromEntries(variables);
}
