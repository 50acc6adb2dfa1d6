// What can be asked of a storage plugin, in the words of the job file. The node puts each onto the plugin's socket.

import type { StringMap } from '../record.ts';
import type { Capability } from './host-volume.ts';

export interface MountOptions {
  readonly FSType: string;
  readonly MountFlags: readonly string[] | null;
}

/** How a volume is, or may be, used. */
export interface Usage extends Capability {
  readonly MountOptions: MountOptions | null;
}

export interface Topology {
  readonly Segments: StringMap;
}

/** A volume as its storage knows it. */
export interface StoredAt {
  readonly ExternalID: string;
  readonly Context: StringMap | null;
  readonly Secrets: StringMap | null;
}

export interface CreateCall {
  readonly Name: string;
  readonly MinBytes: number;
  readonly MaxBytes: number;
  readonly Usages: readonly Usage[];
  readonly Parameters: StringMap | null;
  readonly Secrets: StringMap | null;
  readonly SnapshotID: string;
  readonly CloneID: string;
  readonly RequiredTopologies: readonly Topology[];
  readonly PreferredTopologies: readonly Topology[];
}

export interface Created extends Pick<StoredAt, 'ExternalID' | 'Context'> {
  readonly Capacity: number;
  readonly Topologies: readonly Topology[];
}

/** A volume on one node. */
export interface AttachCall extends StoredAt {
  /** What the node's plugin calls the node. */
  readonly ExternalNodeID: string;
  readonly Usage: Usage;
  readonly ReadOnly: boolean;
}

/** Every call is safe to repeat, has a deadline, and rejects with a `CsiError`. */
export interface CsiController {
  create(call: CreateCall, signal: AbortSignal): Promise<Created>;
  delete(volume: StoredAt, signal: AbortSignal): Promise<void>;
  /** Gives the plugin's objection, if it has one. */
  validate(
    call: StoredAt & Pick<CreateCall, 'Usages' | 'Parameters'>,
    signal: AbortSignal,
  ): Promise<string | undefined>;
  /** Gives the context that the node's plugin will need. */
  publish(call: AttachCall, signal: AbortSignal): Promise<StringMap>;
  unpublish(call: StoredAt & Pick<AttachCall, 'ExternalNodeID'>, signal: AbortSignal): Promise<void>;
}

/** What a node needs in order to mount a volume that an allocation has claimed. */
export interface Grant extends StoredAt, Pick<AttachCall, 'Usage' | 'ReadOnly'> {
  readonly VolumeID: string;
  readonly PluginID: string;
  readonly PublishContext: StringMap | null;
}

/** A call that failed, after whatever quick retries the specification allows. */
export class CsiError extends Error {
  /** gRPC's name for it, such as `NOT_FOUND`. */
  readonly code: string;
  /** Whether the same call may work later, with nothing changed. */
  readonly mayPass: boolean;

  constructor(message: string, { code, mayPass }: Pick<CsiError, 'code' | 'mayPass'>) {
    super(message);
    this.code = code;
    this.mayPass = mayPass;
  }
}
