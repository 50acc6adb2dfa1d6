import { pick } from '../../base/collections.ts';
import { UserError } from '../../base/errors.ts';
import { text, textList } from '../../jobspec/kinds.ts';
import { jobKey } from '../../model/record.ts';
import { type Evaluation, relatedTo } from '../../model/scheduling/evaluation.ts';
import { evaluationById } from '../../server/lookups.ts';
import { deleteEvaluations, deleteEvaluationsWhere } from '../../server/scheduling/evaluation-removal.ts';
import type { Server } from '../../server/server.ts';
import { management, onEvaluation, readsJobs, toList, visible } from '../needs.ts';
import { byAge, filterOf, keyPrefix, type Listing, readList, readRecord, readView, whenNewer } from '../reads.ts';
import type { ApiRequest } from '../request.ts';
import { type Reply, type Route, route, withQueryMeta, written } from '../route.ts';
import { allocationStubs } from './allocations.ts';

const OPTIONAL_TEXTS = [
  'StatusDescription',
  'NodeID',
  'DeploymentID',
  'PreviousEval',
  'NextEval',
  'BlockedEval',
] as const;

function jobIn(request: ApiRequest): string | undefined {
  const [Namespace, JobID] = [request.namespaceFilter, request.text('job')];
  return Namespace && JobID ? jobKey({ Namespace, JobID }) : undefined;
}

const LISTING: Listing<Evaluation> = {
  rows: (request, state) =>
    visible(
      request,
      readsJobs,
      state.evaluations.find({
        namespace: request.namespaceFilter,
        status: request.text('status'),
        key: keyPrefix(request),
        job: jobIn(request),
      }),
    ).filter(({ JobID }) => JobID === (request.text('job') ?? JobID)),
  position: byAge,
  defaults: {
    ...Object.fromEntries(OPTIONAL_TEXTS.map((key) => [key, ''])),
    FailedTGAllocs: null,
    QueuedAllocations: null,
  },
};

export const evaluationRoutes: readonly Route[] = [
  route('GET /v1/evaluations', toList('read-job'), readList(['evaluations'], LISTING)),
  route('GET /v1/evaluations/count', toList('read-job'), count),
  route('DELETE /v1/evaluations', management, remove),
  route(
    'GET /v1/evaluation/:id',
    onEvaluation('read-job'),
    readRecord('evaluations', (request, state) => {
      const evaluation = evaluationById(state, request.id);
      if (!request.flag('related')) return evaluation;
      return { ...evaluation, RelatedEvals: relatedTo(evaluation, (id) => state.evaluations.get(id)).map(relatedStub) };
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

const relatedStub = (evaluation: Evaluation): object => ({
  ...pick(evaluation, 'ID', 'Namespace', 'JobID', 'Type', 'Priority', 'TriggeredBy', 'Status'),
  ...pick(evaluation, 'CreateIndex', 'ModifyIndex', 'CreateTime', 'ModifyTime'),
  ...Object.fromEntries(OPTIONAL_TEXTS.map((key) => [key, evaluation[key] ?? ''])),
  WaitUntil: evaluation.WaitUntil ?? null,
});

async function count(request: ApiRequest, server: Server): Promise<Reply> {
  const matches = await filterOf(request.text('filter'), LISTING);
  const index = await whenNewer(request, server, ['evaluations'], () => server.state.evaluations.index);
  const Count = LISTING.rows(request, server.state).filter((each) => matches?.(each) ?? true).length;
  return withQueryMeta({ Count }, index);
}

async function remove(request: ApiRequest, server: Server): Promise<Reply> {
  const body = await request.body();
  const [ids, matches] = [body.read('EvalIDs', textList) ?? [], await filterOf(body.read('Filter', text), LISTING)];
  if (matches && ids.length > 0)
    throw new UserError('evals cannot be deleted by both ID and filter', { code: 'invalid' });
  if (!matches && ids.length === 0)
    throw new UserError('evals must be deleted by either ID or filter', { code: 'invalid' });
  return written(await (matches ? deleteEvaluationsWhere(server, matches) : deleteEvaluations(server, ids)));
}
