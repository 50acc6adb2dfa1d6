import { attr, block, byLabel, label, many, one, unstored } from '../fields.ts';
import { bool, duration, freeform, integer, integerIn, text, textList, textMap } from '../kinds.ts';
import { oneOf } from '../rules.ts';

const bindAddress = block({
  Name: unstored(label()),
  Address: attr('address', text),
  Port: attr('port', integer),
});

export const gatewayProxy = block({
  ConnectTimeout: attr('connect_timeout', duration, { default: null, diffAs: 'duration if both exist' }),
  EnvoyGatewayBindTaggedAddresses: attr('envoy_gateway_bind_tagged_addresses', bool),
  EnvoyGatewayBindAddresses: byLabel('envoy_gateway_bind_addresses', bindAddress, {
    asText: ({ Address, Port }) => `${Address}:${Port}`,
  }),
  EnvoyGatewayNoDefaultBind: attr('envoy_gateway_no_default_bind', bool),
  EnvoyDNSDiscoveryType: attr('envoy_dns_discovery_type', text, {
    check: oneOf(['STRICT_DNS', 'LOGICAL_DNS', ''], 'Invalid Envoy DNS discovery type'),
  }),
  Config: attr('config', freeform),
});

const sds = block({
  ClusterName: attr('cluster_name', text),
  CertResource: attr('cert_resource', text),
});

const tls = block({
  Enabled: attr('enabled', bool),
  TLSMinVersion: attr('tls_min_version', text),
  TLSMaxVersion: attr('tls_max_version', text),
  CipherSuites: attr('cipher_suites', textList),
  SDS: one('sds', sds),
});

const headerChanges = block({
  Add: attr('add', textMap),
  Set: attr('set', textMap),
  Remove: attr('remove', textList),
});

const limit = (name: string) => attr(name, integerIn(0, 2 ** 32 - 1), { default: null });

const ingressService = block({
  Name: attr('name', text),
  Hosts: attr('hosts', textList),
  TLS: one('tls', tls),
  RequestHeaders: one('request_headers', headerChanges),
  ResponseHeaders: one('response_headers', headerChanges),
  MaxConnections: limit('max_connections'),
  MaxPendingRequests: limit('max_pending_requests'),
  MaxConcurrentRequests: limit('max_concurrent_requests'),
});

const listener = block({
  Port: attr('port', integer),
  Protocol: attr('protocol', text, {
    ifEmpty: 'tcp',
    check: oneOf(['tcp', 'http', 'http2', 'grpc'], 'Invalid Consul Ingress Listener protocol'),
  }),
  Services: many('service', ingressService, { diff: 'ConsulIngressService', matchBy: ['Name'], lastPer: 'Name' }),
});

const ENDPOINT = ['Port', 'Protocol'];

const ingress = block({
  TLS: one('tls', tls),
  Listeners: many('listener', listener, { diff: 'Listener', matchBy: [ENDPOINT], lastPer: ENDPOINT }),
});

const linkedService = block({
  Name: attr('name', text),
  CAFile: attr('ca_file', text),
  CertFile: attr('cert_file', text),
  KeyFile: attr('key_file', text),
  SNI: attr('sni', text),
});

export const gateway = block({
  Proxy: one('proxy', gatewayProxy),
  Ingress: one('ingress', ingress),
  Terminating: one(
    'terminating',
    block({ Services: many('service', linkedService, { diff: 'Service', matchBy: ['Name'], lastPer: 'Name' }) }),
  ),
  Mesh: one('mesh', block({})),
});
