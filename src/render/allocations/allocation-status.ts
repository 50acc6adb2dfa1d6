import chalk from 'chalk';
import { formatDuration, fromTimestamp } from '../../base/time.ts';
import { type Allocation, type AllocationHealth, groupOf } from '../../model/allocations/allocation.ts';
import type { AllocationDetails, Reading } from '../../model/details.ts';
import { DEFAULT_NAMESPACE } from '../../model/record.ts';
import type { PlacementMetrics } from '../../model/scheduling/placement.ts';
import { attemptsOf } from '../../scheduler/reschedule.ts';
import { formatPlacementMetrics, formatScores } from '../scheduling/placement.ts';
import { formatAddress } from '../text/address.ts';
import { type Cell, fields, paragraphs, printable, section, table } from '../text/layout.ts';
import { formatStatus } from '../text/status.ts';
import { formatAge, formatTime } from '../text/units.ts';
import { formatId, formatWhen, type View } from '../text/view.ts';
import { formatCsiRequests } from '../volumes/csi-volumes.ts';
import { formatCheckTable } from './checks.ts';
import { formatConcerns } from './health.ts';
import { describeHoldUp, shownStatus } from './stuck.ts';
import { causesOfFailure, describeEvent } from './task-events.ts';
import { formatTask, formatTaskSummary, tasksOf } from './task-status.ts';

export interface AllocationView extends View {
  readonly short?: boolean;
  readonly stats?: boolean;
  /** The command that shows a task's standard error. */
  readonly logsCommand: (task: string) => string;
}

export function formatAllocationStatus(details: AllocationDetails, view: AllocationView): string {
  const { allocation, usage, checks } = details;
  const { ID, Name, CreateTime, ModifyTime, Metrics } = allocation;
  if (view.short) {
    return paragraphs(
      fields({
        ID,
        Name: printable(Name),
        Created: formatWhen(CreateTime, view),
        Modified: formatWhen(ModifyTime, view),
      }),
      section('Tasks', formatTaskSummary(allocation)),
      describeHoldUp(allocation),
      formatConcerns(allocation.Health, view.now),
      formatFailure(allocation, view),
    );
  }
  return paragraphs(
    formatBasics(details, view),
    formatAddresses(allocation),
    formatCsiRequests(details),
    formatCheckTable(checks?.value ?? null),
    formatConcerns(allocation.Health, view.now),
    ...tasksOf(allocation).map((task) =>
      formatTask(allocation, task, {
        usage: usage?.value?.Tasks?.[task.Name]?.ResourceUsage,
        stats: view.stats ?? false,
      }),
    ),
    view.verbose &&
      section('Placement Metrics', [formatPlacementMetrics(Metrics), formatScores(Metrics)].filter(Boolean).join('\n')),
    formatMissing('resource use', usage),
    formatMissing('checks', checks),
    formatMissing('CSI volumes', details.csiVolumes),
    formatFailure(allocation, view),
  );
}

export const formatMissing = (what: string, reading: Reading<unknown> | undefined): string | false =>
  reading?.failure !== undefined && chalk.yellow(`Could not read the ${what}: ${printable(reading.failure)}`);

export const healthOf = (health: AllocationHealth | null | undefined): 'healthy' | 'unhealthy' | 'unset' =>
  typeof health?.Healthy === 'boolean' ? (health.Healthy ? 'healthy' : 'unhealthy') : 'unset';

function formatBasics({ allocation, followUp }: AllocationDetails, view: View): string {
  const dueAt = followUp?.value?.Status === 'pending' ? fromTimestamp(followUp.value.WaitUntil) : undefined;
  const attempts = attemptsOf(allocation, view.now);
  const optionalId = (id: string | undefined): string | undefined => (id ? formatId(id, view) : undefined);
  return fields({
    ID: allocation.ID,
    'Eval ID': formatId(allocation.EvalID, view),
    Name: printable(allocation.Name),
    'Node ID': formatId(allocation.NodeID, view),
    'Node Name': printable(allocation.NodeName),
    'Job ID': printable(allocation.JobID),
    Namespace: allocation.Namespace === DEFAULT_NAMESPACE ? undefined : allocation.Namespace,
    'Job Version': allocation.Job.Version,
    'Client Status': formatStatus(shownStatus(allocation)),
    'Client Description': printable(allocation.ClientDescription ?? ''),
    Health: allocation.Health && formatStatus(allocation.Health.Status),
    'Desired Status': allocation.DesiredStatus,
    'Desired Description': printable(allocation.DesiredDescription ?? ''),
    Created: formatWhen(allocation.CreateTime, view),
    Modified: formatWhen(allocation.ModifyTime, view),
    'Deployment ID': optionalId(allocation.DeploymentID),
    'Deployment Health': allocation.DeploymentID ? formatStatus(healthOf(allocation.DeploymentStatus)) : undefined,
    Canary: allocation.DeploymentStatus?.Canary || undefined,
    'Reschedule Attempts': attempts?.used ? `${attempts.used}/${attempts.allowed}` : undefined,
    'Replacement Alloc ID': optionalId(allocation.NextAllocation),
    'Reschedule Eligibility': dueAt && (view.verbose ? formatTime(dueAt) : `${formatAge(dueAt - view.now)} from now`),
    ...(view.verbose && placementFields(allocation.Metrics)),
  });
}

const placementFields = (metrics: PlacementMetrics): Record<string, Cell> => ({
  'Evaluated Nodes': metrics.NodesEvaluated,
  'Filtered Nodes': metrics.NodesFiltered,
  'Exhausted Nodes': metrics.NodesExhausted,
  'Allocation Time': formatDuration(metrics.AllocationTime),
  Failures: metrics.CoalescedFailures,
});

function formatAddresses(allocation: Allocation): string | false {
  const ports = allocation.AllocatedResources.Shared.Ports ?? [];
  if (ports.length === 0) return false;
  const [network] = groupOf(allocation).Networks ?? [];
  const isStatic = (label: string): boolean => network?.ReservedPorts?.some(({ Label }) => Label === label) ?? false;
  return section(
    `Allocation Addresses${network?.Mode ? ` (mode = "${printable(network.Mode)}")` : ''}:`,
    table(ports, [
      { title: 'Label', cell: ({ Label }) => `*${printable(Label)}` },
      { title: 'Dynamic', cell: ({ Label }) => (isStatic(Label) ? 'no' : 'yes') },
      {
        title: 'Address',
        cell: ({ HostIP, Value, To = 0 }) => formatAddress(HostIP, Value) + (To > 0 ? ` -> ${To}` : ''),
      },
    ]),
  );
}

const formatFailure = ({ TaskStates }: Allocation, { logsCommand }: AllocationView): string =>
  causesOfFailure(TaskStates)
    .flatMap(({ task, event }) => [
      `${chalk.red(`Task "${printable(task)}" failed:`)} ${describeEvent(event)}`,
      chalk.cyan(`See its logs with: ${logsCommand(task)}`),
    ])
    .join('\n');
