import { Atlas } from '../../scheduler/placement/atlas.ts';
import type { State } from '../../state/tables.ts';

const standing = new WeakMap<State['nodes'], { readonly stale: Set<string>; readonly atlas: Atlas }>();

/** Of all nodes. It is the same one until a node is written. */
export function atlasOf({ nodes }: State): Atlas {
  const kept = standing.get(nodes);
  if (kept?.stale.size === 0) return kept.atlas;
  const [stale, atlas] = [kept?.stale ?? nodes.watchKeys(), new Atlas(nodes.find())];
  stale.clear();
  standing.set(nodes, { stale, atlas });
  return atlas;
}
