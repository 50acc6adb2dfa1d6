import { UserError } from '../../base/errors.ts';
import { natural, text, textMap } from '../../jobspec/kinds.ts';
import { dispatchJob } from '../../server/jobs/dispatch.ts';
import { forceLaunch } from '../../server/jobs/periodic.ts';
import { toAddWork, toLaunch } from '../job-needs.ts';
import { all, inNamespace } from '../needs.ts';
import { type Route, route, written } from '../route.ts';

export const launchRoutes: readonly Route[] = [
  route(
    'PUT /v1/job/:id/periodic/force',
    all(inNamespace('dispatch-job', 'force-periodic-job'), toLaunch),
    async ({ job }, server) => written(await forceLaunch(server, job)),
  ),
  route('PUT /v1/job/:id/dispatch', all(inNamespace('dispatch-job'), toAddWork, toLaunch), async (request, server) => {
    const body = await request.body();
    if ((body.read('JobID', text) || request.id) !== request.id)
      throw new UserError('Job ID does not match', { code: 'invalid' });
    return written(
      await dispatchJob(server, request.job, {
        meta: body.read('Meta', textMap) ?? {},
        payload: body.bytes('Payload'),
        idempotencyToken: request.text('idempotency_token'),
        idPrefix: body.read('IdPrefixTemplate', text),
        priority: body.read('Priority', natural) || undefined,
      }),
    );
  }),
];
