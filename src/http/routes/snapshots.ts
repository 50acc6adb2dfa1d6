import { LARGEST_UPLOADED_SNAPSHOT_MB, type Restored, SNAPSHOT_ROUTE } from '../../model/cluster/snapshot.ts';
import { management } from '../needs.ts';
import { type Route, route } from '../route.ts';

export interface SavedSnapshot {
  readonly sha256: Buffer;
  readonly bytes: AsyncIterable<Uint8Array>;
}

export interface Snapshots {
  saveSnapshot(signal: AbortSignal): Promise<SavedSnapshot>;
  /** Calls back once nothing can undo it. The agent then starts over, and this resolves when it is ready again. */
  restoreSnapshot(snapshot: Buffer, onAccepted: () => void): Promise<Restored>;
}

export const snapshotRoutes = (snapshots: Snapshots): Route[] => [
  route(`GET ${SNAPSHOT_ROUTE}`, management, async ({ signal }) => {
    const { sha256, bytes } = await snapshots.saveSnapshot(signal);
    // Nomad's CLI refuses an answer without the digest.
    const headers = { Digest: `sha-256=${sha256.toString('base64')}` };
    return { stream: bytes, contentType: 'application/x-gzip', headers };
  }),
  {
    ...route(`PUT ${SNAPSHOT_ROUTE}`, management, async (request) => ({
      json: await snapshots.restoreSnapshot(await request.bodyBytes(), () => request.outlastListener()),
    })),
    largestBodyMb: LARGEST_UPLOADED_SNAPSHOT_MB,
  },
];
