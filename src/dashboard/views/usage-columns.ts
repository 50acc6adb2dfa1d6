import chalk from 'chalk';
import { MEBIBYTE } from '../../render/text/units.ts';
import { NEARLY_FULL, sparkline } from '../gauges.ts';
import type { Amounts } from '../model/capacity.ts';
import { MAX_SAMPLES, type Sample, type Statistics } from '../model/statistics.ts';
import type { Room } from '../pages/page.ts';
import type { TableColumn } from '../pages/table-layout.ts';

export interface Usage<Row> {
  readonly statistics: Statistics;
  /** Oldest first. Empty for a row that does not run, or has not been measured. */
  readonly samplesOf: (row: Row) => readonly Sample[];
  readonly reservedBy: (row: Row) => Amounts;
}

const FIGURE_WIDTH = 4;
export const [BY_CPU, BY_MEMORY] = ['C', 'M'];

const formatMhz = (mhz: number): string => (mhz < 9999.5 ? mhz.toFixed(0) : `${(mhz / 1000).toFixed(0)}k`);

function formatMb(mb: number): string {
  if (mb < 999.5) return `${mb.toFixed(mb < 9.95 ? 1 : 0)}M`;
  return `${(mb / 1024).toFixed(mb / 1024 < 9.95 ? 1 : 0)}G`;
}

/** CPU and memory, each after a sparkline whose full height is what was reserved. */
export function usageColumns<Row>({ statistics, samplesOf, reservedBy }: Usage<Row>, room: Room): TableColumn<Row>[] {
  const sparks = room.columns < 110 ? 4 : room.columns < 160 ? 8 : MAX_SAMPLES;
  const column = (title: string, key: string, amount: keyof Amounts, format: (value: number) => string) => {
    const valuesOf = (row: Row): number[] =>
      samplesOf(row).map((sample) => (amount === 'cpuMhz' ? sample.cpuMhz : sample.memoryBytes / MEBIBYTE));
    const cell = (row: Row): string => {
      const [values, reserved] = [valuesOf(row), reservedBy(row)[amount]];
      const latest = values.at(-1);
      if (latest === undefined) return '-'.padStart(sparks + 1 + FIGURE_WIDTH);
      // A task may borrow CPU, but is killed for memory.
      const isTight = amount === 'memoryMb' && reserved > 0 && latest >= NEARLY_FULL * reserved;
      return `${chalk[isTight ? 'red' : 'cyan'](sparkline(values, reserved, sparks))} ${format(latest).padStart(FIGURE_WIDTH)}`;
    };
    const by = (row: Row): number => valuesOf(row).at(-1) ?? -1;
    return {
      title,
      cell,
      isFigure: true,
      sort: {
        key,
        name: key === BY_CPU ? 'CPU' : undefined,
        by,
        descending: true,
        revision: () => statistics.revision,
      },
    };
  };
  return [column('CPU MHz', BY_CPU, 'cpuMhz', formatMhz), column('MEMORY', BY_MEMORY, 'memoryMb', formatMb)];
}
