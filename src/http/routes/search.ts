import { UserError } from '../../base/errors.ts';
import { text } from '../../jobspec/kinds.ts';
import { type ContextName, SEARCH_CONTEXTS, searchByPrefix, searchFuzzily } from '../../server/search.ts';
import type { JsonFields } from '../json-fields.ts';
import { anyCaller, anyone, toListWhere, withBody } from '../needs.ts';
import { type Route, route, withQueryMeta } from '../route.ts';

const SHORTEST_FUZZY_TEXT = 2;
const NAMES = Object.keys(SEARCH_CONTEXTS) as ContextName[];

/** A search of everything leaves out what the caller may not see. One of a single kind is refused instead. */
const toSearch = withBody(anyCaller, (body) => {
  const [name, ...others] = contextsIn(body);
  return name && others.length === 0 ? toListWhere(`the right to read ${name}`, SEARCH_CONTEXTS[name].isOpen) : anyone;
});

export const searchRoutes: readonly Route[] = [
  route(
    'PUT /v1/search',
    toSearch,
    searching(searchByPrefix, (body) => body.read('Prefix', text)),
  ),
  route('PUT /v1/search/fuzzy', toSearch, searching(searchFuzzily, fuzzyTextIn)),
];

function searching(
  search: typeof searchByPrefix | typeof searchFuzzily,
  termIn: (body: JsonFields) => string,
): Route['handle'] {
  return async (request, { state, index }) => {
    const body = await request.body();
    const scope = { state, rights: request.caller.rights, namespace: request.namespaceFilter };
    return withQueryMeta(search(scope, contextsIn(body), termIn(body)), index);
  };
}

function contextsIn(body: JsonFields): ContextName[] {
  const wanted = body.read('Context', text);
  const names = NAMES.filter((name) => wanted === 'all' || wanted === name);
  if (names.length > 0) return names;
  throw new UserError(`Context must be "all" or one of ${NAMES.join(', ')}, and not "${wanted}".`, { code: 'invalid' });
}

function fuzzyTextIn(body: JsonFields): string {
  const wanted = body.read('Text', text);
  if (wanted.length >= SHORTEST_FUZZY_TEXT) return wanted;
  throw new UserError(`fuzzy search query must be at least ${SHORTEST_FUZZY_TEXT} characters, got ${wanted.length}`, {
    code: 'invalid',
  });
}
