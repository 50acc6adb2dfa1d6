import type { Node } from '../../src/model/nodes/node.ts';

export interface NodeOptions extends Partial<Node> {
  cpuMhz?: number;
  memoryMb?: number;
  diskMb?: number;
  /** The ids of those that it offers. */
  cores?: number[];
  /** Nodes share 127.0.0.1 unless told otherwise, as local nodes do. */
  address?: string;
  /** Further addresses, by the name of their host network. */
  hostNetworks?: Record<string, string>;
  dynamicPorts?: [min: number, max: number];
  reservedPorts?: string;
}

const EPOCH = '2026-01-01T00:00:00.000Z';

/** A ready node with the `raw_exec` driver. Its id is its name unless one is given. */
export function buildNode(name: string, options: NodeOptions = {}): Node {
  const {
    cpuMhz = 10_000,
    memoryMb = 10_000,
    diskMb = 100_000,
    cores = null,
    address = '127.0.0.1',
    hostNetworks,
    dynamicPorts: [MinDynamicPort, MaxDynamicPort] = [20_000, 32_000],
    reservedPorts = '',
    ...fields
  } = options;
  const Addresses = Object.entries({ default: address, ...hostNetworks }).map(([Alias, Address]) => ({
    Alias,
    Address,
    Family: 'ipv4' as const,
    Gateway: '',
    ReservedPorts: '',
  }));
  return {
    ID: name,
    Name: name,
    Datacenter: 'dc1',
    NodeClass: '',
    NodePool: 'default',
    Meta: {},
    Attributes: { 'kernel.name': 'linux', 'nomad.version': '1.11.3', 'nomad.service_discovery': 'true' },
    Drivers: {
      raw_exec: { Detected: true, Healthy: true, HealthDescription: 'Healthy', Attributes: null, UpdateTime: EPOCH },
    },
    NodeResources: {
      Cpu: { CpuShares: cpuMhz, TotalCpuCores: 4, ReservableCpuCores: cores },
      Memory: { MemoryMB: memoryMb },
      Disk: { DiskMB: diskMb },
      Networks: [{ Mode: 'host', IP: address }],
      NodeNetworks: [{ Mode: 'host', Device: 'lo', MacAddress: '', Speed: 1000, Addresses }],
      MinDynamicPort,
      MaxDynamicPort,
      Devices: null,
    },
    ReservedResources: {
      Cpu: { CpuShares: 0, ReservedCpuCores: null },
      Memory: { MemoryMB: 0 },
      Disk: { DiskMB: 0 },
      Networks: { ReservedHostPorts: reservedPorts },
    },
    HTTPAddr: '127.0.0.1:4646',
    TLSEnabled: false,
    Status: 'ready',
    StatusDescription: '',
    StatusUpdatedAt: 0,
    SchedulingEligibility: 'eligible',
    Drain: false,
    DrainStrategy: null,
    LastDrain: null,
    Events: [],
    CreateIndex: 1,
    ModifyIndex: 1,
    ...fields,
  };
}
