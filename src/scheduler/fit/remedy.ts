import { runsOnEveryNode } from '../../jobspec/job-types.ts';
import type { TaskGroup } from '../../jobspec/types.ts';
import { allocationIndex } from '../../model/allocations/allocation.ts';
import { acceptsWork, type Node } from '../../model/nodes/node.ts';
import { keyOfJob } from '../../model/record.ts';
import { supplyKey } from '../../model/scheduling/fit.ts';
import { Census } from '../placement/census.ts';
import { type Demand, demandOf } from '../placement/demand.ts';
import { type Design, designFor, obstacleToChoosing } from './design.ts';
import { beyondTheMachine, obstaclesOn, obstaclesToEveryNode, verdictOn } from './obstacles.ts';
import { type PlannedNode, type Proposal, withNeed, withPromises } from './proposal.ts';
import { lackingOn } from './supplies.ts';
import type { Trial } from './trial.ts';
import { NAME, type Wish, wishesOf, wishesToDiffer } from './wishes.ts';

/** A trial that is nearer to placing the group, or else why there is none. */
export type Remedy = { readonly trial: Trial } | { readonly obstacles: readonly string[] };

/** A group's first allocation that finds no place. */
interface Lack {
  readonly trial: Trial;
  readonly demand: Demand;
  readonly index: number;
  readonly wishes: readonly Wish[];
}

/** Takes one step, the smallest that helps: to equip the nodes, to make more of a planned one, or to plan another. */
export function remedyFor(trial: Trial, group: TaskGroup): Remedy {
  const { view, plan } = trial;
  // More nodes would only give it more places to fill.
  if (runsOnEveryNode(view.job) && plan.queued[group.Name]) return { obstacles: obstaclesToEveryNode(trial, group) };
  const unplaced = plan.firstUnplaced.get(group.Name);
  const index = unplaced ? allocationIndex({ Name: unplaced.name }) : 0;
  const demand = demandOf(view.job, group, view, index);
  const census = new Census(new Map(view.nodes.map((node) => [node.ID, node])), trial.allocations);
  const lack = { trial, demand, index, wishes: [...wishesOf(demand), ...wishesToDiffer(demand, census)] };
  const excess = beyondTheMachine(trial);
  for (const proposal of [...equipped(lack), ...(excess.length > 0 ? [] : amended(lack))]) {
    const next = trial.on(proposal);
    if (helps(next, lack)) return { trial: next };
  }
  return withAnotherNode(lack, excess);
}

function helps(next: Trial, { trial, demand: { job, group } }: Lack): boolean {
  const landsSomewhere = runsOnEveryNode(job) && next.allocations.some((each) => each.TaskGroup === group.Name);
  return landsSomewhere || next.unplaced(group.Name) < trial.unplaced(group.Name);
}

const meets = (wishes: readonly Wish[], node: Node): boolean => wishes.every((wish) => wish.isMetBy(node));

/** Every node gets what is supplied, so nodes that lack the same are tried as one. */
function equipped({ trial: { proposal }, demand, index, wishes }: Lack): Proposal[] {
  const lacks = proposal.nodes
    .filter((node) => acceptsWork(node) && meets(wishes, node))
    .map((node) => lackingOn(demand, index, node, proposal))
    .filter(({ length }) => length > 0)
    .sort((a, b) => a.length - b.length);
  const distinct = new Map(lacks.map((lack) => [lack.map(({ supply }) => supplyKey(supply)).join(), lack]));
  return [...distinct.values()].map((lack) => proposal.supplying(lack));
}

/** To share a node is only thrift, and most that are tried cannot be shared, so the search is kept short. */
const MOST_TRIES_TO_SHARE = 16;

const amended = (lack: Lack): Proposal[] =>
  lack.trial.proposal.planned.flatMap((planned) => {
    const wishes = [...planned.promises, ...lack.wishes];
    const bench = { ...lack.trial.proposal.benchFor(planned), mostTries: MOST_TRIES_TO_SHARE };
    const isSettled = ({ targets }: Wish): boolean =>
      targets.every((target) => planned.design.has(target) || obstacleToChoosing(target));
    if (!meets(lack.wishes.filter(isSettled), bench.build(planned.design))) return [];
    const design = designFor(wishes, planned.design, bench);
    const isTwin = !planned.design.has(NAME) && namesakeOf(design, lack);
    const isBetter = design.size > planned.design.size && meets(wishes, bench.build(design));
    return isBetter && !isTwin ? withNode(lack, planned, design) : [];
  });

/** A job that names a node means that one, and not a second of the same name. */
const namesakeOf = (design: Design, { trial, demand }: Lack): Node | undefined =>
  trial.proposal.nodes.find((node) => node.Name === design.get(NAME) && meets(wishesOf(demand), node));

function withAnotherNode(lack: Lack, excess: readonly string[]): Remedy {
  const { trial, demand, wishes } = lack;
  const { proposal } = trial;
  const blank = proposal.blankNode();
  const design = designFor(wishes, blank.design, proposal.benchFor(blank));
  const namesake = namesakeOf(design, lack);
  if (namesake) return { obstacles: obstaclesOn(namesake, trial, demand.group) };
  const next = trial.on(withNode(lack, blank, design));
  const node = next.proposal.nodeOf(blank);
  const isOfUse = helps(next, lack) || isTakenByNeighbour(node, next, demand.group);
  if (isOfUse && excess.length === 0) return { trial: next };
  const own = isOfUse ? [] : obstaclesOn(node, next, demand.group, { butForRoom: excess.length > 0 });
  return { obstacles: [...own, ...excess] };
}

/** Another group of the job came first and took the new node, so that the next may be free. */
function isTakenByNeighbour(node: Node, trial: Trial, group: TaskGroup): boolean {
  const isCrowding = (check: string): boolean => /^(cpu$|memory$|disk$|distinct_)/.test(check);
  return (
    trial.plan.created.some(({ NodeID, TaskGroup }) => NodeID === node.ID && TaskGroup !== group.Name) &&
    verdictOn(node, trial, group).every(({ Check }) => isCrowding(Check))
  );
}

function withNode({ trial, demand, index, wishes }: Lack, node: PlannedNode, design: Design): Proposal {
  const Reason = reasonsFor(wishes, design, demand) || `room for group "${demand.group.Name}"`;
  const proposal = trial.proposal.planning({
    ...node,
    design,
    promises: withPromises(node.promises, wishesOf(demand)),
    needs: withNeed(node.needs, { ...keyOfJob(demand.job), Reason }),
  });
  return proposal.supplying(lackingOn(demand, index, proposal.nodeOf(node), proposal));
}

/** Which of a group's wishes a design answers. */
export function reasonsFor(wishes: readonly Wish[], design: Design, { distinctHosts }: Demand): string {
  const answered = wishes.filter((wish) => !wish.isLenient && wish.targets.some((target) => design.has(target)));
  const reasons = [...answered.map(({ words }) => words), ...(distinctHosts.length > 0 ? ['distinct_hosts'] : [])];
  return [...new Set(reasons)].join('; ');
}
