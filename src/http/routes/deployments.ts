import { UserError } from '../../base/errors.ts';
import { bool, text, textList } from '../../jobspec/kinds.ts';
import {
  failDeployment,
  pauseDeployment,
  promoteDeployment,
  resumeDeployment,
  setAllocationHealth,
} from '../../server/deployments/steering.ts';
import { deploymentById } from '../../server/lookups.ts';
import type { JsonFields } from '../json-fields.ts';
import { onDeployment, readsJobs, toList, visible } from '../needs.ts';
import { aboutId, byAge, keyPrefix, readList, readRecord, readView } from '../reads.ts';
import type { ApiRequest } from '../request.ts';
import { type Route, route, written } from '../route.ts';
import { allocationStubs } from './allocations.ts';

export const deploymentRoutes: readonly Route[] = [
  route(
    'GET /v1/deployments',
    toList('read-job'),
    readList(['deployments'], {
      rows: (request, state) =>
        visible(
          request,
          readsJobs,
          state.deployments.find({ namespace: request.namespaceFilter, key: keyPrefix(request) }),
        ),
      position: byAge,
    }),
  ),
  route(
    'GET /v1/deployment/:id',
    onDeployment('read-job'),
    readRecord('deployments', ({ id }, state) => deploymentById(state, id), undefined, aboutId),
  ),
  route(
    'GET /v1/deployment/allocations/:id',
    onDeployment('read-job'),
    readView(['allocations'], (request, state) =>
      allocationStubs(state.allocations.find({ deployment: request.id }), request, state),
    ),
  ),

  route('PUT /v1/deployment/promote/:id', onDeployment('promote-deployment'), async (request, server) => {
    const body = await bodyOf(request);
    const all = body.read('All', bool);
    const groups = all ? [] : (body.read('Groups', textList) ?? []);
    if (!all && groups.length === 0)
      throw new UserError('Set "All", or name the "Groups" to promote.', { code: 'invalid' });
    return written(await promoteDeployment(server, request.id, groups));
  }),
  route('PUT /v1/deployment/pause/:id', onDeployment('pause-deployment'), async (request, server) => {
    const steer = (await bodyOf(request)).read('Pause', bool) ? pauseDeployment : resumeDeployment;
    return written(await steer(server, request.id));
  }),
  route('PUT /v1/deployment/fail/:id', onDeployment('fail-deployment'), async ({ id }, server) =>
    written(await failDeployment(server, id)),
  ),
  route(
    'PUT /v1/deployment/allocation-health/:id',
    onDeployment('set-alloc-health-deployment'),
    async (request, server) => {
      const body = await bodyOf(request);
      const healthy = body.read('HealthyAllocationIDs', textList) ?? [];
      const unhealthy = body.read('UnhealthyAllocationIDs', textList) ?? [];
      return written(await setAllocationHealth(server, request.id, { healthy, unhealthy }));
    },
  ),
];

async function bodyOf(request: ApiRequest): Promise<JsonFields> {
  const body = await request.body();
  if ((body.read('DeploymentID', text) || request.id) === request.id) return body;
  throw new UserError('Deployment ID does not match', { code: 'invalid' });
}
