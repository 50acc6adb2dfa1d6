import type { Constraint } from '../../jobspec/types.ts';
import { capacityOf, type Node } from '../../model/node.ts';
import { ALL_NODES_POOL } from '../../model/node-pool.ts';
import type { Census } from '../placement/census.ts';
import { resolveTarget } from '../placement/constraints.ts';
import { capacityWantedOn } from '../placement/cores.ts';
import type { Demand } from '../placement/demand.ts';
import { inDatacenter, inPool } from '../placement/filters.ts';
import { candidatesFor } from './candidates.ts';

export const NAME = '${node.unique.name}';
export const ID = '${node.unique.id}';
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
    {
      targets: [CPU],
      words: `cpu ${demand.capacity.cpuMhz}`,
      isMetBy: (node) => demand.coreCount > 0 || demand.capacity.cpuMhz <= capacityOf(node).cpuMhz,
      suggest: (_, node) => [String(capacityWantedOn(demand, node).cpuMhz + node.ReservedResources.Cpu.CpuShares)],
    },
  ];
}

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
