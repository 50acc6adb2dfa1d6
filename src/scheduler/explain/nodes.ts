import { compare, groupBy } from '../../base/collections.ts';
import { runsOnEveryNode } from '../../jobspec/job-types.ts';
import type { Job } from '../../jobspec/types.ts';
import { portsHeldBy } from '../../model/allocations/allocated-resources.ts';
import {
  type Allocation,
  allocationIndex,
  groupOf,
  hasEnded,
  isLive,
  type RescheduleTracker,
} from '../../model/allocations/allocation.ts';
import { acceptsWork, type Node } from '../../model/nodes/node.ts';
import { type FailedCheck, type NodeVerdict, STATUS_CHECK } from '../../model/scheduling/explanation.ts';
import type { Demand, PortRequest } from '../placement/demand.ts';
import { NODE_FILTERS, OCCUPANCY_FILTERS, type Occupancy, SCOPE_FILTERS } from '../placement/filters.ts';
import { occupancyOf } from '../placement/placer.ts';
import { addressesOf, hostNetworkOf, offerPorts } from '../placement/ports.ts';
import { filtered, type Refusal } from '../placement/refusal.ts';
import { scoreNode } from '../placement/scorers.ts';
import { Surveyor } from '../placement/survey.ts';
import type { JobView, Occupant } from '../plan.ts';

/** An allocation that is looking for a node. */
export interface Candidate {
  readonly job: Job;
  readonly name: string | null;
  /** One that would give up its place for it. */
  readonly inPlaceOf?: Allocation | undefined;
  readonly tracker?: RescheduleTracker | undefined;
}

/** Asks every filter about every node, where placement stops at the first refusal. */
export function judgeNodes(
  view: JobView,
  groupName: string,
  { job, name, inPlaceOf, tracker }: Candidate,
): NodeVerdict[] {
  const surveyor = new Surveyor(view);
  const group = groupOf({ Job: job, TaskGroup: groupName });
  const { demand } = surveyor.survey(job, group, name === null ? group.Count : allocationIndex({ Name: name }));
  const isPerNode = runsOnEveryNode(job);
  const occupancy = occupancyOf(view, surveyor, new Set(inPlaceOf && !isPerNode ? [inPlaceOf.ID] : []));
  const failedOn = new Set(tracker?.Events?.map(({ PrevNodeID }) => PrevNodeID));
  const holders = portHolders([...view.occupants(), ...view.allocations.filter((each) => !hasEnded(each))]);
  // A system group does not compete with its own allocation on a node.
  const residents = groupBy(
    view.allocations.filter((each) => isPerNode && each.TaskGroup === groupName && isLive(each)),
    ({ NodeID }) => NodeID,
  );

  function judge(node: Node): NodeVerdict {
    const refusals = refusalsOf(demand, node, occupancy, holders);
    const score = refusals.length === 0 ? scoreNode(demand, node, { ...occupancy, failedOn }) : undefined;
    return {
      NodeID: node.ID,
      NodeName: node.Name,
      Failed: [...new Map(refusals.map(failedCheck).map((each) => [`${each.Check} ${each.Wanted}`, each])).values()],
      Score: score?.NormScore ?? null,
      Scores: score?.Scores ?? null,
    };
  }

  return view.nodes.map((node) => without(residents.get(node.ID) ?? [], occupancy, () => judge(node))).sort(byMerit);
}

function refusalsOf(demand: Demand, node: Node, occupancy: Occupancy, holders: PortHolders): Refusal[] {
  const apartFromPorts = { ...demand, ports: [] };
  return [
    ...(acceptsWork(node) ? [] : [filtered(STATUS_CHECK, 'ready and eligible', standingOf(node))]),
    ...[...SCOPE_FILTERS, ...NODE_FILTERS].flatMap((filter) => filter(demand, node, undefined)),
    ...OCCUPANCY_FILTERS.flatMap((filter) => filter(apartFromPorts, node, occupancy)),
    ...portRefusals(demand, node, occupancy, holders),
  ];
}

const standingOf = ({ Status, Drain, SchedulingEligibility }: Node): string =>
  Status !== 'ready' ? Status : Drain ? 'draining' : SchedulingEligibility;

/** Each port by itself, so that one that is taken does not hide the next. A missing host network is told elsewhere. */
function portRefusals(demand: Demand, node: Node, { ledger }: Occupancy, holders: PortHolders): Refusal[] {
  const addressesFor = ({ port }: PortRequest): string[] =>
    addressesOf(node).flatMap(({ Alias, Address }) => (Alias === hostNetworkOf(port, node) ? Address : []));
  const refusalOf = (ports: readonly PortRequest[]): Refusal[] => {
    const offer = offerPorts({ ...demand, ports }, node, ledger, { below: () => 0 });
    return 'refusal' in offer ? [offer.refusal] : [];
  };
  const requests = demand.ports.filter((request) => addressesFor(request).length > 0);
  const alone = requests.flatMap((request) =>
    refusalOf([request]).map((refusal) => {
      if (!request.isStatic) return refusal;
      const { Label, Value } = request.port;
      const holder = addressesFor(request).flatMap((address) => holders.get(`${address}:${Value}`) ?? [])[0];
      const actual = holder ? `it taken by ${holder.JobID}.${holder.TaskGroup}` : 'it reserved by the node';
      return { ...refusal, check: `port "${Label}"`, wanted: `${Value} free`, actual };
    }),
  );
  return alone.length > 0 ? alone : refusalOf(requests);
}

/** By `address:port`. */
type PortHolders = ReadonlyMap<string, Occupant>;

const portHolders = (occupants: readonly Occupant[]): PortHolders =>
  new Map(
    occupants.flatMap((each) =>
      portsHeldBy(each.AllocatedResources).map(({ HostIP, Value }) => [`${HostIP}:${Value}`, each] as const),
    ),
  );

function without<Answer>(
  allocations: readonly Allocation[],
  { ledger, census, csiUsers }: Occupancy,
  ask: () => Answer,
): Answer {
  const count = (change: 1 | -1): void => {
    for (const each of allocations) for (const book of [ledger, census, csiUsers]) book.count(each, change);
  };
  count(-1);
  const answer = ask();
  count(1);
  return answer;
}

const failedCheck = ({
  kind,
  reason,
  check,
  wanted,
  actual,
  capacity,
  missingVolume,
  storage,
}: Refusal): FailedCheck => ({
  Check: check ?? reason,
  Kind: kind,
  Wanted: wanted,
  Actual: actual ?? null,
  ...(capacity && { Capacity: capacity }),
  ...(missingVolume && { MissingVolume: missingVolume }),
  ...(storage && { Storage: storage }),
});

const byMerit = (a: NodeVerdict, b: NodeVerdict): number =>
  a.Failed.length - b.Failed.length || (b.Score ?? 0) - (a.Score ?? 0) || compare(a.NodeName, b.NodeName);
