// A volume's secrets and mount flags are sealed at rest, and opened only for a call to its plugin.

import { messageOf, UserError } from '../../base/errors.ts';
import type { MountOptions, StoredAt } from '../../model/volumes/csi-calls.ts';
import { confidencesOf, hidingConfidences } from '../../model/volumes/csi-confidences.ts';
import { type CsiVolumeKey, csiVolumeKey } from '../../model/volumes/csi-volume.ts';
import { type Sealed, seal, unseal } from '../../state/sealing.ts';
import type { StoredCsiVolume } from '../../state/tables.ts';
import { keyForWriting, keyThatSealed, type SealingKey } from '../sealing-keys.ts';
import type { Server } from '../server.ts';

export type Confidential = Pick<StoredAt, 'Secrets'> & Pick<MountOptions, 'MountFlags'>;

const KEY: SealingKey = {
  name: 'volumes',
  noun: 'volume',
  guards: 'The secrets and mount flags of CSI volumes',
  ifLost: 'so are they: deregister each volume that has any, then register it again',
};

/** Null if there is nothing to hide, so that such a volume needs no key. */
export function sealFor(server: Server, volume: CsiVolumeKey, { Secrets, MountFlags }: Confidential): Sealed | null {
  if (Object.keys(Secrets ?? {}).length === 0 && !MountFlags?.length) return null;
  const [any] = server.state.csiVolumes.find().flatMap(({ Sealed }) => Sealed ?? []);
  return seal(keyForWriting(server, KEY, any), csiVolumeKey(volume), JSON.stringify({ Secrets, MountFlags }));
}

export function confidentialOf(server: Server, volume: StoredCsiVolume): Confidential {
  if (!volume.Sealed) return { Secrets: null, MountFlags: null };
  const text = unseal(keyThatSealed(server, KEY, volume.Sealed), csiVolumeKey(volume), volume.Sealed);
  if (text !== undefined) return JSON.parse(text);
  throw new UserError(`The secrets and mount flags of volume "${volume.ID}" cannot be decrypted.`, {
    code: 'failed',
    why: 'The key is the right one, so its record in the database was changed or damaged.',
    next: 'Deregister the volume, then register it again.',
  });
}

export const storedAt = (server: Server, volume: StoredCsiVolume): StoredAt => ({
  ExternalID: volume.ExternalID,
  Context: volume.Context,
  Secrets: confidentialOf(server, volume).Secrets,
});

/** The volume's own, with their flags. A job's `mount_options` take precedence, field by field. */
export const mountOptionsOf = (server: Server, volume: StoredCsiVolume): MountOptions | null =>
  volume.MountOptions && { FSType: volume.MountOptions.FSType, MountFlags: confidentialOf(server, volume).MountFlags };

/**
 * A node hides what it has itself sent to a plugin. But the calls that undo a mount do not carry the flags, and the
 * plugin may remember those that an earlier agent sent.
 */
export function withoutConfidences(server: Server, volume: StoredCsiVolume, message: string): string {
  try {
    const { Secrets, MountFlags } = confidentialOf(server, volume);
    return hidingConfidences(message, confidencesOf(Secrets, MountFlags ?? []));
  } catch (error) {
    // With its key lost, nothing shows that the message is fit to be stored.
    return messageOf(error);
  }
}
