import type { Timestamp } from '../../base/time.ts';
import type { Rehearsal } from './rehearsal.ts';

export const SNAPSHOT_ROUTE = '/v1/operator/snapshot';

/** Through the API, whose ends each hold it in memory. It is compressed, so that is many times as much state. */
export const LARGEST_UPLOADED_SNAPSHOT_MB = 1024;

/** What a snapshot says of itself. */
export interface SnapshotManifest {
  /** Of the archive. The database inside has a format of its own. */
  readonly Layout: number;
  /** Of the nomadish that saved it. */
  readonly Version: string;
  readonly CreatedAt: Timestamp;
  readonly Home: string;
  /** The SHA-256 of each other file in the archive. */
  readonly Checksums: Readonly<Record<string, string>>;
}

export interface SnapshotSummary extends Omit<SnapshotManifest, 'Layout' | 'Checksums'> {
  readonly Index: number;
  readonly Rehearsal?: Rehearsal;
  readonly Keys: readonly string[];
  /** How many each table holds. */
  readonly Records: Readonly<Record<string, number>>;
}

/** Nomad answers a restore with nothing. */
export interface Restored {
  /** The folder that gets the state that is replaced. Absent if there was none. */
  readonly KeptIn?: string;
}
