import { UserError } from '../../base/errors.ts';
import type { StringMap } from '../../model/record.ts';
import { type CsiVolumeKey, csiVolumeKey, isFolder } from '../../model/volumes/csi-volume.ts';
import type { State, StoredCsiVolume } from '../../state/tables.ts';
import { assertNoUsers, filesAreLeft, type VolumeFolders } from '../host-volumes/host-volumes.ts';
import { commandFor } from '../namespace-lookups.ts';
import type { Server } from '../server.ts';
import { askController, assertSupports, pluginFor } from './controller-calls.ts';
import { assertUnclaimed, claimsSettled, dropClaims } from './detach.ts';
import { storedAt } from './secrets.ts';
import { aliasOf, csiVolumeByKey, folderOf, usersOfCsiVolume } from './volumes.ts';

/** Forgets the volume and leaves its data, which a later one of the same id may take over. Gives the write's index. */
export async function deregisterCsiVolume(
  server: Server,
  key: CsiVolumeKey,
  { force, signal }: { readonly force: boolean; readonly signal: AbortSignal },
): Promise<number> {
  // Force is for when a plugin hangs, so it waits for no call.
  if (force) return forget(server, key, true);
  await claimsSettled(server, key, signal);
  assertUnused(server.state, key, 'be removed');
  return server.volumeCalls.take(csiVolumeKey(key), () => forget(server, key));
}

/** The data goes too. The secrets are laid over the volume's own. Gives the index of the write. */
export async function deleteCsiVolume(
  server: Server,
  folders: VolumeFolders,
  key: CsiVolumeKey,
  { secrets, signal }: { readonly secrets: StringMap; readonly signal: AbortSignal },
): Promise<number> {
  await claimsSettled(server, key, signal);
  assertUnused(server.state, key, 'be deleted');
  return server.volumeCalls.take(csiVolumeKey(key), async () => {
    const volume = csiVolumeByKey(server.state, key);
    if (!isFolder(volume)) await deleteStorage(server, volume, secrets);
    const index = await forget(server, key);
    if (isFolder(volume)) await folders.removeCsi(key).catch(filesAreLeft(key.ID, folderOf(server, key)));
    return index;
  });
}

async function deleteStorage(server: Server, volume: StoredCsiVolume, secrets: StringMap): Promise<void> {
  const instead = `Forget it, and leave its data, with: ${commandFor(server.state, volume, 'volume deregister', volume.ID)}`;
  assertSupports(pluginFor(server, volume, 'delete'), 'SupportsCreateDelete', 'delete volumes', instead);
  if (aliasOf(server.state, volume)) {
    throw new UserError(
      `Volume "${volume.ID}" cannot be deleted, since another is registered with the same external_id.`,
      {
        code: 'conflict',
        next: instead,
      },
    );
  }
  const stored = storedAt(server, volume);
  await markDeleting(server, volume, true);
  try {
    await askController(server, volume, 'delete', (controller, signal) =>
      controller.delete({ ...stored, Secrets: { ...stored.Secrets, ...secrets } }, signal),
    );
  } catch (error) {
    // If an earlier try was cut short, that one may have deleted it.
    if (!volume.Deleting) await markDeleting(server, volume, false);
    throw error;
  }
}

const markDeleting = (server: Server, key: CsiVolumeKey, isDeleting: boolean): Promise<void> =>
  server.write('CSIVolumeRegistered', (tx) => {
    const { Deleting: _, ...volume } = csiVolumeByKey(tx, key);
    if (isDeleting) assertUnused(tx, key, 'be deleted');
    tx.csiVolumes.put(isDeleting ? { ...volume, Deleting: true } : volume);
  });

const forget = (server: Server, key: CsiVolumeKey, force = false): Promise<number> =>
  server.write('CSIVolumeDeregistered', (tx) => {
    const volume = csiVolumeByKey(tx, key);
    if (force) dropClaims(tx, key);
    assertUnused(tx, key, 'be removed');
    tx.csiVolumes.delete(volume);
    return tx.index;
  });

/** One that is being deleted has no claims, and what has come to wait for it must not keep it. */
function assertUnused(state: State, key: CsiVolumeKey, verb: string): void {
  if (csiVolumeByKey(state, key).Deleting) return;
  assertNoUsers(state, key.ID, usersOfCsiVolume(state, key), verb);
  assertUnclaimed(state, key, verb);
}
