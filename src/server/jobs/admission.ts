import { UserError } from '../../base/errors.ts';
import { plural } from '../../base/words.ts';
import { absentFunctionWarnings } from '../../jobspec/absent-functions.ts';
import { completeJob } from '../../jobspec/complete.ts';
import { enterpriseOnly } from '../../jobspec/enterprise.ts';
import { readJobJson } from '../../jobspec/from-json.ts';
import type { Job } from '../../jobspec/types.ts';
import { validateJob } from '../../jobspec/validate.ts';
import { disallowedIn } from '../../model/access/namespace.ts';
import { consulWarnings } from '../../model/services/consul-warnings.ts';
import { meshWarnings } from '../../model/services/mesh-limits.ts';
import { beyondFolders } from '../../model/volumes/csi-volume.ts';
import type { State } from '../../state/tables.ts';
import { namespaceNamed } from '../namespace-lookups.ts';
import { nodePoolNamed } from '../nodes/pools.ts';
import { oversubscriptionWarnings } from '../scheduling/config.ts';
import type { Server } from '../server.ts';
import { regionsOf, whichRegions } from '../supplies.ts';

/** What this cluster makes of a job. */
export interface Review {
  readonly job: Job;
  /** Why it is not a valid job here. */
  readonly errors: readonly string[];
  readonly warnings: readonly string[];
  /** What it asks for that nomadish cannot do. It can be planned, but not run. */
  readonly unsupported: readonly string[];
}

export function reviewJob(server: Server, submitted: unknown): Review {
  const { region, unsupportedIn, strip } = server.options;
  const { job: written, warnings } = readJobJson(submitted);
  const completed = completeJob(written);
  // As in Nomad, the default region stands for whichever one the job is sent to.
  const job = completed.Region === 'global' ? { ...completed, Region: region } : completed;
  const problems = [...warnings, ...validateJob(job), ...enterpriseOnly(job)];
  const said = (wanted: string): string[] =>
    problems.filter(({ severity }) => severity === wanted).map(({ message }) => message);
  // The real cluster has none of the local one's limits.
  const localLimits = strip
    ? []
    : [...meshWarnings(job), ...consulWarnings(job, hasDocker(server.state)), ...absentFunctionWarnings(job)];
  return {
    job: strip ? strip(job) : job,
    errors: [...said('error'), ...missingFromSite(server, job), ...refusedByNamespace(server.state, job)],
    warnings: [
      ...said('warning'),
      ...oversubscriptionWarnings(server.state, job),
      ...beyondFolders(job, (key) => server.state.csiVolumes.get(key)),
      ...localLimits,
    ],
    unsupported: unsupportedIn(job),
  };
}

const hasDocker = (state: State): boolean => state.nodes.find().some(({ Drivers }) => Drivers.docker?.Detected);

function* missingFromSite(server: Server, { ID, Region, NodePool }: Job): Generator<string> {
  if (!regionsOf(server).includes(Region)) yield `job "${ID}" is for region "${Region}", and ${whichRegions(server)}`;
  if (!nodePoolNamed(server.state, NodePool)) yield `job "${ID}" is in nonexistent node pool "${NodePool}"`;
}

function refusedByNamespace(state: State, job: Job): string[] {
  const namespace = namespaceNamed(state, job.Namespace);
  if (namespace) return [...disallowedIn(namespace, job)];
  return [`job "${job.ID}" is in nonexistent namespace "${job.Namespace}"`];
}

/** For the write itself, since the namespace may have changed after the job was reviewed. */
export const assertNamespaceTakes = (state: State, job: Job): void =>
  assertValid({ job, errors: refusedByNamespace(state, job) });

export function assertValid({ job, errors }: Pick<Review, 'job' | 'errors'>): void {
  if (errors.length > 0)
    throw new UserError(`Job "${job.ID}" is not valid.`, { code: 'invalid', why: bullets(errors) });
}

export function assertRunnable({ job, unsupported }: Review): void {
  if (unsupported.length === 0) return;
  throw new UserError(`Job "${job.ID}" asks for what is not supported by nomadish:`, {
    code: 'unsupported',
    why: bullets(unsupported),
  });
}

/** The `Warnings` of an answer, in Nomad's layout. */
export function warningsText({ warnings, unsupported }: Review): string {
  const all = [
    ...warnings,
    ...unsupported.map((what) => `Not supported by nomadish, so the job cannot run here: ${what}`),
  ];
  return all.length === 0 ? '' : `${plural(all.length, 'warning')}:\n\n${bullets(all)}`;
}

const MOST_BULLETS = 1000;

export function bullets(lines: readonly string[]): string {
  const more = lines.length > MOST_BULLETS ? [`and ${lines.length - MOST_BULLETS} more`] : [];
  return [...lines.slice(0, MOST_BULLETS), ...more].map((line) => `* ${line}`).join('\n');
}
