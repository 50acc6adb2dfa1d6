import type { Clock } from '../base/clock.ts';
import { type Nanos, SECOND } from '../base/time.ts';
import type { AllocationUsage, ResourceUsage } from '../model/usage.ts';

export interface Sample {
  readonly cpuMhz: number;
  readonly memoryBytes: number;
}

export interface Measurable {
  readonly ID: string;
  readonly Namespace: string;
}

interface Track {
  /** Oldest first. */
  samples: readonly Sample[];
  latest?: AllocationUsage;
  askedAt: Nanos;
}

export const SAMPLE_EVERY = 3 * SECOND;
export const MAX_SAMPLES = 12;
export const MAX_REQUESTS = 4;
/** Beyond this many, the allocations that have been out of view for longest are forgotten. */
export const MAX_TRACKS = 1000;

export const sampleOf = ({ CpuStats, MemoryStats }: ResourceUsage): Sample => ({
  cpuMhz: CpuStats.TotalTicks,
  // Under cgroups v2, Nomad measures no RSS.
  memoryBytes: MemoryStats.RSS || MemoryStats.Usage,
});

/** Recent use of CPU and memory. It has no timer: it measures only what a page shows, when that page is drawn. */
export class Statistics {
  readonly #tracks = new Map<string, Track>();
  readonly #measure: (allocation: Measurable) => Promise<AllocationUsage>;
  readonly #clock: Clock;
  readonly #onNews: () => void;
  #waiting: Measurable[] = [];
  #requests = 0;

  constructor(measure: (allocation: Measurable) => Promise<AllocationUsage>, clock: Clock, onNews: () => void) {
    this.#measure = measure;
    this.#clock = clock;
    this.#onNews = onNews;
  }

  samplesOf(id: string): readonly Sample[] {
    return this.#tracks.get(id)?.samples ?? [];
  }

  /** With the figures of each task. */
  latestOf(id: string): AllocationUsage | undefined {
    return this.#tracks.get(id)?.latest;
  }

  /** These running allocations are in view. Any that waited their turn and no longer are, are not asked. */
  want(allocations: readonly Measurable[]): void {
    const now = this.#clock.now();
    // All rows fall due together, so that a round costs one painting.
    const round = now - (now % SAMPLE_EVERY);
    this.#waiting = allocations.filter(({ ID }) => (this.#tracks.get(ID)?.askedAt ?? -Infinity) < round);
    while (this.#requests < MAX_REQUESTS && this.#waiting.length > 0) void this.#work();
  }

  async #work(): Promise<void> {
    this.#requests++;
    for (let next = this.#waiting.shift(); next; next = this.#waiting.shift()) await this.#sample(next);
    this.#requests--;
    this.#onNews();
  }

  async #sample(allocation: Measurable): Promise<void> {
    const track = this.#freshTrack(allocation.ID);
    try {
      track.latest = await this.#measure(allocation);
      track.samples = [...track.samples, sampleOf(track.latest.ResourceUsage)].slice(-MAX_SAMPLES);
    } catch {
      // A node that is down, or a token that may not ask: the row goes without figures.
      [track.samples, track.latest] = [[], undefined];
    }
  }

  #freshTrack(id: string): Track {
    const track = { samples: [], ...this.#tracks.get(id), askedAt: this.#clock.now() };
    this.#tracks.delete(id);
    this.#tracks.set(id, track);
    const [oldest = ''] = this.#tracks.keys();
    if (this.#tracks.size > MAX_TRACKS) this.#tracks.delete(oldest);
    return track;
  }
}
