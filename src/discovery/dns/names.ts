// What a name under `.consul` asks for.

import ipaddr from 'ipaddr.js';

export interface ServiceLookup {
  readonly kind: 'service' | 'connect' | 'ingress';
  readonly name: string;
  readonly tag?: string | undefined;
}

export type Lookup =
  | ServiceLookup
  | { readonly kind: 'node'; readonly name: string }
  | { readonly kind: 'addr'; readonly address: string };

/** There is one catalog, so it answers for whichever datacenter a job's own site had. */
const KIND_AND_SUBJECT = /^(.+)\.(service|connect|ingress|node|addr)(?:\.[^.]+)?\.consul$/;
/** RFC 2782's form, in which `service` may be left out. */
const UNDERSCORED = /^_([^.]+)\._([^.]+)(?:\.service)?(?:\.[^.]+)?\.consul$/;

/** Undefined for a name that has no meaning. All that it gives is in lower case. */
export function lookupOf(written: string): Lookup | undefined {
  const whole = written.toLowerCase();
  const [, service, protocolOrTag] = UNDERSCORED.exec(whole) ?? [];
  if (service) return { kind: 'service', name: service, tag: protocolOrTag === 'tcp' ? undefined : protocolOrTag };
  const [, subject = '', kind] = KIND_AND_SUBJECT.exec(whole) ?? [];
  switch (kind) {
    case 'node':
      return { kind, name: subject };
    case 'addr':
      if (!/^([\da-f]{8}|[\da-f]{32})$/.test(subject)) return undefined;
      return { kind, address: ipaddr.fromByteArray([...Buffer.from(subject, 'hex')]).toString() };
    case 'service':
    case 'connect':
    case 'ingress': {
      // A tag may hold dots, and a service's name may not.
      const dot = subject.lastIndexOf('.');
      return { kind, name: subject.slice(dot + 1), tag: dot < 0 ? undefined : subject.slice(0, dot) };
    }
    default:
      return undefined;
  }
}

/** An SRV record's target has to be a name, so this one spells out an IP address. */
export const nameOfAddress = (address: string, datacenter: string): string =>
  [Buffer.from(ipaddr.parse(address).toByteArray()).toString('hex'), 'addr', asLabel(datacenter), 'consul'].join('.');

const asLabel = (text: string): string => text.replace(/[^\w-]/g, '-').slice(0, 63);
