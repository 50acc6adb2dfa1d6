import { groupBy, sortBy } from '../../base/collections.ts';
import { jobKey } from '../../model/record.ts';
import type { ServiceListing, ServiceRegistration } from '../../model/service.ts';
import { byNamespaceAndId, readList, readView } from '../reads.ts';
import { type Route, route } from '../route.ts';

export const serviceRoutes: readonly Route[] = [
  route(
    'GET /v1/services',
    'token',
    readView(['services'], (request, state) => listings(state.services.find({ namespace: request.namespaceFilter }))),
  ),
  route(
    'GET /v1/service/:id',
    'token',
    readList(['services'], {
      rows(request, state) {
        request.refuse('choose');
        return state.services.find({ name: request.id, namespace: request.namespaceFilter });
      },
      position: byNamespaceAndId,
    }),
  ),
  route(
    'GET /v1/job/:id/services',
    'token',
    readView(['services'], ({ job }, state) => state.services.find({ job: jobKey(job) })),
  ),
  route(
    'GET /v1/allocation/:id/services',
    'token',
    readView(['services'], ({ id }, state) => state.services.find({ allocation: id })),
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
