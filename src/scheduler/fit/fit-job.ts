import type { Nanos } from '../../base/time.ts';
import { runsOnEveryNode } from '../../jobspec/job-types.ts';
import type { Job } from '../../jobspec/types.ts';
import { groupOf } from '../../model/allocations/allocation.ts';
import { MOST_LOCAL_NODES } from '../../model/nodes/local-node.ts';
import { keyOfJob } from '../../model/record.ts';
import { demandOf } from '../placement/demand.ts';
import { type Proposal, withNeed, withPromises } from './proposal.ts';
import { reasonsFor, remedyFor } from './remedy.ts';
import { missingNames, usedOn } from './supplies.ts';
import { casesOf, Trial } from './trial.ts';
import { wishesToKeep } from './wishes.ts';

/** Each takes a run of the scheduler to find. */
const MOST_NODES_FOR_A_JOB = 100;

export interface Outcome {
  readonly proposal: Proposal;
  readonly obstacles: readonly string[];
}

/** Adds to a proposal what one job needs. If that would leave it unplaced, the proposal comes back as it was. */
export function fitJob(job: Job, before: Proposal, now: Nanos): Outcome {
  let proposal = before.supplying(missingNames(job, before));
  const obstacles = new Set<string>();
  for (const subject of casesOf(job, before.cluster, now)) {
    const cured = cure(new Trial(subject, proposal), before);
    for (const each of cured.obstacles) obstacles.add(each);
    if (obstacles.size > 0 && !runsSomewhere(cured.trial)) return { proposal: before, obstacles: [...obstacles] };
    proposal = withCredit(withoutSpares(cured.trial, proposal));
  }
  return { proposal, obstacles: [...obstacles] };
}

/** Goes on to the other groups when one is past help, so that every obstacle is named at once. */
function cure(first: Trial, before: Proposal): { trial: Trial; obstacles: string[] } {
  const room = Math.min(before.planned.length + MOST_NODES_FOR_A_JOB, MOST_LOCAL_NODES - before.site.Nodes.length);
  const pastHelp = new Map<string, readonly string[]>();
  for (let trial = first; ; ) {
    const failing = trial.view.job.TaskGroups.filter(({ Name }) => trial.unplaced(Name) > 0);
    const group = failing.find(({ Name }) => !pastHelp.has(Name));
    if (!group) return { trial, obstacles: failing.flatMap(({ Name }) => pastHelp.get(Name) ?? []) };
    const remedy = remedyFor(trial, group);
    if ('obstacles' in remedy) pastHelp.set(group.Name, remedy.obstacles);
    else if (remedy.trial.proposal.planned.length > room) pastHelp.set(group.Name, [TOO_MANY_NODES]);
    else trial = remedy.trial;
  }
}

const TOO_MANY_NODES = `It needs too many nodes. A job gets up to ${MOST_NODES_FOR_A_JOB} new ones, and a cluster holds ${MOST_LOCAL_NODES}.`;

/** A job for every node is of use even if it is missing from some. */
const runsSomewhere = ({ view: { job }, allocations }: Trial): boolean =>
  runsOnEveryNode(job) &&
  job.TaskGroups.every(({ Name, Count }) => Count === 0 || allocations.some(({ TaskGroup }) => TaskGroup === Name));

/** A node that was planned for one group may turn out to serve an earlier one too. */
function withoutSpares(cured: Trial, before: Proposal): Trial {
  const added = cured.proposal.planned.slice(before.planned.length);
  if (added.length < 2) return cured;
  return added.reduce((trial, node) => {
    const leaner = trial.on(trial.proposal.dropping(node));
    return leaner.allUnplaced === 0 ? leaner : trial;
  }, cured);
}

/** Notes what the job relies on of the proposal, so that a person sees it and no later job undoes it. */
function withCredit({ proposal: start, view, allocations }: Trial): Proposal {
  let proposal = start;
  const nodes = new Map(view.nodes.map((node) => [node.ID, node]));
  const places = new Map(allocations.map((each) => [`${each.NodeID}/${each.TaskGroup}`, each]));
  for (const allocation of places.values()) {
    const node = nodes.get(allocation.NodeID);
    if (!node) continue;
    const demand = demandOf(allocation.Job, groupOf(allocation), view);
    proposal = proposal.supplying(usedOn(demand, node).filter(({ supply }) => start.supplies(supply)));
    const planned = proposal.planned[view.nodes.indexOf(node) - start.cluster.nodes.length];
    if (!planned) continue;
    const wishes = wishesToKeep(demand, node);
    const Reason = reasonsFor(wishes, planned.design, demand);
    const needs = Reason ? withNeed(planned.needs, { ...keyOfJob(view.job), Reason }) : planned.needs;
    proposal = proposal.planning({ ...planned, needs, promises: withPromises(planned.promises, wishes) });
  }
  return proposal;
}
