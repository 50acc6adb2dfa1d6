import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { groupBy, sortBy } from '../base/collections.ts';
import { messageOf, UserError } from '../base/errors.ts';
import { hasEnded } from '../model/allocations/allocation.ts';
import { shortId } from '../model/record.ts';
import { namesIn } from '../runtime/files.ts';
import { allocationFolders, allRecordsFolder } from '../runtime/folders.ts';
import { spaceAt } from '../runtime/host/host-usage.ts';
import { isDiskAwaited } from '../server/collection.ts';
import { allocationById } from '../server/lookups.ts';
import type { Server } from '../server/server.ts';
import { removeTree } from '../system/remove-tree.ts';

export interface FolderLimits {
  /** For each node, counting those of allocations that still run. */
  readonly maxFolders: number;
  readonly diskPercent: number;
  readonly inodePercent: number;
}

interface Folder {
  readonly id: string;
  /** Empty for one whose record was collected before the folder could be. */
  readonly nodeId: string;
}

const ALLOCATION_ID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;

/** Removes the folders of allocations that have ended. Their records stay. */
export class FolderCollector {
  readonly #server: Server;
  readonly #root: string;
  /** Those that could not be removed, as when a container's root owns what is in them. */
  readonly #givenUp = new Set<string>();

  constructor(server: Server, allocationsFolder: string) {
    this.#server = server;
    this.#root = allocationsFolder;
  }

  /** Removes the oldest, and no more than the limits ask for. */
  async trim({ maxFolders, diskPercent, inodePercent }: FolderLimits): Promise<void> {
    const folders = this.#oldestFirst().filter(({ id }) => !this.#givenUp.has(id));
    const counts = new Map([...groupBy(folders, ({ nodeId }) => nodeId)].map(([id, { length }]) => [id, length]));
    for (const { id, nodeId } of folders) {
      const count = counts.get(nodeId) ?? 0;
      const { UsedPercent, InodesUsedPercent } = spaceAt(this.#root);
      const reason =
        (count > maxFolders && `its node has more than gc_max_allocs, ${maxFolders}`) ||
        (UsedPercent > diskPercent && `the disk is fuller than gc_disk_usage_threshold, ${diskPercent}%`) ||
        (InodesUsedPercent > inodePercent && `more inodes are used than gc_inode_usage_threshold, ${inodePercent}%`);
      if (!reason || this.#whyKept(id)) continue;
      try {
        await this.#remove(id, reason);
      } catch (error) {
        this.#givenUp.add(id);
        this.#server.options.log.warn(messageOf(error instanceof UserError ? error.fullText : error));
      }
      // One that stays must not cost a newer one its logs.
      counts.set(nodeId, count - 1);
    }
  }

  /** Removes all that can go, of one node or of all. */
  async collectAll(nodeId: string | undefined): Promise<void> {
    const failures: unknown[] = [];
    for (const folder of this.#oldestFirst()) {
      if (folder.nodeId !== (nodeId ?? folder.nodeId) || this.#whyKept(folder.id)) continue;
      await this.#remove(folder.id, 'that was asked for').catch((error) => failures.push(error));
    }
    if (failures.length > 0) throw failures[0];
  }

  async collectOne(allocationId: string): Promise<void> {
    const { ID } = allocationById(this.#server.state, allocationId);
    const why = this.#whyKept(ID);
    if (why) throw new UserError(`Allocation ${shortId(ID)} is not eligible for GC.`, { code: 'conflict', why });
    await this.#remove(ID, 'that was asked for');
  }

  #oldestFirst(): Folder[] {
    const found = namesIn(this.#root)
      .filter((name) => ALLOCATION_ID.test(name))
      .map((id) => ({ id, record: this.#server.state.allocations.get(id) }));
    return sortBy(found, ({ record }) => record?.ModifyIndex ?? 0).map(({ id, record }) => ({
      id,
      nodeId: record?.NodeID ?? '',
    }));
  }

  /** Asked just before each removal, since much can happen during the one before. */
  #whyKept(id: string): string | undefined {
    const { state } = this.#server;
    const record = state.allocations.get(id);
    if (record && !hasEnded(record)) return 'It has not ended.';
    // The server counts an allocation as lost while its tasks may still be running.
    const records = allRecordsFolder(this.#root);
    if (namesIn(records).some((node) => existsSync(join(records, node, id)))) return 'Its node has yet to clear it up.';
    if (record && isDiskAwaited(state, record)) return 'A replacement has yet to take over its ephemeral disk.';
    return undefined;
  }

  async #remove(id: string, reason: string): Promise<void> {
    const { root } = allocationFolders(this.#root, id);
    await removeTree(root).catch((cause: unknown) => {
      throw new UserError(`Cannot remove ${root}.`, { code: 'failed', why: messageOf(cause), cause });
    });
    this.#server.options.log.info(`Removed the folder of allocation ${id}, since ${reason}.`);
  }
}
