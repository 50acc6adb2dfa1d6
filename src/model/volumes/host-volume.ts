import type { Nanos } from '../../base/time.ts';
import type { Constraint, TaskGroup, Volume } from '../../jobspec/types.ts';
import { type Allocation, type AllocationStub, allocationIndex } from '../allocations/allocation.ts';
import type { Node } from '../nodes/node.ts';
import type { Indexed, JobKey, StringMap } from '../record.ts';

/** The one plugin that is built in, here as in Nomad. */
export const MKDIR_PLUGIN = 'mkdir';

export const HOST_ACCESS_MODES = [
  'single-node-writer',
  'single-node-reader-only',
  'single-node-single-writer',
  'single-node-multi-writer',
] as const;

export interface Capability {
  readonly AccessMode: string;
  readonly AttachmentMode: string;
}

export const DEFAULT_CAPABILITY: Capability = { AccessMode: 'single-node-writer', AttachmentMode: 'file-system' };

/** A folder that a node offers to jobs by name. */
export interface NodeVolume {
  /** That of a dynamic volume. Empty for one from the agent's configuration. */
  readonly ID: string;
  readonly Name: string;
  readonly Path: string;
  readonly ReadOnly: boolean;
  /** Not Nomad's: set for a folder that `cluster fit` supplied, which is made when a task first needs it. */
  readonly Supplied?: true;
}

/** What is asked of `volume create` or `volume register`. With an `ID`, it changes that volume. */
export interface HostVolumeSpec {
  readonly ID: string;
  readonly Name: string;
  readonly Namespace: string;
  readonly PluginID: string;
  readonly NodeID: string;
  readonly NodePool: string;
  readonly Constraints?: readonly Constraint[] | null;
  readonly RequestedCapabilities: readonly Capability[] | null;
  readonly RequestedCapacityMinBytes: number;
  readonly RequestedCapacityMaxBytes: number;
  readonly Parameters?: StringMap | null;
  /** These two are the caller's to give only for a volume that is registered. */
  readonly HostPath: string;
  readonly CapacityBytes: number;
}

/** A dynamic host volume. */
export interface HostVolume extends HostVolumeSpec, Indexed {
  /** Ours are `ready` as soon as they exist, and `unavailable` while their node is gone. */
  readonly State: string;
  readonly CreateTime: Nanos;
  readonly ModifyTime: Nanos;
}

/** One volume, as the API shows it: with the allocations that use it, if there are any. */
export interface HostVolumeInUse extends HostVolume {
  readonly Allocations?: readonly AllocationStub[] | null;
}

export const STUB_FIELDS = [
  ...(['ID', 'Name', 'Namespace', 'PluginID', 'NodeID', 'NodePool', 'CapacityBytes', 'State'] as const),
  ...(['CreateIndex', 'ModifyIndex', 'CreateTime', 'ModifyTime'] as const),
];

/** A row of the volume list. */
export type HostVolumeStub = Pick<HostVolume, (typeof STUB_FIELDS)[number]>;

/** Ties a group to the volume that its `sticky` request first got. */
export interface VolumeClaim extends JobKey, Indexed {
  readonly ID: string;
  readonly TaskGroupName: string;
  /** The latest allocation to have used it. */
  readonly AllocID: string;
  /** Every allocation of this name goes back to the volume. Nomad's claims lack it. */
  readonly AllocName?: string;
  readonly VolumeID: string;
  readonly VolumeName: string;
}

/** One `volume` block of type `host`, as it stands for one allocation. */
export interface VolumeRequest extends Capability {
  /** The block's label, by which tasks mount it. */
  readonly Label: string;
  /** The name of the node's volume. */
  readonly Source: string;
  readonly ReadOnly: boolean;
  readonly Sticky: boolean;
}

export const hostVolumeBlocks = ({ Volumes }: TaskGroup): [label: string, block: Volume][] =>
  Object.entries(Volumes ?? {}).filter(([, { Type }]) => Type === 'host');

/** `index` is the one in the allocation's name. */
export const sourceFor = ({ Source, PerAlloc }: Pick<Volume, 'Source' | 'PerAlloc'>, index: number): string =>
  PerAlloc ? `${Source}[${index}]` : Source;

export const volumeRequests = (group: TaskGroup, index: number): VolumeRequest[] =>
  hostVolumeBlocks(group).map(([Label, { Source, PerAlloc, ReadOnly, Sticky, AccessMode, AttachmentMode }]) => ({
    Label,
    Source: sourceFor({ Source, PerAlloc }, index),
    ReadOnly,
    Sticky,
    AccessMode: AccessMode || (ReadOnly ? 'single-node-reader-only' : DEFAULT_CAPABILITY.AccessMode),
    AttachmentMode: AttachmentMode || DEFAULT_CAPABILITY.AttachmentMode,
  }));

/** None for an allocation whose job is not known in full. */
export function volumeRequestsOf(
  allocation: Pick<Allocation, 'Name' | 'TaskGroup'> & Partial<Pick<Allocation, 'Job'>>,
): VolumeRequest[] {
  const group = allocation.Job?.TaskGroups.find(({ Name }) => Name === allocation.TaskGroup);
  return group?.Volumes ? volumeRequests(group, allocationIndex(allocation)) : [];
}

export const writesAlone = ({ AccessMode, ReadOnly }: VolumeRequest): boolean =>
  AccessMode === 'single-node-single-writer' && !ReadOnly;

/** Names are the operator's, so one may be that of an object's own method. */
export const volumeNamed = (
  node: { readonly HostVolumes?: Readonly<Record<string, NodeVolume>> | null },
  name: string,
): NodeVolume | undefined =>
  node.HostVolumes && Object.hasOwn(node.HostVolumes, name) ? node.HostVolumes[name] : undefined;

/** What a `sticky` request is tied to. A supplied folder is its node's own, and one from the configuration is nobody's. */
export function claimableId(node: Pick<Node, 'ID' | 'HostVolumes'>, name: string): string | undefined {
  const volume = volumeNamed(node, name);
  return volume?.Supplied ? node.ID : volume?.ID || undefined;
}
