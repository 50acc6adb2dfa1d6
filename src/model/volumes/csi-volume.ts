import type { Nanos } from '../../base/time.ts';
import type { Job, TaskGroup, Volume } from '../../jobspec/types.ts';
import { type Allocation, type AllocationStub, allocationIndex, groupOf } from '../allocations/allocation.ts';
import type { Indexed, StringMap } from '../record.ts';
import type { MountOptions, StoredAt, Topology } from './csi-calls.ts';
import type { CsiClaim } from './csi-claim.ts';
import { type Capability, sourceFor } from './host-volume.ts';

/** Stands where a plugin's id would, for a volume that is a plain folder of this machine. */
export const FOLDER_PLUGIN = 'nomadish-folder';

/** A volume's id is unique only within its namespace. */
export interface CsiVolumeKey {
  readonly Namespace: string;
  readonly ID: string;
}

export const csiVolumeKey = ({ Namespace, ID }: CsiVolumeKey): string => `${Namespace}/${ID}`;

export const CSI_ACCESS_MODES = [
  'single-node-reader-only',
  'single-node-writer',
  'multi-node-reader-only',
  'multi-node-single-writer',
  'multi-node-multi-writer',
] as const;

export const ATTACHMENT_MODES = ['file-system', 'block-device'] as const;

export interface TopologyRequest {
  readonly Required: readonly Topology[] | null;
  readonly Preferred: readonly Topology[] | null;
}

/** What is asked of `volume create` or `volume register`. */
export interface CsiVolumeSpec extends CsiVolumeKey, StoredAt {
  readonly Name: string;
  readonly PluginID: string;
  readonly RequestedCapacityMin: number;
  readonly RequestedCapacityMax: number;
  readonly RequestedCapabilities: readonly Capability[] | null;
  readonly RequestedTopologies: TopologyRequest | null;
  readonly MountOptions: MountOptions | null;
  readonly Parameters: StringMap | null;
  readonly SnapshotID: string;
  readonly CloneID: string;
}

/** The record. Its secrets and mount flags are sealed beside it: see server/csi/secrets.ts. */
export interface CsiVolume extends Omit<CsiVolumeSpec, 'Secrets' | 'MountOptions'>, Indexed {
  readonly MountOptions: { readonly FSType: string; readonly HasFlags: boolean } | null;
  readonly Capacity: number;
  /** A node in any one of these can reach it. With none, every node can. */
  readonly Topologies: readonly Topology[] | null;
  /** Not Nomad's: set while its plugin may be deleting it, so that nothing claims it. It outlasts a crash. */
  readonly Deleting?: true;
  readonly CreateTime: Nanos;
  readonly ModifyTime: Nanos;
}

/** What follows from a volume's plugin and its claims, and so is not stored. */
export interface CsiVolumeStanding {
  readonly Schedulable: boolean;
  readonly Provider: string;
  readonly ControllerRequired: boolean;
  readonly ControllersHealthy: number;
  readonly ControllersExpected: number;
  readonly NodesHealthy: number;
  readonly NodesExpected: number;
  /** These two are those of its present claims. */
  readonly AccessMode: string;
  readonly AttachmentMode: string;
  readonly CurrentReaders: number;
  readonly CurrentWriters: number;
}

export const CSI_STUB_FIELDS = [
  ...(['ID', 'Namespace', 'Name', 'ExternalID', 'Topologies', 'AccessMode', 'AttachmentMode'] as const),
  ...(['CurrentReaders', 'CurrentWriters', 'Schedulable', 'PluginID', 'Provider', 'ControllerRequired'] as const),
  ...(['ControllersHealthy', 'ControllersExpected', 'NodesHealthy', 'NodesExpected'] as const),
  ...(['CreateIndex', 'ModifyIndex', 'CreateTime', 'ModifyTime'] as const),
];

/** A row of the volume list. */
export type CsiVolumeStub = Pick<CsiVolumeInUse, (typeof CSI_STUB_FIELDS)[number]>;

/** What the API shows in place of a volume's mount flags. */
export const REDACTED = '[REDACTED]';

/** One volume, as the API shows it. A folder's `ExternalID` is its path. */
export interface CsiVolumeInUse extends Omit<CsiVolume, 'MountOptions'>, CsiVolumeStanding {
  readonly MountOptions: MountOptions | null;
  readonly Secrets: null;
  readonly ProviderVersion: string;
  /** Those that hold a claim. Ours also lists those that wait for one. */
  readonly Allocations: readonly AllocationStub[] | null;
  /** Not Nomad's. The oldest first. */
  readonly Claims?: readonly Omit<CsiClaim, 'PublishContext'>[];
}

export const isFolder = ({ PluginID }: Pick<CsiVolume, 'PluginID'>): boolean => PluginID === FOLDER_PLUGIN;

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
const csiRequests = (group: TaskGroup, index: number): CsiRequest[] =>
  csiVolumeBlocks(group).map(([Label, block]) => ({
    Label,
    Source: sourceFor(block, index),
    ReadOnly: block.ReadOnly,
  }));

export const csiRequestsOf = (allocation: Allocation): CsiRequest[] =>
  csiRequests(groupOf(allocation), allocationIndex(allocation));

/** A sentence for each thing that the job asks of a volume that is a folder, and that a folder cannot do. */
export function* beyondFolders(
  { Namespace, TaskGroups }: Job,
  volumeAt: (key: string) => CsiVolume | undefined,
): Generator<string> {
  for (const group of TaskGroups) {
    for (const [label, block] of csiVolumeBlocks(group)) {
      const volume = volumeAt(csiVolumeKey({ Namespace, ID: sourceFor(block, 0) }));
      if (!volume || !isFolder(volume)) continue;
      const { MountOptions, AttachmentMode } = block;
      const subject = `Volume "${label}" of group "${group.Name}" is a plain folder here, so`;
      if (MountOptions?.FSType || MountOptions?.MountFlags?.length) yield `${subject} its mount_options have no effect`;
      if (AttachmentMode === 'block-device') yield `${subject} its tasks find a folder and not a block device`;
    }
  }
}
