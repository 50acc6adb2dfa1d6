// What Consul's reads have in common: their parameters, blocking and headers.

import { UserError } from '../../base/errors.ts';
import { indexOf, whenNewer } from '../../http/reads.ts';
import type { ApiRequest } from '../../http/request.ts';
import type { Route } from '../../http/route.ts';
import { nodeJson } from '../../model/consul-shapes.ts';
import type { Server } from '../../server/server.ts';

type State = Server['state'];

/** Whether a row passes the request's `filter`. */
export type Filter = (row: object) => boolean;

/** Checks are kept with their allocations. */
const TABLES = ['services', 'nodes', 'allocations'] as const;
/** The parameters by which Consul keeps catalogs apart, besides `dc`. */
const SCOPES = ['ns', 'partition', 'peer', 'sameness-group'];

/** A blocking query. Most writes to the tables are nothing to the catalog, so it waits for a different answer. */
export const query =
  (read: (request: ApiRequest, state: State, matches: Filter) => unknown): Route['handle'] =>
  async (request, server) => {
    const { state } = server;
    assertScope(request, state);
    const consistency = consistencyOf(request);
    const matches = await filterOf(request);
    const answer = (): unknown => read(request, state, matches);

    const began = indexOf(state, TABLES);
    // An index from the future is that of a cluster that has since been destroyed.
    if (request.count('index') === began) {
      const known = JSON.stringify(answer());
      await whenNewer(request, server, TABLES, () => (isStill(known, answer) ? began : began + 1));
    }
    const headers = {
      'X-Consul-Index': indexOf(state, TABLES),
      'X-Consul-KnownLeader': 'true',
      'X-Consul-LastContact': 0,
      'X-Consul-Effective-Consistency': consistency,
      ...(request.query.has('cached') && { 'X-Cache': 'MISS' }),
    };
    return { json: answer(), headers };
  };

/** A parameter that is true by being there, unless it says otherwise. */
export const isSet = (request: ApiRequest, name: string): boolean => request.flag(name) ?? request.query.has(name);

export const datacentersOf = (state: State): string[] =>
  [...new Set(state.nodes.find().map((node) => nodeJson(node).Datacenter))].sort();

/** A filter can fail on a row that has just come. That is news for its caller, and no fault of the write. */
function isStill(known: string, answer: () => unknown): boolean {
  try {
    return JSON.stringify(answer()) === known;
  } catch {
    return false;
  }
}

async function filterOf(request: ApiRequest): Promise<Filter> {
  const expression = request.text('filter');
  return expression ? (await import('../../filter/filter.ts')).compileFilter(expression) : () => true;
}

/** There is one copy of the state, so every answer is consistent. */
function consistencyOf({ query: given }: ApiRequest): string {
  if (!given.has('consistent')) return given.has('stale') ? 'stale' : 'leader';
  const rival = ['stale', 'cached'].find((name) => given.has(name));
  if (rival) throw new UserError(`Cannot specify ?${rival} with ?consistent.`, { code: 'invalid' });
  return 'consistent';
}

function assertScope(request: ApiRequest, state: State): void {
  const elsewhere = SCOPES.find((name) => (request.text(name) ?? 'default') !== 'default');
  if (elsewhere) {
    const why = 'There is one catalog, which has the services of every namespace.';
    throw new UserError(`"${elsewhere}" is not supported by nomadish.`, { code: 'unsupported', why });
  }
  const datacenter = request.text('dc');
  if (datacenter === undefined || datacentersOf(state).includes(datacenter)) return;
  throw new UserError(`No path to datacenter "${datacenter}".`, {
    code: 'failed',
    why: `The nodes of this nomadish cluster are in ${datacentersOf(state).join(', ')}.`,
    next: 'Add one there with: nomadish node add -datacenter NAME',
  });
}
