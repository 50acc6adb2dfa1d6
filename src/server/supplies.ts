import type { NodeSupplies } from '../model/nodes/site.ts';
import { UNSTORED } from '../model/record.ts';
import type { State } from '../state/tables.ts';
import type { Server } from './server.ts';
import type { Transaction } from './transaction.ts';

/** The names that the cluster was given and that have no records of their own. */
export type SuppliedNames = Readonly<Record<'Regions' | 'HostNetworks' | 'HostVolumes', readonly string[]>>;

const SETTING = 'supplied';
const NOTHING: SuppliedNames = { Regions: [], HostNetworks: [], HostVolumes: [] };

const suppliedNames = (state: State): SuppliedNames =>
  (state.settings.get(SETTING)?.Value as SuppliedNames | undefined) ?? NOTHING;

export function addSuppliedNames(tx: Transaction, added: Partial<SuppliedNames>): void {
  const before = suppliedNames(tx);
  const union = (kind: keyof SuppliedNames): string[] => [...new Set([...before[kind], ...(added[kind] ?? [])])];
  const Value = { Regions: union('Regions'), HostNetworks: union('HostNetworks'), HostVolumes: union('HostVolumes') };
  const count = (names: SuppliedNames): number => Object.values(names).flat().length;
  if (count(Value) > count(before)) tx.settings.put({ ...UNSTORED, Name: SETTING, Value });
}

/** Every name that the cluster answers to, the agent's own first. They all mean the same nodes and jobs. */
export const regionsOf = ({ state, options }: Server): string[] => [
  ...new Set([options.region, ...suppliedNames(state).Regions]),
];

/** The end of a sentence that refuses another region. */
export const whichRegions = (server: Server): string => `this cluster is "${regionsOf(server).join('", "')}"`;

export function nodeSuppliesOf({ options }: Server, state: State): NodeSupplies {
  const { HostNetworks, HostVolumes } = suppliedNames(state);
  return { HostNetworks, HostVolumes, VolumesFolder: options.volumesFolder };
}
