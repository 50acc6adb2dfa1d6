import type { UserError } from '../base/errors.ts';
import { didYouMean } from '../base/words.ts';
import { type Namespace, type NamespaceSpec, plainNamespace } from '../model/access/namespace.ts';
import { ALL_NAMESPACES, DEFAULT_NAMESPACE } from '../model/record.ts';
import { type Api, route } from './api/api.ts';
import { hint } from './api/hint.ts';
import { unless } from './api/unless.ts';
import { namedOrBegun, unknown } from './lookup/choose.ts';

/** Those in which the token may do anything. */
export const listNamespaces = async (api: Api): Promise<Namespace[]> =>
  (await api.get<Namespace[] | null>('/v1/namespaces')) ?? [];

/** The namespace with this name, or else the only one whose name begins so. */
export async function resolveNamespace(api: Api, wanted: string): Promise<Namespace> {
  const all = await listNamespaces(api);
  const namespace = namedOrBegun(all, 'namespace', wanted, ({ Name }) => Name);
  if (namespace) return namespace;
  throw unknownNamespace(api, wanted, all);
}

const unknownNamespace = (api: Api, wanted: string, all: readonly Namespace[]): UserError =>
  unknown(
    'namespace',
    wanted,
    all.map(({ Name }) => Name),
    `List the namespaces with: ${hint(api, 'namespace list')}`,
  );

/** As it is, or as its name alone would make it. Whoever may not read it may not write it, and is told so then. */
export const namespaceOrPlain = async (api: Api, name: string): Promise<NamespaceSpec> =>
  (await unless('forbidden', unless('not-found', api.get<Namespace>(route`/v1/namespace/${name}`)))) ??
  plainNamespace(name);

export const applyNamespace = (api: Api, namespace: NamespaceSpec): Promise<unknown> =>
  api.put('/v1/namespace', namespace);

export async function deleteNamespace(api: Api, name: string): Promise<void> {
  const all = await listNamespaces(api);
  if (!all.some(({ Name }) => Name === name)) throw unknownNamespace(api, name, all);
  await api.delete(route`/v1/namespace/${name}`);
}

/** For an empty list of jobs: what suggests that the namespace was the wrong one. */
export async function whyNoJobs(api: Api): Promise<string | undefined> {
  if (api.spansNamespaces) return undefined;
  const here = api.scope.namespace || DEFAULT_NAMESPACE;
  const names = (await listNamespaces(api)).map(({ Name }) => Name);
  if (!names.includes(here)) return `There is no namespace "${here}".${didYouMean(here, names)}`;
  const others =
    names.length > 1 ? await api.get<unknown[]>('/v1/jobs', { namespace: ALL_NAMESPACES, per_page: 1 }) : [];
  return others.length > 0 ? 'Other namespaces have some.' : undefined;
}
