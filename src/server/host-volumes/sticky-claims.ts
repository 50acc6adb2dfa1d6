import { runsOnEveryNode } from '../../jobspec/job-types.ts';
import type { Allocation } from '../../model/allocations/allocation.ts';
import { jobKey, keyOfJob, UNSTORED } from '../../model/record.ts';
import { claimableId, volumeRequestsOf } from '../../model/volumes/host-volume.ts';
import { withJob } from '../allocations/allocations.ts';
import { found } from '../lookups.ts';
import type { Server } from '../server.ts';
import type { Transaction } from '../transaction.ts';

/** A new allocation claims its `sticky` volumes. A claim lasts until its job is purged, or its volume deleted. */
export function settleVolumeClaims(tx: Transaction): void {
  for (const { before, after } of tx.changes.in(tx.allocations)) if (after && !before) claimFor(tx, withJob(tx, after));
  for (const { before, after } of tx.changes.in(tx.jobs)) {
    if (after || !before) continue;
    for (const claim of tx.volumeClaims.find({ job: jobKey(keyOfJob(before)) })) tx.volumeClaims.delete(claim);
  }
}

function claimFor(tx: Transaction, allocation: Allocation): void {
  const { ID, Name, Namespace, JobID, TaskGroup, NodeID, Job } = allocation;
  // It never leaves its node anyway.
  if (runsOnEveryNode(Job)) return;
  const node = tx.nodes.get(NodeID);
  for (const { Source } of volumeRequestsOf(allocation).filter(({ Sticky }) => Sticky)) {
    const VolumeID = node && claimableId(node, Source);
    if (!VolumeID) continue;
    const earlier = tx.volumeClaims
      .find({ job: jobKey(allocation) })
      .find(({ AllocName, VolumeName }) => AllocName === Name && VolumeName === Source);
    tx.volumeClaims.put({
      ...UNSTORED,
      ID: earlier?.ID ?? tx.newId(),
      Namespace,
      JobID,
      TaskGroupName: TaskGroup,
      AllocID: ID,
      AllocName: Name,
      VolumeID,
      VolumeName: Source,
    });
  }
}

/** Frees the group to take any volume of that name. Gives the index of the write. */
export const deleteVolumeClaim = (server: Server, id: string): Promise<number> =>
  server.write('HostVolumeDeleted', (tx) => {
    tx.volumeClaims.delete(found('volume claim', tx.volumeClaims.get(id)));
    return tx.index;
  });
