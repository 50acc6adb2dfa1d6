import { sumBy } from '../../base/collections.ts';
import type { Constraint, Job, Network, Port, Spread, TaskGroup } from '../../jobspec/types.ts';
import { type AllocatedResources, type Capacity, capacityHeldBy } from '../../model/allocations/allocated-resources.ts';
import type { Node } from '../../model/nodes/node.ts';
import { DEFAULT_SCHEDULER_CONFIG, type SchedulerConfig } from '../../model/scheduling/scheduler-config.ts';
import type { JobView } from '../plan.ts';
import { matcherFor } from './constraints.ts';
import { CsiDemand } from './csi.ts';
import type { Cluster } from './csi-plugins.ts';
import { type VolumeDemand, volumeDemands } from './volumes.ts';

/** Whose allocations are counted: those of one group, or (undefined) of the whole job. */
export type Scope = string | undefined;

export interface PortRequest {
  readonly port: Port;
  readonly isStatic: boolean;
  /** The block that asks for it. */
  readonly network: Network;
}

/** What one allocation of a group asks of a node, worked out once for all nodes. */
export interface Demand {
  readonly job: Job;
  readonly group: TaskGroup;
  readonly config: SchedulerConfig;
  /** Those that depend on the node alone. */
  readonly constraints: readonly { readonly constraint: Constraint; readonly isMetBy: (node: Node) => boolean }[];
  readonly distinctHosts: readonly Scope[];
  readonly distinctProperties: readonly { readonly scope: Scope; readonly target: string; readonly limit: number }[];
  readonly affinities: readonly { readonly weight: number; readonly isMetBy: (node: Node) => boolean }[];
  readonly spreads: readonly Spread[];
  /** All but its networks and cores, which depend on the node. */
  readonly resources: AllocatedResources;
  /** Without the MHz of its cores: see `capacityWantedOn`. */
  readonly capacity: Capacity;
  readonly coreCount: number;
  /** Static ones first, so that a dynamic one never takes their place. */
  readonly ports: readonly PortRequest[];
  readonly volumes: readonly VolumeDemand[];
  readonly csi: CsiDemand | undefined;
}

/** `index` is the one in the allocation's name. */
export function demandOf(
  job: Job,
  group: TaskGroup,
  view: Pick<JobView, 'config' | 'volumes'> & Cluster = {},
  index = 0,
): Demand {
  const { config = DEFAULT_SCHEDULER_CONFIG } = view;
  const owners = [job, group, ...group.Tasks];
  const scoped = owners.flatMap((owner) =>
    (owner.Constraints ?? []).map((constraint) => ({ constraint, scope: owner === job ? undefined : group.Name })),
  );
  const having = (operator: string): typeof scoped => scoped.filter((each) => each.constraint.Operand === operator);
  const resources = resourcesOf(group, config);
  return {
    job,
    group,
    config,
    constraints: scoped
      .filter(({ constraint }) => !['distinct_hosts', 'distinct_property'].includes(constraint.Operand))
      .map(({ constraint }) => ({ constraint, isMetBy: matcherFor(constraint) })),
    distinctHosts: having('distinct_hosts')
      .filter(({ constraint }) => !/^(0|f|false)$/i.test(constraint.RTarget))
      .map(({ scope }) => scope),
    distinctProperties: having('distinct_property').map(({ constraint, scope }) => ({
      scope,
      target: constraint.LTarget,
      limit: Number(constraint.RTarget || 1),
    })),
    affinities: owners
      .flatMap(({ Affinities }) => Affinities ?? [])
      .map((affinity) => ({ weight: affinity.Weight, isMetBy: matcherFor(affinity) })),
    spreads: [...(job.Spreads ?? []), ...(group.Spreads ?? [])],
    resources,
    capacity: capacityHeldBy(resources),
    coreCount: sumBy(group.Tasks, ({ Resources }) => Resources.Cores),
    ports: portsOf(group),
    volumes: volumeDemands(job, group, index, view.volumes),
    csi: CsiDemand.of(job, group, index, view.volumes?.csi, view),
  };
}

const resourcesOf = ({ Tasks, EphemeralDisk }: TaskGroup, config: SchedulerConfig): AllocatedResources => ({
  Tasks: Object.fromEntries(
    Tasks.map(({ Name, Resources: { CPU, MemoryMB, MemoryMaxMB } }) => [
      Name,
      {
        Cpu: { CpuShares: CPU, ReservedCores: null },
        Memory: { MemoryMB, MemoryMaxMB: config.MemoryOversubscriptionEnabled ? MemoryMaxMB : 0 },
        Networks: null,
        Devices: null,
      },
    ]),
  ),
  TaskLifecycles: Object.fromEntries(Tasks.map(({ Name, Lifecycle }) => [Name, Lifecycle])),
  Shared: { DiskMB: EphemeralDisk.SizeMB, Networks: null, Ports: null },
});

function portsOf({ Networks, Tasks }: TaskGroup): PortRequest[] {
  const networks = [...(Networks ?? []), ...Tasks.flatMap(({ Resources }) => Resources.Networks ?? [])];
  return [
    ...networks.flatMap((network) => (network.ReservedPorts ?? []).map((port) => ({ port, network, isStatic: true }))),
    ...networks.flatMap((network) => (network.DynamicPorts ?? []).map((port) => ({ port, network, isStatic: false }))),
  ];
}
