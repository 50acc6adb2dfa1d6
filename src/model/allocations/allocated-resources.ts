import type { Lifecycle, Network } from '../../jobspec/types.ts';

export interface AllocatedPort {
  readonly Label: string;
  readonly HostIP: string;
  readonly Value: number;
  /** The port inside the task's network. Absent or -1: the same as `Value`. */
  readonly To?: number;
  readonly IgnoreCollision?: boolean;
}

export interface AllocatedTaskResources {
  readonly Cpu: { readonly CpuShares: number; readonly ReservedCores: readonly number[] | null };
  readonly Memory: { readonly MemoryMB: number; readonly MemoryMaxMB: number };
  /** Only for the deprecated `resources { network }`. */
  readonly Networks: readonly Network[] | null;
  readonly Devices: readonly AllocatedDevice[] | null;
}

export interface DeviceKind {
  readonly Vendor: string;
  readonly Type: string;
  readonly Name: string;
}

export interface AllocatedDevice extends DeviceKind {
  readonly DeviceIDs: readonly string[];
}

/** Names one instance across the cluster. */
export const deviceKey = (nodeId: string, { Vendor, Type, Name }: DeviceKind, instanceId: string): string =>
  [nodeId, Vendor, Type, Name, instanceId].join('/');

export interface AllocatedResources {
  readonly Tasks: Readonly<Record<string, AllocatedTaskResources>>;
  readonly TaskLifecycles: Readonly<Record<string, Lifecycle | null>>;
  readonly Shared: {
    readonly DiskMB: number;
    readonly Networks: readonly Network[] | null;
    readonly Ports: readonly AllocatedPort[] | null;
  };
}

/** An amount of what nodes run out of. */
export interface Capacity {
  readonly cpuMhz: number;
  readonly memoryMb: number;
  readonly diskMb: number;
}

/** The most that an allocation needs at one time: tasks of different lifecycle phases never run together. */
export function capacityHeldBy({ Tasks, TaskLifecycles, Shared }: AllocatedResources): Capacity {
  const tasks = Object.entries(Tasks);
  const peak = (amountOf: (task: AllocatedTaskResources) => number): number => {
    const during = { before: 0, main: 0, after: 0, throughout: 0 };
    for (const [name, task] of tasks) during[phaseOf(TaskLifecycles[name])] += amountOf(task);
    return during.throughout + Math.max(during.before, during.main, during.after);
  };
  return {
    cpuMhz: peak((task) => task.Cpu.CpuShares),
    memoryMb: peak((task) => task.Memory.MemoryMB),
    diskMb: Shared.DiskMB,
  };
}

type Phase = 'before' | 'main' | 'after' | 'throughout';

function phaseOf(lifecycle: Lifecycle | null | undefined): Phase {
  if (lifecycle?.Hook === 'prestart') return lifecycle.Sidecar ? 'throughout' : 'before';
  return lifecycle?.Hook === 'poststop' ? 'after' : 'main';
}

export const coresHeldBy = ({ Tasks }: AllocatedResources): number[] =>
  Object.values(Tasks).flatMap(({ Cpu }) => Cpu.ReservedCores ?? []);

/** The ports of a task's deprecated `resources { network }`. */
export const portsOfTask = ({ Networks }: AllocatedTaskResources): AllocatedPort[] =>
  (Networks ?? []).flatMap(({ IP, ReservedPorts, DynamicPorts }) =>
    [...(ReservedPorts ?? []), ...(DynamicPorts ?? [])].map(({ Label, Value }) => ({
      Label,
      HostIP: IP ?? '',
      Value: Value ?? 0,
    })),
  );

/** Every port that an allocation holds, whether its group or one of its tasks asked for it. */
export const portsHeldBy = ({ Tasks, Shared }: AllocatedResources): AllocatedPort[] => [
  ...(Shared.Ports ?? []),
  ...Object.values(Tasks).flatMap(portsOfTask),
];

/** The ports that a task, or with no task its group, knows by their labels. Two tasks may each have an `http`. */
export function portsKnownTo({ Tasks, Shared }: AllocatedResources, taskName: string | undefined): AllocatedPort[] {
  const own = taskName === undefined ? undefined : Tasks[taskName];
  return [...(own ? portsOfTask(own) : []), ...(Shared.Ports ?? [])];
}
