import { isIP } from 'node:net';
import { StartFailure } from '../task/start-failure.ts';
import type { Holder } from './holders.ts';

/** Docker's word for the host's end of the bridge. */
const HOST_GATEWAY = 'host-gateway';

const WELL_KNOWN = [
  '127.0.0.1 localhost',
  '::1 localhost ip6-localhost ip6-loopback',
  'fe00::0 ip6-localnet',
  'ff00::0 ip6-mcastprefix',
  'ff02::1 ip6-allnodes',
  'ff02::2 ip6-allrouters',
];

export interface ExtraHost {
  readonly name: string;
  readonly address: string;
}

/** Reads one of a task's `extra_hosts`. */
export function parseExtraHost(entry: string): ExtraHost {
  const [, name, address = ''] = /^([^\s:=#]+)[:=]\[?(\S+?)\]?$/.exec(entry) ?? [];
  if (name && (isIP(address) || address === HOST_GATEWAY)) return { name, address };
  throw new StartFailure('validation', `extra_hosts has ${JSON.stringify(entry)}, which is not NAME:IP`);
}

/** The `/etc/hosts` that a group's tasks share. */
export function hostsText({ address, gateway, hostname }: Holder, extras: readonly ExtraHost[]): string {
  const lines = extras.flatMap((extra) => {
    const ip = extra.address === HOST_GATEWAY ? gateway : extra.address;
    return ip ? `${ip} ${extra.name}` : [];
  });
  return [...WELL_KNOWN, `${address || '127.0.0.1'} ${hostname}`, ...new Set(lines), ''].join('\n');
}
