import { runsOnEveryNode } from '../../jobspec/job-types.ts';
import { type Allocation, hasEnded, isLive } from '../../model/allocations/allocation.ts';
import { isStuck } from '../../model/allocations/stuck.ts';
import {
  DRAIN_STAGES,
  type DrainEvent,
  type DrainStage,
  drainStageOf,
  releaseNewsOf,
} from '../../model/nodes/drain-progress.ts';
import { acceptsWork, type DrainSpec, type Node, type NodeStub } from '../../model/nodes/node.ts';
import type { StringMap } from '../../model/record.ts';
import { runsPlugin } from '../../model/volumes/csi-plugin.ts';
import { csiRequestsOf } from '../../model/volumes/csi-volume.ts';
import { type Api, route } from '../api/api.ts';
import { allocationsOn, handleOf, listNodes, readNode } from './nodes.ts';

/** A node, as a drain would find it. */
export interface DrainSite {
  readonly node: NodeStub;
  /** How to name it in a command. */
  readonly handle: string;
  readonly drain: DrainSpec | null;
  readonly live: readonly Allocation[];
  /** It has work that would move, and no other node accepts any. */
  readonly isStranding: boolean;
}

export async function readDrainSite(api: Api, node: NodeStub): Promise<DrainSite> {
  const [nodes, { DrainStrategy }, allocations] = await Promise.all([
    listNodes(api),
    readNode(api, node.ID),
    allocationsOn(api, node.ID),
  ]);
  const live = allocations.filter(isLive);
  const isAlone = !nodes.some((other) => other.ID !== node.ID && acceptsWork(other));
  return {
    node,
    handle: handleOf(node, nodes),
    drain: DrainStrategy,
    live,
    isStranding: isAlone && !live.every(({ Job }) => runsOnEveryNode(Job)),
  };
}

export async function startDrain(api: Api, id: string, spec: DrainSpec, meta: StringMap): Promise<void> {
  await api.put(route`/v1/node/${id}/drain`, { NodeID: id, DrainSpec: spec, MarkEligible: false, Meta: meta });
}

export async function cancelDrain(api: Api, id: string, markEligible: boolean, meta: StringMap): Promise<void> {
  await api.put(route`/v1/node/${id}/drain`, { NodeID: id, DrainSpec: null, MarkEligible: markEligible, Meta: meta });
}

export interface DrainWatch {
  readonly nodeId: string;
  readonly ignoresSystemJobs: boolean;
  /** What was on the node beforehand, so that an allocation which ends at once is reported too. */
  readonly before: readonly Allocation[];
}

/** Tells what happens, until the drain is cancelled or all that it stops has stopped or is stuck. */
export async function* watchDrain(api: Api, watch: DrainWatch, signal: AbortSignal): AsyncGenerator<DrainEvent> {
  const stages = new Map(watch.before.map((each) => [each.ID, drainStageOf(each)]));
  let ignoresSystemJobs = watch.ignoresSystemJobs;
  const told = new Set<string>();
  let isComplete = false;
  for await (const { node, allocations } of watchNode(api, watch.nodeId, signal)) {
    ignoresSystemJobs = node.DrainStrategy?.IgnoreSystemJobs ?? ignoresSystemJobs;
    // What is placed after the drain, on a node that is eligible again, is none of its business.
    const concerned = allocations.filter(
      (each) => stages.has(each.ID) || isStuck(each) || (node.DrainStrategy && !hasEnded(each)),
    );
    yield* advance(stages, concerned);
    for (const message of releaseNewsOf(node).filter((each) => !told.has(each))) {
      told.add(message);
      yield { kind: 'release', message };
    }
    if (node.DrainStrategy) continue;
    if (node.LastDrain?.Status === 'canceled') return yield { kind: 'canceled' };
    if (!isComplete) yield { kind: 'complete' };
    isComplete = true;
    const left = concerned.filter((each) => !hasEnded(each) && !isStuck(each));
    const keepsPlugins = left.some((each) => runsOnEveryNode(each.Job) && csiRequestsOf(each).length > 0);
    const stays = (each: Allocation): boolean =>
      runsOnEveryNode(each.Job) || (keepsPlugins && runsPlugin(each) && drainStageOf(each) === 'waiting');
    if (left.every((each) => ignoresSystemJobs && stays(each))) {
      return yield {
        kind: 'stopped',
        systemAllocationsLeft: left.length,
        stuckAllocations: concerned.filter(isStuck).length,
      };
    }
  }
}

function* advance(stages: Map<string, DrainStage>, allocations: readonly Allocation[]): Generator<DrainEvent> {
  for (const allocation of allocations) {
    const stage = drainStageOf(allocation);
    const known = stages.get(allocation.ID) ?? 'waiting';
    stages.set(allocation.ID, stage);
    if (DRAIN_STAGES.indexOf(stage) > DRAIN_STAGES.indexOf(known)) yield { kind: 'allocation', stage, allocation };
  }
}

/** Keeps a blocking query open on the node and one on its allocations, and yields both whenever either answers. */
async function* watchNode(
  api: Api,
  id: string,
  outer: AbortSignal,
): AsyncGenerator<{ node: Node; allocations: readonly Allocation[] }> {
  const finished = new AbortController();
  const signal = AbortSignal.any([outer, finished.signal]);
  const nodes = api.watch<Node>(route`/v1/node/${id}`, {}, signal);
  const lists = api.watch<Allocation[] | null>(route`/v1/node/${id}/allocations`, {}, signal);
  let node = (await nodes.next()).value;
  let allocations = (await lists.next()).value;
  const nextNode = async (): Promise<'node'> => {
    node = (await nodes.next()).value;
    return 'node';
  };
  const nextList = async (): Promise<'list'> => {
    allocations = (await lists.next()).value;
    return 'list';
  };
  try {
    yield { node, allocations: allocations ?? [] };
    const waits: Record<'node' | 'list', Promise<'node' | 'list'>> = { node: nextNode(), list: nextList() };
    for (;;) {
      const answered = await Promise.race([waits.node, waits.list]);
      yield { node, allocations: allocations ?? [] };
      waits[answered] = answered === 'node' ? nextNode() : nextList();
    }
  } finally {
    finished.abort();
  }
}
