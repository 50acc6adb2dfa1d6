import type { Rights } from '../acl/rights.ts';
import { groupBy, sortBy } from '../base/collections.ts';
import type { Job, Service, Task } from '../jobspec/types.ts';
import type { State } from '../state/tables.ts';
import { csiPlugins } from './csi/plugins.ts';
import { scalingPoliciesIn } from './jobs/scaling-policies.ts';
import { namespaceNames } from './namespace-lookups.ts';
import { nodePoolsOf } from './nodes/pools.ts';

const MOST_PREFIX_MATCHES = 20;
const MOST_FUZZY_MATCHES = 100;

/** What a search looks through: only what the rights show, in one namespace or all. */
export interface SearchScope {
  readonly state: State;
  readonly rights: Rights;
  /** Undefined for all. */
  readonly namespace: string | undefined;
  /** Ids that do not begin so are not wanted, and a long history need not be read for them. */
  readonly prefix?: string;
}

/** Something that a fuzzy search can find. `Scope` leads to it, and `kind` is the heading that it is listed under. */
interface Named {
  readonly kind: string;
  readonly ID: string;
  readonly Scope?: readonly string[];
}

interface Context {
  /** Whether the rights could show anything of it in this namespace. */
  readonly isOpen: (rights: Rights, namespace: string) => boolean;
  readonly ids: (scope: SearchScope) => string[];
  /** Without it, a fuzzy search looks for a prefix of an id. */
  readonly names?: (scope: SearchScope) => Named[];
}

function context<Row extends object>(
  isOpen: Context['isOpen'],
  rows: (scope: SearchScope) => readonly Row[],
  id: (row: Row) => string,
  names?: (row: Row) => Named[],
): Context {
  const shown = (scope: SearchScope): Row[] =>
    rows(scope).filter((row) => {
      if (!('Namespace' in row)) return isOpen(scope.rights, '');
      return row.Namespace === (scope.namespace ?? row.Namespace) && isOpen(scope.rights, String(row.Namespace));
    });
  return { isOpen, ids: (scope) => shown(scope).map(id), names: names && ((scope) => shown(scope).flatMap(names)) };
}

const readsJobs: Context['isOpen'] = (rights, namespace) => rights.inNamespace(namespace, 'read-job');
const byId = ({ ID }: { readonly ID: string }): string => ID;
const keyFrom = (startsWith: string | undefined): { readonly startsWith: string } | undefined =>
  startsWith ? { startsWith } : undefined;
const always = (): boolean => true;

export const SEARCH_CONTEXTS = {
  jobs: context(
    readsJobs,
    ({ state, namespace, prefix }) =>
      state.jobs.find({ namespace, key: keyFrom(namespace && prefix && `${namespace}/${prefix}`) }),
    byId,
    namesInJob,
  ),
  allocs: context(
    readsJobs,
    ({ state, namespace, prefix }) => state.allocations.find({ namespace, key: keyFrom(prefix) }),
    byId,
    ({ ID, Name, Namespace }) => [{ kind: 'allocs', ID: Name, Scope: [Namespace, ID] }],
  ),
  evals: context(
    readsJobs,
    ({ state, namespace, prefix }) => state.evaluations.find({ namespace, key: keyFrom(prefix) }),
    byId,
  ),
  deployment: context(
    readsJobs,
    ({ state, namespace, prefix }) => state.deployments.find({ namespace, key: keyFrom(prefix) }),
    byId,
  ),
  nodes: context(
    (rights) => rights.level('node', 'read'),
    ({ state }) => state.nodes.find(),
    byId,
    ({ ID, Name }) => [{ kind: 'nodes', ID: Name, Scope: [ID] }],
  ),
  node_pools: context(
    (rights) => rights.seesNodePools(),
    ({ state, rights }) => nodePoolsOf(state).filter(({ Name }) => rights.onNodePool(Name, 'read')),
    ({ Name }) => Name,
    ({ Name }) => [{ kind: 'node_pools', ID: Name, Scope: [Name] }],
  ),
  namespaces: context(
    always,
    ({ state, rights }) => namespaceNames(state).flatMap((ID) => (rights.seesNamespace(ID) ? { ID } : [])),
    byId,
    ({ ID }) => [{ kind: 'namespaces', ID }],
  ),
  vars: context(
    (rights, namespace) => rights.seesVariablesIn(namespace),
    ({ state, rights, namespace }) =>
      state.variables.find({ namespace }).filter(({ Namespace, Path }) => rights.onVariable(Namespace, Path, 'list')),
    ({ Path }) => Path,
    ({ Namespace, Path }) => [{ kind: 'vars', ID: Path, Scope: [Namespace, Path] }],
  ),
  host_volumes: context(
    (rights, namespace) => rights.inNamespace(namespace, 'host-volume-read'),
    ({ state }) => state.hostVolumes.find(),
    byId,
  ),
  plugins: context(
    (rights) => rights.level('plugin', 'list'),
    ({ state }) => csiPlugins(state),
    byId,
    ({ ID }) => [{ kind: 'plugins', ID }],
  ),
  volumes: context(
    (rights, namespace) => rights.inNamespace(namespace, 'csi-list-volume') || readsJobs(rights, namespace),
    ({ state, namespace }) => state.csiVolumes.find({ namespace }),
    byId,
  ),
  scaling_policy: context(readsJobs, ({ state, namespace }) => scalingPoliciesIn(state, namespace), byId),
} as const satisfies Record<string, Context>;

