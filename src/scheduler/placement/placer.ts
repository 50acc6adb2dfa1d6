import { remember } from '../../base/collections.ts';
import type { AllocatedResources } from '../../model/allocations/allocated-resources.ts';
import {
  type Allocation,
  allocationIndex,
  groupOf,
  hasEnded,
  isLive,
  isUnknown,
  isWanted,
} from '../../model/allocations/allocation.ts';
import { isStuck } from '../../model/allocations/stuck.ts';
import type { Node } from '../../model/nodes/node.ts';
import type { PlacementMetrics } from '../../model/scheduling/placement.ts';
import { mayPreempt } from '../../model/scheduling/scheduler-config.ts';
import type { Chance } from '../chance.ts';
import type { JobView, Occupant } from '../plan.ts';
import type { Placement } from '../reconcile/changes.ts';
import { Census } from './census.ts';
import { resourcesWithCores } from './cores.ts';
import { CsiUsers } from './csi-users.ts';
import type { Demand } from './demand.ts';
import { withDevices } from './devices.ts';
import { firstRefusal, OCCUPANCY_FILTERS, type Occupancy } from './filters.ts';
import { Ledger } from './ledger.ts';
import { failureMetrics, Refusals } from './metrics.ts';
import { offerPorts, resourcesWith } from './ports.ts';
import { Preemptor } from './preemption.ts';
import { type Choice, Ranking } from './ranking.ts';
import { scoreBoundNode } from './scorers.ts';
import type { Survey, Surveyor } from './survey.ts';

/** Where a new allocation goes, and what it gets there. */
export interface Site {
  readonly node: Node;
  readonly resources: AllocatedResources;
  readonly metrics: PlacementMetrics;
  /** Those of other jobs that must leave for it. */
  readonly victims: readonly Allocation[];
}

type Outcome = Choice & Partial<Pick<Site, 'victims'>>;

/** What runs on a node and could be evicted, as of the plan so far. */
type Residents = (nodeId: string) => readonly Allocation[];

/** The cluster once the allocations in `stopping` have gone. Those that earlier plans stopped still hold their share. */
export function occupancyOf(view: JobView, surveyor: Surveyor, stopping: ReadonlySet<string>): Occupancy {
  const staying = view.allocations.filter((each) => !hasEnded(each) && !stopping.has(each.ID));
  // One that is `unknown` must not keep its own replacement out of its rack.
  const givesWay = (each: Allocation): boolean =>
    isUnknown(each) && surveyor.isSilent(each.NodeID) && Boolean(groupOf(each).Disconnect?.Replace);
  const counted = staying.filter((each) => isWanted(each) && !givesWay(each));
  const ledger = view.ledgerOfOthers?.() ?? new Ledger(surveyor.nodes, occupantsOfOthers(view));
  for (const each of staying) ledger.count(each, 1);
  const unended = (): Occupant[] => [...occupantsOfOthers(view), ...view.allocations.filter((each) => !hasEnded(each))];
  const csiUsers = new CsiUsers(view.volumes?.csi, unended, stopping);
  return { ledger, census: new Census(surveyor.nodes, counted), csiUsers };
}

function occupantsOfOthers(view: JobView): Occupant[] {
  const own = new Set(view.allocations.map(({ ID }) => ID));
  return [...view.occupants()].filter(({ ID }) => !own.has(ID));
}

/** Places one group's allocations one by one. Each sees those before it, so nothing is promised twice. */
export class GroupPlacer {
  readonly #surveyor: Surveyor;
  readonly #occupancy: Occupancy;
  readonly #chance: Chance;
  readonly #residents: Residents;
  /** One for each version of the group that is being placed. */
  readonly #rankings = new Map<Survey, Ranking>();
  readonly #preemptors = new Map<Survey, Preemptor>();
  /** Of the nodes that placements were bound to. */
  readonly #boundRefusals = new Refusals();
  #firstFailure: { readonly survey: Survey; readonly metrics: () => PlacementMetrics } | undefined;
  #failureCount = 0;

  constructor(surveyor: Surveyor, occupancy: Occupancy, chance: Chance, residents: Residents) {
    this.#surveyor = surveyor;
    this.#occupancy = occupancy;
    this.#chance = chance;
    this.#residents = residents;
  }

