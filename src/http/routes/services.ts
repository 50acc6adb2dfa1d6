import { groupBy, sortBy } from '../../base/collections.ts';
import { jobKey } from '../../model/record.ts';
import type { ServiceListing, ServiceRegistration } from '../../model/service.ts';
import {
  anyCaller,
  depending,
  inNamespace,
  type NamespaceTest,
  onAllocation,
  readsJobs,
  toListWhere,
  visible,
} from '../needs.ts';
import { byNamespaceAndId, readList, readView } from '../reads.ts';
import { type Route, route } from '../route.ts';

const readsServices: NamespaceTest = (rights, namespace) => rights.readsServicesIn(namespace);
const toReadServices = depending(({ namespaceFilter }) =>
  namespaceFilter === undefined ? anyCaller : toListWhere('"read-job"', readsServices),
);

export const serviceRoutes: readonly Route[] = [
  route(
    'GET /v1/services',
    toReadServices,
    readView(['services'], (request, state) =>
      listings(visible(request, readsServices, state.services.find({ namespace: request.namespaceFilter }))),
    ),
  ),
  route(
    'GET /v1/service/:id',
    toReadServices,
    readList(['services'], {
      rows(request, state) {
        request.refuse('choose');
        return visible(
          request,
          readsServices,
          state.services.find({ name: request.id, namespace: request.namespaceFilter }),
        );
      },
      position: byNamespaceAndId,
    }),
  ),
  route(
    'GET /v1/job/:id/services',
    inNamespace('read-job'),
    readView(['services'], ({ job }, state) => state.services.find({ job: jobKey(job) })),
  ),
  route(
    'GET /v1/allocation/:id/services',
    onAllocation('read-job'),
    readView(['services'], (request, state) =>
      visible(request, readsJobs, state.services.find({ allocation: request.id })),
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
