import { explainDiff } from '../../jobspec/diff/explain.ts';
import type { JobDiff } from '../../jobspec/diff/types.ts';
import type { Job } from '../../jobspec/types.ts';
import type { JobVersion } from '../../model/jobs/job-report.ts';
import { type Api, route } from '../api/api.ts';
import { versionAmong } from './job-report.ts';

export interface HistoryRequest {
  /** Only this version. */
  readonly version?: number;
  readonly withDiffs?: boolean;
  /** Compare with this version, or the one with this tag, rather than each with the one before it. */
  readonly diffVersion?: number;
  readonly diffTag?: string;
}

/** Newest first. */
export async function readHistory(
  api: Api,
  { ID, Namespace }: Pick<Job, 'ID' | 'Namespace'>,
  { version, withDiffs, diffVersion, diffTag }: HistoryRequest,
): Promise<JobVersion[]> {
  const query = { namespace: Namespace, diffs: withDiffs, diff_version: diffVersion, diff_tag: diffTag };
  const { Versions, Diffs } = await api.get<{ Versions: Job[]; Diffs: JobDiff[] | null }>(
    route`/v1/job/${ID}/versions`,
    query,
  );
  const reference = Versions.find(({ Version, VersionTag }) =>
    diffTag ? VersionTag?.Name === diffTag : Version === diffVersion,
  );
  const wanted = version === undefined ? Versions : [versionAmong(Versions, version)];
  return wanted.map((job) => {
    const age = Versions.indexOf(job);
    const diff = job === reference ? undefined : Diffs?.[age];
    return { job, diff: diff && explainDiff(diff, reference ?? Versions[age + 1], job) };
  });
}
