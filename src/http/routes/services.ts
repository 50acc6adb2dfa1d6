import { groupBy, sortBy } from '../../base/collections.ts';
import { UserError } from '../../base/errors.ts';
import { rankedFor } from '../../base/rendezvous.ts';
import { jobKey, keyOfJob } from '../../model/record.ts';
import type { ServiceListing, ServiceRegistration } from '../../model/services/service.ts';
import { deleteService } from '../../server/catalog/services.ts';
import { found, jobByKey } from '../../server/lookups.ts';
import {
  anyCaller,
  depending,
  inNamespace,
  onAllocation,
  readsJobs,
  readsServices,
  toListWhere,
  visible,
} from '../needs.ts';
import { byNamespaceAndId, readList, readView } from '../reads.ts';
import type { ApiRequest } from '../request.ts';
import { done, type JsonReply, type Route, route } from '../route.ts';

const toReadServices = depending(({ namespaceFilter }) =>
  namespaceFilter === undefined ? anyCaller : toListWhere('"read-job"', readsServices),
);

const readInstances = readList(['services'], {
  rows(request, state) {
    const instances = state.services.find({ name: request.id, namespace: request.namespaceFilter });
    const onlyPassing = request.isOn('passing');
    return visible(request, readsServices, instances).filter(({ Health }) => !onlyPassing || Health === 'passing');
  },
  position: byNamespaceAndId,
  defaults: { Meta: {}, TaggedAddresses: {} },
});

/** `?choose=COUNT|KEY`. As in Nomad, it chooses among what the filter and the page have left. */
function choiceIn(request: ApiRequest): (instances: readonly ServiceRegistration[]) => readonly ServiceRegistration[] {
  const text = request.text('choose');
  if (text === undefined) return (instances) => instances;
  const [, count, key] = /^(\d+)\|(.+)$/s.exec(text) ?? [];
  if (!key) throw new UserError(`"choose" must be of the form <number>|<key>, not ${text}`, { code: 'invalid' });
  return (instances) => rankedFor(key, instances).slice(0, Number(count));
}

export const serviceRoutes: readonly Route[] = [
  route(
    'GET /v1/services',
    toReadServices,
    readView(['services'], (request, state) =>
      listings(visible(request, readsServices, state.services.find({ namespace: request.namespaceFilter }))),
    ),
  ),
  route('GET /v1/service/:id', toReadServices, async (request, server) => {
    const choose = choiceIn(request);
    const reply = (await readInstances(request, server)) as JsonReply;
    return { ...reply, json: choose(reply.json as ServiceRegistration[]) };
  }),
  route(
    'DELETE /v1/service/:id/*',
    inNamespace('delete-service-registration'),
    async ({ namespace, id, rest }, server) =>
      done(await deleteService(server, { Namespace: namespace, ServiceName: id, ID: rest })),
  ),
  route(
    'GET /v1/job/:id/services',
    inNamespace('read-job'),
    readView(['services'], ({ job }, state) => state.services.find({ job: jobKey(keyOfJob(jobByKey(state, job))) })),
  ),
  route(
    'GET /v1/allocation/:id/services',
    onAllocation('read-job'),
    readView(['services'], (request, state) =>
      visible(
        request,
        readsJobs,
        state.services.find({ allocation: found('allocation', state.allocations.get(request.id)).ID }),
      ),
    ),
  ),
];

function listings(registrations: readonly ServiceRegistration[]): ServiceListing[] {
  const byName = sortBy(registrations, ({ Namespace, ServiceName }) => `${Namespace}/${ServiceName}`);
  return [...groupBy(byName, ({ Namespace }) => Namespace)].map(([Namespace, inNamespace]) => ({
    Namespace,
    Services: [...groupBy(inNamespace, ({ ServiceName }) => ServiceName)].map(([ServiceName, instances]) => ({
      ServiceName,
      Tags: [...new Set(instances.flatMap(({ Tags }) => Tags))].sort(),
    })),
  }));
}
