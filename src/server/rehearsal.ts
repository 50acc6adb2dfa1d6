import { type Allocation, hasEnded } from '../model/allocations/allocation.ts';
import type { AllocationReport } from '../model/allocations/assignment.ts';
import type { ClusterCopy, Rehearsal } from '../model/cluster/rehearsal.ts';
import { isAbsent, type Node } from '../model/nodes/node.ts';
import { jobKey, keyOfJob, UNSTORED } from '../model/record.ts';
import { claimRequestsOf, useBeside } from '../model/volumes/csi-claim.ts';
import { csiVolumeKey } from '../model/volumes/csi-volume.ts';
import type { State } from '../state/tables.ts';
import { replaceServices } from './catalog/services.ts';
import { claimsOn } from './csi/claims.ts';
import { settleVolumeClaims } from './host-volumes/sticky-claims.ts';
import { rescheduleLaunches } from './jobs/periodic.ts';
import { putSummaryRows, recountChildren, recountSummaries } from './jobs/summaries.ts';
import { ensureNodePool, nodePoolNamed } from './nodes/pools.ts';
import { SCHEDULER_SETTING } from './scheduling/config.ts';
import { requestEvaluations } from './scheduling/evaluations.ts';
import type { Transaction } from './transaction.ts';

const SETTING = 'rehearsal';

/** Only `putCopy` writes it, in a new database's first write, and nothing takes it away. */
export const rehearsalOf = (state: State): Rehearsal | undefined =>
  state.settings.get(SETTING)?.Value as Rehearsal | undefined;

/** What the node of a running allocation says of its services and checks. */
export type Reporter = (allocation: Allocation, node: Node) => AllocationReport;

/**
 * Fills an empty store. It is not to be settled as other writes are, which would take every allocation for a new one
 * and make it wait for its ports and volumes.
 */
export function putCopy(tx: Transaction, copy: ClusterCopy, reportOf: Reporter): void {
  const putSetting = (Name: string, Value: unknown): unknown => tx.settings.put({ ...UNSTORED, Name, Value });
  putSetting(SETTING, copy.rehearsal);
  // On Nomad's usual port, it would answer the clients that look there for a real cluster.
  putSetting('httpPort', 0);
  if (copy.schedulerConfig) putSetting(SCHEDULER_SETTING, copy.schedulerConfig);
  for (const namespace of copy.namespaces) tx.namespaces.put(namespace);
  for (const pool of copy.nodePools) if (!nodePoolNamed(tx, pool.Name)) tx.nodePools.put(pool);
  for (const { NodePool } of [...copy.nodes, ...copy.jobs]) ensureNodePool(tx, NodePool);
  for (const [position, node] of copy.nodes.entries()) putImportedNode(tx, node, position + 1);
  for (const volume of copy.hostVolumes) tx.hostVolumes.put(volume);
  for (const volume of copy.csiVolumes) tx.csiVolumes.put({ ...volume, Sealed: null });
  for (const job of copy.jobs) {
    tx.jobs.put(job);
    // A summary counts only what is younger than itself.
    const Children = { Pending: 0, Running: 0, Dead: 0 };
    tx.summaries.put({ ...UNSTORED, ...keyOfJob(job), CreateIndex: job.CreateIndex, Summary: {}, Children });
    putSummaryRows(tx, job);
  }
  for (const version of new Set([...copy.jobs, ...copy.allocations.map(({ Job }) => Job)])) tx.versions.put(version);
  for (const deployment of copy.deployments) tx.deployments.put(deployment);
  for (const allocation of copy.allocations) putImportedAllocation(tx, allocation, reportOf);
  const unsettled = copy.unsettled.filter((key) => tx.jobs.get(jobKey(key)));
  requestEvaluations(tx, unsettled, 'queued-allocs');
  for (const follow of [settleVolumeClaims, recountSummaries, recountChildren, rescheduleLaunches]) follow(tx);
}

function putImportedNode(tx: Transaction, node: Node, Ordinal: number): void {
  const { ID, Name, Meta } = tx.nodes.put(node);
  const silence = isAbsent(node) && { Stopped: { Since: tx.now, KeepsTasks: node.Status === 'disconnected' } };
  tx.localNodes.put({ ...UNSTORED, ID, Name, Meta, Ordinal, ...silence });
}

function putImportedAllocation(tx: Transaction, allocation: Allocation, reportOf: Reporter): void {
  const { Job, ...record } = allocation;
  const node = tx.nodes.get(record.NodeID);
  const report = node && record.ClientStatus === 'running' ? reportOf(allocation, node) : undefined;
  const stored = tx.allocations.put({
    ...record,
    ...(report && { ClientDescription: report.ClientDescription }),
    ...(report?.Checks && { Checks: report.Checks }),
    JobModifyIndex: Job.JobModifyIndex,
  });
  if (report?.Services.length) replaceServices(tx, stored, report.Services);
  if (!hasEnded(allocation)) putClaimsOf(tx, allocation);
}

/** Nomad's routes show no claims. Whoever is placed is taken to have theirs. */
function putClaimsOf(tx: Transaction, allocation: Allocation): void {
  const { ID: AllocID, Namespace, NodeID, NodeName } = allocation;
  for (const request of claimRequestsOf(allocation)) {
    const volume = tx.csiVolumes.get(csiVolumeKey({ Namespace, ID: request.VolumeID }));
    if (!volume) continue;
    tx.csiClaims.put({
      ...UNSTORED,
      ...useBeside(request, claimsOn(tx, volume)),
      ...{ Namespace, VolumeID: volume.ID, AllocID, NodeID, NodeName },
      Stage: 'granted',
      ExternalNodeID: '',
      PublishContext: {},
    });
  }
}
