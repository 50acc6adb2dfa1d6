import { plural } from '../../base/words.ts';
import type { Collected } from '../../model/cluster/collection.ts';

export function formatCollected(collected: Collected | null): string {
  if (!collected) return 'The collection has begun. Nomad does not say what it removes.';
  const { Jobs, Allocations, Evaluations, Deployments, Nodes } = collected;
  const counts = { job: Jobs, allocation: Allocations, evaluation: Evaluations, deployment: Deployments, node: Nodes };
  const removed = Object.entries(counts).flatMap(([noun, count]) => (count > 0 ? plural(count, noun) : []));
  return removed.length > 0
    ? `Removed ${new Intl.ListFormat('en-GB').format(removed)}.`
    : 'There was nothing to remove.';
}
