import { MILLISECOND, type Nanos, SECOND } from '../base/time.ts';
import type { Collected, Retention } from '../model/cluster/collection.ts';
import { jobKey } from '../model/record.ts';
import { awaitedDisksIn, takesOverData } from '../scheduler/awaited-disks.ts';
import { garbageIn, type History, hasLapsed } from '../scheduler/garbage.ts';
import type { State, StoredAllocation } from '../state/tables.ts';
import { withJob } from './allocations/allocations.ts';
import { purge } from './jobs/jobs.ts';
import { dropUnusedVersions, versionsOf } from './jobs/versions.ts';
import type { Server } from './server.ts';
import type { Transaction } from './transaction.ts';

/** Each job is a write of its own. Only so many wait at a time, so that other writes get their turn. */
const JOBS_AT_ONCE = 100;

/** Removes what has been over for longer than `retention`. A table that loses nothing is not touched. */
export async function collectGarbage(server: Server, retention: Retention): Promise<Collected> {
  const collected = { Jobs: 0, Allocations: 0, Evaluations: 0, Deployments: 0, Nodes: 0 };
  const collect = async (job: string): Promise<void> => {
    const { Jobs, Allocations, Evaluations, Deployments } = await server.write('JobBatchDeregistered', (tx) =>
      collectJob(tx, job, retention),
    );
    collected.Jobs += Jobs;
    collected.Allocations += Allocations;
    collected.Evaluations += Evaluations;
    collected.Deployments += Deployments;
  };
  const jobs = jobsWithOldRecords(server.state, retention, server.options.clock.now());
  while (jobs.length > 0) await Promise.all(jobs.splice(0, JOBS_AT_ONCE).map(collect));
  collected.Nodes = await server.write('NodeDeregistration', (tx) => collectNodes(tx, retention));
  if (Object.values(collected).some((count) => count > 0)) await server.releaseSpace();
  return collected;
}

/** Found through indexes, so that history which is still young is never read. */
function jobsWithOldRecords(state: State, retention: Retention, now: Nanos): string[] {
  const shortest = Math.min(retention.jobs, retention.evaluations, retention.batchEvaluations, retention.deployments);
  const changed_ms = shortest > 0 ? { atMost: Math.ceil((now - shortest) / MILLISECOND) } : undefined;
  return [
    ...new Set([
      ...state.jobs.distinct('key', { dead: true, changed_ms }),
      ...state.allocations.distinct('job', { ended: true, changed_ms }),
      ...state.evaluations.distinct('job', { changed_ms }),
      ...state.deployments.distinct('job', { active: false, changed_ms }),
    ]),
  ];
}

/** A history can be long, so it is read only for a job that has ever asked to keep its disks. */
export function isDiskAwaited(state: State, allocation: StoredAllocation): boolean {
  const job = jobKey(allocation);
  return (
    state.versions.find({ job }).some((version) => takesOverData(version, allocation)) &&
    awaitedDisksIn(historyOf(state, job))(withJob(state, allocation))
  );
}

const historyOf = (state: State, key: string): History => ({
  job: state.jobs.get(key),
  allocations: state.allocations.find({ job: key }).map((stored) => withJob(state, stored)),
  evaluations: state.evaluations.find({ job: key }),
  deployments: state.deployments.find({ job: key }),
});

function collectJob(tx: Transaction, key: string, retention: Retention): Omit<Collected, 'Nodes'> {
  const history = historyOf(tx, key);
  const { job } = history;
  const isTagged = job?.Status === 'dead' && versionsOf(tx, job).some(({ VersionTag }) => VersionTag);
  const garbage = garbageIn(history, isTagged ? { ...retention, jobs: Infinity } : retention, tx.now);
  for (const { Job, ...record } of garbage.allocations)
    tx.allocations.delete({ ...record, JobModifyIndex: Job.JobModifyIndex });
  for (const evaluation of garbage.evaluations) tx.evaluations.delete(evaluation);
  for (const deployment of garbage.deployments) tx.deployments.delete(deployment);
  const [removed] = garbage.allocations;
  if (garbage.job) purge(tx, garbage.job);
  else if (removed) dropUnusedVersions(tx, removed.Job, job ? versionsOf(tx, job) : []);
  return {
    Jobs: garbage.job ? 1 : 0,
    Allocations: garbage.allocations.length,
    Evaluations: garbage.evaluations.length,
    Deployments: garbage.deployments.length,
  };
}

function collectNodes(tx: Transaction, retention: Retention): number {
  const gone = tx.nodes
    .find()
    .filter(
      ({ Status, StatusUpdatedAt }) =>
        Status === 'down' && hasLapsed(StatusUpdatedAt * SECOND, retention.nodes, tx.now),
    )
    .filter(({ ID }) => !tx.allocations.has({ node: ID, ended: false }));
  for (const node of gone) tx.nodes.delete(node);
  return gone.length;
}
