import { createHash } from 'node:crypto';
import { sortBy } from './collections.ts';

/** Rendezvous hashing: each key ranks the items its own way, and one that comes or goes leaves the rest in order. */
export function rankedFor<Item extends { readonly ID: string }>(key: string, items: readonly Item[]): Item[] {
  const scored = items.map((item) => ({
    item,
    score: createHash('sha256').update(`${key}\0${item.ID}`).digest('hex'),
  }));
  return sortBy(scored, ({ score }) => score).map(({ item }) => item);
}