export type ContextName = keyof typeof SEARCH_CONTEXTS;

export interface SearchResult<Match> {
  readonly Matches: Readonly<Record<string, readonly Match[] | null>>;
  readonly Truncations: Readonly<Record<string, boolean>>;
}

const idsFrom = (prefix: string, { ids }: Context, scope: SearchScope): string[] =>
  ids({ ...scope, prefix })
    .filter((id) => id.startsWith(prefix))
    .sort();

const BY_UUID: readonly ContextName[] = ['allocs', 'evals', 'deployment', 'nodes'];

/** As in Nomad, a search of everything does not mention the kinds whose ids cannot begin so. */
const couldMatch = (name: ContextName, prefix: string): boolean =>
  !BY_UUID.includes(name) || /^[\da-f-]*$/.test(prefix);

export function searchByPrefix(
  scope: SearchScope,
  names: readonly ContextName[],
  prefix: string,
): SearchResult<string> {
  const found = (names.length > 1 ? names.filter((name) => couldMatch(name, prefix)) : names).map(
    (name) => [name, idsFrom(prefix, SEARCH_CONTEXTS[name], scope)] as const,
  );
  return {
    Matches: Object.fromEntries(found.map(([name, ids]) => [name, ids[0] ? ids.slice(0, MOST_PREFIX_MATCHES) : null])),
    Truncations: Object.fromEntries(found.map(([name, ids]) => [name, ids.length > MOST_PREFIX_MATCHES])),
  };
}

/** Names that hold the text, in any case: first those where it comes earliest, then the shortest. */
export function searchFuzzily(
  scope: SearchScope,
  names: readonly ContextName[],
  text: string,
): SearchResult<Omit<Named, 'kind'>> {
  const place = ({ ID }: Named): number => ID.toLowerCase().indexOf(text.toLowerCase());
  const found = names.map((name) => {
    const context = SEARCH_CONTEXTS[name];
    const named = context.names?.(scope) ?? idsFrom(text, context, scope).map((ID) => ({ kind: name, ID }));
    const matches = sortBy(
      named.filter((each) => place(each) >= 0),
      ({ ID }) => ID,
    );
    return { name, matches: matches.sort((a, b) => place(a) - place(b) || a.ID.length - b.ID.length) };
  });
  const kept = found.flatMap(({ matches }) => matches.slice(0, MOST_FUZZY_MATCHES));
  return {
    Matches: Object.fromEntries([
      ...names.filter((name) => !SEARCH_CONTEXTS[name].names).map((name) => [name, []]),
      ...[...groupBy(kept, ({ kind }) => kind)].map(([kind, all]) => [kind, all.map(({ kind: _, ...match }) => match)]),
    ]),
    Truncations: Object.fromEntries(found.map(({ name, matches }) => [name, matches.length > MOST_FUZZY_MATCHES])),
  };
}

function namesInJob({ ID, Name, Namespace, TaskGroups }: Job): Named[] {
  const Scope = [Namespace, ID];
  return [
    { kind: 'jobs', ID: Name, Scope },
    ...TaskGroups.flatMap((group) => [
      { kind: 'groups', ID: group.Name, Scope },
      ...namesOfServices(group.Services, [...Scope, group.Name]),
      ...group.Tasks.flatMap((task) => namesInTask(task, [...Scope, group.Name])),
    ]),
  ];
}

const SEARCHED_OPTIONS = Object.entries({ image: 'images', command: 'commands', class: 'classes' });

function namesInTask({ Name, Services, Config }: Task, ofGroup: readonly string[]): Named[] {
  const Scope = [...ofGroup, Name];
  return [
    { kind: 'tasks', ID: Name, Scope: ofGroup },
    ...namesOfServices(Services, Scope),
    ...SEARCHED_OPTIONS.flatMap(([key, kind]) => {
      const ID = Config?.[key];
      return typeof ID === 'string' ? { kind, ID, Scope } : [];
    }),
  ];
}

const namesOfServices = (services: readonly Service[] | null, Scope: readonly string[]): Named[] =>
  (services ?? []).map(({ Name }) => ({ kind: 'services', ID: Name, Scope }));
