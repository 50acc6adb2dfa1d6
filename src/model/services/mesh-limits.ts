// What a job asks of Consul's mesh or of Envoy, and does not get from the built-in proxy. The job runs without it.

import { isDeepStrictEqual } from 'node:util';
import { defaultProxyTask } from '../../jobspec/connect/proxy-task.ts';
import { isProxyOf } from '../../jobspec/connect/roles.ts';
import type { Connect, Gateway, Job, Service, TaskGroup } from '../../jobspec/types.ts';

type SidecarProxy = NonNullable<NonNullable<Connect['SidecarService']>['Proxy']>;
type Upstream = NonNullable<SidecarProxy['Upstreams']>[number];
type Ingress = NonNullable<Gateway['Ingress']>;

/** A setting, and what happens instead. False or empty where the job does not have it. */
type Limit = string | false | null | undefined;

/** The keys of each free-form `config` that are carried out. `protocol` changes nothing in what the service gets. */
const SIDECAR_KEYS = ['protocol', 'bind_address', 'bind_port', 'local_connect_timeout_ms'];
const UPSTREAM_KEYS = ['protocol', 'connect_timeout_ms'];

const ONE_MESH = 'has no effect: all local services are in one mesh, and are found by name alone';
const NO_ENVOY = 'has no effect: the built-in proxy runs in place of Envoy';

export const meshWarnings = (job: Job): string[] => [
  ...new Set(
    job.TaskGroups.flatMap((group) =>
      (group.Services ?? []).flatMap((service) =>
        ofService(service, group).flatMap((limit) => (limit ? `Connect service "${service.Name}": ${limit}` : [])),
      ),
    ),
  ),
];

function ofService(service: Service, group: TaskGroup): Limit[] {
  const { Native, SidecarService, Gateway } = service.Connect ?? {};
  return [
    Native && 'native gets no certificates and no Consul API: there is no mutual TLS, and callers send plain TCP',
    ...(SidecarService?.Proxy ? ofSidecar(SidecarService.Proxy) : []),
    ...(Gateway ? ofGateway(Gateway) : []),
    ...ofProxyTask(service, group),
  ];
}

const ofSidecar = ({ Config, Upstreams, TransparentProxy }: SidecarProxy): Limit[] => [
  TransparentProxy &&
    'transparent_proxy needs the consul-cni plugin, which no local node has, so the group cannot be placed. Name its upstreams instead',
  ...ofConfig('proxy', Config, SIDECAR_KEYS),
  ...(Upstreams ?? []).flatMap(ofUpstream),
];

function ofUpstream(upstream: Upstream): Limit[] {
  const name = `upstream "${upstream.DestinationName}"`;
  const elsewhere = {
    datacenter: upstream.Datacenter,
    destination_peer: upstream.DestinationPeer,
    destination_partition: unless('default', upstream.DestinationPartition),
    destination_namespace: unless('default', upstream.DestinationNamespace),
    destination_type: unless('service', upstream.DestinationType),
    mesh_gateway: unless('none', upstream.MeshGateway.Mode),
  };
  return [
    ...Object.entries(elsewhere).map(([key, value]) => value && `${key} of ${name} ${ONE_MESH}`),
    ...ofConfig(name, upstream.Config, UPSTREAM_KEYS),
  ];
}

const unless = (usual: string, value: string): string => (value === usual ? '' : value);

const ofConfig = (owner: string, config: object | null | undefined, known: readonly string[]): Limit[] =>
  Object.keys(config ?? {}).map((key) => !known.includes(key) && `config "${key}" of ${owner} ${NO_ENVOY}`);

const ofGateway = ({ Proxy: proxy, Ingress, Mesh }: Gateway): Limit[] => [
  Mesh && 'a mesh gateway listens but carries nothing: there is no other datacenter or peer',
  proxy?.EnvoyDNSDiscoveryType && `envoy_dns_discovery_type ${NO_ENVOY}`,
  ...ofConfig('proxy', proxy?.Config, []),
  ...(Ingress ? ofIngress(Ingress) : []),
];

function ofIngress({ TLS, Listeners }: Ingress): Limit[] {
  const services = (Listeners ?? []).flatMap(({ Services }) => Services ?? []);
  const settings = [TLS, ...services.map((service) => service.TLS)];
  return [
    settings.some((tls) => tls?.Enabled) && 'tls has no effect: there are no certificates, so listeners are plain',
    settings.some((tls) => tls?.SDS) && 'sds has no effect: no certificates are fetched, so listeners are plain',
    ...services.flatMap(({ Name, MaxConnections, MaxPendingRequests, MaxConcurrentRequests }) =>
      Object.entries({
        max_connections: MaxConnections,
        max_pending_requests: MaxPendingRequests,
        max_concurrent_requests: MaxConcurrentRequests,
      }).map(([key, limit]) => Boolean(limit) && `${key} of ingress service "${Name}" ${NO_ENVOY}`),
    ),
  ];
}

/** It looks at the task, which a job may have written itself and given a `kind`. */
function ofProxyTask(service: Service, group: TaskGroup): Limit[] {
  const task = group.Tasks.find((each) => isProxyOf(service, each));
  if (!task) return [];
  const usual = defaultProxyTask(service, group);
  const options = Object.entries(task.Config ?? {}).filter(
    ([key, value]) => !isDeepStrictEqual(value, usual.Config?.[key]),
  );
  const ignored = [
    ...(['docker', 'podman'].includes(task.Driver) ? [] : ['driver']),
    ...(task.User ? ['user'] : []),
    ...(task.Env ? ['env'] : []),
    ...options.map(([key]) => `config "${key}"`),
  ];
  return ignored.map((setting) => `${setting} of task "${task.Name}" ${NO_ENVOY}`);
}
