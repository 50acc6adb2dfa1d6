import { UserError } from '../base/errors.ts';
import type { Variable, VariableKey, VariableMetadata, VariableSpec } from '../model/access/variable.ts';
import type { Api, Call } from './api/api.ts';
import { unless } from './api/unless.ts';
import { assertNotElsewhere, findOnlyOne } from './lookup/choose.ts';

/** The variable was not at the index that a write expected. A `ModifyIndex` of zero means that it does not exist. */
export interface Conflict {
  readonly found: VariableMetadata;
}

/** As in Nomad's CLI, slashes at either end are no part of a path. */
export const tidyPath = (path: string): string => path.replace(/^[\s/]+|[\s/]+$/g, '');

export const routeOf = (path: string): string => `/v1/var/${path.split('/').map(encodeURIComponent).join('/')}`;

export const fetchVariable = (api: Api, path: string): Promise<Variable | undefined> =>
  unless('not-found', api.get<Variable>(routeOf(path)));

/** With `*`, in the only namespace that has it. It throws if only others than the one asked have it. */
export async function findVariable(api: Api, path: string): Promise<Variable | undefined> {
  const search = { noun: 'variable', wanted: path, describe: () => path };
  const list = async (via: Api): Promise<VariableMetadata[]> =>
    ((await via.get<VariableMetadata[] | null>('/v1/vars', { prefix: path })) ?? []).filter(
      ({ Path }) => Path === path,
    );
  if (api.spansNamespaces) {
    const listed = await findOnlyOne(api, search, list);
    return listed && fetchVariable(api.within(listed.Namespace), path);
  }
  const variable = await fetchVariable(api, path);
  if (!variable) await assertNotElsewhere(api, search, list);
  return variable;
}

export const storeVariable = (api: Api, spec: VariableSpec, cas: number | undefined): Promise<Variable | Conflict> =>
  checked<Variable>(api, spec.Path, { method: 'PUT', body: spec, query: { namespace: spec.Namespace, cas } });

export const purgeVariable = (api: Api, key: VariableKey, cas: number | undefined): Promise<Conflict | null> =>
  checked<null>(api, key.Path, { method: 'DELETE', query: { namespace: key.Namespace, cas } });

async function checked<Value>(api: Api, path: string, call: Call): Promise<Value | Conflict> {
  try {
    return (await api.call<Value>(routeOf(path), call)).value;
  } catch (error) {
    // A failed check answers with the variable. Other conflicts, such as one over a lock, answer in words.
    if (error instanceof UserError && error.code === 'conflict' && error.message.startsWith('{'))
      return { found: JSON.parse(error.message) };
    throw error;
  }
}
