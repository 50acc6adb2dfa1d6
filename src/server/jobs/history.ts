import { UserError } from '../../base/errors.ts';
import { sameSpecification } from '../../jobspec/compare.ts';
import type { Job } from '../../jobspec/types.ts';
import type { JobWriteResult } from '../../model/jobs/job-requests.ts';
import type { JobKey } from '../../model/record.ts';
import type { State } from '../../state/tables.ts';
import { jobByKey } from '../lookups.ts';
import type { Server } from '../server.ts';
import { assertNamespaceTakes } from './admission.ts';
import { evaluated } from './jobs.ts';
import { putStability, putVersionLike, versionsOf } from './versions.ts';

export interface Reversion {
  readonly version: number;
  /** Revert only if the job's current version is still this. */
  readonly priorVersion?: number;
}

/** Registers an earlier version again, as the newest. */
export const revertJob = (server: Server, key: JobKey, { version, priorVersion }: Reversion): Promise<JobWriteResult> =>
  server.write('JobRegistered', (tx) => {
    const current = jobByKey(tx, key);
    if (priorVersion !== undefined && priorVersion !== current.Version) {
      throw new UserError(`Current job has version ${current.Version}; enforcing version ${priorVersion}`, {
        code: 'conflict',
      });
    }
    if (version === current.Version) throw new UserError("can't revert to current version", { code: 'invalid' });
    const earlier = versionNumbered(tx, current, version);
    assertNamespaceTakes(tx, earlier);
    const job = sameSpecification(current, earlier) ? current : putVersionLike(tx, earlier);
    return evaluated(tx, job, job.Stop ? 'job-deregister' : 'job-register');
  });

export const setJobStability = (
  server: Server,
  key: JobKey,
  version: number,
  isStable: boolean,
): Promise<{ readonly Index: number }> =>
  server.write('JobRegistered', (tx) => {
    putStability(tx, versionNumbered(tx, jobByKey(tx, key), version), isStable);
    return { Index: tx.index };
  });

export function versionNumbered(state: State, job: Job, version: number): Job {
  const versions = versionsOf(state, job);
  const found = versions.find(({ Version }) => Version === version);
  if (found) return found;
  throw new UserError(`job "${job.ID}" in namespace "${job.Namespace}" at version ${version} not found`, {
    code: 'not-found',
    why: `The versions that are kept: ${versions.map(({ Version }) => Version).join(', ')}`,
  });
}
