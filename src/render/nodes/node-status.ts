import { sortedEntries, sumBy } from '../../base/collections.ts';
import { formatDuration, SECOND } from '../../base/time.ts';
import { capacityHeldBy } from '../../model/allocations/allocated-resources.ts';
import { type Allocation, hasEnded } from '../../model/allocations/allocation.ts';
import type { AllocationUsage, HostUsage } from '../../model/allocations/usage.ts';
import type { NodeDetails } from '../../model/details.ts';
import { capacityOf, type DriverInfo, type Node } from '../../model/nodes/node.ts';
import { suppliedAttributeNames } from '../../model/nodes/node-attributes.ts';
import type { StringMap } from '../../model/record.ts';
import { claimRequestsOf } from '../../model/volumes/csi-claim.ts';
import { formatMissing } from '../allocations/allocation-status.ts';
import { formatAllocations } from '../allocations/allocations.ts';
import { memoryInUse } from '../allocations/task-status.ts';
import { fields, formatPairs, grid, paragraphs, printable, section, table } from '../text/layout.ts';
import { formatStatus } from '../text/status.ts';
import { formatBytes, formatPercent, formatTimestamp, MEBIBYTE } from '../text/units.ts';
import type { View } from '../text/view.ts';
import { formatPluginIds, formatUnhealthyOn } from '../volumes/csi-plugins.ts';

export interface NodeView extends View {
  readonly short?: boolean;
  readonly stats?: boolean;
}

export function formatNodeStatus(details: NodeDetails, view: NodeView): string {
  const { node, allocations, host, usages } = details;
  const rows = allocations.map((allocation) => ({ ...allocation, JobVersion: allocation.Job.Version }));
  const allocationTable = section('Allocations', formatAllocations(rows, view));
  if (view.short) return paragraphs(formatBasics(details), allocationTable);
  return paragraphs(
    formatBasics(details),
    view.verbose ? section('Drivers', formatDrivers(node)) : formatUnusableDrivers(node),
    formatUnhealthyOn(node),
    formatUnenforced(node),
    formatSupplied(node),
    view.verbose && formatHostVolumes(node),
    section('Node Events', formatEvents(node, view)),
    section('Allocated Resources', formatAllocated(details)),
    usages?.value && section('Allocation Resource Utilization', formatAllocationUse(node, usages.value)),
    host?.value && section('Host Resource Utilization', formatHostUse(node, host.value)),
    view.stats && host?.value && formatHostStats(host.value),
    formatMissing("allocations' resource use", usages),
    formatMissing("host's resource use", host),
    allocationTable,
    view.verbose && section('Attributes', formatMap(node.Attributes)),
    view.verbose && section('Meta', formatMap(node.Meta)),
  );
}

const formatBasics = ({ node, host, allocations }: NodeDetails): string =>
  fields({
    ID: node.ID,
    Name: printable(node.Name),
    'Node Pool': printable(node.NodePool),
    Class: printable(node.NodeClass),
    DC: printable(node.Datacenter),
    Drain: formatDrain(node),
    Eligibility: formatStatus(node.SchedulingEligibility),
    Status: formatStatus(node.Status),
    'CSI Controllers': formatPluginIds(node.CSIControllerPlugins),
    'CSI Drivers': formatPluginIds(node.CSINodePlugins),
    Uptime: host?.value && formatDuration(Math.floor(host.value.Uptime) * SECOND),
    'Host Volumes':
      printable(
        Object.keys(node.HostVolumes ?? {})
          .sort()
          .join(','),
      ) || undefined,
    'CSI Volumes': formatCsiVolumeIds(allocations),
    'Driver Status': sortedEntries(node.Drivers)
      .flatMap(([name, driver]) => (driver.Detected ? [nameWithCaveat(name, driver)] : []))
      .join(','),
  });

function formatCsiVolumeIds(allocations: readonly Allocation[]): string | undefined {
  const requests = allocations.filter(({ ClientStatus }) => ClientStatus === 'running').flatMap(claimRequestsOf);
  return printable([...new Set(requests.map(({ VolumeID }) => VolumeID))].sort().join(',')) || undefined;
}

function nameWithCaveat(name: string, { Healthy, Attributes }: DriverInfo): string {
  const standIn = Attributes?.[`driver.${name}.stand_in`];
  if (!Healthy) return `${name} (unhealthy)`;
  return standIn ? `${name} (through ${printable(standIn)})` : name;
}

function formatDrain({ DrainStrategy: drain }: Node): string {
  if (!drain) return 'false';
  const deadline =
    drain.Deadline > 0
      ? `${formatTimestamp(drain.ForceDeadline)} deadline`
      : drain.Deadline < 0
        ? 'force drain'
        : 'no deadline';
  return `true; ${deadline}${drain.IgnoreSystemJobs ? '; ignoring system jobs' : ''}`;
}

function formatUnusableDrivers({ Drivers }: Node): string | false {
  const why = ({ Detected, HealthDescription }: DriverInfo): string =>
    printable(HealthDescription) || (Detected ? 'It gave no reason' : 'Not found on this node');
  const unusable = sortedEntries(Drivers).filter(([, { Detected, Healthy }]) => !(Detected && Healthy));
  const rows = unusable.map(([name, driver]) => [name, driver.Detected ? 'unhealthy' : 'undetected', why(driver)]);
  return rows.length > 0 && section('Unavailable Drivers', grid([['Driver', 'State', 'Reason'], ...rows]));
}

