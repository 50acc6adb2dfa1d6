import type { Allocation } from '../../model/allocations/allocation.ts';
import { type State, type StoredAllocation, versionKey } from '../../state/tables.ts';
import type { Transaction } from '../transaction.ts';

/** Loops read the same records in pass after pass. */
const joined = new WeakMap<StoredAllocation, Allocation>();

/** Joins a stored allocation to the version of the job that it runs. */
export function withJob(state: State, stored: StoredAllocation): Allocation {
  const Job = state.versions.get(versionKey(stored));
  if (!Job) throw new Error(`allocation ${stored.ID} refers to a version of its job that is gone`);
  const known = joined.get(stored);
  if (known?.Job === Job) return known;
  const { JobModifyIndex: _, ...allocation } = { ...stored, Job };
  joined.set(stored, allocation);
  return allocation;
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
