import type { Allocation } from '../model/allocation.ts';
import { type State, type StoredAllocation, versionKey } from '../state/tables.ts';
import type { Transaction } from './transaction.ts';

/** Joins a stored allocation to the version of the job that it runs. */
export function withJob(state: State, stored: StoredAllocation): Allocation {
  const { JobModifyIndex: _, ...record } = stored;
  const Job = state.versions.get(versionKey(stored));
  if (!Job) throw new Error(`allocation ${record.ID} refers to a version of its job that is gone`);
  return { ...record, Job };
}

/** Stores something that the node need not act on, such as a verdict on health. */
export function putAllocation(tx: Transaction, { Job, ...record }: Allocation): void {
  const health = record.DeploymentStatus;
  const isNewVerdict = health && health !== tx.allocations.get(record.ID)?.DeploymentStatus;
  tx.allocations.put({
    ...record,
    DeploymentStatus: isNewVerdict ? { ...health, ModifyIndex: tx.index } : health,
    JobModifyIndex: Job.JobModifyIndex,
    ModifyTime: tx.now,
  });
}

/** Stores a change in what the server wants of an allocation, which its node is then told of. */
export const putWish = (tx: Transaction, allocation: Allocation): void =>
  putAllocation(tx, { ...allocation, AllocModifyIndex: tx.index });