function formatHostVolumes({ HostVolumes }: Node): string | false {
  const rows = sortedEntries(HostVolumes).map(([name, { ReadOnly, Path }]) => [
    printable(name),
    ReadOnly,
    printable(Path),
  ]);
  return rows.length > 0 && section('Host Volumes', grid([['Name', 'ReadOnly', 'Source'], ...rows]));
}

function formatSupplied({ Attributes }: Node): string | false {
  const supplied = suppliedAttributeNames(Attributes ?? {}).map((name) => [name, Attributes[name] ?? '']);
  return supplied.length > 0 && section('Supplied Attributes', formatMap(Object.fromEntries(supplied)));
}

function formatUnenforced({ Drivers }: Node): string | false {
  const rows = sortedEntries(Drivers).flatMap(([name, { Attributes }]) => {
    const unenforced = Attributes?.[`driver.${name}.unenforced`];
    return unenforced ? [[name, printable(unenforced)]] : [];
  });
  return rows.length > 0 && section('Driver Limits', grid([['Driver', 'Cannot Provide'], ...rows]));
}

const formatDrivers = ({ Drivers }: Node): string =>
  table(sortedEntries(Drivers), [
    { title: 'Driver', cell: ([name]) => name },
    { title: 'Detected', cell: ([, { Detected }]) => Detected },
    { title: 'Healthy', cell: ([, { Healthy }]) => Healthy },
    { title: 'Message', cell: ([, { HealthDescription }]) => printable(HealthDescription) },
    { title: 'Time', cell: ([, { UpdateTime }]) => formatTimestamp(UpdateTime) },
  ]);

const formatEvents = ({ Events }: Node, { verbose }: View): string =>
  grid([
    ['Time', 'Subsystem', 'Message', ...(verbose ? ['Details'] : [])],
    ...Events.toReversed().map(({ Timestamp, Subsystem, Message, Details }) => [
      formatTimestamp(Timestamp),
      printable(Details?.driver ? `${Subsystem}: ${Details.driver}` : Subsystem),
      printable(Message),
      ...(verbose ? [formatPairs(Details)] : []),
    ]),
  ]);

const ofMhz = (used: number, total: number): string => `${Math.floor(used)}/${total} MHz`;
const ofBytes = (used: number, total: number): string => `${formatBytes(used)}/${formatBytes(total)}`;

function formatAllocated({ node, allocations }: NodeDetails): string {
  const held = allocations.filter((each) => !hasEnded(each)).map((each) => capacityHeldBy(each.AllocatedResources));
  const total = capacityOf(node);
  return grid([
    ['CPU', 'Memory', 'Disk', 'Alloc Count'],
    [
      ofMhz(
        sumBy(held, ({ cpuMhz }) => cpuMhz),
        total.cpuMhz,
      ),
      ofBytes(sumBy(held, ({ memoryMb }) => memoryMb) * MEBIBYTE, total.memoryMb * MEBIBYTE),
      ofBytes(sumBy(held, ({ diskMb }) => diskMb) * MEBIBYTE, total.diskMb * MEBIBYTE),
      held.length,
    ],
  ]);
}

function formatAllocationUse(node: Node, usages: readonly AllocationUsage[]): string {
  const { cpuMhz, memoryMb } = capacityOf(node);
  const usedMhz = sumBy(usages, ({ ResourceUsage }) => ResourceUsage.CpuStats.TotalTicks);
  const usedBytes = sumBy(usages, ({ ResourceUsage }) => memoryInUse(ResourceUsage));
  return grid([
    ['CPU', 'Memory'],
    [ofMhz(usedMhz, cpuMhz), ofBytes(usedBytes, memoryMb * MEBIBYTE)],
  ]);
}

const formatHostUse = (node: Node, { CPUTicksConsumed, Memory, AllocDirStats: disk }: HostUsage): string =>
  grid([
    ['CPU', 'Memory', 'Disk'],
    [
      ofMhz(CPUTicksConsumed, node.NodeResources.Cpu.CpuShares),
      ofBytes(Memory.Used, Memory.Total),
      ofBytes(disk.Used, disk.Size),
    ],
  ]);

function formatHostStats({ CPU, Memory, DiskStats }: HostUsage): string {
  const cores = (CPU ?? []).map(({ CPU, User, System, Idle }) =>
    fields({ CPU, User: formatPercent(User), System: formatPercent(System), Idle: formatPercent(Idle) }),
  );
  const memory = fields({
    Total: formatBytes(Memory.Total),
    Available: formatBytes(Memory.Available),
    Used: formatBytes(Memory.Used),
    Free: formatBytes(Memory.Free),
  });
  const disks = (DiskStats ?? []).map((disk) =>
    fields({
      Device: printable(disk.Device),
      MountPoint: printable(disk.Mountpoint),
      Size: formatBytes(disk.Size),
      Used: formatBytes(disk.Used),
      Available: formatBytes(disk.Available),
      'Used Percent': formatPercent(disk.UsedPercent),
      'Inodes Percent': formatPercent(disk.InodesUsedPercent),
    }),
  );
  return paragraphs(
    section('CPU Stats', paragraphs(...cores)),
    section('Memory Stats', memory),
    section('Disk Stats', paragraphs(...disks)),
  );
}

const formatMap = (map: StringMap | null): string =>
  grid(
    sortedEntries(map).map((pair) => pair.map(printable)),
    ' = ',
  ) || '<none>';
