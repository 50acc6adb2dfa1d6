import { SECOND } from '../../base/time.ts';
import { API_ONLY, attr, block, many, one, unstored } from '../fields.ts';
import { bool, duration, freeform, integer, integerIn, listOf, text, textList, textMap } from '../kinds.ts';
import { identity } from './credentials.ts';
import { gateway } from './gateway.ts';
import { logs, resources } from './resources.ts';
import { volumeMount } from './storage.ts';

const portNumber = integerIn(0, 65535);

const exposedPath = block({
  Path: attr('path', text),
  Protocol: attr('protocol', text),
  LocalPathPort: attr('local_path_port', integer),
  ListenerPort: attr('listener_port', text),
});

const expose = block({
  Paths: many('path', exposedPath),
  /** An older name of `Paths`. */
  Path: unstored(many(API_ONLY, exposedPath)),
});

const upstream = block({
  DestinationName: attr('destination_name', text),
  DestinationNamespace: attr('destination_namespace', text),
  DestinationPeer: attr('destination_peer', text),
  DestinationPartition: attr('destination_partition', text),
  DestinationType: attr('destination_type', text),
  LocalBindPort: attr('local_bind_port', integer),
  Datacenter: attr('datacenter', text),
  LocalBindAddress: attr('local_bind_address', text),
  LocalBindSocketPath: attr('local_bind_socket_path', text),
  LocalBindSocketMode: attr('local_bind_socket_mode', text),
  MeshGateway: one('mesh_gateway', block({ Mode: attr('mode', text) }), { always: true, unlistedIfBlank: true }),
  Config: attr('config', freeform, { diff: false }),
});

const transparentProxy = block({
  UID: attr('uid', text),
  OutboundPort: attr('outbound_port', portNumber),
  ExcludeInboundPorts: attr('exclude_inbound_ports', textList, { diffAs: 'set' }),
  ExcludeOutboundPorts: attr('exclude_outbound_ports', listOf(portNumber), { diffAs: 'set' }),
  ExcludeOutboundCIDRs: attr('exclude_outbound_cidrs', textList, { diffAs: 'set' }),
  ExcludeUIDs: attr('exclude_uids', textList, { diffAs: 'set' }),
  NoDNS: attr('no_dns', bool),
});

const DESTINATION = ['DestinationName', 'Datacenter'];

export const sidecarProxy = block({
  LocalServiceAddress: attr('local_service_address', text),
  LocalServicePort: attr('local_service_port', integer),
  Expose: one('expose', expose),
  /** An older name of `Expose`. */
  ExposeConfig: unstored(one(API_ONLY, expose)),
  Upstreams: many('upstreams', upstream, {
    diff: 'ConsulUpstreams',
    matchBy: [DESTINATION],
    lastPer: DESTINATION,
  }),
  TransparentProxy: one('transparent_proxy', transparentProxy, { listedIfUnchanged: true }),
  Config: attr('config', freeform),
});

const sidecarService = block({
  Tags: attr('tags', textList, { diff: false }),
  Port: attr('port', text, { replaces: true }),
  Proxy: one('proxy', sidecarProxy, { replaces: true, diff: 'ConsulProxy' }),
  DisableDefaultTCPCheck: attr('disable_default_tcp_check', bool),
  Meta: attr('meta', textMap),
});

const sidecarTask = block({
  Name: attr('name', text),
  Driver: attr('driver', text),
  User: attr('user', text),
  Config: attr('config', freeform),
  Env: attr('env', textMap),
  Resources: one('resources', resources, { always: true }),
  Meta: attr('meta', textMap),
  KillTimeout: attr('kill_timeout', duration, { default: 5 * SECOND, diff: false }),
  LogConfig: one('logs', logs, { always: true }),
  ShutdownDelay: attr('shutdown_delay', duration, { default: 0, diff: false }),
  KillSignal: attr('kill_signal', text),
  VolumeMounts: many('volume_mount', volumeMount, { diff: 'VolumeMount', matchBy: ['Volume'] }),
  Identities: many('identity', identity, { diff: 'Identity', matchBy: ['Name'] }),
});

export const connect = block({
  Native: attr('native', bool, { replaces: true }),
  Gateway: one('gateway', gateway, { replaces: true }),
  SidecarService: one('sidecar_service', sidecarService),
  SidecarTask: one('sidecar_task', sidecarTask, { replaces: true, checkedElsewhere: true, withoutContext: true }),
});
