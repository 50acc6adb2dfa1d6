// Who may use a CSI volume. The scheduler and the server both ask `refusalOf`.

import { groupBy } from '../../base/collections.ts';
import type { Nanos } from '../../base/time.ts';
import type { TaskGroup } from '../../jobspec/types.ts';
import { type Allocation, allocationIndex, groupOf } from '../allocations/allocation.ts';
import type { Indexed, StringMap } from '../record.ts';
import type { MountOptions, Usage } from './csi-calls.ts';
import {
  ATTACHMENT_MODES,
  CSI_ACCESS_MODES,
  type CsiVolume,
  csiVolumeBlocks,
  csiVolumeKey,
  isFolder,
} from './csi-volume.ts';
import { type Capability, sourceFor } from './host-volume.ts';

/** How one allocation uses a volume, or wants to. */
export interface Use extends Capability {
  readonly ReadOnly: boolean;
}

export interface ClaimRequest extends Use, Usage {
  readonly VolumeID: string;
}

/**
 * A claim goes through these in order, and skips what it does not need. At every stage it keeps others out.
 * - `attaching`: the controller has yet to publish the volume to the node, and the allocation waits.
 * - `granted`: the node may mount it.
 * - `refused`: the controller will never publish it, so the allocation is let go only to fail.
 * - `unmounting`: the allocation has ended or is gone, and its node has yet to unpublish.
 * - `detaching`: the controller has yet to unpublish.
 */
export type ClaimStage = 'attaching' | 'granted' | 'refused' | 'unmounting' | 'detaching';

/** Holds all that freeing it takes, since it can outlast its allocation, its job and its node. */
export interface CsiClaim extends Use, Indexed {
  readonly Namespace: string;
  readonly VolumeID: string;
  readonly AllocID: string;
  readonly NodeID: string;
  readonly NodeName: string;
  readonly Stage: ClaimStage;
  /** Stored before the controller is first called. While it is empty, there is nothing for the controller to undo. */
  readonly ExternalNodeID: string;
  /** Null until the controller has published. */
  readonly PublishContext: StringMap | null;
  /** The latest at this stage. */
  readonly Failure?: ClaimFailure;
}

export interface ClaimFailure {
  readonly Message: string;
  /** How many there have been in a row. */
  readonly Count: number;
  readonly RetryAt: Nanos;
}

type ClaimKey = Pick<CsiClaim, 'Namespace' | 'VolumeID' | 'AllocID'>;

export const claimedVolumeKey = ({ Namespace, VolumeID }: Omit<ClaimKey, 'AllocID'>): string =>
  csiVolumeKey({ Namespace, ID: VolumeID });

export const claimKey = ({ AllocID, VolumeID }: Omit<ClaimKey, 'Namespace'>): string => `${AllocID}/${VolumeID}`;

export const isBeingFreed = ({ Stage }: Pick<CsiClaim, 'Stage'>): boolean =>
  Stage === 'unmounting' || Stage === 'detaching';

/** One for each volume: of several blocks with the same source, one that writes speaks for all. */
export function claimRequests(group: TaskGroup, index: number): ClaimRequest[] {
  const blocks = csiVolumeBlocks(group).map(([, block]) => block);
  return [...groupBy(blocks, (block) => sourceFor(block, index))].flatMap(([VolumeID, namesakes]) => {
    const block = namesakes.find(({ ReadOnly }) => !ReadOnly) ?? namesakes[0];
    if (!block) return [];
    const { AccessMode, AttachmentMode, ReadOnly, MountOptions } = block;
    return { VolumeID, AccessMode, AttachmentMode, ReadOnly, MountOptions };
  });
}

export const claimRequestsOf = (allocation: Allocation): ClaimRequest[] =>
  claimRequests(groupOf(allocation), allocationIndex(allocation));

export type ClaimRefusal<Holder> =
  /** The volume does not offer this pair of modes, so no wait will help. */
  | { readonly kind: 'capability' }
  /** `held`: there is no room beside the holder. `mode`: the holder has fixed a mode that does not suit. */
  | { readonly kind: 'held' | 'mode'; readonly holder: Holder };

const isSingleNode = (mode: string): boolean => mode.startsWith('single-node');
const isReaderOnly = (mode: string): boolean => mode.endsWith('reader-only');

/** Whether a second writer would break the promise of its mode. */
export const isSoleWriter = ({ AccessMode, ReadOnly }: Use): boolean =>
  !ReadOnly && AccessMode !== 'multi-node-multi-writer';

const EVERY_CAPABILITY: readonly Capability[] = CSI_ACCESS_MODES.flatMap((AccessMode) =>
  ATTACHMENT_MODES.map((AttachmentMode) => ({ AccessMode, AttachmentMode })),
);

type Offer = Pick<CsiVolume, 'PluginID' | 'RequestedCapabilities'>;

const offers = (volume: Offer, { AccessMode, AttachmentMode }: Capability): boolean =>
  (isFolder(volume) ? EVERY_CAPABILITY : (volume.RequestedCapabilities ?? [])).some(
    (each) => each.AccessMode === AccessMode && each.AttachmentMode === AttachmentMode,
  );

/** Undefined if the request may claim the volume beside `holders`, which are its present claims. */
export function refusalOf<Holder extends Use>(
  request: Use,
  volume: Offer,
  holders: readonly Holder[],
): ClaimRefusal<Holder> | undefined {
  if (!offers(volume, request) || (isReaderOnly(request.AccessMode) && !request.ReadOnly))
    return { kind: 'capability' };
  for (const holder of holders) {
    const kind = conflictBetween(request, holder);
    if (kind) return { kind, holder };
  }
  return undefined;
}

export function conflictBetween(request: Use, holder: Use): 'held' | 'mode' | undefined {
  const both = [request, holder];
  if (both.some(({ AccessMode }) => isSingleNode(AccessMode))) return 'held';
  if (both.every(({ ReadOnly }) => !ReadOnly) && both.some(isSoleWriter)) return 'held';
  if (request.AttachmentMode !== holder.AttachmentMode) return 'mode';
  return !request.ReadOnly && isReaderOnly(holder.AccessMode) ? 'mode' : undefined;
}

/**
 * The claim that an admitted request becomes. A reader takes on the mode that the present claims have fixed, so that
 * their writer can be replaced. A writer keeps its own, so that it keeps the promise that it asked for.
 */
export const useBeside = ({ AccessMode, AttachmentMode, ReadOnly }: Use, holders: readonly Use[]): Use => ({
  AccessMode: ReadOnly ? (holders[0]?.AccessMode ?? AccessMode) : AccessMode,
  AttachmentMode,
  ReadOnly,
});

/** A node's allocations share one attachment, so it is read-only only if no writer can join. */
export const attachesReadOnly = ({ AccessMode, ReadOnly }: Use): boolean =>
  ReadOnly && (isSingleNode(AccessMode) || isReaderOnly(AccessMode));

/** The job's mount options take precedence over the volume's, field by field. */
export function usageOf(claim: Capability, ofJob: MountOptions | null, ofVolume: MountOptions | null): Usage {
  const { AccessMode, AttachmentMode } = claim;
  if (AttachmentMode === 'block-device' || !(ofJob ?? ofVolume))
    return { AccessMode, AttachmentMode, MountOptions: null };
  const FSType = ofJob?.FSType || (ofVolume?.FSType ?? '');
  const MountFlags = ofJob?.MountFlags?.length ? ofJob.MountFlags : (ofVolume?.MountFlags ?? null);
  return { AccessMode, AttachmentMode, MountOptions: { FSType, MountFlags } };
}
