import { deploymentById } from '../../server/lookups.ts';
import { byAge, keyPrefix, readList, readRecord, readView } from '../reads.ts';
import { type Route, route } from '../route.ts';
import { allocationStubs } from './allocations.ts';

export const deploymentRoutes: readonly Route[] = [
  route(
    'GET /v1/deployments',
    'token',
    readList(['deployments'], {
      rows: (request, state) => state.deployments.find({ namespace: request.namespaceFilter, key: keyPrefix(request) }),
      position: byAge,
    }),
  ),
  route(
    'GET /v1/deployment/:id',
    'token',
    readRecord('deployments', ({ id }, state) => deploymentById(state, id)),
  ),
  route(
    'GET /v1/deployment/allocations/:id',
    'token',
    readView(['allocations'], (request, state) =>
      allocationStubs(state.allocations.find({ deployment: request.id }), request, state),
    ),
  ),
];
