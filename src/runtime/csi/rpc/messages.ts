// The messages of schema.ts as objects. In an answer, an absent message is null and any other field has its zero value.

import type { StringMap } from '../../../model/record.ts';

export type PluginCapability = 'CONTROLLER_SERVICE' | 'VOLUME_ACCESSIBILITY_CONSTRAINTS';

export type ControllerCapability =
  | 'CREATE_DELETE_VOLUME'
  | 'PUBLISH_UNPUBLISH_VOLUME'
  | 'LIST_VOLUMES'
  | 'GET_CAPACITY'
  | 'CREATE_DELETE_SNAPSHOT'
  | 'LIST_SNAPSHOTS'
  | 'CLONE_VOLUME'
  | 'PUBLISH_READONLY'
  | 'EXPAND_VOLUME'
  | 'LIST_VOLUMES_PUBLISHED_NODES'
  | 'VOLUME_CONDITION'
  | 'GET_VOLUME';

export type NodeCapability = 'STAGE_UNSTAGE_VOLUME' | 'GET_VOLUME_STATS' | 'EXPAND_VOLUME' | 'VOLUME_CONDITION';

/** A value that is newer than our schema comes as its number. */
export type Typed<Name> = { readonly type: Name | 'UNKNOWN' | number } | null;

export interface TopologyMessage {
  readonly segments: StringMap;
}

export interface VolumeCapability {
  readonly block: object | null;
  readonly mount: { readonly fsType: string; readonly mountFlags: readonly string[] } | null;
  readonly accessMode: { readonly mode: string } | null;
}

type Nothing = Record<string, never>;

interface OfVolume {
  readonly volumeId: string;
}

interface WithSecrets extends OfVolume {
  readonly secrets: StringMap | null;
}

interface InUse extends WithSecrets {
  readonly volumeContext: StringMap | null;
  readonly volumeCapability: VolumeCapability;
}

interface Stage extends InUse {
  readonly publishContext: StringMap | null;
  readonly stagingTargetPath: string;
}

interface Wishes {
  readonly volumeCapabilities: readonly VolumeCapability[];
  readonly parameters: StringMap | null;
}

interface Create extends Wishes, Pick<WithSecrets, 'secrets'> {
  readonly name: string;
  readonly capacityRange: { readonly requiredBytes: number; readonly limitBytes: number } | null;
  readonly volumeContentSource: Partial<Record<'snapshot' | 'volume', { readonly id: string }>> | null;
  readonly accessibilityRequirements: Record<'requisite' | 'preferred', readonly TopologyMessage[]> | null;
}

interface Volume extends OfVolume {
  readonly capacityBytes: number;
  readonly volumeContext: StringMap;
  readonly accessibleTopology: readonly TopologyMessage[];
}

interface Calls {
  GetPluginInfo: [Nothing, { name: string; vendorVersion: string }];
  GetPluginCapabilities: [Nothing, { capabilities: { service: Typed<PluginCapability> }[] }];
  Probe: [Nothing, { ready: { value: boolean } | null }];

  ControllerGetCapabilities: [Nothing, { capabilities: { rpc: Typed<ControllerCapability> }[] }];
  CreateVolume: [Create, { volume: Volume | null }];
  DeleteVolume: [WithSecrets, Nothing];
  ValidateVolumeCapabilities: [
    WithSecrets & Wishes & Pick<InUse, 'volumeContext'>,
    { confirmed: Pick<Wishes, 'volumeCapabilities'> | null; message: string },
  ];
  ControllerPublishVolume: [InUse & { nodeId: string; readonly: boolean }, { publishContext: StringMap }];
  ControllerUnpublishVolume: [WithSecrets & { nodeId: string }, Nothing];

  NodeGetInfo: [Nothing, { nodeId: string; maxVolumesPerNode: number; accessibleTopology: TopologyMessage | null }];
  NodeGetCapabilities: [Nothing, { capabilities: { rpc: Typed<NodeCapability> }[] }];
  NodeStageVolume: [Stage, Nothing];
  NodeUnstageVolume: [OfVolume & { stagingTargetPath: string }, Nothing];
  NodePublishVolume: [Stage & { targetPath: string; readonly: boolean }, Nothing];
  NodeUnpublishVolume: [OfVolume & { targetPath: string }, Nothing];
}

export type Method = keyof Calls;
export type Request<Of extends Method> = Calls[Of][0];
export type Answer<Of extends Method> = Calls[Of][1];

export const knownNames = <Name extends string>(values: readonly Typed<Name>[]): Set<Name> =>
  new Set(values.flatMap((value) => (typeof value?.type === 'string' && value.type !== 'UNKNOWN' ? [value.type] : [])));
