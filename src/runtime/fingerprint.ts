import { toTimestamp } from '../base/time.ts';
import type { LocalNode } from '../model/nodes/local-node.ts';
import type { DriverInfo, NodeFingerprint, NodeResources } from '../model/nodes/node.ts';
import { suppliedAttributes } from '../model/nodes/node-attributes.ts';
import { nodeMeta } from '../model/nodes/node-meta.ts';
import { OWN_ADDRESS } from '../model/nodes/site.ts';
import type { StringMap } from '../model/record.ts';
import { MKDIR_PLUGIN } from '../model/volumes/host-volume.ts';
import { artifactAttributes } from './artifacts/settings.ts';
import { consulAttributes } from './consul-offer.ts';
import type { DriverHealth } from './drivers/driver.ts';
import { addressOfNode, type HostAddress } from './host/address.ts';
import { BYTES_PER_MB } from './host/facts.ts';
import { machineAddresses, nodeNetworks } from './host/networks.ts';
import type { Machine } from './machine.ts';
import { PROXY_DRIVER } from './mesh/proxy-task.ts';
import { bridgeAttributes } from './network/bridge-offer.ts';

/** What a node says of itself now: what was measured, unless its operator chose otherwise. */
export function fingerprintNode(machine: Machine, settings: LocalNode): NodeFingerprint {
  const { facts, reserved, platform, clock } = machine;
  const address = addressOfNode(machine.address(), settings.Ordinal, platform.hasManyLoopbacks);
  const cpuMhz = settings.CPU ?? facts.cores * facts.coreMhz;
  const memoryMb = settings.MemoryMB ?? facts.memoryMb;
  const healths = [...machine.drivers]
    .filter(([name]) => name !== PROXY_DRIVER)
    .map(([name, driver]) => [name, driver.health()] as const);
  const noBridge = machine.holders.obstacleToBridge;
  const names = { Name: settings.Name, Datacenter: settings.Datacenter || 'dc1' };
  return {
    ID: settings.ID,
    ...names,
    NodeClass: settings.NodeClass ?? '',
    NodePool: settings.NodePool || 'default',
    Meta: nodeMeta(settings.Meta, settings.DynamicMeta).Meta,
    Attributes: {
      ...facts.attributes,
      ...artifactAttributes(machine.artifacts),
      ...Object.assign({}, ...healths.map(([name, health]) => driverAttributes(name, health, '1'))),
      ...bridgeAttributes(noBridge),
      ...machine.vault.attributes,
      ...consulAttributes(names),
      'cpu.totalcompute': String(cpuMhz),
      'cpu.usablecompute': String(cpuMhz - reserved.cpuMhz),
      'memory.totalbytes': String(memoryMb * BYTES_PER_MB),
      [`plugins.host_volume.${MKDIR_PLUGIN}.version`]: '0.0.1',
      [OWN_ADDRESS]: address.ip,
      ...suppliedAttributes(settings.Attributes),
    },
    Drivers: Object.fromEntries(
      healths.map(([name, health]) => [name, driverInfo(name, health, toTimestamp(clock.now()))]),
    ),
    HostNetworks: Object.fromEntries(machine.hostNetworks.map((network) => [network.Name, network])),
    HostVolumes: Object.fromEntries(machine.hostVolumes.map((volume) => [volume.Name, volume])),
    NodeResources: {
      Cpu: { CpuShares: cpuMhz, TotalCpuCores: facts.cores, ReservableCpuCores: facts.coreIds },
      Memory: { MemoryMB: memoryMb },
      Disk: { DiskMB: facts.freeDiskMb },
      ...networksOf(address, machine, !noBridge),
      MinDynamicPort: machine.dynamicPorts.min,
      MaxDynamicPort: machine.dynamicPorts.max,
      Devices: null,
    },
    ReservedResources: {
      Cpu: { CpuShares: reserved.cpuMhz, ReservedCpuCores: null },
      Memory: { MemoryMB: reserved.memoryMb },
      Disk: { DiskMB: reserved.diskMb },
      Networks: { ReservedHostPorts: reserved.ports },
    },
  };
}

/** Nomad writes the flag as `1` among a node's attributes, and as `true` among the driver's own. */
function driverAttributes(name: string, { state, attributes = {} }: DriverHealth, flag: string): StringMap {
  if (state === 'undetected') return {};
  const details = Object.entries(attributes).map(([key, value]) => [`driver.${name}.${key}`, value]);
  return { [`driver.${name}`]: flag, ...Object.fromEntries(details) };
}

const driverInfo = (name: string, health: DriverHealth, UpdateTime: string): DriverInfo => ({
  Detected: health.state !== 'undetected',
  Healthy: health.state === 'healthy',
  HealthDescription: health.description,
  Attributes: driverAttributes(name, health, 'true'),
  UpdateTime,
});

function networksOf(
  own: HostAddress,
  { hostNetworks }: Machine,
  hasBridge: boolean,
): Pick<NodeResources, 'Networks' | 'NodeNetworks'> {
  const { ip, device } = own;
  return {
    Networks: [
      { Mode: 'host', Device: device, IP: ip, CIDR: `${ip}/${ip.includes(':') ? 128 : 32}` },
      ...(hasBridge ? [{ Mode: 'bridge', Device: '', IP: '', CIDR: '' }] : []),
    ],
    NodeNetworks: nodeNetworks(own, hostNetworks.length > 0 ? machineAddresses() : [], hostNetworks),
  };
}
