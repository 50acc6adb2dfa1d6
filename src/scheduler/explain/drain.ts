import { compare, groupBy } from '../../base/collections.ts';
import { type Nanos, toTimestamp } from '../../base/time.ts';
import { runsOnEveryNode, runsToCompletion } from '../../jobspec/job-types.ts';
import { type Allocation, allocationIndex, isLive } from '../../model/allocations/allocation.ts';
import type { DrainSpec, Node } from '../../model/nodes/node.ts';
import { jobKey } from '../../model/record.ts';
import { type DrainForecast, type DrainStep, nameOf, type Stranding } from '../../model/scheduling/explanation.ts';
import { runsPlugin } from '../../model/volumes/csi-plugin.ts';
import type { ClusterView } from '../cluster-view.ts';
import { DryRun } from './dry-run.ts';
import { judgeNodes } from './nodes.ts';

/** What draining these nodes together would do. Drains that are under way elsewhere go on, and compete for room. */
export function forecastDrain(
  view: ClusterView,
  nodeIds: ReadonlySet<string>,
  spec: DrainSpec,
  now: Nanos,
): DrainForecast {
  const nodes = view.nodes.map((node) => (nodeIds.has(node.ID) ? draining(node, spec, now) : node));
  const dryRun = new DryRun({ ...view, nodes }, now);
  dryRun.play();

  const leavers = view.jobs
    .flatMap(({ allocations }) => allocations)
    .filter((each) => nodeIds.has(each.NodeID) && isLive(each));
  const rounds = [...new Set(leavers.flatMap(({ ID }) => dryRun.departures.get(ID)?.round ?? []))].sort(compare);
  const steps = leavers.map((each) => stepOf(each, dryRun, rounds, spec)).sort(inOrderOfLeaving);
  const ends = [...nodeIds].map((id) => dryRun.completions.get(id) ?? Infinity);
  return {
    Steps: steps,
    Stranded: strandingsOf(steps, dryRun, nodeIds),
    Evicted: dryRun.evicted.map(nameOf),
    CompleteAfter: ends.every(Number.isFinite) ? Math.max(0, ...ends) : null,
    Unjudged: view.unjudged,
  };
}

const draining = (node: Node, spec: DrainSpec, now: Nanos): Node => ({
  ...node,
  Drain: true,
  SchedulingEligibility: 'ineligible',
  DrainStrategy: { ...spec, StartedAt: toTimestamp(now), ForceDeadline: null },
});

function stepOf(allocation: Allocation, dryRun: DryRun, rounds: readonly number[], spec: DrainSpec): DrainStep {
  const { ID, Namespace, JobID, TaskGroup, Job } = allocation;
  const departure = dryRun.departures.get(ID);
  const To = dryRun.successorOf(ID)?.NodeName ?? null;
  const { Deadline } = spec;

  function fate(): DrainStep['Fate'] {
    if (runsToCompletion(Job)) return Deadline < 0 ? 'stops' : 'finishes';
    if (runsOnEveryNode(Job)) return spec.IgnoreSystemJobs ? 'stays' : 'stops';
    if (!departure) return runsPlugin(allocation) && dryRun.completions.has(allocation.NodeID) ? 'stays' : 'blocked';
    if (To !== null) return 'moves';
    return dryRun.unplacedOf(allocation) ? 'stranded' : 'stops';
  }

  return {
    ...nameOf(allocation),
    Namespace,
    JobID,
    TaskGroup,
    Fate: fate(),
    Step: departure ? rounds.indexOf(departure.round) + 1 : null,
    After: departure?.after ?? null,
    IsForced: Deadline > 0 && departure !== undefined && departure.after >= Deadline,
    To,
  };
}

const inOrderOfLeaving = (a: DrainStep, b: DrainStep): number =>
  compare(a.Step ?? Infinity, b.Step ?? Infinity) ||
  compare(groupKey(a), groupKey(b)) ||
  allocationIndex(a) - allocationIndex(b) ||
  compare(a.NodeName, b.NodeName);

const groupKey = (step: DrainStep): string => `${jobKey(step)}/${step.TaskGroup}`;

function strandingsOf(steps: readonly DrainStep[], dryRun: DryRun, drained: ReadonlySet<string>): Stranding[] {
  const short = steps.filter(({ Fate }) => Fate === 'stranded' || Fate === 'blocked');
  return [...groupBy(short, groupKey).values()].flatMap(([step]) => {
    const placement = step && dryRun.unplacedOf(step);
    if (!placement) return [];
    const { Namespace, JobID, TaskGroup } = step;
    const Nodes = judgeNodes(dryRun.viewOf(step), TaskGroup, placement).filter(({ NodeID }) => !drained.has(NodeID));
    return { Namespace, JobID, TaskGroup, Nodes };
  });
}
