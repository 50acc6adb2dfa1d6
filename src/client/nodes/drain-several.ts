import type { DrainSpec, NodeStub } from '../../model/nodes/node.ts';
import { ALL_NAMESPACES, type JobKey, type StringMap } from '../../model/record.ts';
import type { Evaluation } from '../../model/scheduling/evaluation.ts';
import type { Api } from '../api/api.ts';
import { readEach } from '../api/read-each.ts';
import { startDrain } from './drain.ts';
import { setEligibility } from './nodes.ts';

/** All refuse work before the first is drained, so that nothing moves from one of them to another. */
export async function startDrains(
  api: Api,
  nodes: readonly NodeStub[],
  spec: DrainSpec,
  meta: StringMap,
): Promise<void> {
  await readEach(nodes, ({ ID }) => setEligibility(api, ID, 'ineligible'));
  await readEach(nodes, ({ ID }) => startDrain(api, ID, spec, meta));
}

/** Yields each node when it no longer drains. One query serves them all, since Nomad limits a client's connections. */
export async function* watchDrains(
  api: Api,
  nodes: readonly NodeStub[],
  signal: AbortSignal,
): AsyncGenerator<NodeStub> {
  let awaited = nodes;
  for await (const listed of api.watch<NodeStub[] | null>('/v1/nodes', { filter: 'Drain == true' }, signal)) {
    const draining = new Set(listed?.map(({ ID }) => ID));
    yield* awaited.filter(({ ID }) => !draining.has(ID));
    awaited = awaited.filter(({ ID }) => draining.has(ID));
    if (awaited.length === 0) return;
  }
}

export async function jobsWithoutPlace(api: Api): Promise<JobKey[]> {
  const query = { namespace: ALL_NAMESPACES, filter: 'Status == "blocked"' };
  return (await api.get<Evaluation[] | null>('/v1/evaluations', query)) ?? [];
}
