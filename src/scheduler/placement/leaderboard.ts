import { remember } from '../../base/collections.ts';
import type { Node } from '../../model/nodes/node.ts';
import { meanWithSpread, type Rating } from './scorers.ts';
import type { SpreadValues } from './spread.ts';

export interface Entry {
  readonly node: Node;
  /** The lowest wins a tie. */
  readonly seniority: number;
  readonly rating: Rating;
  /** Entries of one heat get the same spread score and weigh it alike, so it cannot change their order. */
  readonly heat: string;
  readonly spreadValues: SpreadValues;
}

export interface Leader {
  readonly entry: Entry;
  readonly spread: number;
  readonly mean: number;
}

/** Rated nodes, kept in order within heats. Finding the best costs one look at each heat, however many nodes it has. */
export class Leaderboard {
  /** In each, the best is last. */
  readonly #heats = new Map<string, Entry[]>();

  add(entry: Entry): void {
    const heat = remember(this.#heats, entry.heat, () => []);
    heat.splice(positionIn(heat, entry), 0, entry);
  }

  remove(entry: Entry): void {
    const heat = this.#heats.get(entry.heat) ?? [];
    heat.splice(positionIn(heat, entry), 1);
    if (heat.length === 0) this.#heats.delete(entry.heat);
  }

  /** The best first. */
  leaders(count: number, spreadOf: (values: SpreadValues) => number): Leader[] {
    const leaders: Leader[] = [];
    for (const heat of this.#heats.values()) {
      let spread: number | undefined;
      for (let at = heat.length - 1; at >= 0; at--) {
        const entry = heat[at] as Entry;
        spread ??= spreadOf(entry.spreadValues);
        const mean = meanWithSpread(entry.rating, spread);
        let place = leaders.length;
        while (place > 0 && beats(entry, mean, leaders[place - 1] as Leader)) place--;
        if (place === count) break;
        for (let to = Math.min(leaders.length, count - 1); to > place; to--) leaders[to] = leaders[to - 1] as Leader;
        leaders[place] = { entry, spread, mean };
      }
    }
    return leaders;
  }
}

const beats = ({ seniority }: Entry, mean: number, other: Leader): boolean =>
  (mean - other.mean || other.entry.seniority - seniority) > 0;

/** Where an entry is, or belongs. */
function positionIn(heat: readonly Entry[], entry: Entry): number {
  let [low, high] = [0, heat.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (byMerit(heat[middle] ?? entry, entry) < 0) low = middle + 1;
    else high = middle;
  }
  return low;
}

const byMerit = (a: Entry, b: Entry): number =>
  a.rating.score.NormScore - b.rating.score.NormScore || b.seniority - a.seniority;
