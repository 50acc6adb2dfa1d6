import chalk from 'chalk';
import { fromTimestamp } from '../../base/time.ts';
import { commandLine, plural, printable, quoteWord } from '../../base/words.ts';
import { hasEnded } from '../../model/allocations/allocation.ts';
import type { ClusterCopy, Rehearsal } from '../../model/cluster/rehearsal.ts';
import { paragraphs } from '../text/layout.ts';
import { formatTime } from '../text/units.ts';

export const describeRehearsal = ({ Source, ImportedAt }: Rehearsal): string =>
  `a simulated copy of ${printable(Source)}, taken ${formatTime(fromTimestamp(ImportedAt) ?? 0)}`;

export const formatRehearsalNotice = (rehearsal: Rehearsal): string =>
  chalk.cyan(`${chalk.bold('Rehearsal:')} ${describeRehearsal(rehearsal)}`);

export function formatImport({ rehearsal, nodes, jobs, allocations, gaps }: ClusterCopy, folder: string): string {
  const live = allocations.filter((each) => !hasEnded(each));
  const counts = `${plural(nodes.length, 'node')}, ${plural(jobs.length, 'job')} and ${plural(live.length, 'live allocation')}`;
  const [example] = nodes;
  const steps = [
    `export NOMADISH_HOME=${quoteWord(folder)}`,
    'unset NOMAD_ADDR NOMAD_TOKEN',
    'nomadish dashboard',
    ...(example ? [`nomadish node drain -dry-run ${quoteWord(example.Name)}`] : []),
  ];
  return paragraphs(
    `Copied ${counts} from ${printable(rehearsal.Source)}.\nNodes and tasks are simulated. Secrets were stripped, but args and meta were kept.`,
    gaps.map((gap) => chalk.yellow(`Warning: ${printable(gap)}`)).join('\n'),
    ['Rehearse on the copy with:', ...steps.map((step) => chalk.cyan(`  ${step}`))].join('\n'),
    `Or give it a name, to use from any shell: ${commandLine('context add', ['-home', folder], 'rehearsal')}`,
    'With that home set, "nomadish cluster destroy" deletes it.',
  );
}

/** Short enough for a narrow screen, with what matters most first. */
export const formatRehearsalBanner = ({ Source, ImportedAt }: Rehearsal): string =>
  `${rehearsalBadge()} copy of ${printable(Source)}, ${formatTime(fromTimestamp(ImportedAt) ?? 0)}`;

export const rehearsalBadge = (): string => chalk.cyan.inverse.bold('REHEARSAL');
