import type { Contestant } from './contestants.ts';
import { median } from './measure.ts';
import type { Row } from './rows.ts';

export interface Sample {
  readonly row: Row;
  readonly contestant: Contestant;
  readonly value: number;
}

export const figure = (value: number): string => value.toLocaleString('en', { maximumSignificantDigits: 3 });

const fraction = (ratio: number): string => (ratio > 0 && ratio < 0.6 ? `1/${figure(1 / ratio)}` : figure(ratio));

const line = (cells: readonly string[]): string => `| ${cells.join(' | ')} |`;

/** A Markdown table of medians. A ratio is ours to the better of Nomad's. */
export function report(samples: readonly Sample[]): { table: string; missed: Row[] } {
  const contestants = [...new Set(samples.map(({ contestant }) => contestant))];
  const rivals = contestants.filter((contestant) => contestant !== 'nomadish');
  const hasRatios = rivals.length > 0 && contestants.includes('nomadish');
  const rows = [...new Set(samples.map(({ row }) => row))];
  const medianOf = (row: Row, contestant: Contestant): number =>
    median(samples.filter((each) => each.row === row && each.contestant === contestant).map(({ value }) => value));
  const ratioOf = (row: Row): number =>
    medianOf(row, 'nomadish') / Math.min(...rivals.map((rival) => medianOf(row, rival)));

  const missed = hasRatios ? rows.filter((row) => !(ratioOf(row) <= row.target)) : [];
  const heads = ['Work', ...contestants, ...(hasRatios ? ['Ratio', 'At most'] : [])];
  const body = rows.map((row) => [
    row.title,
    ...contestants.map((contestant) => `${figure(medianOf(row, contestant))} ${row.unit}`),
    ...(hasRatios ? [fraction(ratioOf(row)) + (missed.includes(row) ? ' (missed)' : ''), fraction(row.target)] : []),
  ]);
  return { table: [heads, heads.map(() => '---'), ...body].map(line).join('\n'), missed };
}
