import chalk from 'chalk';
import type { Nanos } from '../../base/time.ts';
import { plural } from '../../base/words.ts';
import type { AllocationStub } from '../../model/allocations/allocation.ts';
import type { DrainEvent } from '../../model/nodes/drain-progress.ts';
import type { NodeStub } from '../../model/nodes/node.ts';
import { shortId } from '../../model/record.ts';
import { listOf, printable, table, wrap } from '../text/layout.ts';
import { formatStatus } from '../text/status.ts';
import { formatTime } from '../text/units.ts';

const MOST_NAMES_SHOWN = 3;

export const nodeLabel = ({ ID, Name }: Pick<NodeStub, 'ID' | 'Name'>): string => `${printable(Name)} (${shortId(ID)})`;

/** Numbered from 1. `running` is by node id. */
export function formatNodeChoices(
  nodes: readonly NodeStub[],
  running: ReadonlyMap<string, readonly AllocationStub[]>,
): string {
  const runs = ({ ID }: NodeStub): string => {
    const names = (running.get(ID) ?? []).map(({ Name }) => printable(Name)).sort();
    return listOf(names, MOST_NAMES_SHOWN) || 'nothing';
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

/** Empty for a node that can be heard from. */
export const formatSilence = (node: NodeStub): string =>
  node.Status === 'disconnected'
    ? wrap(
        `Node ${nodeLabel(node)} is disconnected, so its work cannot be stopped. A drain waits until the node is back, that work counts as lost, or the deadline passes.`,
        80,
        0,
      )
    : '';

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
    case 'release':
      return chalk.yellow(printable(event.message));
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
