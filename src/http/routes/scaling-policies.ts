import { pick } from '../../base/collections.ts';
import { scalingPoliciesIn, scalingPolicyWithId } from '../../server/jobs/scaling-policies.ts';
import { found } from '../../server/lookups.ts';
import { anyCaller, depending, holding, type NamespaceTest, need, toListWhere, visible } from '../needs.ts';
import { hasPrefix, readList, readRecord } from '../reads.ts';
import { type Route, route } from '../route.ts';

/** Whoever can find and read the jobs can read their policies there. */
const holdingOrJobs =
  (capability: 'list-scaling-policies' | 'read-scaling-policy'): NamespaceTest =>
  (rights, namespace) =>
    holding(capability)(rights, namespace) ||
    (rights.inNamespace(namespace, 'list-jobs') && rights.inNamespace(namespace, 'read-job'));

const listsPolicies = holdingOrJobs('list-scaling-policies');
const readsPolicies = holdingOrJobs('read-scaling-policy');

const toListPolicies = depending(({ namespaceFilter }) =>
  namespaceFilter === undefined ? anyCaller : toListWhere('"list-scaling-policies"', listsPolicies),
);

const toReadPolicy = need(`"read-scaling-policy" in the policy's namespace`, ({ caller, id, namespace }, { state }) =>
  readsPolicies(caller.rights, scalingPolicyWithId(state, id)?.Namespace ?? namespace),
);

export const scalingPolicyRoutes: readonly Route[] = [
  route(
    'GET /v1/scaling/policies',
    toListPolicies,
    readList(['jobs'], {
      // The rows are stubs already, so that a filter sees nothing that takes the right to read.
      rows: (request, state) =>
        visible(request, listsPolicies, scalingPoliciesIn(state, request.namespaceFilter))
          .filter(({ ID, Type }) => hasPrefix(ID, request) && Type.startsWith(request.text('type') ?? ''))
          .filter(({ Target }) => Target?.Job === (request.text('job') ?? Target?.Job))
          .map((policy) => pick(policy, 'ID', 'Enabled', 'Type', 'Target', 'CreateIndex', 'ModifyIndex')),
      position: ({ ID }) => ID,
    }),
  ),
  route(
    'GET /v1/scaling/policy/:id',
    toReadPolicy,
    readRecord(
      'jobs',
      ({ id }, state) => found('policy', scalingPolicyWithId(state, id)),
      ({ Namespace, ...policy }) => policy,
    ),
  ),
];
