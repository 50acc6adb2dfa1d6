import { sumBy } from '../../base/collections.ts';
import type { Constraint } from '../../jobspec/types.ts';
import { capacityOf, type Node } from '../../model/nodes/node.ts';
import { ALL_NODES_POOL } from '../../model/nodes/node-pool.ts';
import type { Census } from '../placement/census.ts';
import { resolveTarget } from '../placement/constraints.ts';
import { type Demand, demandOf } from '../placement/demand.ts';
import { inDatacenter, inPool } from '../placement/filters.ts';
import { candidatesFor } from './candidates.ts';

export const NAME = '${node.unique.name}';
export const ID = '${node.unique.id}';
export const HOSTNAME = '${attr.unique.hostname}';
export const DATACENTER = '${node.datacenter}';
export const POOL = '${node.pool}';
export const CLASS = '${node.class}';
/** Stands among the targets for the MHz that a node offers. No job can name it. */
export const CPU = 'cpu';

/** One thing that a group wants of a node, and that choosing the node's values might give it. */
export interface Wish {
  /** What it looks at, such as `${meta.rack}`. */
  readonly targets: readonly string[];
  /** As the job has it. */
  readonly words: string;
  /** Whether any node at all would meet it. */
  readonly isLenient?: boolean;
  isMetBy(node: Node): boolean;
  /** Values for one of its targets that might meet it. */
  suggest(target: string, node: Node): string[];
}

const isTarget = (side: string): boolean => side.startsWith('${');

const describe = ({ LTarget, Operand, RTarget }: Constraint): string => `${LTarget} ${Operand} ${RTarget}`.trim();

/** Those that depend on the node alone. */
export function wishesOf(demand: Demand): Wish[] {
  const { job, constraints, ports } = demand;
  const datacenters = job.Datacenters ?? [];
  const networks = new Set(ports.map(({ port }) => port.HostNetwork).filter(isTarget));
  return [
    {
      targets: [POOL],
      words: `node_pool ${job.NodePool}`,
      isLenient: job.NodePool === ALL_NODES_POOL,
      isMetBy: (node) => inPool(demand, node, undefined).length === 0,
      suggest: () => [job.NodePool],
    },
    {
      targets: [DATACENTER],
      words: `datacenters ${datacenters.join(', ')}`,
      isLenient: datacenters.includes('*'),
      isMetBy: (node) => inDatacenter(demand, node, undefined).length === 0,
      suggest: () => datacenters.flatMap(namesMatching),
    },
    ...constraints.map(({ constraint, isMetBy }) => ofConstraint(constraint, isMetBy)),
    ...[...networks].map(
      (target): Wish => ({
        targets: [target],
        words: `host_network ${target}`,
        isMetBy: (node) => Boolean(resolveTarget(target, node)),
        suggest: () => ['default'],
      }),
    ),
    ofCpu(demand),
  ];
}

function ofCpu(demand: Demand): Wish {
  const cpuMhz = cpuOnOneNode(demand);
  return {
    targets: [CPU],
    words: `cpu ${cpuMhz}`,
    isMetBy: (node) => demand.coreCount > 0 || cpuMhz <= capacityOf(node).cpuMhz,
    suggest: (_, node) => [String(cpuMhz + node.ReservedResources.Cpu.CpuShares)],
  };
}

/** Work that names its node cannot spill over to another, so that node must hold all of it. */
function cpuOnOneNode(demand: Demand): number {
  const { job, capacity } = demand;
  const named = nodeNamedBy(demand);
  if (named === undefined) return capacity.cpuMhz;
  const together = job.TaskGroups.map((group) => demandOf(job, group)).filter((each) => nodeNamedBy(each) === named);
  return sumBy(together, (each) => each.group.Count * each.capacity.cpuMhz);
}

const nodeNamedBy = ({ constraints }: Demand): string | undefined =>
  constraints
    .map(({ constraint }) => constraint)
    .find(({ LTarget, Operand }) => [NAME, ID, HOSTNAME].includes(LTarget) && ['=', '==', 'is'].includes(Operand))
    ?.RTarget;

const namesMatching = (glob: string): string[] =>
  glob === '*' ? [] : ['1', '2', '3', ''].map((filling) => glob.replaceAll('*', filling));

function ofConstraint(constraint: Constraint, isMetBy: Wish['isMetBy']): Wish {
  const { LTarget, Operand, RTarget } = constraint;
  return {
    targets: [LTarget, RTarget].filter(isTarget),
    words: describe(constraint),
    isMetBy,
    suggest(target, node) {
      const [side, other] = target === LTarget ? (['left', RTarget] as const) : (['right', LTarget] as const);
      return candidatesFor(Operand, side, resolveTarget(other, node) ?? '1');
    },
  };
}

/** For one more allocation beside those in the census. */
export const wishesToDiffer = ({ distinctProperties }: Demand, census: Census): Wish[] =>
  distinctProperties.map(({ scope, target, limit }) => ({
    targets: [target],
    words: `distinct_property ${target}`,
    isMetBy(node) {
      const value = resolveTarget(target, node);
      return value !== undefined && census.withProperty(scope, target, value) < limit;
    },
    suggest: () => [],
  }));

/** What must stay true of a node that the group counts on. */
export const wishesToKeep = (demand: Demand, node: Node): Wish[] => [
  ...wishesOf(demand),
  ...demand.distinctProperties.map(
    ({ target }): Wish => ({
      targets: [],
      words: `distinct_property ${target}`,
      isMetBy: (changed) => resolveTarget(target, changed) === resolveTarget(target, node),
      suggest: () => [],
    }),
  ),
];
