import { pick } from '../../base/collections.ts';
import type { Nanos, Timestamp } from '../../base/time.ts';
import type { Capacity, DeviceKind } from '../allocations/allocated-resources.ts';
import type { Indexed, StringMap } from '../record.ts';
import type { NodePlugins } from '../volumes/csi-plugin.ts';
import type { NodeVolume } from '../volumes/host-volume.ts';

export interface DriverInfo {
  readonly Detected: boolean;
  readonly Healthy: boolean;
  readonly HealthDescription: string;
  readonly Attributes: StringMap | null;
  readonly UpdateTime: Timestamp;
}

export interface NodeAddress {
  readonly Address: string;
  /** The `host_network` that it belongs to. */
  readonly Alias: string;
  readonly Family: 'ipv4' | 'ipv6';
  readonly Gateway: string;
  readonly ReservedPorts: string;
}

export interface NodeNetwork {
  readonly Mode: string;
  readonly Device: string;
  readonly MacAddress: string;
  readonly Speed: number;
  readonly Addresses: readonly NodeAddress[] | null;
}

export interface NodeResources {
  readonly Cpu: {
    readonly CpuShares: number;
    readonly TotalCpuCores: number;
    readonly ReservableCpuCores: readonly number[] | null;
  };
  readonly Memory: { readonly MemoryMB: number };
  readonly Disk: { readonly DiskMB: number };
  readonly Networks: readonly {
    readonly Mode: string;
    readonly Device?: string;
    readonly CIDR?: string;
    readonly IP?: string;
    readonly MBits?: number;
  }[];
  readonly NodeNetworks: readonly NodeNetwork[] | null;
  readonly MinDynamicPort: number;
  readonly MaxDynamicPort: number;
  /** A local node has none. */
  readonly Devices: readonly NodeDevice[] | null;
}

export interface NodeDevice extends DeviceKind {
  readonly Instances: readonly { readonly ID: string; readonly Healthy: boolean }[] | null;
}

/** What is kept back from jobs. */
export interface ReservedResources {
  readonly Cpu: { readonly CpuShares: number; readonly ReservedCpuCores: readonly number[] | null };
  readonly Memory: { readonly MemoryMB: number };
  readonly Disk: { readonly DiskMB: number };
  /** Ports and ranges, such as `22,8000-8010`. */
  readonly Networks: { readonly ReservedHostPorts: string };
}

/** A name for some of a node's addresses, which a job's ports can ask for. */
export interface HostNetwork {
  readonly Name: string;
  /** If set, only addresses in this block. */
  readonly CIDR: string;
  /** If set, only addresses of this interface. */
  readonly Interface: string;
  readonly ReservedPorts: string;
}

/** What a node says of itself. */
export interface NodeFingerprint extends NodePlugins {
  readonly ID: string;
  readonly Name: string;
  readonly Datacenter: string;
  readonly NodeClass: string;
  readonly NodePool: string;
  readonly Meta: StringMap;
  readonly Attributes: StringMap;
  readonly Drivers: Readonly<Record<string, DriverInfo>>;
  readonly HostNetworks?: Readonly<Record<string, HostNetwork>> | null;
  /** By name. A node tells of those in its configuration, and the server adds the dynamic ones. */
  readonly HostVolumes?: Readonly<Record<string, NodeVolume>> | null;
  readonly NodeResources: NodeResources;
  readonly ReservedResources: ReservedResources;
}

export interface DrainSpec {
  /** Zero means no deadline; a negative one forces everything off at once. */
  readonly Deadline: Nanos;
  readonly IgnoreSystemJobs: boolean;
}

export interface DrainStrategy extends DrainSpec {
  readonly StartedAt: Timestamp;
  readonly ForceDeadline: Timestamp | null;
}

export interface DrainRecord {
  readonly Status: 'draining' | 'complete' | 'canceled';
  readonly StartedAt: Timestamp;
  readonly UpdatedAt: Timestamp;
  readonly AccessorID: string;
  readonly Meta: StringMap | null;
}

export interface NodeEvent {
  readonly Subsystem: string;
  readonly Message: string;
  readonly Details: StringMap | null;
  readonly Timestamp: Timestamp;
  readonly CreateIndex: number;
}

export type NodeStatus = 'initializing' | 'ready' | 'down' | 'disconnected';
export type Eligibility = 'eligible' | 'ineligible';

export interface Node extends NodeFingerprint, Indexed {
  readonly HTTPAddr: string;
  readonly TLSEnabled: boolean;
  readonly Status: NodeStatus;
  readonly StatusDescription: string;
  /** In Unix seconds, unlike other times. */
  readonly StatusUpdatedAt: number;
  readonly SchedulingEligibility: Eligibility;
  readonly Drain: boolean;
  readonly DrainStrategy: DrainStrategy | null;
  readonly LastDrain: DrainRecord | null;
  /** Oldest first. */
  readonly Events: readonly NodeEvent[];
}

/** A row of the node list. */
export interface NodeStub
  extends Indexed,
    Pick<
      Node,
      | 'ID'
      | 'Name'
      | 'Datacenter'
      | 'NodeClass'
      | 'NodePool'
      | 'Drivers'
      | 'HostVolumes'
      | 'Status'
      | 'StatusDescription'
      | 'SchedulingEligibility'
      | 'Drain'
      | 'LastDrain'
    > {
  readonly Address: string;
  readonly Version: string;
  /** Only `os.name`, and only with `?os=true`. */
  readonly Attributes?: StringMap;
  /** These two are present with `?resources=true`. */
  readonly NodeResources?: NodeResources;
  readonly ReservedResources?: ReservedResources;
}

/** The server hears nothing from it. */
export const isAbsent = ({ Status }: Pick<Node, 'Status'>): boolean => Status === 'down' || Status === 'disconnected';

export const acceptsWork = (node: Pick<Node, 'Status' | 'SchedulingEligibility' | 'Drain'>): boolean =>
  node.Status === 'ready' && node.SchedulingEligibility === 'eligible' && !node.Drain;

/** What a node offers to jobs in all. */
export const capacityOf = ({
  NodeResources: total,
  ReservedResources: reserved,
}: Pick<Node, 'NodeResources' | 'ReservedResources'>): Capacity => ({
  cpuMhz: total.Cpu.CpuShares - reserved.Cpu.CpuShares,
  memoryMb: total.Memory.MemoryMB - reserved.Memory.MemoryMB,
  diskMb: total.Disk.DiskMB - reserved.Disk.DiskMB,
});

export const fingerprintOf = (node: Node): NodeFingerprint => ({
  ...pick(node, 'ID', 'Name', 'Datacenter', 'NodeClass', 'NodePool', 'Meta', 'Attributes', 'Drivers', 'HostNetworks'),
  ...pick(node, 'HostVolumes', 'NodeResources', 'ReservedResources', 'CSIControllerPlugins', 'CSINodePlugins'),
});
