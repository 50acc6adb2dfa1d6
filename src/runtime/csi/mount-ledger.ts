import { messageOf, UserError } from '../../base/errors.ts';
import { type Nanos, SECOND } from '../../base/time.ts';
import { Turns } from '../../base/turns.ts';
import { shortId } from '../../model/record.ts';
import { CsiError, type Grant } from '../../model/volumes/csi-calls.ts';
import type { Machine } from '../machine.ts';
import { Conditions } from '../waiting.ts';
import { type Holding, Holdings, storageOf } from './holdings.ts';
import { holdingFor, isInPlace, type MountSite, stageAndPublish, unpublishAndUnstage } from './mounting.ts';
import type { PluginRegistry } from './plugin-registry.ts';

/** A plugin that is slow to unmount holds up a stop for no longer than this. The ledger goes on. */
export const LONGEST_WAIT_FOR_UNMOUNT: Nanos = 10 * SECOND;
const LONGEST_RETRY_DELAY: Nanos = 30 * SECOND;

export const retryDelay = (failures: number): Nanos => Math.min(2 ** failures * SECOND, LONGEST_RETRY_DELAY);

interface LedgerSurroundings {
  readonly machine: Pick<Machine, 'allocationsFolder' | 'clock' | 'log'>;
  readonly nodeId: string;
  readonly plugins: Pick<PluginRegistry, 'healthy' | 'onChange'>;
  readonly released: AbortSignal;
  /** Whether a task of the allocation may be running, or may yet start. */
  isInUse(allocationId: string): boolean;
}

export interface PublishedVolume {
  readonly path: string;
  readonly isDevice: boolean;
  isInPlace(): boolean;
}

/** What plugins have mounted on one node. Whatever no allocation needs is undone whenever its plugin is healthy. */
export class MountLedger {
  readonly #around: LedgerSurroundings;
  readonly #holdings: Holdings;
  readonly #turns = new Turns();
  readonly #changes = new Conditions();
  #failedSweeps = 0;
  #cancelRetry = (): void => {};

  constructor(around: LedgerSurroundings) {
    this.#around = around;
    this.#holdings = new Holdings(around.machine.allocationsFolder, around.nodeId);
    around.plugins.onChange(() => void this.sweep());
    around.released.addEventListener('abort', () => this.#cancelRetry());
  }

  published(allocationId: string, volumeId: string): PublishedVolume | undefined {
    const holding = this.#holdings.get(allocationId, volumeId);
    if (holding?.step !== 'published') return undefined;
    const path = this.#holdings.onHost(holding);
    return { path, isDevice: holding.isDevice, isInPlace: () => isInPlace(this.#holdings, holding) };
  }

  /** One attempt, which is safe to repeat. What it has done stays until the allocation is out of use. */
  mount(allocationId: string, grant: Grant): Promise<void> {
    const { machine, isInUse } = this.#around;
    const storage = storageOf({ pluginId: grant.PluginID, externalId: grant.ExternalID });
    // The controller may have taken the storage away from these and brought it back, so none is built upon.
    const isStale = (each: Holding): boolean =>
      !isInUse(each.allocationId) ||
      (each.allocationId === allocationId && Boolean(each.wasPublished) && !isInPlace(this.#holdings, each));
    return this.#inTurn(storage, async () => {
      if (!isInUse(allocationId) || this.published(allocationId, grant.VolumeID)?.isInPlace()) return;
      for (const each of this.#holdings.all) if (storageOf(each) === storage && isStale(each)) await this.#undo(each);
      const site = this.#siteOf(grant.PluginID);
      const begun = this.#holdings.get(allocationId, grant.VolumeID);
      await stageAndPublish(
        site,
        begun ?? holdingFor(allocationId, grant, site.plugin, machine.allocationsFolder),
        grant,
      );
    });
  }

  /** One attempt, which rejects with what stands in its way. */
  async release(allocationId: string, volumeIds: readonly string[]): Promise<void> {
    if (this.#around.isInUse(allocationId)) {
      throw new UserError(`A task of allocation ${shortId(allocationId)} may still be running.`, { code: 'conflict' });
    }
    const held = volumeIds.flatMap((volumeId) => this.#holdings.get(allocationId, volumeId) ?? []);
    await Promise.all(held.map((holding) => this.#releaseOne(holding)));
  }

  /** Undoes what is out of use, of one allocation or of all. It never rejects, and itself retries what has failed. */
  async sweep(allocationId?: string): Promise<void> {
    const { machine, plugins, released } = this.#around;
    const due = this.#unused().filter(
      (each) => each.allocationId === (allocationId ?? each.allocationId) && plugins.healthy('node', each.pluginId),
    );
    if (due.length === 0 || released.aborted) return;
    const undo = (holding: Holding): Promise<boolean> =>
      this.#releaseOne(holding).then(
        () => true,
        (error) => {
          const subject = `volume "${holding.volumeId}" of allocation ${shortId(holding.allocationId)}`;
          if (!released.aborted) machine.log.warn(`Cannot unmount ${subject}; trying again: ${messageOf(error)}`);
          return false;
        },
      );
    if ((await Promise.all(due.map(undo))).every(Boolean)) this.#failedSweeps = 0;
    else if (!released.aborted) this.#retryLater();
  }

  /** Resolves once these plugins have nothing to undo. */
  whenSwept(pluginIds: readonly string[]): Promise<void> {
    return this.#changes.until(() => !this.#unused().some(({ pluginId }) => pluginIds.includes(pluginId)));
  }

  #unused(): Holding[] {
    return this.#holdings.all.filter(({ allocationId }) => !this.#around.isInUse(allocationId));
  }

  #retryLater(): void {
    const { clock } = this.#around.machine;
    this.#cancelRetry();
    this.#cancelRetry = clock.after(retryDelay(this.#failedSweeps++), () => void this.sweep());
  }

  #releaseOne(holding: Holding): Promise<void> {
    return this.#inTurn(storageOf(holding), async () => {
      const current = this.#holdings.get(holding.allocationId, holding.volumeId);
      if (current && !this.#around.isInUse(current.allocationId)) await this.#undo(current);
    });
  }

  #undo(holding: Holding): Promise<void> {
    return unpublishAndUnstage(this.#siteOf(holding.pluginId), holding);
  }

  #inTurn(storage: string, work: () => Promise<void>): Promise<void> {
    return this.#turns.take(storage, work).finally(() => this.#changes.lookAgain());
  }

  #siteOf(pluginId: string): MountSite {
    const { plugins, released } = this.#around;
    released.throwIfAborted();
    const plugin = plugins.healthy('node', pluginId);
    if (plugin) return { plugin, holdings: this.#holdings, released };
    throw new CsiError(`plugin "${pluginId}" is not healthy on the node`, { code: 'UNAVAILABLE', mayPass: true });
  }
}
