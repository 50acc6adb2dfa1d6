import type { JobStub } from '../../model/jobs/job-summary.ts';
import type { Api } from '../api/api.ts';
import { unless } from '../api/unless.ts';
import { isWholeId, listedWithIdPrefix } from './id-prefix.ts';
import { allocationsNamed } from './resolve.ts';

export type LogSubject =
  { readonly kind: 'job'; readonly job: string; readonly group?: string } | { readonly kind: 'allocation' };

/** Whose logs `logs WORD` means. A name comes before the start of an id, and what matches nothing is taken for a job. */
export async function logSubjectOf(api: Api, word: string): Promise<LogSubject> {
  if (isWholeId(word)) return { kind: 'allocation' };
  const [named] = (await unless('forbidden', allocationsNamed(api, word))) ?? [];
  if (named?.Name === word) return { kind: 'allocation' };
  if (named) return { kind: 'job', job: named.JobID, group: named.JobID === word ? undefined : named.TaskGroup };
  // A periodic job has no allocations of its own, and may well be called `db`.
  const jobs = await unless('forbidden', api.get<JobStub[]>('/v1/jobs', { prefix: word }));
  if (jobs?.some(({ ID }) => ID === word)) return { kind: 'job', job: word };
  const begun = await unless('forbidden', listedWithIdPrefix(api, '/v1/allocations', word));
  return begun?.length || word.endsWith(']') ? { kind: 'allocation' } : { kind: 'job', job: word };
}
