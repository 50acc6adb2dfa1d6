// Why a job cannot be placed whatever is added, in words. The facts come from the scheduler's verdicts.

import { groupBy, sumBy } from '../../base/collections.ts';
import { plural } from '../../base/words.ts';
import { runsOnEveryNode } from '../../jobspec/job-types.ts';
import type { TaskGroup } from '../../jobspec/types.ts';
import { capacityHeldBy } from '../../model/allocations/allocated-resources.ts';
import type { Node } from '../../model/nodes/node.ts';
import { type FailedCheck, type NodeVerdict, STATUS_CHECK } from '../../model/scheduling/explanation.ts';
import { ruleBehind } from '../../model/volumes/csi-obstacle.ts';
import { members, resolveTarget } from '../placement/constraints.ts';
import { demandOf } from '../placement/demand.ts';
import { obstacleToChoosing } from './design.ts';
import type { Trial } from './trial.ts';
import { DATACENTER, POOL, wishesOf } from './wishes.ts';

const verdictsOf = (trial: Trial, { Name }: TaskGroup): readonly NodeVerdict[] =>
  trial.explain().Groups.find((each) => each.Name === Name)?.Nodes ?? [];

export const verdictOn = (node: Node, trial: Trial, group: TaskGroup): readonly FailedCheck[] =>
  verdictsOf(trial, group).find(({ NodeID }) => NodeID === node.ID)?.Failed ?? [];

const SHARED = [
  { check: 'memory', held: 'memoryMb', total: 'MemoryMB' },
  { check: 'disk', held: 'diskMb', total: 'DiskMB' },
] as const;

/** Each node claims the whole machine, so the scheduler would promise the same memory again on every new one. */
export function beyondTheMachine({ view, subject, proposal }: Trial): string[] {
  const { job } = view;
  const countOf = ({ Count }: TaskGroup): number => (runsOnEveryNode(job) ? Math.min(1, Count) : Count);
  return SHARED.flatMap(({ check, held, total }) => {
    const wanted = sumBy(job.TaskGroups, (group) => countOf(group) * demandOf(job, group, view).capacity[held]);
    const taken = sumBy(subject.bystanders, ({ AllocatedResources }) => capacityHeldBy(AllocatedResources)[held]);
    const size = proposal.site.Machine[total];
    if (wanted + taken <= size) return [];
    const others = wanted > size ? '' : `, of which other jobs hold ${taken} MiB`;
    return `It needs ${wanted} MiB of ${check} in all, and the machine has ${size} MiB${others}.`;
  });
}

/** What still stands against the best node that there can be. `butForRoom` leaves out what `beyondTheMachine` says. */
export function obstaclesOn(node: Node, trial: Trial, group: TaskGroup, { butForRoom = false } = {}): string[] {
  const failed = verdictOn(node, trial, group);
  // Cores count as their MHz too, which would say the same thing twice.
  const lacksCores = failed.some(({ Check }) => Check === 'cores');
  if (failed.length === 0) return [`Another node would not help group "${group.Name}" to a place.`];
  return failed
    .filter(({ Check }) => !(lacksCores && Check === 'cpu'))
    .filter(({ Check }) => !(butForRoom && SHARED.some(({ check }) => check === Check)))
    .map((each) => describe(each, node, trial, group));
}

/** For a group that runs on every node, and finds no room on some. */
export function obstaclesToEveryNode(trial: Trial, group: TaskGroup): string[] {
  const full = verdictsOf(trial, group).filter(
    ({ Failed }) =>
      Failed.length > 0 &&
      Failed.every(({ Kind, Check, Storage }) => Kind === 'exhausted' || Storage || /^distinct_/.test(Check)),
  );
  const checks = full.flatMap(({ NodeID, Failed }) => Failed.map((failed) => ({ NodeID, failed })));
  const obstacles = [...groupBy(checks, ({ failed }) => failed.Check).values()].flatMap((alike) => {
    const node = trial.view.nodes.find(({ ID }) => ID === alike[0]?.NodeID);
    if (!node || !alike[0]) return [];
    const more = alike.length > 1 ? ` and ${plural(alike.length - 1, 'other node')}` : '';
    return `It would be missing from ${node.Name}${more}. ${describe(alike[0].failed, node, trial, group)}`;
  });
  return obstacles.length > 0 ? obstacles : [`Group "${group.Name}" cannot run on every node that suits it.`];
}

