import chalk from 'chalk';
import { formatDuration, SECOND } from '../../base/time.ts';
import { plural } from '../../base/words.ts';
import type { DrainSpec, NodeStub } from '../../model/nodes/node.ts';
import { DEFAULT_NAMESPACE, type JobKey } from '../../model/record.ts';
import type { DrainForecast, DrainStep, Stranding } from '../../model/scheduling/explanation.ts';
import { formatRefusals, formatUnjudged, USUAL } from '../scheduling/verdicts.ts';
import { indent, listOf, paragraphs, printable, section, table, wrap } from '../text/layout.ts';
import type { Suggest } from '../text/shell.ts';
import { formatAge } from '../text/units.ts';
import { storageAdvice } from '../volumes/storage-advice.ts';
import { volumeAdvice } from '../volumes/volumes.ts';
import { formatSilence, nodeLabel } from './drain.ts';

/** What a drain of these nodes would do, in the order in which it would do it. */
export function formatDrainForecast(
  forecast: DrainForecast,
  nodes: readonly NodeStub[],
  spec: DrainSpec,
  suggest: Suggest,
  width = 80,
): string {
  const { Steps, Stranded, Evicted, Unjudged } = forecast;
  const subject = listOf(nodes.map(nodeLabel), 2);
  const silences = paragraphs(...nodes.map(formatSilence));
  if (Steps.length === 0)
    return silences || wrap(`Nothing runs on ${subject}. A drain only keeps new work away.`, width, 0);
  const evicted = Evicted.map(({ Name, NodeName }) => `${Name} on ${NodeName}`).join(', ');
  return paragraphs(
    section(
      `A drain of ${subject}`,
      table(Steps, [
        { title: 'Step', cell: ({ Step }) => Step ?? '-' },
        { title: 'After', cell: ({ After }) => (After === null ? '-' : formatAge(After)) },
        { title: 'Allocation', cell: (step) => qualified(step, step.Name) },
        ...(nodes.length > 1 ? [{ title: 'From', cell: ({ NodeName }: DrainStep) => printable(NodeName) }] : []),
        { title: 'What happens', cell: describeFate },
      ]),
    ),
    ...Stranded.map((each) => formatStranding(each, suggest)),
    evicted && chalk.yellow(wrap(printable(`Evicted to make room: ${evicted}`), width)),
    silences,
    formatUnjudged(Unjudged),
    [summaryOf(Steps), wrap(describeEnd(forecast, spec), width, 0)].join('\n'),
  );
}

const qualified = ({ Namespace }: JobKey, name: string): string =>
  printable(Namespace === DEFAULT_NAMESPACE ? name : `${Namespace}/${name}`);

function describeFate({ Fate, To, IsForced, Step }: DrainStep): string {
  const when = IsForced ? ' at the deadline' : '';
  switch (Fate) {
    case 'moves':
      return `moves to ${printable(To ?? '')}${when}`;
    case 'stranded':
      return chalk.red(`stops${when}, with nowhere to go`);
    case 'blocked':
      return chalk.yellow('runs on, and holds up the drain');
    case 'stops':
      return `stops${when}, and is not replaced`;
    case 'finishes':
      return Step === null ? 'runs to its end' : `stops${when}, unless it has finished`;
    case 'stays':
      return 'stays';
  }
}

function formatStranding(stranding: Stranding, suggest: Suggest): string {
  const { JobID, TaskGroup, Nodes } = stranding;
  const why = Nodes.length > 0 ? formatRefusals(Nodes, USUAL) : 'There is no other node.';
  return section(
    `No place for ${qualified(stranding, `${JobID}.${TaskGroup}`)}`,
    indent([why, ...volumeAdvice(Nodes, suggest), ...storageAdvice(Nodes, suggest)].join('\n')),
  );
}

function summaryOf(steps: readonly DrainStep[]): string {
  const count = (...fates: DrainStep['Fate'][]): number => steps.filter(({ Fate }) => fates.includes(Fate)).length;
  const [stranded, blocked, staying] = [count('stranded'), count('blocked'), count('stays')];
  const parts = [
    `${count('moves')} to move`,
    `${count('stops', 'finishes')} to end`,
    (stranded > 0 ? chalk.red.bold : String)(`${stranded} stranded`),
    blocked > 0 && `${blocked} held back`,
    staying > 0 && `${staying} to stay`,
  ];
  return `${chalk.bold(`${plural(steps.length, 'allocation')}:`)} ${parts.filter(Boolean).join(', ')}.`;
}

function describeEnd({ Steps, CompleteAfter }: DrainForecast, { Deadline }: DrainSpec): string {
  const has = (fate: DrainStep['Fate']): boolean => Steps.some(({ Fate }) => Fate === fate);
  const staysDown = has('stranded') ? ' What is stranded stays down until a node takes it.' : '';
  if (CompleteAfter === null) {
    const awaited = has('blocked') ? 'the rest of its work can move' : 'its batch work has finished';
    return `The drain has no deadline, and ends only when ${awaited}.${staysDown}`;
  }
  if (Deadline > 0 && CompleteAfter >= Deadline) {
    const isBatchAlone = !Steps.some(({ Fate, IsForced }) => IsForced && (Fate === 'moves' || Fate === 'stranded'));
    const unless = has('finishes') && isBatchAlone ? ', unless its batch work finishes sooner' : '';
    return `The drain lasts until its deadline of ${formatDuration(Deadline)}${unless}.${staysDown}`;
  }
  const length = CompleteAfter < SECOND ? 'only' : `${formatAge(CompleteAfter)}, plus`;
  return `The drain takes ${length} the time that tasks need to stop and start.${staysDown}`;
}
