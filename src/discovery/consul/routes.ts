import { hostAndPort } from '../../base/address.ts';
import { groupBy, sortBy } from '../../base/collections.ts';
import { UserError } from '../../base/errors.ts';
import { anyone } from '../../http/needs.ts';
import type { ApiRequest } from '../../http/request.ts';
import { type Route, route } from '../../http/route.ts';
import type { Node } from '../../model/nodes/node.ts';
import { CONSUL_VERSION, type ConsulInstance } from '../../model/services/consul.ts';
import {
  type CheckJson,
  catalogRow,
  healthRow,
  type NodeJson,
  nodeCheck,
  nodeJson,
  serviceChecks,
  serviceJson,
} from '../../model/services/consul-shapes.ts';
import { consulInstances, consulNodes, meshEntrances } from '../../server/catalog/consul.ts';
import { localNodesOf } from '../../server/nodes/local-nodes.ts';
import type { State } from '../../server/server.ts';
import { type Filter, query } from './query.ts';

type Lookup = (state: State, name: string) => ConsulInstance[];

/** Clients want a leader to have an address, and never call it. */
const NOMINAL_SERVER_PORT = 8300;
const STATES = ['any', 'passing', 'warning', 'critical'];

const get = (path: `/${string}`, handle: Route['handle']): Route => route(`GET /v1${path}`, anyone, handle);

const catalogOf = (lookUp: Lookup): Route['handle'] =>
  query((request, state, matches) => instancesFor(request, state, lookUp).map(catalogRow).filter(matches));

const healthOf = (lookUp: Lookup): Route['handle'] =>
  query((request, state, matches) => {
    const wantsPassing = request.isOn('passing');
    return instancesFor(request, state, lookUp)
      .map(healthRow)
      .filter((row) => (!wantsPassing || row.Checks.every(({ Status }) => Status === 'passing')) && matches(row));
  });

const checksWhere = (isWanted: (check: CheckJson, name: string) => boolean): Route['handle'] =>
  query((request, state, matches) => {
    const name = nameIn(request);
    return allChecks(request, state).filter((check) => isWanted(check, name) && matches(check));
  });

const checksInState = checksWhere(({ Status }, state) => state === 'any' || Status === state);

export const consulRoutes: readonly Route[] = [
  get('/catalog/services', query(tagsByService)),
  get('/catalog/service/*', catalogOf(consulInstances)),
  get('/catalog/connect/*', catalogOf(meshEntrances)),
  get(
    '/catalog/nodes',
    query((request, state, matches) => consulNodes(state).filter(hasMetaOf(request)).map(nodeJson).filter(matches)),
  ),
  get('/catalog/node/*', query(nodeWithServices)),
  get('/catalog/datacenters', (_, { state }) => ({ json: datacentersOf(state) })),

  get('/health/service/*', healthOf(consulInstances)),
  get('/health/connect/*', healthOf(meshEntrances)),
  get(
    '/health/checks/*',
    query((request, state, matches) =>
      instancesFor(request, state, consulInstances).flatMap(serviceChecks).filter(matches),
    ),
  ),
  get(
    '/health/node/*',
    checksWhere((check, name) => check.Node === name),
  ),
  get('/health/state/*', (request, server) => {
    if (STATES.includes(request.rest)) return checksInState(request, server);
    throw new UserError(`The state must be one of ${STATES.join(', ')}.`, { code: 'invalid' });
  }),

  get('/agent/self', (_, { state }) => ({ json: agentJson(ownNode(state)) })),
  get('/status/leader', (_, { state }) => ({ json: leaderOf(state) })),
  get('/status/peers', (_, { state }) => ({ json: [leaderOf(state)] })),
];

const datacentersOf = (state: State): string[] =>
  [...new Set(consulNodes(state).map((node) => nodeJson(node).Datacenter))].sort();

function nameIn({ rest }: ApiRequest): string {
  if (rest === '') throw new UserError('The path lacks the name of a service or a node.', { code: 'invalid' });
  return rest;
}

const hasMetaOf =
  (request: ApiRequest) =>
  (node: Node): boolean =>
    request.query
      .getAll('node-meta')
      .every((pair) => Object.entries(nodeJson(node).Meta).some((entry) => entry.join(':') === pair));

function instancesFor(request: ApiRequest, state: State, lookUp: Lookup): ConsulInstance[] {
  const tags = request.query.getAll('tag').map((tag) => tag.toLowerCase());
  return lookUp(state, nameIn(request)).filter(
    ({ node, service }) =>
      hasMetaOf(request)(node) && tags.every((tag) => service.Tags.some((own) => own.toLowerCase() === tag)),
  );
}

function tagsByService(request: ApiRequest, state: State, matches: Filter): Record<string, string[]> {
  const services = consulInstances(state)
    .filter((instance) => hasMetaOf(request)(instance.node) && matches(catalogRow(instance)))
    .map(({ service }) => service);
  const byName = sortBy(
    groupBy(services, ({ ServiceName }) => ServiceName),
    ([name]) => name,
  );
  return Object.fromEntries(byName.map(([name, all]) => [name, [...new Set(all.flatMap(({ Tags }) => Tags))]]));
}

function nodeWithServices(request: ApiRequest, state: State, matches: Filter): object | null {
  const name = nameIn(request);
  const node = consulNodes(state).find(({ Name, ID }) => name === Name || name === ID);
  if (!node) return null;
  const services = consulInstances(state)
    .filter(({ service }) => service.NodeID === node.ID)
    .map(({ service }) => serviceJson(service))
    .filter(matches);
  return { Node: nodeJson(node), Services: Object.fromEntries(services.map((service) => [service.ID, service])) };
}

function allChecks(request: ApiRequest, state: State): CheckJson[] {
  const byNode = groupBy(consulInstances(state), ({ node }) => node.ID);
  return sortBy(state.nodes.find(), ({ Name }) => Name)
    .filter(hasMetaOf(request))
    .flatMap((node) => [nodeCheck(node), ...(byNode.get(node.ID) ?? []).flatMap(serviceChecks)]);
}

/** The node whose agent this passes for: the first. */
function ownNode(state: State): NodeJson {
  const node = localNodesOf(state)
    .map(({ ID }) => state.nodes.get(ID))
    .find(Boolean);
  if (!node) throw new UserError('This nomadish cluster has no node yet.', { code: 'unavailable' });
  return nodeJson(node);
}

const leaderOf = (state: State): string => hostAndPort({ host: ownNode(state).Address, port: NOMINAL_SERVER_PORT });

const agentJson = ({ ID, Node, Address, Datacenter, Meta }: NodeJson): object => ({
  Config: { Datacenter, NodeName: Node, NodeID: ID, Server: false, Version: CONSUL_VERSION },
  Member: { Name: Node, Addr: Address, Tags: { dc: Datacenter, id: ID } },
  Meta,
});
