import { UserError } from '../../base/errors.ts';
import { type Allocation, groupOf } from '../../model/allocations/allocation.ts';
import { type AllocationUsage, type HostUsage, isUnmeasured } from '../../model/allocations/usage.ts';
import type { AllocationDetails, NodeDetails, Reading } from '../../model/details.ts';
import type { Node } from '../../model/nodes/node.ts';
import type { Evaluation } from '../../model/scheduling/evaluation.ts';
import { type CheckResults, declaredIn } from '../../model/services/check.ts';
import { healthFromChecks } from '../../model/services/checked-health.ts';
import { type CsiVolumeInUse, csiRequestsOf } from '../../model/volumes/csi-volume.ts';
import { type Api, route } from '../api/api.ts';
import { readEach } from '../api/read-each.ts';
import { unless } from '../api/unless.ts';
import { allocationsOn } from '../nodes/nodes.ts';

/** A node that hangs must not keep its status from being shown. */
const PATIENCE_MS = 5000;

const UNMEASURED = { failure: 'the node has measured none' };

type AllocationKey = Pick<Allocation, 'ID' | 'Namespace'>;

export const readAllocation = (api: Api, { ID, Namespace }: AllocationKey): Promise<Allocation> =>
  api.get(route`/v1/allocation/${ID}`, { namespace: Namespace });

export const readChecks = (api: Api, { ID, Namespace }: AllocationKey, signal?: AbortSignal): Promise<CheckResults> =>
  api.get(route`/v1/client/allocation/${ID}/checks`, { namespace: Namespace }, signal);

export async function allocationDetails(api: Api, allocation: Allocation): Promise<AllocationDetails> {
  const [details, csiVolumes] = await Promise.all([
    detailsByStatus(api, allocation),
    reading((signal) => csiVolumesOf(api, allocation, signal)),
  ]);
  return { ...details, csiVolumes };
}

async function csiVolumesOf(api: Api, allocation: Allocation, signal: AbortSignal): Promise<CsiVolumeInUse[]> {
  const volumes = await readEach(csiRequestsOf(allocation), ({ Source }) =>
    unless(
      'not-found',
      api.get<CsiVolumeInUse>(route`/v1/volume/csi/${Source}`, { namespace: allocation.Namespace }, signal),
    ),
  );
  return volumes.flatMap((volume) => volume ?? []);
}

async function detailsByStatus(api: Api, allocation: Allocation): Promise<AllocationDetails> {
  const { ClientStatus, FollowupEvalID, NextAllocation, Namespace: namespace } = allocation;
  if (ClientStatus !== 'running') {
    if (!FollowupEvalID || NextAllocation) return { allocation };
    const path = route`/v1/evaluation/${FollowupEvalID}`;
    return { allocation, followUp: await reading((signal) => api.get<Evaluation>(path, { namespace }, signal)) };
  }
  const [usage, checks] = await Promise.all([
    reading((signal) => readUsage(api, allocation, signal)),
    declaredIn(groupOf(allocation)).length > 0 ? reading((signal) => readChecks(api, allocation, signal)) : undefined,
  ]);
  const Health = allocation.Health ?? healthFromChecks(allocation, checks?.value);
  return {
    allocation: { ...allocation, ...(Health && { Health }) },
    usage: usage.value && isUnmeasured(usage.value) ? UNMEASURED : usage,
    checks,
  };
}

export async function nodeDetails(api: Api, node: Node, { live }: { readonly live: boolean }): Promise<NodeDetails> {
  const allocations = await allocationsOn(api, node.ID);
  if (!live || node.Status !== 'ready') return { node, allocations };
  const running = allocations.filter(({ ClientStatus }) => ClientStatus === 'running');
  const [host, usages] = await Promise.all([
    reading((signal) => api.get<HostUsage>('/v1/client/stats', { node_id: node.ID }, signal)),
    reading((signal) => readEach(running, (allocation) => readUsage(api, allocation, signal))),
  ]);
  if (running.length > 0 && usages.value?.every(isUnmeasured)) return { node, allocations, host, usages: UNMEASURED };
  return { node, allocations, host, usages };
}

export const readUsage = (api: Api, { ID, Namespace }: AllocationKey, signal: AbortSignal): Promise<AllocationUsage> =>
  api.get(route`/v1/client/allocation/${ID}/stats`, { namespace: Namespace }, signal);

async function reading<Value>(read: (signal: AbortSignal) => Promise<Value>): Promise<Reading<Value>> {
  const signal = AbortSignal.timeout(PATIENCE_MS);
  try {
    return { value: await read(signal) };
  } catch (error) {
    if (signal.aborted) return { failure: `the node did not answer within ${PATIENCE_MS / 1000} s` };
    if (error instanceof UserError) return { failure: error.message };
    throw error;
  }
}
