import { matchesGlob } from '../../base/glob.ts';
import { plural } from '../../base/words.ts';
import { capacityOf, type Node } from '../../model/nodes/node.ts';
import { ALL_NODES_POOL } from '../../model/nodes/node-pool.ts';
import { BRIDGE_OBSTACLE, namespaceModeOf } from '../../model/services/network.ts';
import type { Census } from './census.ts';
import { resolveTarget } from './constraints.ts';
import { capacityWantedOn, freeCoresOn } from './cores.ts';
import type { CsiUsers } from './csi-users.ts';
import type { Demand } from './demand.ts';
import { devicesNamed, offerDevices, wantsDevices } from './devices.ts';
import type { Ledger } from './ledger.ts';
import { addressesOf, hasPortsToSpare, hostNetworkOf, offerPorts } from './ports.ts';
import { exhausted, filtered, type Refusal } from './refusal.ts';
import { volumeRefusals, writerRefusals } from './volumes.ts';

/** What is where, as of the plan so far. */
export interface Occupancy {
  readonly census: Census;
  readonly ledger: Ledger;
  readonly csiUsers: CsiUsers;
}

/** Gives every reason that it has against a node. `Known` is what it needs besides the node. */
export type Filter<Known = unknown> = (demand: Demand, node: Node, known: Known) => Refusal[];

const listed = (names: readonly string[]): string | undefined => [...new Set(names)].join(', ') || undefined;

export const inPool: Filter = ({ job }, node) =>
  job.NodePool === ALL_NODES_POOL || job.NodePool === node.NodePool
    ? []
    : [filtered('node pool', job.NodePool, node.NodePool)];

export const inDatacenter: Filter = ({ job: { Datacenters } }, { Datacenter }) =>
  Datacenters?.some((pattern) => matchesGlob(pattern, Datacenter))
    ? []
    : [filtered('datacenter', Datacenters?.join(', ') ?? '', Datacenter)];

const hasDrivers: Filter = ({ group }, { Drivers }) =>
  [...new Set(group.Tasks.map(({ Driver }) => Driver))]
    .filter((name) => !(Drivers[name]?.Detected && Drivers[name].Healthy))
    .map((name) => ({
      ...filtered('missing drivers', 'healthy', Drivers[name]?.HealthDescription),
      check: `${name} driver`,
    }));

/** The node's own words for why it lacks the bridge that the group wants. They say more than five missing plugins. */
const obstacleToBridge = ({ group }: Demand, { Attributes }: Node): string | undefined =>
  namespaceModeOf(group) === 'bridge' ? Attributes[BRIDGE_OBSTACLE] : undefined;

const meetsConstraints: Filter = (demand, node) =>
  demand.constraints
    .filter(({ isMetBy }) => !isMetBy(node))
    .filter(({ constraint }) => !(constraint.LTarget.includes('.plugins.cni.') && obstacleToBridge(demand, node)))
    .map(({ constraint: { LTarget, Operand, RTarget } }) => {
      const wanted = `${Operand === '=' ? '' : Operand} ${resolveTarget(RTarget, node) ?? RTarget}`.trim();
      return { ...filtered(`${LTarget} ${Operand} ${RTarget}`, wanted, resolveTarget(LTarget, node)), check: LTarget };
    });

const hasHostVolumes: Filter = ({ volumes }, node) => volumes.flatMap((volume) => volumeRefusals(volume, node));

const reachesCsiVolumes: Filter = ({ csi }, node) => csi?.nodeRefusals(node) ?? [];

const hasDevices: Filter = ({ group }, node) =>
  group.Tasks.flatMap(({ Resources }) => Resources.Devices ?? [])
    .filter(({ Name }) => devicesNamed(Name, node).length === 0)
    .map(({ Name }) => filtered('missing devices', Name, undefined));

const hasNetworkMode: Filter = (demand, node) => {
  const [{ group }, { NodeResources }, obstacle] = [demand, node, obstacleToBridge(demand, node)];
  if (obstacle) return [{ ...filtered('missing network', 'available', obstacle), check: 'bridge network' }];
  const offered = [...NodeResources.Networks, ...(NodeResources.NodeNetworks ?? [])].map(({ Mode }) => Mode);
  return (group.Networks ?? [])
    .filter(({ Mode }) => Mode && Mode !== 'host' && Mode !== 'none' && !offered.includes(Mode))
    .map(({ Mode }) => filtered('missing network', Mode, listed(offered)));
};

const hasHostNetworks: Filter = ({ ports }, node) => {
  const offered = addressesOf(node).map(({ Alias }) => Alias);
  return ports.flatMap(({ port }) => {
    const wanted = hostNetworkOf(port, node);
    if (offered.includes(wanted)) return [];
    const reason = `missing host network "${wanted}" for port "${port.Label}"`;
    return { ...filtered(reason, wanted, listed(offered)), check: 'host network' };
  });
};

const isDistinctHost: Filter<Pick<Occupancy, 'census'>> = ({ distinctHosts }, node, { census }) =>
  distinctHosts.flatMap((scope) => {
    const count = census.onNode(scope, node);
    return count === 0 ? [] : filtered('distinct_hosts', 'no other allocation', String(count));
  });

const hasDistinctProperties: Filter<Pick<Occupancy, 'census'>> = ({ distinctProperties }, node, { census }) =>
  distinctProperties.flatMap(({ scope, target, limit }) => {
    const value = resolveTarget(target, node);
    if (value === undefined) return filtered(`missing property "${target}"`, `a value for ${target}`, undefined);
    const count = census.withProperty(scope, target, value);
    if (count < limit) return [];
    const reason = `distinct_property: ${target}=${value} used by ${count} allocs`;
    const refusal = filtered(reason, `fewer than ${limit} with its value`, `${count} with ${value}`);
    return { ...refusal, check: `distinct_property ${target}` };
  });

