import { setTimeout as sleep } from 'node:timers/promises';
import { remember } from '../../src/base/collections.ts';
import type { Api } from '../../src/client/api/api.ts';
import { makeFolder, removeFolder } from '../../test/support/temporary-folder.ts';
import type { Cluster } from './contestants.ts';
import { clusterMemoryMb } from './measure.ts';
import { type Milestones, runSleepers } from './workloads.ts';

const SETTLE_MS = 2000;

/** One life of a cluster. The rows share it, so that what several need is done only once. */
export class Round {
  readonly cluster: Cluster;
  readonly api: Api;
  /** By `performance.now()`. */
  readonly launched: number;
  readonly folder: string;
  readonly #steps = new Map<string, Promise<unknown>>();

  private constructor(cluster: Cluster, api: Api, launched: number, folder: string) {
    this.cluster = cluster;
    this.api = api;
    this.launched = launched;
    this.folder = folder;
  }

  static async on<Result>(cluster: Cluster, work: (round: Round) => Promise<Result>): Promise<Result> {
    const folder = makeFolder();
    try {
      const launched = performance.now();
      return await work(new Round(cluster, await cluster.start(), launched, folder));
    } finally {
      await cluster.stop();
      removeFolder(folder);
    }
  }

  /** Takes a step, unless an earlier row has. */
  once<Result>(name: string, step: () => Promise<Result>): Promise<Result> {
    return remember(this.#steps, name, step) as Promise<Result>;
  }

  run(id: string, count: number): Promise<Milestones> {
    return runSleepers(this.api, this.folder, id, count);
  }

  async settledMemoryMb(): Promise<number> {
    await sleep(SETTLE_MS);
    return clusterMemoryMb();
  }
}