  /** Returns what `create` makes of the site, or undefined if there is none. */
  place(placement: Placement, groupName: string, create: (site: Site) => Allocation): Allocation | undefined {
    const { job, name, previous, stopsPrevious } = placement;
    const survey = this.#surveyor.survey(
      job,
      groupOf({ Job: job, TaskGroup: groupName }),
      allocationIndex({ Name: name }),
    );
    const yielding = previous && stopsPrevious && isLive(previous) && !isStuck(previous) ? previous : undefined;
    if (yielding) this.#count(yielding, -1);
    const { node, metrics, victims = [] } = this.#find(survey, placement);
    if (!node) {
      if (yielding) this.#count(yielding, 1);
      this.#failureCount++;
      this.#firstFailure ??= {
        survey,
        metrics: () => (placement.node ? this.#boundRefusals.metrics(survey, []) : metrics),
      };
      return undefined;
    }
    for (const victim of victims) this.#occupancy.ledger.count(victim, -1);
    const allocation = create({ node, metrics, victims, resources: this.#resourcesOn(node, survey.demand) });
    this.#count(allocation, 1);
    return allocation;
  }

  /** Why placements failed, if any did. */
  failure(): PlacementMetrics | undefined {
    const first = this.#firstFailure;
    return first && failureMetrics(first.metrics(), first.survey.demand, this.#failureCount);
  }

  #count(allocation: Allocation, change: 1 | -1): void {
    this.#occupancy.ledger.count(allocation, change);
    this.#occupancy.census.count(allocation, change);
    this.#occupancy.csiUsers.count(allocation, change);
    for (const ranking of this.#rankings.values()) ranking.review(allocation.NodeID);
    for (const preemptor of this.#preemptors.values()) preemptor.review(allocation.NodeID);
  }

  #resourcesOn(node: Node, demand: Demand): AllocatedResources {
    const { ledger } = this.#occupancy;
    const offer = offerPorts(demand, node, ledger, this.#chance);
    if ('refusal' in offer) throw new Error(`node ${node.Name} was chosen despite ${offer.refusal.reason}`);
    const { group } = demand;
    const resources = withDevices(resourcesWithCores(demand, node, ledger), group, node, ledger);
    return resourcesWith({ group, resources }, node, offer.grants);
  }

  /** Eviction is the last resort: any node with room comes first. */
  #find(survey: Survey, placement: Placement): Outcome {
    const { demand } = survey;
    const choice = placement.node ? this.#check(survey, placement.node) : this.#choose(survey, placement);
    if (choice.node || !mayPreempt(demand.config, demand.job.Type)) return choice;
    const preemptor = remember(this.#preemptors, survey, () => new Preemptor(demand, this.#occupancy, this.#residents));
    const eviction = preemptor.choose(placement.node ? [placement.node] : survey.suitable);
    if (!eviction) return choice;
    const { node, victims, score } = eviction;
    this.#boundRefusals.set(node, undefined);
    return { node, victims, metrics: { ...choice.metrics, ScoreMetaData: [score] } };
  }

  #choose(survey: Survey, { previous, tracker }: Placement): Choice {
    const ranking = remember(this.#rankings, survey, () => new Ranking(survey, this.#occupancy));
    const failedOn = new Set(tracker?.Events?.map(({ PrevNodeID }) => PrevNodeID));
    const { Sticky, Migrate } = survey.demand.group.EphemeralDisk;
    const home = Sticky || Migrate ? previous?.NodeID : undefined;
    const choice = ranking.choose(failedOn, home);
    if (choice.node || this.#firstFailure) return choice;
    // What left one node may have freed a port or a property for others. That is worth one full look before giving up.
    ranking.reviewAll();
    return ranking.choose(failedOn, home);
  }

  #check(survey: Survey, node: Node): Choice {
    const refusal = firstRefusal(OCCUPANCY_FILTERS, survey.demand, node, this.#occupancy);
    this.#boundRefusals.set(node, refusal);
    const scores = refusal ? [] : [scoreBoundNode(survey.demand, node, { ...this.#occupancy, failedOn: new Set() })];
    return { node: refusal ? undefined : node, metrics: new Refusals().metrics(survey, scores, 1) };
  }
}
