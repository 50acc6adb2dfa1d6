import { relatedTo } from '../../model/evaluation.ts';
import { evaluationById } from '../../server/lookups.ts';
import { onEvaluation, readsJobs, toList } from '../needs.ts';
import { byAge, keyPrefix, readList, readRecord, readView } from '../reads.ts';
import { type Route, route } from '../route.ts';
import { allocationStubs } from './allocations.ts';

export const evaluationRoutes: readonly Route[] = [
  route(
    'GET /v1/evaluations',
    toList('read-job'),
    readList(['evaluations'], {
      rows: (request, state) =>
        state.evaluations
          .find({ namespace: request.namespaceFilter, status: request.text('status'), key: keyPrefix(request) })
          .filter(({ Namespace }) => readsJobs(request.caller.rights, Namespace))
          .filter(({ JobID }) => JobID === (request.text('job') ?? JobID)),
      position: byAge,
      defaults: {
        StatusDescription: '',
        NodeID: '',
        DeploymentID: '',
        PreviousEval: '',
        NextEval: '',
        BlockedEval: '',
        FailedTGAllocs: null,
        QueuedAllocations: null,
      },
    }),
  ),
  route(
    'GET /v1/evaluation/:id',
    onEvaluation('read-job'),
    readRecord('evaluations', (request, state) => {
      const evaluation = evaluationById(state, request.id);
      if (!request.flag('related')) return evaluation;
      return { ...evaluation, RelatedEvals: relatedTo(evaluation, (id) => state.evaluations.get(id)) };
    }),
  ),
  route(
    'GET /v1/evaluation/:id/allocations',
    onEvaluation('read-job'),
    readView(['allocations'], (request, state) =>
      allocationStubs(state.allocations.find({ evaluation: request.id }), request, state),
    ),
  ),
];
