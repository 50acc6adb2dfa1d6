import type { Job, TaskGroup } from '../../jobspec/types.ts';
import { allocationName } from '../../model/allocations/allocation.ts';
import type { Node } from '../../model/nodes/node.ts';
import { jobKey, keyOfJob, shortId } from '../../model/record.ts';
import { MISSING_HOST_VOLUMES } from '../../model/scheduling/obstacle.ts';
import {
  type Capability,
  claimableId,
  DEFAULT_CAPABILITY,
  type HostVolume,
  type VolumeClaim,
  type VolumeRequest,
  volumeNamed,
  volumeRequests,
  writesAlone,
} from '../../model/volumes/host-volume.ts';
import type { CsiView } from './csi-users.ts';
import type { Ledger } from './ledger.ts';
import { filtered, type Refusal } from './refusal.ts';

/** What the nodes' own records do not say of their volumes. */
export interface VolumeView {
  /** Undefined if it could not be read. Its access modes are then not judged. */
  dynamic(id: string): HostVolume | undefined;
  readonly claims: readonly VolumeClaim[];
  readonly csi: CsiView;
}

export interface VolumeDemand {
  readonly request: VolumeRequest;
  readonly namespace: string;
  /** The id of the only volume that will do, for a `sticky` request that has had one. */
  readonly claimed: string | undefined;
  readonly view: VolumeView | undefined;
}

/** Whether the group's allocations differ in the volumes that they need. */
export const hasVolumesPerAllocation = (group: TaskGroup): boolean =>
  Object.values(group.Volumes ?? {}).some(({ PerAlloc, Sticky }) => PerAlloc || Sticky);

export function volumeDemands(job: Job, group: TaskGroup, index: number, view: VolumeView | undefined): VolumeDemand[] {
  const name = allocationName(job.ID, group.Name, index);
  const claimOn = ({ Source }: VolumeRequest): VolumeClaim | undefined =>
    view?.claims.find(
      (claim) => claim.AllocName === name && claim.VolumeName === Source && jobKey(claim) === jobKey(keyOfJob(job)),
    );
  return volumeRequests(group, index).map((request) => ({
    request,
    namespace: job.Namespace,
    claimed: request.Sticky ? claimOn(request)?.VolumeID : undefined,
    view,
  }));
}

const refusal = ({ Source }: VolumeRequest, wanted: string, actual: string | undefined): Refusal => ({
  ...filtered(MISSING_HOST_VOLUMES, wanted, actual),
  check: `host volume "${Source}"`,
});

export const describeCapability = ({ AccessMode, AttachmentMode }: Capability): string =>
  AttachmentMode === DEFAULT_CAPABILITY.AttachmentMode ? AccessMode : `${AccessMode} as ${AttachmentMode}`;

/** What is wrong with the node's volume, whoever else uses it. */
export function volumeRefusals({ request, namespace, claimed, view }: VolumeDemand, node: Node): Refusal[] {
  const offered = volumeNamed(node, request.Source);
  const wanted = describeCapability(request);
  if (claimed && claimableId(node, request.Source) !== claimed)
    return [refusal(request, `${shortId(claimed)}, to which it sticks`, offered && 'another')];
  if (!offered) {
    const missingVolume = { Name: request.Source, AccessMode: request.AccessMode };
    return [{ ...refusal(request, wanted, undefined), missingVolume }];
  }
  if (offered.ReadOnly && !request.ReadOnly) return [refusal(request, 'to write', 'it read-only')];
  const dynamic = offered.ID ? view?.dynamic(offered.ID) : undefined;
  if (!dynamic) return [];
  if (dynamic.Namespace !== namespace) return [refusal(request, `one in ${namespace}`, `one in ${dynamic.Namespace}`)];
  if (dynamic.State !== 'ready') return [refusal(request, 'it ready', `it ${dynamic.State}`)];
  const capabilities = (dynamic.RequestedCapabilities ?? []).map(describeCapability);
  return capabilities.includes(wanted) ? [] : [refusal(request, wanted, `only ${capabilities.join(', ')}`)];
}

/** Only a dynamic volume has access modes to hold its users to. */
export function writerRefusals({ request }: VolumeDemand, node: Node, ledger: Ledger): Refusal[] {
  if (request.ReadOnly || !volumeNamed(node, request.Source)?.ID) return [];
  if (!ledger.hasWriter(node.ID, request.Source, writesAlone(request) ? 'any' : 'sole')) return [];
  return [refusal(request, 'to write', 'another allocation writing, and a limit of one')];
}
