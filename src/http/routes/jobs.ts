import { pick, sortBy } from '../../base/collections.ts';
import { diffJobs } from '../../jobspec/diff/diff.ts';
import { bool, natural, text, textMap } from '../../jobspec/kinds.ts';
import type { Job } from '../../jobspec/types.ts';
import type { Deployment } from '../../model/jobs/deployment.ts';
import { jobKey, keyOfJob } from '../../model/record.ts';
import { deploymentsOf } from '../../server/deployments/deployments.ts';
import { checkJob, planJob } from '../../server/jobs/dry-runs.ts';
import { registerJob, stopJob } from '../../server/jobs/jobs.ts';
import { submissionOf, versionsOf } from '../../server/jobs/versions.ts';
import { found, jobByKey, summaryOf } from '../../server/lookups.ts';
import type { Server, State } from '../../server/server.ts';
import { submitterOf } from '../../server/templates/access.ts';
import { onSubmittedJob, submittedJob, toAddWork, toReachHost, toRun } from '../job-needs.ts';
import { all, depending, holding, inNamespace, toList, visible } from '../needs.ts';
import {
  aboutJob,
  byNamespaceAndId,
  hasPrefix,
  indexOf,
  keyPrefix,
  readList,
  readRecord,
  readView,
  whenNewer,
} from '../reads.ts';
import type { ApiRequest } from '../request.ts';
import { jobWritten, type Reply, type Route, route, withQueryMeta, written } from '../route.ts';
import { jobStub } from '../views.ts';
import { wireJob } from '../wire-jobs.ts';
import { allocationStubs } from './allocations.ts';

const toRegister = onSubmittedJob('register-job', (job) => all(toAddWork, toRun(job)));

const toStop = depending((request) =>
  request.flag('purge') ? inNamespace('purge-job') : inNamespace('deregister-job', 'purge-job'),
);

const HISTORY = ['versions', 'jobs'] as const;

export const jobRoutes: readonly Route[] = [
  route(
    'GET /v1/jobs',
    toList('list-jobs'),
    readList(['jobs', 'summaries'], {
      rows: (request, state) => visible(request, holding('list-jobs'), listedJobs(request, state)),
      position: byNamespaceAndId,
      stub: (job, request, state) => jobStub(job, summaryOf(state, keyOfJob(job)), request),
    }),
  ),
  route(
    'GET /v1/job/:id',
    inNamespace('read-job'),
    readRecord('jobs', ({ job }, state) => jobByKey(state, job), wireJob, aboutJob),
  ),
  route(
    'GET /v1/job/:id/summary',
    inNamespace('read-job'),
    readRecord('summaries', ({ job }, state) => summaryOf(state, job), undefined, aboutJob),
  ),
  route('GET /v1/job/:id/versions', inNamespace('read-job'), async (request, server) => {
    const index = await whenNewer(request, server, HISTORY, () => indexOf(server.state, HISTORY), aboutJob);
    return withQueryMeta(history(request, server.state), index);
  }),
  route('GET /v1/job/:id/submission', inNamespace('read-job'), readView(['submissions'], submission)),
  route('GET /v1/job/:id/allocations', inNamespace('read-job'), readView(['allocations'], jobAllocations, aboutJob)),
  route(
    'GET /v1/job/:id/evaluations',
    inNamespace('read-job'),
    readView(
      ['evaluations'],
      ({ job }, state) => sortBy(state.evaluations.find({ job: jobKey(job) }), ({ Status }) => Status),
      aboutJob,
    ),
  ),
  route('GET /v1/job/:id/deployments', inNamespace('read-job'), readView(['deployments'], jobDeployments, aboutJob)),
  route(
    'GET /v1/job/:id/deployment',
    inNamespace('read-job'),
    readView(['deployments'], (request, state) => jobDeployments(request, state)[0] ?? null, aboutJob),
  ),

  route('PUT /v1/jobs', toRegister, register),
  route('PUT /v1/jobs/parse', inNamespace('parse-job', 'submit-job'), async (request) => ({
    json: (await import('../parse-job.ts')).parseJob(await request.body()),
  })),
  route('PUT /v1/job/:id', toRegister, register),
  route('PUT /v1/job/:id/plan', onSubmittedJob('plan-job', toReachHost), async (request, server) => {
    const body = await request.body();
    return written(planJob(server, submittedJob(request, body), { withDiff: body.read('Diff', bool) }));
  }),
  route('PUT /v1/validate/job', onSubmittedJob('read-job'), async (request, server) => ({
    json: checkJob(server, submittedJob(request, await request.body())),
  })),
  route('DELETE /v1/job/:id', toStop, async (request, server) => {
    const options = {
      purge: request.flag('purge'),
      noShutdownDelay: request.flag('no_shutdown_delay'),
      evaluationPriority: request.count('eval_priority') || undefined,
    };
    return jobWritten({ ...(await stopJob(server, request.job, options)), VolumeEvalID: '', VolumeEvalIndex: 0 });
  }),
];

