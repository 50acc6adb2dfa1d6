import chalk from 'chalk';
import { sortBy } from '../base/collections.ts';
import { formatDuration, type Nanos } from '../base/time.ts';
import { plural } from '../base/words.ts';
import type { Allocation, AllocationStub } from '../model/allocation.ts';
import { type DrainEvent, isSystem } from '../model/drain-progress.ts';
import type { DrainSpec, NodeStub } from '../model/node.ts';
import { shortId } from '../model/record.ts';
import { printable, section, table } from './layout.ts';
import { formatStatus } from './status.ts';
import { formatTime } from './units.ts';

const MOST_NAMES_SHOWN = 3;

export const nodeLabel = ({ ID, Name }: Pick<NodeStub, 'ID' | 'Name'>): string => `${printable(Name)} (${shortId(ID)})`;

/** Numbered from 1. `running` is by node id. */
export function formatNodeChoices(
  nodes: readonly NodeStub[],
  running: ReadonlyMap<string, readonly AllocationStub[]>,
): string {
  const runs = ({ ID }: NodeStub): string => {
    const names = (running.get(ID) ?? []).map(({ Name }) => printable(Name)).sort();
    const more = names.length > MOST_NAMES_SHOWN ? ` and ${names.length - MOST_NAMES_SHOWN} more` : '';
    return names.slice(0, MOST_NAMES_SHOWN).join(', ') + more || 'nothing';
  };
  return table(
    [...nodes.entries()],
    [
      { title: '#', cell: ([at]) => at + 1 },
      { title: 'Name', cell: ([, node]) => printable(node.Name) },
      { title: 'ID', cell: ([, node]) => shortId(node.ID) },
      { title: 'Status', cell: ([, node]) => formatStatus(standingOf(node)) },
      { title: 'Runs', cell: ([, node]) => runs(node) },
    ],
  );
}

function standingOf({ Status, Drain, SchedulingEligibility }: NodeStub): string {
  if (Status !== 'ready') return Status;
  if (Drain) return 'draining';
  return SchedulingEligibility === 'eligible' ? Status : SchedulingEligibility;
}

export interface DrainPreview {
  readonly node: NodeStub;
  readonly live: readonly Allocation[];
  readonly spec: DrainSpec;
  readonly isStranding: boolean;
}

/** What runs on the node, and what a drain does with each. */
export function formatDrainPreview(preview: DrainPreview): string {
  const { node, live } = preview;
  if (live.length === 0) return `Nothing runs on ${nodeLabel(node)}. A drain only keeps new work off it.`;
  return section(
    `${nodeLabel(node)} has ${plural(live.length, 'allocation')}`,
    table(
      sortBy(live, ({ Name }) => Name),
      [
        { title: 'ID', cell: ({ ID }) => shortId(ID) },
        { title: 'Name', cell: ({ Name }) => printable(Name) },
        { title: 'Type', cell: ({ Job }) => Job.Type },
        { title: 'Status', cell: ({ ClientStatus }) => formatStatus(ClientStatus) },
        { title: 'In a drain', cell: (allocation) => fateOf(allocation, preview) },
      ],
    ),
  );
}

function fateOf(allocation: Allocation, { spec, isStranding }: DrainPreview): string {
  if (isSystem(allocation)) return spec.IgnoreSystemJobs ? 'stays' : 'stops last';
  if (allocation.Job.Type === 'batch' && spec.Deadline >= 0) {
    return spec.Deadline === 0 ? 'runs to its end' : `has ${formatDuration(spec.Deadline)} to finish`;
  }
  return isStranding ? chalk.yellow('stops, with nowhere to go') : 'moves, if another node fits';
}

export const NOWHERE_TO_GO = [
  'No other node accepts work, so the work on this one has nowhere to go.',
  'What stops stays down until a node takes it.',
  'The drain waits for that, up to its deadline.',
].join('\n');

export const formatDrainEvent = (event: DrainEvent, node: NodeStub, now: Nanos): string =>
  `${formatTime(now)}: ${describe(event, node)}`;

function describe(event: DrainEvent, node: NodeStub): string {
  switch (event.kind) {
    case 'allocation': {
      const { ID, Name, ClientStatus, Stuck } = event.allocation;
      const said = {
        waiting: 'waiting',
        marked: 'marked for migration',
        draining: 'draining',
        stuck: chalk.red(`is stuck: ${printable(Stuck?.Reason ?? '')}`),
        ended: `is ${ClientStatus}`,
      };
      return `Alloc "${shortId(ID)}" ${printable(Name)} ${said[event.stage]}`;
    }
    case 'complete':
      return `Drain complete for node ${nodeLabel(node)}`;
    case 'canceled':
      return `The drain of node ${nodeLabel(node)} was cancelled`;
    case 'stopped': {
      const left = [
        event.systemAllocationsLeft > 0 && plural(event.systemAllocationsLeft, 'system allocation'),
        event.stuckAllocations > 0 && plural(event.stuckAllocations, 'stuck allocation'),
      ].filter(Boolean);
      const exception = left.length > 0 ? `, apart from ${left.join(' and ')}` : '';
      return `All allocations on node ${nodeLabel(node)} have stopped${exception}`;
    }
  }
}
