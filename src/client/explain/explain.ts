import { UserError } from '../../base/errors.ts';
import { completeJob } from '../../jobspec/complete.ts';
import type { Job, WrittenJob } from '../../jobspec/types.ts';
import { oneNamespace } from '../../model/access/namespace.ts';
import type { DrainSpec } from '../../model/nodes/node.ts';
import { type JobKey, keyOfJob } from '../../model/record.ts';
import type { DrainForecast, Explanation } from '../../model/scheduling/explanation.ts';
import { forecastDrain } from '../../scheduler/explain/drain.ts';
import { explainJob } from '../../scheduler/explain/job.ts';
import { systemClock } from '../../system/clock.ts';
import type { Api } from '../api/api.ts';
import { unless } from '../api/unless.ts';
import { noticedRehearsal } from '../contexts/rehearsal.ts';
import { planJob } from '../jobs/submit-job.ts';
import { readForDrain, readForJob } from './cluster-view.ts';

export async function explainStoredJob(api: Api, key: JobKey): Promise<Explanation> {
  const cluster = await readForJob(api, key);
  if (cluster.jobs.length === 0) throw new UserError(`Job "${key.JobID}" has been purged.`, { code: 'not-found' });
  return explainJob(cluster, undefined, systemClock.now());
}

/** The whole job, in the namespace and region that it would be sent to. */
export const asAimedAt = ({ scope }: Api, written: WrittenJob): Job =>
  completeJob({
    ...written,
    Namespace: oneNamespace(written.Namespace || scope.namespace, 'A job'),
    Region: written.Region || scope.region || null,
  });

export async function explainWrittenJob(api: Api, written: WrittenJob): Promise<Explanation> {
  const job = asAimedAt(api, written);
  const cluster = await readForJob(api, keyOfJob(job), job);
  const stripped = noticedRehearsal() && (await unless('invalid', planJob(api, written, { diff: false })))?.StrippedJob;
  return explainJob(cluster, stripped ?? cluster.proposed, systemClock.now());
}

export async function readDrainForecast(api: Api, nodeIds: readonly string[], spec: DrainSpec): Promise<DrainForecast> {
  const ids = new Set(nodeIds);
  const cluster = await readForDrain(api, ids);
  return forecastDrain(cluster, ids, spec, systemClock.now());
}
