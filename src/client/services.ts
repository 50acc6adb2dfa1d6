import { groupBy, sortBy } from '../base/collections.ts';
import { UserError } from '../base/errors.ts';
import type { ServiceListing, ServiceRegistration } from '../model/services/service.ts';
import { type Api, EVERYWHERE, route } from './api/api.ts';
import { type Page, type PageRequest, readPage } from './api/pages.ts';
import { readEach } from './api/read-each.ts';
import { unless } from './api/unless.ts';
import { allocationsNamed } from './lookup/resolve.ts';

type Named = ServiceListing['Services'][number] & { readonly Namespace: string };

export async function readService(api: Api, name: string, page: PageRequest): Promise<Page<ServiceRegistration>> {
  const path = route`/v1/service/${name}`;
  const found = await readPage<ServiceRegistration>(api, path, page);
  if (found.rows.length > 0 || !api.spansNamespaces || page.token) return found;
  // On this route Nomad takes `*` for the name of a namespace, and finds nothing.
  const pages = await readEach(await namespacesOfService(api, name), (namespace) =>
    readPage<ServiceRegistration>(api, path, { filter: page.filter }, { namespace }),
  );
  return { rows: pages.flatMap(({ rows }) => rows), nextToken: undefined };
}

/** `instance` is the registration's id, or its allocation's name, or the start of that allocation's id. */
export async function deleteRegistration(api: Api, name: string, instance: string): Promise<void> {
  const { rows } = await readService(api, name, {});
  const named = new Set((await unless('forbidden', allocationsNamed(api, instance)))?.map(({ ID }) => ID));
  const matches = rows.filter(({ ID, AllocID }) =>
    named.size > 0 ? named.has(AllocID) : ID === instance || (instance && AllocID.startsWith(instance)),
  );
  const [match, ...others] = matches;
  if (!match || others.length > 0) {
    const choices = match ? matches : rows;
    throw new UserError(
      `Service "${name}" has ${match ? 'several registrations' : 'no registration'} for "${instance}".`,
      {
        code: match ? 'invalid' : 'not-found',
        why: choices.map(({ ID }) => ID).join('\n') || 'It has none at all.',
      },
    );
  }
  await api.delete(route`/v1/service/${name}/${match.ID}`, { namespace: match.Namespace });
}

export async function serviceNames(api: Api): Promise<string[]> {
  return (await allServices(api)).map(({ ServiceName }) => ServiceName);
}

/** Nomad's route neither filters nor pages, so that is done here. A service matches if one of its instances does. */
export async function listServices(
  api: Api,
  { filter, perPage, token = '' }: PageRequest,
): Promise<Page<ServiceListing>> {
  const found: Named[] = [];
  const services = await allServices(api);
  // With no instance to try it on, a bad filter would pass for one that matches nothing.
  if (filter && services.length === 0) await readService(api, 'any', { filter });
  for (const service of services) {
    if (tokenOf(service) < token || (filter && !(await hasMatch(api, service, filter)))) continue;
    if (perPage && found.length === perPage) return { rows: byNamespace(found), nextToken: tokenOf(service) };
    found.push(service);
  }
  return { rows: byNamespace(found), nextToken: undefined };
}

const tokenOf = ({ Namespace, ServiceName }: Named): string => `${Namespace}.${ServiceName}`;

/** Of every service. No one route has them all. */
export async function listInstances(api: Api, signal: AbortSignal): Promise<ServiceRegistration[]> {
  const instances = await readEach(await allServices(api, signal), ({ ServiceName, Namespace }) =>
    api.get<ServiceRegistration[] | null>(route`/v1/service/${ServiceName}`, { namespace: Namespace }, signal),
  );
  return instances.flatMap((each) => each ?? []);
}

async function allServices(api: Api, signal?: AbortSignal): Promise<Named[]> {
  const listings = (await api.get<ServiceListing[] | null>('/v1/services', {}, signal)) ?? [];
  const services = listings.flatMap(({ Namespace, Services }) => Services.map((each) => ({ ...each, Namespace })));
  return sortBy(services, tokenOf);
}

async function hasMatch(api: Api, { ServiceName, Namespace }: Named, filter: string): Promise<boolean> {
  const { rows } = await readPage(
    api,
    route`/v1/service/${ServiceName}`,
    { filter, perPage: 1 },
    { namespace: Namespace },
  );
  return rows.length > 0;
}

const byNamespace = (services: readonly Named[]): ServiceListing[] =>
  [...groupBy(services, ({ Namespace }) => Namespace)].map(([Namespace, named]) => ({
    Namespace,
    Services: named.map(({ ServiceName, Tags }) => ({ ServiceName, Tags })),
  }));

/** Those in which the token can see a service of this name. */
export async function namespacesOfService(api: Api, name: string): Promise<string[]> {
  const listings = (await api.get<ServiceListing[] | null>('/v1/services', EVERYWHERE)) ?? [];
  return listings.flatMap(({ Namespace, Services }) =>
    Services.some((each) => each.ServiceName === name) ? Namespace : [],
  );
}
