import type { Nanos } from '../base/time.ts';
import type { Job, TaskGroup, Volume } from '../jobspec/types.ts';
import { type Allocation, type AllocationStub, allocationIndex, groupOf } from './allocation.ts';
import { type Capability, sourceFor } from './host-volume.ts';
import type { Indexed, StringMap } from './record.ts';

/** Stands where a plugin's id would, for a volume that is a plain folder of this machine. */
export const FOLDER_PLUGIN = 'nomadish-folder';

/** A volume's id is unique only within its namespace. */
export interface CsiVolumeKey {
  readonly Namespace: string;
  readonly ID: string;
}

export const csiVolumeKey = ({ Namespace, ID }: CsiVolumeKey): string => `${Namespace}/${ID}`;

/** A row of the volume list. */
export interface CsiVolumeStub extends CsiVolumeKey, Indexed {
  readonly Name: string;
  /** What its storage calls it. The API gives a folder's path here. */
  readonly ExternalID: string;
  readonly PluginID: string;
  readonly Provider: string;
  readonly Schedulable: boolean;
  /** These two are those of its present claims, and a folder is not claimed. */
  readonly AccessMode: string;
  readonly AttachmentMode: string;
  readonly ControllerRequired: boolean;
  readonly CreateTime: Nanos;
  readonly ModifyTime: Nanos;
}

export interface CsiVolume extends CsiVolumeStub {
  readonly Capacity: number;
  readonly RequestedCapabilities: readonly Capability[] | null;
  readonly Parameters: StringMap | null;
  readonly Context: StringMap | null;
}

/** One volume, as the API shows it. */
export interface CsiVolumeInUse extends CsiVolume {
  readonly Allocations: readonly AllocationStub[] | null;
}

/** One `volume` block of type `csi`, as it stands for one allocation. */
export interface CsiRequest {
  /** The block's label, by which tasks mount it. */
  readonly Label: string;
  /** The id of a volume in the job's namespace. */
  readonly Source: string;
  readonly ReadOnly: boolean;
}

export const csiVolumeBlocks = ({ Volumes }: TaskGroup): [label: string, block: Volume][] =>
  Object.entries(Volumes ?? {}).filter(([, { Type }]) => Type === 'csi');

/** `index` is the one in the allocation's name. */
export const csiRequests = (group: TaskGroup, index: number): CsiRequest[] =>
  csiVolumeBlocks(group).map(([Label, block]) => ({
    Label,
    Source: sourceFor(block, index),
    ReadOnly: block.ReadOnly,
  }));

export const csiRequestsOf = (allocation: Allocation): CsiRequest[] =>
  csiRequests(groupOf(allocation), allocationIndex(allocation));

/** A sentence for each thing that the job asks of a CSI volume and a folder cannot do. */
export function* beyondFolders({ TaskGroups }: Job): Generator<string> {
  for (const group of TaskGroups) {
    for (const [label, { MountOptions, AttachmentMode }] of csiVolumeBlocks(group)) {
      const subject = `Volume "${label}" of group "${group.Name}" is a plain folder here, so`;
      if (MountOptions?.FSType || MountOptions?.MountFlags?.length) yield `${subject} its mount_options have no effect`;
      if (AttachmentMode === 'block-device') yield `${subject} its tasks find a folder and not a block device`;
    }
  }
}