/** Constraints on these are implied, so their own words would mean nothing to the job's author. */
const SIGNALS = '${attr.os.signals}';
const CONSUL_CNI = '${attr.plugins.cni.version.consul-cni}';

const TARGET_OF_CHECK = new Map([
  ['datacenter', DATACENTER],
  ['node pool', POOL],
]);

function describe({ Check, Wanted, Actual, Storage }: FailedCheck, node: Node, trial: Trial, group: TaskGroup): string {
  if (Storage) {
    const facts = `For the ${Check}, group "${group.Name}" wants ${Wanted} and finds ${Actual ?? 'none'}.`;
    return [facts, ruleBehind(Storage)].filter(Boolean).join(' ');
  }
  const target = TARGET_OF_CHECK.get(Check) ?? Check.replace(/^distinct_property |^missing property "(.*)"$/, '$1');
  if (target === CONSUL_CNI)
    return `Group "${group.Name}" has a transparent_proxy, which local nodes cannot give. Name its upstreams instead.`;
  if (target === SIGNALS) return describeSignals(node, trial, group);
  if (target.startsWith('${')) return describeTarget(target, trial, group);
  if (Check === STATUS_CHECK) return `It asks for node ${node.Name}, which is ${Actual}.`;
  if (Check === 'missing devices') return `It needs the device "${Wanted}", and local nodes offer none.`;
  if (Check === 'cores') return `It needs ${Wanted} to itself, and the machine has ${Actual}.`;
  if (Check === 'distinct_hosts')
    return `Group "${group.Name}" wants distinct hosts, and only ${node.Name} can suit it.`;
  if (Check.endsWith(' driver'))
    return `The ${Check} is not available: ${sentence(Actual ?? 'there is no such driver')}`;
  if (Check === 'missing network') return `No node can offer the network mode "${Wanted}".`;
  if (Check === 'bridge network') return `No node can offer a bridge network: ${sentence(Actual ?? '')}`;
  if (Check.startsWith('network: reserved'))
    return `Group "${group.Name}" wants ${Wanted} twice, and a node's host networks have one address.`;
  if (demandOf(trial.view.job, group).constraints.some(({ constraint }) => constraint.LTarget === Check))
    return `A constraint compares the plain text "${Check}", which no node can change. A property is written as \${...}.`;
  const isShared = Check.startsWith('port ') && !trial.proposal.site.HasAddressPerNode;
  const why = isShared ? ' Local nodes share one address.' : '';
  return `For ${Check}, group "${group.Name}" wants ${Wanted} and finds ${Actual ?? 'none'}.${why}`;
}

function describeSignals(node: Node, { view }: Trial, group: TaskGroup): string {
  const known = members(node.Attributes['os.signals'] ?? '');
  const unknown = demandOf(view.job, group)
    .constraints.flatMap(({ constraint }) => (constraint.LTarget === SIGNALS ? members(constraint.RTarget) : []))
    .filter((name) => !known.includes(name));
  return `This machine has no signal called ${unknown.join(' or ')}. Their names are like SIGHUP.`;
}

function describeTarget(target: string, { view }: Trial, group: TaskGroup): string {
  const demand = demandOf(view.job, group, view);
  const asked = [
    ...wishesOf(demand).flatMap(({ targets, words, isLenient }) =>
      targets.includes(target) && !isLenient ? words : [],
    ),
    ...demand.distinctProperties.flatMap((each) =>
      each.target === target ? `distinct_property ${target} for ${plural(group.Count, 'allocation')}` : [],
    ),
  ];
  const wanted = [...new Set(asked)].join(' and ');
  const obstacle = obstacleToChoosing(target);
  if (!obstacle) return `No new node can be given a value that meets ${wanted}.`;
  const actual = view.nodes[0] && resolveTarget(target, view.nodes[0]);
  return `It wants ${wanted}, and here that is ${actual ?? 'not set'}: ${obstacle}.`;
}

const sentence = (text: string): string => text.replace(/\.?$/, '.');
