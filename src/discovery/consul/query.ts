// What Consul's reads have in common: their parameters, blocking and headers.

import { UserError } from '../../base/errors.ts';
import { indexOf, whenNewer } from '../../http/reads.ts';
import type { ApiRequest } from '../../http/request.ts';
import type { Route } from '../../http/route.ts';
import type { State } from '../../server/server.ts';

/** Whether a row passes the request's `filter`. */
export type Filter = (row: object) => boolean;

/** Checks are kept with their allocations. */
const TABLES = ['services', 'nodes', 'allocations'] as const;

/** A blocking query. Most writes to the tables are nothing to the catalog, so it waits for a different answer. */
export const query =
  (read: (request: ApiRequest, state: State, matches: Filter) => unknown): Route['handle'] =>
  async (request, server) => {
    const { state } = server;
    assertOwnCatalog(request);
    const consistency = consistencyOf(request);
    const matches = await filterOf(request);
    const answer = (): unknown => read(request, state, matches);

    const began = indexOf(state, TABLES);
    // A lower index is behind, and a higher one is that of a cluster that has since been destroyed.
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

/** There is one catalog, which answers for any `dc`, `ns` and `partition`. A peer's would be another. */
function assertOwnCatalog(request: ApiRequest): void {
  if (request.text('peer')) throw new UserError('"peer" is not supported by nomadish.', { code: 'unsupported' });
}
