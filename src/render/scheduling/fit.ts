import chalk from 'chalk';
import { sortBy, sortedEntries } from '../../base/collections.ts';
import { plural } from '../../base/words.ts';
import type { AwaitedValue } from '../../jobspec/awaited.ts';
import type { NewNode } from '../../model/nodes/site.ts';
import type { Addition, Fit, FitReport, Need, ReportedJob, Spreading } from '../../model/scheduling/fit.ts';
import { grid, indent, listOf, paragraphs, printable, section, wrap } from '../text/layout.ts';
import { shellCommand } from '../text/shell.ts';

const ORDER: readonly Addition['Kind'][] = [
  'region',
  'namespace',
  'node pool',
  'node',
  'host network',
  'host volume',
  'CSI volume',
];

const MOST_NAMES_SHOWN = 3;
const WIDTH = 100;

/** Empty if there is nothing to add and nothing to know. `files` has the file of each job. */
export const formatFit = ({ Additions, Jobs, Spreading }: FitReport, files: readonly string[] = []): string =>
  paragraphs(
    Additions.length > 0 && section('To add to the local cluster', indent(formatAdditions(Additions))),
    Spreading.map(formatSpreading).join('\n'),
    ...Jobs.map((job, at) => formatJob(job, files[at])),
  );

const some = (names: readonly string[]): string => listOf(names, MOST_NAMES_SHOWN);

function formatAdditions(additions: readonly Addition[]): string {
  const ordered = sortBy(additions, ({ Kind }) => ORDER.indexOf(Kind));
  const rows = ordered.flatMap((addition) => {
    const head = [`${chalk.green('+')} ${addition.Kind}`, chalk.bold(printable(addition.Name))];
    const why = chalk.dim(printable(describeNeeds(addition)));
    const traits = addition.Kind === 'node' ? printable(describeNode(addition.Node)) : '';
    return traits
      ? [
          [...head, traits],
          [' ', ' ', why],
        ]
      : [[...head, why]];
  });
  const hasFolders = additions.some(({ Kind }) => Kind.endsWith('volume'));
  const hasMoreCpu = additions.some((each) => each.Kind === 'node' && each.Node.CPU);
  return [
    grid(rows),
    ...(hasFolders ? [chalk.dim('Volumes start as empty folders.')] : []),
    ...(hasMoreCpu ? [chalk.yellow('The machine has fewer MHz than that, so those tasks will run slower.')] : []),
  ].join('\n');
}

function describeNeeds({ Kind, For }: Addition): string {
  const explains = !['region', 'namespace', 'node pool'].includes(Kind) && For.length === 1;
  return `for ${some(For.map(({ JobID, Reason }: Need) => (explains ? `${JobID}: ${Reason}` : JobID)))}`;
}

const describeNode = ({ ID, Datacenter, NodePool, NodeClass, Meta, Attributes, CPU }: NewNode): string =>
  [
    ...Object.entries({ id: ID, datacenter: Datacenter, pool: NodePool, class: NodeClass, cpu: CPU }),
    ...sortedEntries(Meta).map(([key, value]) => [`meta.${key}`, value]),
    ...sortedEntries(Attributes).map(([key, value]) => [`attr.${key}`, value]),
  ]
    .flatMap(([name, value]) => (value === undefined ? [] : `${name}=${value}`))
    .join('  ');

const formatSpreading = ({ JobID, NodeNames }: Spreading): string =>
  chalk.yellow(printable(`Job "${JobID}" runs on every node that suits it, so it will start on ${some(NodeNames)}.`));

const item = (mark: string, text: string): string => `${mark} ${wrap(printable(text), WIDTH)}`;

export const formatObstacles = (obstacles: readonly string[]): string =>
  obstacles.map((text) => item(chalk.red('✖'), text)).join('\n');

function formatJob(
  { JobID, Obstacles, Awaited, UnsetMeta, HostAccess }: ReportedJob,
  file: string | undefined,
): string {
  const name = printable(`Job "${JobID}"${file ? ` (${file})` : ''}`);
  if (Obstacles.length > 0) return section(`${name} cannot run here`, indent(formatObstacles(Obstacles)));
  const warning = chalk.yellow('!');
  const lines = [
    ...Awaited.map(formatAwaited),
    ...UnsetMeta.map(
      (key) =>
        `${item(warning, `Uses \${meta.${key}}, which no node has.`)}\n${remedy(shellCommand('node', 'meta', 'apply', `${key}=VALUE`))}`,
    ),
    ...HostAccess.map((what) => item(warning, `Reaches the host: ${what}`)),
  ];
  return lines.length > 0 ? section(name, indent(lines.join('\n'))) : '';
}

const remedy = (command: string): string => indent(chalk.cyan(printable(command)), 4);

const formatAwaited = ({ what, command, isConditional }: AwaitedValue): string =>
  [
    item(chalk.yellow('…'), `${isConditional || !command ? 'May wait' : 'Will wait'} for ${what}`),
    ...(command ? [remedy(command)] : []),
  ].join('\n');

export const fitQuestion = ({ Additions }: Fit, cluster: string): string => `Add ${countsOf(Additions)} to ${cluster}?`;

const countsOf = (additions: readonly Addition[]): string =>
  ORDER.flatMap((kind) => {
    const { length } = additions.filter(({ Kind }) => Kind === kind);
    return length > 0 ? plural(length, kind) : [];
  }).join(', ');

export const formatSupplied = ({ Additions }: Fit): string =>
  Additions.length > 0 ? chalk.green(`Added ${countsOf(Additions)}.`) : 'Nothing was added.';

export function formatVerdict({ Jobs }: Fit): string {
  const [only] = Jobs;
  const placeable = Jobs.filter(({ Obstacles }) => Obstacles.length === 0).length;
  if (only && Jobs.length === 1) return placeable ? printable(`Job "${only.JobID}" can be placed.`) : '';
  return `${placeable === Jobs.length ? 'All' : `${placeable} of`} ${Jobs.length} jobs can be placed.`;
}
