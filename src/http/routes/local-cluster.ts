import { UserError } from '../../base/errors.ts';
import { bool, natural, text, textList, textMap } from '../../jobspec/kinds.ts';
import {
  type AgentEnvironment,
  type AgentStatus,
  LOCAL_ROUTES,
  type Succession,
  type Successor,
} from '../../model/cluster/local-cluster.ts';
import type { LocalNode, NodeChoices, StopChoices } from '../../model/nodes/local-node.ts';
import type { Site, SiteAdditions } from '../../model/nodes/site.ts';
import { DEFAULT_NAMESPACE } from '../../model/record.ts';
import type { JsonFields } from '../json-fields.ts';
import { ownersSocket } from '../needs.ts';
import { type Route, route } from '../route.ts';
import type { Snapshots } from './snapshots.ts';

/** What only the agent can do, since it holds the nodes and the listeners. */
export interface ClusterControl extends Snapshots {
  status(): AgentStatus;
  environment(): Promise<AgentEnvironment>;
  /** Makes sure of at least this many nodes, and moves the TCP listener to this port. */
  provide(wanted: { readonly nodes?: number; readonly port?: number }): Promise<void>;
  nodes(): LocalNode[];
  /** What is not chosen is as on the node `likeId`, if one is given. */
  addNode(choices: NodeChoices, likeId: string | undefined): Promise<LocalNode>;
  stopNode(nodeId: string, choices: StopChoices): Promise<LocalNode>;
  startNode(nodeId: string): Promise<void>;
  removeNode(nodeId: string, signal: AbortSignal): Promise<void>;
  site(): Site;
  /** Resolves once the new nodes are ready. */
  addToSite(additions: SiteAdditions): Promise<void>;
  /** Resolves once every task has stopped. The agent then ends. */
  shutDown(): Promise<void>;
  /** If it is to make way, the agent then ends, and leaves its tasks running. */
  considerSuccessor(successor: Successor): Succession;
}

export const localClusterRoutes = (control: ClusterControl): Route[] => [
  route(`GET ${LOCAL_ROUTES}/agent`, ownersSocket, () => ({ json: control.status() })),
  route(`GET ${LOCAL_ROUTES}/environment`, ownersSocket, async () => ({ json: await control.environment() })),
  route(`PUT ${LOCAL_ROUTES}/agent`, ownersSocket, async (request) => {
    const body = await request.optionalBody();
    await control.provide({
      nodes: body.read('Nodes', natural) || undefined,
      port: body.read('Port', natural) || undefined,
    });
    return { json: control.status() };
  }),
  route(`DELETE ${LOCAL_ROUTES}/agent`, ownersSocket, async () => {
    const json = control.status();
    await control.shutDown();
    return { json };
  }),
  route(`PUT ${LOCAL_ROUTES}/successor`, ownersSocket, async (request) => {
    const body = await request.optionalBody();
    const successor = { Version: body.read('Version', text), Command: body.read('Command', textList) ?? [] };
    return { json: control.considerSuccessor(successor) };
  }),
  route(`GET ${LOCAL_ROUTES}/site`, ownersSocket, () => ({ json: control.site() })),
  route(`PUT ${LOCAL_ROUTES}/site`, ownersSocket, async (request) => {
    await control.addToSite(siteAdditions(await request.optionalBody()));
    return { json: control.site() };
  }),
  route(`GET ${LOCAL_ROUTES}/nodes`, ownersSocket, () => ({ json: control.nodes() })),
  route(`PUT ${LOCAL_ROUTES}/nodes`, ownersSocket, async (request) => {
    const body = await request.optionalBody();
    return { json: await control.addNode(nodeChoices(body), body.read('Like', text) || undefined) };
  }),
  route(`PUT ${LOCAL_ROUTES}/node/:id/stop`, ownersSocket, async (request) => ({
    json: await control.stopNode(request.id, {
      KeepsTasks: (await request.optionalBody()).read('KeepsTasks', bool) ?? false,
    }),
  })),
  route(`PUT ${LOCAL_ROUTES}/node/:id/start`, ownersSocket, async ({ id }) => {
    await control.startNode(id);
    return { json: null };
  }),
  route(`DELETE ${LOCAL_ROUTES}/node/:id`, ownersSocket, async ({ id, signal }) => {
    await control.removeNode(id, signal);
    return { json: null };
  }),
];

/** Tasks can take long to stop. A change accepted meanwhile would be answered as done, and then not be carried out. */
export function closedWhen(isGoingDown: () => boolean, open: Route): Route {
  const isShutDown = open.method === 'DELETE' && open.path === `${LOCAL_ROUTES}/agent`;
  if (open.method === 'GET' || isShutDown || open.path === `${LOCAL_ROUTES}/successor`) return open;
  const handle: Route['handle'] = (request, server) => {
    if (!isGoingDown()) return open.handle(request, server);
    throw new UserError('The local cluster is going down, so nothing was changed.', {
      code: 'unavailable',
      next: 'Wait for that with "nomadish cluster down", then start it with "nomadish cluster up".',
    });
  };
  return { ...open, handle };
}

/** Once a restore is accepted, the state in hand is no longer the cluster's, even to read. */
export const closedForRestore = (isRestoring: () => boolean, open: Route): Route => ({
  ...open,
  handle(request, server) {
    if (!isRestoring()) return open.handle(request, server);
    throw new UserError('The cluster is being restored from a snapshot.', {
      code: 'unavailable',
      next: 'Try again in a moment.',
    });
  },
});

const nodeChoices = (body: JsonFields): NodeChoices => ({
  ID: body.read('ID', text) || undefined,
  Name: body.read('Name', text) || undefined,
  Datacenter: body.read('Datacenter', text) || undefined,
  NodeClass: body.read('NodeClass', text) || undefined,
  NodePool: body.read('NodePool', text) || undefined,
  Meta: body.read('Meta', textMap) ?? undefined,
  Attributes: body.read('Attributes', textMap) ?? undefined,
  CPU: body.read('CPU', natural) || undefined,
  MemoryMB: body.read('MemoryMB', natural) || undefined,
  DockerHost: body.read('DockerHost', text) || undefined,
});

function siteAdditions(body: JsonFields): SiteAdditions {
  const names = (field: string): readonly string[] => body.read(field, textList) ?? [];
  return {
    Regions: names('Regions'),
    Namespaces: names('Namespaces'),
    NodePools: names('NodePools'),
    Nodes: body.objects('Nodes').map((node) => ({ ...nodeChoices(node), Name: node.read('Name', text) })),
    HostNetworks: names('HostNetworks'),
    HostVolumes: names('HostVolumes'),
    CSIVolumes: body.objects('CSIVolumes').map((volume) => ({
      Namespace: volume.read('Namespace', text) || DEFAULT_NAMESPACE,
      ID: volume.read('ID', text),
    })),
  };
}