const mayWriteToVolumes: Filter<Occupancy> = ({ volumes }, node, { ledger }) =>
  volumes.flatMap((volume) => writerRefusals(volume, node, ledger));

const mayClaimCsiVolumes: Filter<Occupancy> = ({ csi }, node, { csiUsers }) => csi?.claimRefusals(node, csiUsers) ?? [];

/** Whether there is a free port does not depend on where the search starts. */
const FROM_THE_LOWEST = { below: (): number => 0 };

const hasPorts: Filter<Occupancy> = (demand, node, { ledger }) => {
  if (hasPortsToSpare(demand, node, ledger)) return [];
  const offer = offerPorts(demand, node, ledger, FROM_THE_LOWEST);
  return 'refusal' in offer ? [offer.refusal] : [];
};

const hasCores: Filter<Occupancy> = ({ coreCount }, node, { ledger }) => {
  const free = freeCoresOn(node, ledger).length;
  return free < coreCount ? [exhausted('cores', plural(coreCount, 'core'), `${free} free`)] : [];
};

const hasFreeDevices: Filter<Occupancy> = ({ group }, node, { ledger }) => {
  const offer = offerDevices(group, node, ledger);
  if (!('unmet' in offer)) return [];
  return [
    exhausted('devices: no devices match request', `${offer.unmet.Count} of ${offer.unmet.Name}`, `${offer.free} free`),
  ];
};

const DIMENSIONS = [
  { name: 'cpu', key: 'cpuMhz', unit: 'MHz' },
  { name: 'memory', key: 'memoryMb', unit: 'MiB' },
  { name: 'disk', key: 'diskMb', unit: 'MiB' },
] as const;

const hasCapacity: Filter<Occupancy> = (demand, node, { ledger }) => {
  const wanted = capacityWantedOn(demand, node);
  const total = capacityOf(node);
  const used = ledger.usedOn(node.ID);
  const fits =
    used.cpuMhz + wanted.cpuMhz <= total.cpuMhz &&
    used.memoryMb + wanted.memoryMb <= total.memoryMb &&
    used.diskMb + wanted.diskMb <= total.diskMb;
  // Spelt out, since this is asked of every node in every plan.
  if (fits) return [];
  return DIMENSIONS.filter(({ key }) => used[key] + wanted[key] > total[key]).map(({ name, key, unit }) => {
    const refusal = exhausted(name, `${wanted[key]} ${unit}`, `${Math.max(0, total[key] - used[key])} ${unit} free`);
    return wanted[key] > total[key] ? { ...refusal, capacity: `${total[key]} ${unit}` } : refusal;
  });
};

/** A node that fails these is outside the job's world, and the metrics do not count it as evaluated. */
export const SCOPE_FILTERS: readonly Filter[] = [inPool, inDatacenter];

/** These depend on the node alone, so each node is asked once. What they read of a demand belongs in `questionOf`. */
export const NODE_FILTERS: readonly Filter[] = [
  hasDrivers,
  meetsConstraints,
  hasHostVolumes,
  hasDevices,
  hasNetworkMode,
  hasHostNetworks,
  // Last, since a plugin that is starting must not hide what no wait will mend.
  reachesCsiVolumes,
];

/** Groups for which this is the same get the same from the filters above. Volumes depend on more than the node. */
export function questionOf({ job, group, constraints, ports }: Demand): string | undefined {
  if (Object.keys(group.Volumes ?? {}).length > 0) return undefined;
  return JSON.stringify([
    job.NodePool,
    job.Datacenters,
    group.Tasks.map(({ Driver, Resources }) => [Driver, Resources.Devices]),
    constraints.map(({ constraint }) => constraint),
    group.Networks?.map(({ Mode }) => Mode),
    ports.map(({ port }) => [port.Label, port.HostNetwork]),
  ]);
}

/** These depend on where the job's other allocations are. */
export const NEIGHBOUR_FILTERS = [isDistinctHost, hasDistinctProperties] as const;

/** These depend on who else uses the volumes. */
export const VOLUME_FILTERS = [mayWriteToVolumes, mayClaimCsiVolumes] as const;

/** These are asked again whenever a node is about to be used. */
export const OCCUPANCY_FILTERS: readonly Filter<Occupancy>[] = [
  ...NEIGHBOUR_FILTERS,
  ...VOLUME_FILTERS,
  hasPorts,
  hasCores,
  hasFreeDevices,
  hasCapacity,
];

/** Those that could refuse a node for this demand. A plan asks them of every node, and most groups need only two. */
export function occupancyFiltersFor(demand: Demand): Filter<Occupancy>[] {
  const isMoot = new Map<Filter<Occupancy>, boolean>([
    [isDistinctHost, demand.distinctHosts.length === 0],
    [hasDistinctProperties, demand.distinctProperties.length === 0],
    [mayWriteToVolumes, demand.volumes.length === 0],
    [mayClaimCsiVolumes, !demand.csi],
    [hasPorts, demand.ports.length === 0],
    [hasCores, demand.coreCount === 0],
    [hasFreeDevices, !wantsDevices(demand.group)],
  ]);
  return OCCUPANCY_FILTERS.filter((filter) => !isMoot.get(filter));
}

export function firstRefusal<Known>(
  filters: readonly Filter<Known>[],
  demand: Demand,
  node: Node,
  known: Known,
): Refusal | undefined {
  for (const filter of filters) {
    const refusal = filter(demand, node, known)[0];
    if (refusal) return refusal;
  }
  return undefined;
}
