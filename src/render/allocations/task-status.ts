import chalk from 'chalk';
import { sortBy } from '../../base/collections.ts';
import type { Task } from '../../jobspec/types.ts';
import { type Allocation, groupOf } from '../../model/allocations/allocation.ts';
import type { TaskState } from '../../model/allocations/task-state.ts';
import type { ResourceUsage } from '../../model/allocations/usage.ts';
import { formatAddress } from '../text/address.ts';
import { type Cell, fields, grid, paragraphs, printable, section, table } from '../text/layout.ts';
import { formatStatus } from '../text/status.ts';
import { formatBytes, formatPercent, formatTime, formatTimestamp, MEBIBYTE } from '../text/units.ts';
import { describeEvent } from './task-events.ts';

export interface TaskView {
  readonly usage: ResourceUsage | undefined;
  /** Every figure that the driver measured. */
  readonly stats: boolean;
}

const PHASES = ['prestart', 'prestart sidecar', 'main', 'poststart sidecar', 'poststart', 'poststop'];

const phaseOf = ({ Lifecycle }: Task): string =>
  Lifecycle ? `${Lifecycle.Hook}${Lifecycle.Sidecar ? ' sidecar' : ''}` : 'main';

/** In the order in which they start. */
export const tasksOf = (allocation: Allocation): Task[] =>
  sortBy(groupOf(allocation).Tasks, (task) => `${PHASES.indexOf(phaseOf(task))} ${task.Name}`);

/** Drivers on cgroups v2 measure `Usage` and no `RSS`. */
export const memoryInUse = ({ MemoryStats }: ResourceUsage): number => MemoryStats.RSS || MemoryStats.Usage;

export function formatTaskSummary(allocation: Allocation): string {
  const stateOf = ({ Name }: Task): TaskState | undefined => allocation.TaskStates?.[Name];
  const lastTime = (task: Task): string[] =>
    (stateOf(task)?.Events ?? []).slice(-1).map(({ Time }) => formatTime(Time));
  return table(tasksOf(allocation), [
    { title: 'Name', cell: ({ Name }) => printable(Name) },
    { title: 'State', cell: (task) => formatStatus(stateOf(task)?.State ?? 'pending') },
    { title: 'Last Event', cell: (task) => printable(stateOf(task)?.Events?.at(-1)?.Type ?? '') },
    { title: 'Time', cell: (task) => lastTime(task).join('') },
    { title: 'Lifecycle', cell: phaseOf },
  ]);
}

export function formatTask(allocation: Allocation, task: Task, { usage, stats }: TaskView): string {
  const state = allocation.TaskStates?.[task.Name];
  const phase = task.Lifecycle ? ` (${phaseOf(task)})` : '';
  const title = chalk.bold(`Task "${printable(task.Name)}"${phase} is "${formatStatus(state?.State ?? 'pending')}"`);
  return paragraphs(
    `${title}\nTask Resources:\n${formatResources(allocation, task, usage)}`,
    stats && usage && formatStats(usage),
    state && `Task Events:\n${formatLife(state)}`,
    state && `Recent Events:\n${formatEvents(state)}`,
  );
}

function formatResources(
  { AllocatedResources: all }: Allocation,
  task: Task,
  usage: ResourceUsage | undefined,
): string {
  const held = all.Tasks[task.Name];
  const { MemoryMB = 0, MemoryMaxMB = 0 } = held?.Memory ?? {};
  const addresses = (held?.Networks ?? []).flatMap(({ IP, ReservedPorts, DynamicPorts }) =>
    [...(ReservedPorts ?? []), ...(DynamicPorts ?? [])].map(
      ({ Label, Value }) => `${printable(Label)}: ${formatAddress(IP ?? '', Value ?? 0)}`,
    ),
  );
  const limit = MemoryMaxMB > MemoryMB ? ` (max ${formatBytes(MemoryMaxMB * MEBIBYTE)})` : '';
  return grid([
    ['CPU', 'Memory', 'Disk', 'Addresses'],
    [
      `${usage ? `${Math.floor(usage.CpuStats.TotalTicks)}/` : ''}${held?.Cpu.CpuShares ?? 0} MHz`,
      `${usage ? `${formatBytes(memoryInUse(usage))}/` : ''}${formatBytes(MemoryMB * MEBIBYTE)}${limit}`,
      formatBytes(all.Shared.DiskMB * MEBIBYTE),
      addresses.join(', ') || ' ',
    ],
  ]).trimEnd();
}

function formatStats({ MemoryStats: memory, CpuStats: cpu }: ResourceUsage): string {
  return paragraphs(
    measured('Memory Stats', memory.Measured, {
      Cache: formatBytes(memory.Cache),
      'Kernel Max Usage': formatBytes(memory.KernelMaxUsage),
      'Kernel Usage': formatBytes(memory.KernelUsage),
      'Max Usage': formatBytes(memory.MaxUsage),
      RSS: formatBytes(memory.RSS),
      Swap: formatBytes(memory.Swap),
      Usage: formatBytes(memory.Usage),
    }),
    measured('CPU Stats', cpu.Measured, {
      Percent: formatPercent(cpu.Percent),
      'System Mode': formatPercent(cpu.SystemMode),
      'Throttled Periods': cpu.ThrottledPeriods,
      'Throttled Time': cpu.ThrottledTime,
      'User Mode': formatPercent(cpu.UserMode),
    }),
  );
}

function measured(title: string, names: readonly string[] | null, figures: Record<string, Cell>): string | false {
  const taken = Object.entries(figures).filter(([name]) => names?.includes(name));
  return taken.length > 0 && section(title, grid([taken.map(([name]) => name), taken.map(([, figure]) => figure)]));
}

const formatLife = (state: TaskState): string =>
  fields({
    'Started At': formatTimestamp(state.StartedAt),
    'Finished At': formatTimestamp(state.FinishedAt),
    'Total Restarts': state.Restarts,
    'Last Restart': formatTimestamp(state.LastRestart),
  });

const formatEvents = ({ Events }: TaskState): string =>
  table((Events ?? []).toReversed(), [
    { title: 'Time', cell: ({ Time }) => formatTime(Time) },
    { title: 'Type', cell: ({ Type }) => printable(Type) },
    { title: 'Description', cell: describeEvent },
  ]);
