// The figures that can be read from the store.

import { sumBy } from '../../base/collections.ts';
import { type Capacity, capacityHeldBy } from '../../model/allocations/allocated-resources.ts';
import { waitOf } from '../../model/allocations/stuck.ts';
import { type Gauge, gauges } from '../../model/cluster/metric.ts';
import { capacityOf, type Node } from '../../model/nodes/node.ts';
import type { StringMap } from '../../model/record.ts';
import type { State } from '../../state/tables.ts';

export const labelsOfNode = (node: Node): StringMap => ({
  host: node.Name,
  node_id: node.ID,
  datacenter: node.Datacenter,
  node_class: node.NodeClass || 'none',
  node_pool: node.NodePool,
  node_status: node.Status,
  node_scheduling_eligibility: node.SchedulingEligibility,
});

export function nodeGauges(state: State, node: Node): Gauge[] {
  const labels = labelsOfNode(node);
  const allocations = state.allocations.find({ node: node.ID, ended: false });
  const held = allocations.map(({ AllocatedResources }) => capacityHeldBy(AllocatedResources));
  const perResource = (amountOf: (kind: keyof Capacity) => number): Record<string, number> => ({
    cpu: amountOf('cpuMhz'),
    memory: amountOf('memoryMb'),
    disk: amountOf('diskMb'),
  });
  const allocated = (kind: keyof Capacity): number => sumBy(held, (each) => each[kind]);
  const statuses = allocations.map((each) => (waitOf(each) ? 'blocked' : each.ClientStatus));
  const taskStates = allocations.flatMap(({ TaskStates }) => Object.values(TaskStates ?? {}).map(({ State }) => State));
  const terminal = state.allocations.distinct('key', { node: node.ID, ended: true }).length;
  const unallocated = perResource((kind) => capacityOf(node)[kind] - allocated(kind));
  return [
    ...gauges('client.allocated', labels, perResource(allocated)),
    ...gauges('client.unallocated', labels, unallocated),
    ...gauges('client.allocations', labels, { ...tally(statuses, ['blocked', 'pending', 'running']), terminal }),
    ...gauges('client.tasks', labels, tally(taskStates, ['pending', 'running', 'dead'])),
  ];
}

export function jobGauges(state: State, host: string): Gauge[] {
  const statuses = state.jobs.find({ dead: false }).map(({ Status }) => Status);
  const dead = state.jobs.distinct('key', { dead: true }).length;
  const total_blocked = state.evaluations.distinct('key', { status: 'blocked' }).length;
  return [
    ...gauges('nomad.job_status', { host }, { ...tally(statuses, ['pending', 'running']), dead }),
    ...gauges('nomad.blocked_evals', { host }, { total_blocked }),
    ...state.summaries.find().flatMap(({ Namespace: namespace, JobID: job, Summary }) =>
      Object.entries(Summary).flatMap(([task_group, counts]) => {
        const figures = Object.entries(counts).map(([name, count]) => [name.toLowerCase(), count]);
        return gauges('nomad.job_summary', { host, namespace, job, task_group }, Object.fromEntries(figures));
      }),
    ),
  ];
}

const tally = (values: readonly string[], kinds: readonly string[]): Record<string, number> =>
  Object.fromEntries(kinds.map((kind) => [kind, values.filter((value) => value === kind).length]));
