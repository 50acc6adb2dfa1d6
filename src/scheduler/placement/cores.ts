import { mapValues } from '../../base/collections.ts';
import { type AllocatedResources, type Capacity, capacityHeldBy } from '../../model/allocations/allocated-resources.ts';
import type { Node } from '../../model/nodes/node.ts';
import type { Demand } from './demand.ts';
import type { Ledger } from './ledger.ts';

/** Lowest first. */
export const freeCoresOn = (node: Node, ledger: Ledger): number[] =>
  (node.NodeResources.Cpu.ReservableCpuCores ?? []).filter(
    (core) => !node.ReservedResources.Cpu.ReservedCpuCores?.includes(core) && !ledger.isCoreTaken(node.ID, core),
  );

const coreMhzOf = ({ Attributes, NodeResources: { Cpu } }: Node): number =>
  Number(Attributes['cpu.frequency']) || Math.floor(Cpu.CpuShares / (Cpu.TotalCpuCores || 1));

/** A group's resources, with the node's lowest free cores for the tasks that ask for some. */
export const resourcesWithCores = (demand: Demand, node: Node, ledger: Ledger): AllocatedResources =>
  demand.coreCount === 0 ? demand.resources : dealOut(freeCoresOn(node, ledger), demand, node);

function dealOut(free: readonly number[], { group, resources }: Demand, node: Node): AllocatedResources {
  const left = [...free];
  const Tasks = mapValues(resources.Tasks, (task, name) => {
    const count = group.Tasks.find(({ Name }) => Name === name)?.Resources.Cores;
    if (!count) return task;
    return { ...task, Cpu: { CpuShares: count * coreMhzOf(node), ReservedCores: left.splice(0, count) } };
  });
  return { ...resources, Tasks };
}

/** A core counts as all of its MHz, so what a group takes depends on the node. */
export const capacityWantedOn = (demand: Demand, node: Node): Capacity =>
  demand.coreCount === 0 ? demand.capacity : capacityHeldBy(dealOut([], demand, node));
