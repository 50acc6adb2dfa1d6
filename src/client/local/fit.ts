import { groupBy } from '../../base/collections.ts';
import { type AwaitedValue, awaitedBy } from '../../jobspec/awaited.ts';
import type { Job, WrittenJob } from '../../jobspec/types.ts';
import type { VariableMetadata } from '../../model/access/variable.ts';
import { asSiteAdditions, type Fit, type FitReport } from '../../model/scheduling/fit.ts';
import { fitJobs } from '../../scheduler/fit/fit.ts';
import { systemClock } from '../../system/clock.ts';
import { Api, EVERYWHERE } from '../api/api.ts';
import { readForFit } from '../explain/cluster-view.ts';
import { asAimedAt } from '../explain/explain.ts';
import { listNamespaces } from '../namespaces.ts';
import { asOwner } from './local-nodes.ts';
import { addToSite, readSite } from './site.ts';

/** What these jobs expect of the local cluster. It only reads. */
export async function readFit(api: Api, written: readonly WrittenJob[]): Promise<Fit & { readonly jobs: Job[] }> {
  const owner = await ownerOf(api);
  const aimed = written.map((job) => asAimedAt(api, job));
  const site = await readSite(owner);
  const [namespaces, { proposed, ...cluster }] = await Promise.all([listNamespaces(owner), readForFit(owner, aimed)]);
  // As the server stores it, or a job that runs would look changed.
  const jobs = proposed.map((job) => (job.Region === 'global' ? { ...job, Region: site.Regions[0] ?? 'global' } : job));
  return { ...fitJobs(jobs, { site, cluster, namespaces, now: systemClock.now() }), jobs };
}

/** With the values that each job's templates would wait for. */
export async function readFitReport(api: Api, written: readonly WrittenJob[]): Promise<FitReport> {
  const { jobs, ...fit } = await readFit(api, written);
  const listed = await (await ownerOf(api)).get<VariableMetadata[] | null>('/v1/vars', EVERYWHERE);
  const variables = groupBy(listed ?? [], ({ Namespace }) => Namespace);
  const exists = ({ variable }: AwaitedValue): boolean =>
    variable !== undefined &&
    (variables.get(variable.namespace) ?? []).some(({ Path }) =>
      variable.isPrefix ? Path.startsWith(variable.path) : Path === variable.path,
    );
  const missing = jobs.map((job) => awaitedBy(job).filter((each) => !exists(each)));
  return { ...fit, Jobs: fit.Jobs.map((each, at) => ({ ...each, Awaited: missing[at] ?? [] })) };
}

/** All or nothing. Resolves once the new nodes are ready. */
export async function supply(api: Api, { Additions }: Fit): Promise<void> {
  await addToSite(await ownerOf(api), asSiteAdditions(Additions));
}

/** Without the job's region and namespace, which may not exist yet. */
const ownerOf = async (api: Api): Promise<Api> => new Api((await asOwner(api)).endpoint);
