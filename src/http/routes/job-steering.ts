import { UserError } from '../../base/errors.ts';
import { bool, freeform, natural, text } from '../../jobspec/kinds.ts';
import { evaluateJob } from '../../server/allocations/steering.ts';
import { revertJob, setJobStability } from '../../server/jobs/history.ts';
import { type ScalingRequest, scaleJob, scaleStatus } from '../../server/jobs/scaling.ts';
import { tagVersion, untagVersion } from '../../server/jobs/version-tags.ts';
import { toAddWork, toLaunch, toRunVersion } from '../job-needs.ts';
import type { JsonFields } from '../json-fields.ts';
import { all, inNamespace, type Need, withBody } from '../needs.ts';
import { readView } from '../reads.ts';
import type { ApiRequest } from '../request.ts';
import { jobWritten, type Route, route, written } from '../route.ts';

/** A version that is marked stable is one that a failed deployment can put back into service. */
const toRestore = (first: Need): Need =>
  withBody(first, (body, request, server) => toRunVersion(versionIn(body), request, server));

export const jobSteeringRoutes: readonly Route[] = [
  route(
    'GET /v1/job/:id/scale',
    inNamespace('read-job', 'read-job-scaling'),
    readView(['jobs', 'allocations', 'scalingLogs'], ({ job }, state) => scaleStatus(state, job)),
  ),
  route(
    'PUT /v1/job/:id/scale',
    all(inNamespace('scale-job', 'submit-job'), toAddWork, toLaunch),
    async (request, server) => {
      const result = await scaleJob(server, request.job, scalingRequest(await bodyOf(request)));
      return jobWritten({ Warnings: '', ...result, KnownLeader: true });
    },
  ),
  route('PUT /v1/job/:id/revert', toRestore(all(inNamespace('revert-job'), toAddWork)), async (request, server) => {
    const body = await bodyOf(request);
    const reversion = { version: versionIn(body), priorVersion: optionalCount(body, 'EnforcePriorVersion') };
    return jobWritten({ Warnings: '', ...(await revertJob(server, request.job, reversion)) });
  }),
  route('PUT /v1/job/:id/stable', toRestore(inNamespace('stable-job')), async (request, server) => {
    const body = await bodyOf(request);
    return written(await setJobStability(server, request.job, versionIn(body), body.read('Stable', bool)));
  }),
  route('PUT /v1/job/:id/versions/:name/tag', inNamespace('tag-job-version'), async (request, server) => {
    const body = await request.body();
    const [Name, Description] = [request.name, body.read('Description', text)];
    return jobWritten(
      await tagVersion(server, request.job, { Name, Description, version: optionalCount(body, 'Version') }),
    );
  }),
  route('DELETE /v1/job/:id/versions/:name/tag', inNamespace('tag-job-version'), async ({ job, name }, server) =>
    jobWritten(await untagVersion(server, job, name)),
  ),
  route('PUT /v1/job/:id/evaluate', inNamespace('evaluate-job'), async (request, server) => {
    const forceReschedule = matchingPath(await request.optionalBody(), request)
      .object('EvalOptions')
      ?.read('ForceReschedule', bool);
    return jobWritten({ Warnings: '', ...(await evaluateJob(server, request.job, { forceReschedule })) });
  }),
];

const bodyOf = async (request: ApiRequest): Promise<JsonFields> => matchingPath(await request.body(), request);

function matchingPath(body: JsonFields, request: ApiRequest): JsonFields {
  if ((body.read('JobID', text) || request.id) === request.id) return body;
  throw new UserError('Job ID does not match', { code: 'invalid' });
}

const optionalCount = (body: JsonFields, name: string): number | undefined =>
  body.raw(name) === undefined ? undefined : body.read(name, natural);

/** Taking an absent version for version 0 would put the oldest one into service. */
function versionIn(body: JsonFields): number {
  const version = optionalCount(body, 'JobVersion');
  if (version === undefined) throw new UserError('JobVersion must be specified', { code: 'invalid' });
  return version;
}

function scalingRequest(body: JsonFields): ScalingRequest {
  const group = body.object('Target')?.read('Group', text);
  if (!group) throw new UserError('Target.Group must name the group to scale', { code: 'invalid' });
  return {
    group,
    count: optionalCount(body, 'Count'),
    message: body.read('Message', text),
    isError: body.read('Error', bool),
    meta: body.read('Meta', freeform),
    checkIndex: optionalCount(body, 'JobModifyIndex') || undefined,
  };
}
