import chalk from 'chalk';
import { groupBy, sortBy } from '../../base/collections.ts';
import { naturalOrder, plural } from '../../base/words.ts';
import { type FailedCheck, type NodeVerdict, STATUS_CHECK } from '../../model/scheduling/explanation.ts';
import { indent, listOf, printable, table, wrap } from '../text/layout.ts';

/** How much to show. What is left out is counted. */
export interface Detail {
  /** Sets of nodes that fail alike, rows of scores, or allocations. */
  readonly entries: number;
  /** Names or values in one list. */
  readonly names: number;
  readonly width: number;
}

export const BRIEF: Detail = { entries: 3, names: 3, width: 72 };
export const USUAL: Detail = { entries: 10, names: 4, width: 78 };
export const WHOLE: Detail = { entries: Infinity, names: Infinity, width: 78 };

export const fits = ({ Failed }: NodeVerdict): boolean => Failed.length === 0;

/** Nodes of one status that fail the same checks are told of together. Those nearest to fitting are first. */
export function formatRefusals(verdicts: readonly NodeVerdict[], detail: Detail): string {
  const alike = groupBy(
    verdicts.filter((each) => !fits(each)),
    ({ Failed }) =>
      JSON.stringify(Failed.map(({ Check, Wanted, Actual }) => [Check, Check === STATUS_CHECK ? Actual : Wanted])),
  );
  const sets = [...alike.values()].sort((a, b) => distanceOf(a) - distanceOf(b) || b.length - a.length);
  const hidden = sets.slice(detail.entries);
  return [
    ...sets.slice(0, detail.entries).map((set) => formatSet(set, detail)),
    ...(hidden.length > 0 ? [chalk.dim(`... and ${plural(hidden.flat().length, 'node')} with other failures`)] : []),
  ].join('\n');
}

/** Being full is nearer to fitting than being the wrong node. */
const distanceOf = ([first]: readonly NodeVerdict[]): number =>
  (first?.Failed ?? []).reduce((sum, { Kind }) => sum + (Kind === 'filtered' ? 10 : 1), 0);

function formatSet(set: readonly NodeVerdict[], { names: most, width }: Detail): string {
  const names = listOf(set.map(({ NodeName }) => NodeName).sort(naturalOrder), most);
  const lines = (set[0]?.Failed ?? []).map(({ Check, Wanted }, at) => {
    const found = foundAmong(
      set.flatMap(({ Failed }) => Failed[at] ?? []),
      most,
    );
    return indent(wrap(printable(`- ${Check}: wanted ${Wanted}, found ${found}`), width - 2));
  });
  return [chalk.yellow(wrap(printable(names), width)), ...lines].join('\n');
}

/** Amounts as a range, and anything else as a list with the commonest first. */
function foundAmong(checks: readonly FailedCheck[], most: number): string {
  const byValue = groupBy(checks, ({ Actual }) => (Actual === '' ? '""' : (Actual ?? 'none')));
  const values = [...byValue.keys()].sort(naturalOrder);
  if (values.length === 1) return values.join();
  const isAmount = checks.every(({ Kind, Actual }) => Kind === 'exhausted' && /^\d/.test(Actual ?? ''));
  if (isAmount) return `${Number.parseInt(values[0] ?? '', 10)} to ${values.at(-1)}`;
  if (values.length === checks.length) return listOf(values, most);
  const countOf = (value: string): number => byValue.get(value)?.length ?? 0;
  return listOf(
    sortBy(values, (value) => -countOf(value)).map((value) => `${value} (on ${countOf(value)})`),
    most,
  );
}

const SCORER_TITLES = new Map([
  ['job-anti-affinity', 'anti-affinity'],
  ['node-reschedule-penalty', 'failed here'],
  ['node-affinity', 'affinity'],
  ['allocation-spread', 'spread'],
]);

/** A scorer that has nothing to say of any node gets no column. */
export function formatFitting(fitting: readonly NodeVerdict[], { entries }: Detail): string {
  const shown = fitting.slice(0, entries);
  const scorers = new Set(
    shown.flatMap(({ Scores }) => Object.entries(Scores ?? {}).flatMap(([name, score]) => (score === 0 ? [] : name))),
  );
  const rows = table(shown, [
    { title: 'Node', cell: ({ NodeName }) => printable(NodeName) },
    { title: 'Score', cell: ({ Score }) => (Score ?? 0).toFixed(3) },
    ...[...scorers].map((name) => ({
      title: SCORER_TITLES.get(name) ?? name,
      cell: ({ Scores }: NodeVerdict) => (Scores?.[name] ?? 0).toFixed(3),
    })),
  ]);
  const hidden = fitting.length - shown.length;
  return hidden > 0 ? `${rows}\n${chalk.dim(`... and ${hidden} more`)}` : rows;
}

export const formatUnjudged = (unjudged: readonly string[]): string =>
  unjudged.length > 0 ? chalk.yellow(wrap(printable(`Not judged, and taken as given: ${unjudged.join('; ')}.`))) : '';
