import { isDeepStrictEqual } from 'node:util';
import { groupBy, mapValues } from '../../base/collections.ts';
import type { Job } from '../../jobspec/types.ts';
import type { ClientStatus } from '../../model/allocations/allocation.ts';
import type { GroupSummary, JobSummary } from '../../model/jobs/job-summary.ts';
import { type Indexed, jobKey, keyOfJob, UNSTORED } from '../../model/record.ts';
import type { Server } from '../server.ts';
import type { Transaction } from '../transaction.ts';

const NOTHING: GroupSummary = { Queued: 0, Starting: 0, Running: 0, Failed: 0, Complete: 0, Lost: 0, Unknown: 0 };

const COUNTED_AS: Readonly<Record<ClientStatus, keyof GroupSummary>> = {
  pending: 'Starting',
  running: 'Running',
  failed: 'Failed',
  complete: 'Complete',
  lost: 'Lost',
  unknown: 'Unknown',
};

/** Gives each of the job's groups a row. The rows of groups that it no longer has stay, as history. */
export function putSummaryRows(tx: Transaction, job: Job): void {
  const key = keyOfJob(job);
  const summary = tx.summaries.get(jobKey(key)) ?? {
    ...UNSTORED,
    ...key,
    Summary: {},
    Children: { Pending: 0, Running: 0, Dead: 0 },
  };
  putIfChanged(tx, summary, {
    ...Object.fromEntries(job.TaskGroups.map(({ Name }) => [Name, NOTHING])),
    ...summary.Summary,
  });
}

export function putQueued(tx: Transaction, summary: JobSummary, queued: Readonly<Record<string, number>>): void {
  const byGroup = new Map(Object.entries(queued));
  putIfChanged(
    tx,
    summary,
    mapValues(summary.Summary, (counts, group) => ({ ...counts, Queued: byGroup.get(group) ?? 0 })),
  );
}

/** Moves the counts by what this write changed, so that the cost does not grow with a job's history. */
export function recountSummaries(tx: Transaction): void {
  const moves = tx.changes
    .in(tx.allocations)
    .flatMap(({ before, after }) => (after && before?.ClientStatus !== after.ClientStatus ? [{ before, after }] : []));
  for (const [key, movesOfJob] of groupBy(moves, ({ after }) => jobKey(after))) {
    const summary = tx.summaries.get(key);
    if (!summary) continue;
    const groups: Record<string, Record<keyof GroupSummary, number>> = mapValues(summary.Summary, (counts) => ({
      ...counts,
    }));
    for (const { before, after } of movesOfJob) {
      const counts = groups[after.TaskGroup];
      // An allocation older than the summary belongs to a purged job that had the same id.
      if (!counts || after.CreateIndex < summary.CreateIndex) continue;
      if (before) counts[COUNTED_AS[before.ClientStatus]]--;
      counts[COUNTED_AS[after.ClientStatus]]++;
    }
    putIfChanged(tx, summary, groups);
  }
}

const CHILD_COUNTED_AS = { pending: 'Pending', running: 'Running', dead: 'Dead' } as const;

/** A child that is purged or collected stays counted, as dead. */
export function recountChildren(tx: Transaction): void {
  for (const { before, after } of tx.changes.in(tx.jobs)) {
    const child = after ?? before;
    const status = after?.Status ?? 'dead';
    if (!child?.ParentID || before?.Status === status) continue;
    const summary = tx.summaries.get(jobKey({ Namespace: child.Namespace, JobID: child.ParentID }));
    if (!summary?.Children || child.CreateIndex < summary.CreateIndex) continue;
    const Children = { ...summary.Children };
    if (before) Children[CHILD_COUNTED_AS[before.Status]]--;
    Children[CHILD_COUNTED_AS[status]]++;
    tx.summaries.put({ ...summary, Children });
  }
}

/** Counts afresh from the records that there are, so what has been collected drops out. */
export const reconcileSummaries = (server: Server): Promise<void> =>
  server.write('JobRegistered', (tx) => {
    for (const summary of tx.summaries.find()) {
      const isOwn = ({ CreateIndex }: Indexed): boolean => CreateIndex >= summary.CreateIndex;
      const byGroup = groupBy(tx.allocations.find({ job: jobKey(summary) }).filter(isOwn), (each) => each.TaskGroup);
      const Summary = mapValues(summary.Summary, ({ Queued }, group) => {
        const counts = { ...NOTHING, Queued };
        for (const { ClientStatus } of byGroup.get(group) ?? []) counts[COUNTED_AS[ClientStatus]]++;
        return counts;
      });
      const Children = { Pending: 0, Running: 0, Dead: 0 };
      for (const { Status } of tx.jobs.find({ parent: jobKey(summary) }).filter(isOwn))
        Children[CHILD_COUNTED_AS[Status]]++;
      const counted = { ...summary, Summary, Children };
      if (!isDeepStrictEqual(summary, counted)) tx.summaries.put(counted);
    }
  });

function putIfChanged(tx: Transaction, summary: JobSummary, Summary: JobSummary['Summary']): void {
  if (!isDeepStrictEqual(summary.Summary, Summary)) tx.summaries.put({ ...summary, Summary });
}