function listedJobs(request: ApiRequest, state: State): Job[] {
  const namespace = request.namespaceFilter;
  if (namespace !== undefined) return state.jobs.find({ namespace, key: keyPrefix(request, `${namespace}/`) });
  return state.jobs.find().filter(({ ID }) => hasPrefix(ID, request));
}

/** Without `?all=true`, what is left of a purged job with the same id stays hidden. */
const bornAfter = (request: ApiRequest, state: State): number =>
  request.flag('all') ? 0 : (state.jobs.get(jobKey(request.job))?.CreateIndex ?? 0);

function jobAllocations(request: ApiRequest, state: State): object[] {
  const index = bornAfter(request, state);
  const allocations = state.allocations.find({ job: jobKey(request.job) });
  return allocationStubs(
    allocations.filter(({ CreateIndex }) => CreateIndex >= index),
    request,
    state,
  );
}

function jobDeployments(request: ApiRequest, state: State): Deployment[] {
  const index = bornAfter(request, state);
  return deploymentsOf(state, request.job).filter(({ CreateIndex }) => CreateIndex >= index);
}

function history(request: ApiRequest, state: State): object {
  const job = found('job versions', state.jobs.get(jobKey(request.job)));
  // Only the job itself has its present status.
  const Versions = versionsOf(state, job).map((version) => (version.Version === job.Version ? job : version));
  const reference = request.flag('diffs') ? referenceVersion(request, Versions) : undefined;
  const compared = request.flag('diffs') ? Versions.slice(0, reference ? undefined : -1) : [];
  const Diffs = compared.map((version, age) => diffJobs(reference ?? Versions[age + 1], version));
  return { Versions: Versions.map(wireJob), Diffs: Diffs.length > 0 ? Diffs : null };
}

/** The one version to compare all with, if the request names one. */
function referenceVersion(request: ApiRequest, versions: readonly Job[]): Job | undefined {
  const [number, tag] = [request.count('diff_version'), request.text('diff_tag')];
  if (number === undefined && tag === undefined) return undefined;
  const version = versions.find(({ Version, VersionTag }) => (tag ? VersionTag?.Name === tag : Version === number));
  return found(tag ? `tag "${tag}"` : `version ${number}`, version);
}

function submission(request: ApiRequest, state: State): object {
  const job = found('job source', state.jobs.get(jobKey(request.job)));
  const wanted = request.count('version') ?? job.Version;
  const version = found(
    'job source',
    versionsOf(state, job).find(({ Version }) => Version === wanted),
  );
  return {
    ...found('job source', submissionOf(state, version)),
    ...keyOfJob(version),
    ...pick(version, 'Version', 'JobModifyIndex'),
  };
}

async function register(request: ApiRequest, server: Server): Promise<Reply> {
  const body = await request.body();
  const source = body.object('Submission');
  return jobWritten(
    await registerJob(server, {
      job: submittedJob(request, body),
      submitter: submitterOf(request.caller),
      source: source && {
        Source: source.read('Source', text),
        Format: source.read('Format', text),
        VariableFlags: source.read('VariableFlags', textMap),
        Variables: source.read('Variables', text),
      },
      checkIndex: body.read('EnforceIndex', bool) ? body.read('JobModifyIndex', natural) : undefined,
      preserveCounts: body.read('PreserveCounts', bool),
      preserveResources: body.read('PreserveResources', bool),
      evaluationPriority: body.read('EvalPriority', natural) || undefined,
    }),
  );
}
