// The settings of the TCP listeners: where they are, their TLS and their limits.

import { isIP } from 'node:net';
import { resolve } from 'node:path';
import { MILLISECOND } from '../../base/time.ts';
import { attr, type Block, block, type Field, one, type Stored } from '../../jobspec/fields.ts';
import { bool, duration, integerIn, natural, text } from '../../jobspec/kinds.ts';
import { must, oneOf } from '../../jobspec/rules.ts';
import { error, type Finding } from '../../jobspec/validation/finding.ts';
import { DEFAULT_LIMITS, type Limits } from '../listeners/connection-limits.ts';
import { CIPHER_SUITES, type TlsSettings } from '../listeners/tls.ts';

export const ONE_MACHINE = 'nomadish is one agent on one machine.';
const ignored = { ignored: ONE_MACHINE };

const CONSUL_PORT = 8500;
const CONSUL_DNS_PORT = 8600;
/** As in Consul's own configuration. */
const OFF = -1;

const port = integerIn(1, 65535);
const portOrOff = (name: string, usual: number) =>
  attr(name, integerIn(OFF, 65535), {
    default: usual,
    check: must((number) => number !== 0, `${name} must be a port, or ${OFF} to turn it off`),
  });
const address = (name: string) =>
  attr(name, text, { check: must((ip) => ip === '' || isIP(ip) !== 0, `${name} must be an IP address`) });
const suitesIn = (list: string): string[] => list.match(/[^\s,]+/g) ?? [];

const tls = block({
  isOn: attr('http', bool),
  caFile: attr('ca_file', text),
  certificateFile: attr('cert_file', text),
  keyFile: attr('key_file', text),
  verifiesClients: attr('verify_https_client', bool),
  oldestVersion: attr('tls_min_version', text, {
    ifEmpty: 'tls12',
    check: oneOf(['tls12', 'tls13'], 'Unsupported tls_min_version'),
  }),
  cipherSuites: attr('tls_cipher_suites', text, {
    check: (list) =>
      suitesIn(list)
        .map(oneOf([...CIPHER_SUITES.keys()], 'Unsupported cipher suite'))
        .find(Boolean),
  }),
  prefersOwnSuites: attr('tls_prefer_server_cipher_suites', bool, { ignored: 'They are always preferred.' }),
  rpc: attr('rpc', bool, ignored),
  rpcUpgradeMode: attr('rpc_upgrade_mode', bool, ignored),
  verifiesServers: attr('verify_server_hostname', bool, ignored),
});

const limits = block({
  handshake: attr('https_handshake_timeout', duration, {
    default: DEFAULT_LIMITS.handshakeMs * MILLISECOND,
    check: must((length) => length > 0, 'https_handshake_timeout must be longer than zero'),
  }),
  perClient: attr('http_max_conns_per_client', natural, { default: DEFAULT_LIMITS.connectionsPerClient }),
  rpcHandshake: attr('rpc_handshake_timeout', duration, ignored),
  rpcPerClient: attr('rpc_max_conns_per_client', natural, ignored),
});

/** Nomad has three listeners, and we have the first. */
const forHttp = <Http extends Field>(http: Http) => ({
  http,
  rpc: attr('rpc', text, ignored),
  serf: attr('serf', text, ignored),
});

export const listenerFields = {
  bindAddress: address('bind_addr'),
  addresses: one('addresses', block({ ...forHttp(address('http')), consul: address('consul') }), { always: true }),
  ports: one(
    'ports',
    block({
      http: attr('http', port, { default: null }),
      consul: portOrOff('consul', CONSUL_PORT),
      dns: portOrOff('dns', CONSUL_DNS_PORT),
      rpc: attr('rpc', port, ignored),
      serf: attr('serf', port, ignored),
    }),
    { always: true },
  ),
  advertise: one(
    'advertise',
    block(
      forHttp(
        attr('http', text, {
          check: must(
            (name) => isIP(name) !== 0 || /^(([\w.-]+|\[[\da-f:]+])(:\d+)?)?$/i.test(name),
            'http must be a host name or an IP address, with or without a port',
          ),
        }),
      ),
    ),
    { always: true },
  ),
  tls: one('tls', tls, { always: true }),
  limits: one('limits', limits, { always: true }),
};

type ListenerFile = Stored<Block<typeof listenerFields>> & {
  readonly acl: { readonly enabled: boolean | null };
};

export interface ListenerSettings {
  readonly host: string;
  /** How other machines reach it, if that is not `host`. */
  readonly advertised: { readonly host: string; readonly port: number | undefined } | undefined;
  readonly hasAcls: boolean;
  readonly tls: TlsSettings | undefined;
  readonly limits: Limits;
}

/** Of the listeners for Consul's catalog API and its DNS. */
export interface ConsulSettings {
  /** In place of loopback and the nodes' addresses. */
  readonly host: string | undefined;
  readonly port: number;
  /** Undefined if DNS alone is turned off. */
  readonly dnsPort: number | undefined;
}

export const isLoopback = (ip: string): boolean => (isIP(ip) === 4 ? ip.startsWith('127.') : /^[0:]*:0*1$/.test(ip));

const hostOf = (file: ListenerFile): string => file.addresses.http || file.bindAddress || '127.0.0.1';

export function checkListener(file: ListenerFile): Finding[] {
  const { isOn, caFile, certificateFile, keyFile, verifiesClients } = file.tls;
  const host = hostOf(file);
  return [
    file.acl.enabled === false &&
      !isLoopback(host) &&
      error(
        `Without ACLs, whoever reaches ${host} could start programs as you. Turn them on, or bind to 127.0.0.1`,
        'acl',
        'enabled',
      ),
    isOn && !(certificateFile && keyFile) && error('TLS needs a cert_file and a key_file', 'tls', 'isOn'),
    verifiesClients && !isOn && error('verify_https_client needs http = true', 'tls', 'verifiesClients'),
    verifiesClients && !caFile && error('verify_https_client needs a ca_file', 'tls', 'verifiesClients'),
  ];
}

export const listenerSettings = (file: ListenerFile): ListenerSettings => ({
  host: hostOf(file),
  advertised: file.advertise.http ? advertisedAs(file.advertise.http) : undefined,
  hasAcls: file.acl.enabled !== false,
  tls: file.tls.isOn ? tlsSettings(file.tls) : undefined,
  limits: {
    ...DEFAULT_LIMITS,
    handshakeMs: Math.ceil(file.limits.handshake / MILLISECOND),
    connectionsPerClient: file.limits.perClient || Number.POSITIVE_INFINITY,
  },
});

export const consulSettings = ({ addresses, ports }: ListenerFile): ConsulSettings | undefined =>
  ports.consul === OFF
    ? undefined
    : { host: addresses.consul || undefined, port: ports.consul, dnsPort: ports.dns === OFF ? undefined : ports.dns };

function advertisedAs(name: string): ListenerSettings['advertised'] {
  const [, host = name, port] = isIP(name) ? [] : (/^\[?(.*?)]?(?::(\d+))?$/.exec(name) ?? []);
  return { host: host.toLowerCase(), port: Number(port) || undefined };
}

const tlsSettings = (file: Stored<typeof tls>): TlsSettings => ({
  caFile: file.caFile ? resolve(file.caFile) : undefined,
  certificateFile: resolve(file.certificateFile),
  keyFile: resolve(file.keyFile),
  verifiesClients: file.verifiesClients,
  minVersion: file.oldestVersion === 'tls13' ? 'TLSv1.3' : 'TLSv1.2',
  cipherSuites: suitesIn(file.cipherSuites),
});
