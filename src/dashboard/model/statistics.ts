import type { Clock } from '../../base/clock.ts';
import type { Nanos } from '../../base/time.ts';
import { readUsage } from '../../client/allocations/details.ts';
import type { Api } from '../../client/api/api.ts';
import { type AllocationUsage, isUnmeasured, type ResourceUsage } from '../../model/allocations/usage.ts';
import { memoryInUse } from '../../render/allocations/task-status.ts';
import { type Asked, promptly, ROUND, Rounds } from './rounds.ts';

export interface Sample {
  readonly cpuMhz: number;
  readonly memoryBytes: number;
}

interface Track {
  /** Oldest first. */
  samples: readonly Sample[];
  latest?: AllocationUsage;
  askedAt: Nanos;
}

export const MAX_SAMPLES = 12;
/** Beyond this many, the allocations that have been out of view for longest are forgotten. */
export const MAX_TRACKS = 1000;

export const measure = (api: Api, allocation: Asked, ended: AbortSignal): Promise<AllocationUsage> =>
  promptly(ended, (signal) => readUsage(api, allocation, signal));

export const sampleOf = (usage: ResourceUsage): Sample => ({
  cpuMhz: usage.CpuStats.TotalTicks,
  memoryBytes: memoryInUse(usage),
});

/** Recent use of CPU and memory. It has no timer: it measures only what a page shows, when that page is drawn. */
export class Statistics {
  /** Counts up whenever there are new figures to draw. */
  revision = 0;
  readonly #tracks = new Map<string, Track>();
  readonly #measure: (allocation: Asked) => Promise<AllocationUsage>;
  readonly #clock: Clock;
  readonly #onNews: () => void;
  readonly #rounds: Rounds;

  constructor(measure: (allocation: Asked) => Promise<AllocationUsage>, clock: Clock, onNews: () => void) {
    this.#measure = measure;
    this.#clock = clock;
    this.#onNews = onNews;
    this.#rounds = new Rounds(clock, {
      askedAt: (id) => this.#tracks.get(id)?.askedAt,
      ask: (allocation) => this.#sample(allocation),
      onRoundEnd: () => this.#announce(),
    });
  }

  samplesOf(id: string): readonly Sample[] {
    return this.#tracks.get(id)?.samples ?? [];
  }

  /** With the figures of each task. */
  latestOf(id: string): AllocationUsage | undefined {
    return this.#tracks.get(id)?.latest;
  }

  /** These running allocations are in view. */
  want(allocations: readonly Asked[]): void {
    this.#rounds.want(allocations);
  }

  #announce(): void {
    this.revision++;
    this.#onNews();
  }

  async #sample(allocation: Asked): Promise<void> {
    const track = this.#freshTrack(allocation.ID);
    try {
      track.latest = await this.#measure(allocation);
      if (isUnmeasured(track.latest)) return;
      track.samples = [...track.samples, sampleOf(track.latest.ResourceUsage)].slice(-MAX_SAMPLES);
      if (track.samples.length === 1) this.#announce();
    } catch {
      // A node that is down, or a token that may not ask: the row goes without figures.
      [track.samples, track.latest] = [[], undefined];
    }
  }

  #freshTrack(id: string): Track {
    const [known, askedAt] = [this.#tracks.get(id), this.#clock.now()];
    // A sparkline has no way to show a long gap.
    const isRecent = known && askedAt - known.askedAt < MAX_SAMPLES * ROUND;
    const track = { samples: [], ...(isRecent && known), askedAt };
    this.#tracks.delete(id);
    this.#tracks.set(id, track);
    const [oldest = ''] = this.#tracks.keys();
    if (this.#tracks.size > MAX_TRACKS) this.#tracks.delete(oldest);
    return track;
  }
}
