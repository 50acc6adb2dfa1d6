import { UserError } from '../../base/errors.ts';
import type { Job } from '../../jobspec/types.ts';
import type { JobKey } from '../../model/record.ts';
import { jobByKey } from '../lookups.ts';
import type { Server } from '../server.ts';
import { versionNumbered } from './history.ts';
import { amendVersion, dropUnusedVersions, versionsOf } from './versions.ts';

type VersionTag = NonNullable<Job['VersionTag']>;

export interface Tagging extends Pick<VersionTag, 'Name' | 'Description'> {
  /** Without it, the current one. */
  readonly version?: number;
}

export interface TagResult extends VersionTag {
  readonly Index: number;
}

/** A version has one tag, so this replaces any that it had. A tagged version is kept, and so is its job. */
export const tagVersion = (server: Server, key: JobKey, { version, ...tag }: Tagging): Promise<TagResult> =>
  server.write('JobRegistered', (tx) => {
    const job = jobByKey(tx, key);
    const wanted = versionNumbered(tx, job, version ?? job.Version);
    const holder = versionsOf(tx, job).find(({ VersionTag }) => VersionTag?.Name === tag.Name);
    if (holder && holder.Version !== wanted.Version) {
      throw new UserError(`tag "${tag.Name}" already exists on a different version of job "${job.ID}"`, {
        code: 'conflict',
        why: `Version ${holder.Version} has it.`,
      });
    }
    const VersionTag = { ...tag, TaggedTime: tx.now };
    amendVersion(tx, wanted, { VersionTag });
    return { ...VersionTag, Index: tx.index };
  });

export const untagVersion = (server: Server, key: JobKey, name: string): Promise<TagResult> =>
  server.write('JobRegistered', (tx) => {
    const job = jobByKey(tx, key);
    const holder = versionsOf(tx, job).find(({ VersionTag }) => VersionTag?.Name === name);
    if (!holder) throw new UserError(`tag "${name}" not found on job "${job.ID}"`, { code: 'not-found' });
    amendVersion(tx, holder, { VersionTag: null });
    dropUnusedVersions(tx, job, versionsOf(tx, job));
    return { Name: '', Description: '', TaggedTime: 0, Index: tx.index };
  });
