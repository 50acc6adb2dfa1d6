import type { Clock } from '../base/clock.ts';
import { type Nanos, SECOND } from '../base/time.ts';
import { type Api, route } from '../client/api.ts';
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

export const SAMPLE_EVERY = 4 * SECOND;
export const MAX_SAMPLES = 12;
export const MAX_REQUESTS = 8;
/** Beyond this many, the allocations that have been out of view for longest are forgotten. */
export const MAX_TRACKS = 1000;

const ANSWER_WITHIN_MS = 5000;

/** A node that never answers must not keep the others waiting for long. */
export async function measure(api: Api, { ID, Namespace }: Measurable, ended: AbortSignal): Promise<AllocationUsage> {
  const request = new AbortController();
  const giveUp = (): void => request.abort();
  ended.throwIfAborted();
  const timer = setTimeout(giveUp, ANSWER_WITHIN_MS);
  ended.addEventListener('abort', giveUp);
  try {
    return await api.get(route`/v1/client/allocation/${ID}/stats`, { namespace: Namespace }, request.signal);
  } finally {
    clearTimeout(timer);
    ended.removeEventListener('abort', giveUp);
  }
}

export const sampleOf = ({ CpuStats, MemoryStats }: ResourceUsage): Sample => ({
  cpuMhz: CpuStats.TotalTicks,
  // Under cgroups v2, Nomad measures no RSS.
  memoryBytes: MemoryStats.RSS || MemoryStats.Usage,
});

/** Recent use of CPU and memory. It has no timer: it measures only what a page shows, when that page is drawn. */
export class Statistics {
  /** Counts up whenever there are new figures to draw. */
  revision = 0;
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
    if (--this.#requests === 0) this.#announce();
  }

  #announce(): void {
    this.revision++;
    this.#onNews();
  }

  async #sample(allocation: Measurable): Promise<void> {
    const track = this.#freshTrack(allocation.ID);
    try {
      track.latest = await this.#measure(allocation);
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
    const isRecent = known && askedAt - known.askedAt < MAX_SAMPLES * SAMPLE_EVERY;
    const track = { samples: [], ...(isRecent && known), askedAt };
    this.#tracks.delete(id);
    this.#tracks.set(id, track);
    const [oldest = ''] = this.#tracks.keys();
    if (this.#tracks.size > MAX_TRACKS) this.#tracks.delete(oldest);
    return track;
  }
}
