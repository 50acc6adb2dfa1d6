import { setTimeout as sleep } from 'node:timers/promises';
import type { Job } from '../../jobspec/types.ts';
import { type AllocationStub, hasEnded, isUnknown } from '../../model/allocations/allocation.ts';
import type { LoggedAllocation } from '../../model/jobs/job-logs.ts';
import type { JobStub } from '../../model/jobs/job-summary.ts';
import { type Api, type Query, route } from '../api/api.ts';
import { unless } from '../api/unless.ts';
import { firstChange, GATHER_MS } from '../jobs/job-activity.ts';
import { type JobName, ofChildren } from '../jobs/job-report.ts';

/** Whose logs are wanted. */
export type LogScope =
  | { readonly job: JobName; readonly only?: (allocation: AllocationStub) => boolean }
  | { readonly allocation: Pick<LoggedAllocation, 'ID' | 'Namespace'> };

export interface Roster {
  readonly allocations: readonly LoggedAllocation[];
  /** None of them runs, and no more will come. */
  readonly isFinal: boolean;
}

/** Undefined if there is no such record. */
type Read = <Value>(path: string, query?: Query) => Promise<Value | undefined>;

/** Yields the allocations of a scope now, and after every change until the last. */
export async function* watchRoster(api: Api, scope: LogScope, signal: AbortSignal): AsyncGenerator<Roster> {
  const { Namespace: namespace } = 'job' in scope ? scope.job : scope.allocation;
  for (;;) {
    const seen = new Map<string, Query>();
    const read: Read = async <Value>(path: string, query?: Query) => {
      const reply = await unless('not-found', api.call<Value>(path, { query: { namespace, ...query }, signal }));
      // Only the wait matters, so of a list one row is enough.
      if (reply) seen.set(path, { namespace, ...query, per_page: query && 1, index: Math.max(reply.index, 1) });
      return reply?.value;
    };
    const roster = 'job' in scope ? await rosterOfJob(read, scope) : await rosterOfOne(read, scope.allocation.ID);
    yield roster;
    if (roster.isFinal) return;
    await Promise.all([unless('not-found', firstChange(api, seen, signal)), sleep(GATHER_MS, undefined, { signal })]);
  }
}

async function rosterOfOne(read: Read, id: string): Promise<Roster> {
  const allocation = await read<LoggedAllocation>(route`/v1/allocation/${id}`);
  return { allocations: allocation ? [allocation] : [], isFinal: !allocation || hasEnded(allocation) };
}

/** Jobs are read first, so one that is dead never comes without its last allocation. */
async function rosterOfJob(read: Read, { job: { ID }, only }: Extract<LogScope, { job: JobName }>): Promise<Roster> {
  const job = await read<Job>(route`/v1/job/${ID}`);
  const isParent = Boolean(job?.Periodic || job?.ParameterizedJob) && !job?.Dispatched;
  const { children, all } = isParent
    ? await familyOf(read, ID)
    : { children: [], all: (await read<AllocationStub[]>(route`/v1/job/${ID}/allocations`)) ?? [] };
  const allocations = only ? all.filter(only) : all;
  const isDead = [job, ...children].every((each) => !each || each.Status === 'dead');
  return { allocations, isFinal: isDead && allocations.every((each) => hasEnded(each) || isUnknown(each)) };
}

async function familyOf(read: Read, parentId: string): Promise<{ children: JobStub[]; all: AllocationStub[] }> {
  const prefix = `${parentId}/`;
  const children = ((await read<JobStub[]>('/v1/jobs', { prefix })) ?? []).filter((job) => job.ParentID === parentId);
  const ids = new Set(children.map(({ ID }) => ID));
  const alike = await read<AllocationStub[]>('/v1/allocations', ofChildren(parentId));
  return { children, all: (alike ?? []).filter(({ JobID }) => ids.has(JobID)) };
}
