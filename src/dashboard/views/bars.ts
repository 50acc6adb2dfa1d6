import chalk from 'chalk';
import { clamp } from '../cells.ts';
import { gauge } from '../gauges.ts';

export interface Segment {
  readonly amount: number;
  /** One character. Segments differ in it as well as in colour, for a terminal that has none. */
  readonly fill: string;
  readonly colour: 'green' | 'magenta' | 'red';
}

/** Exactly `width` columns. Any amount shows, and the bar is full only if the whole is reached. */
export function stackedBar(segments: readonly Segment[], whole: number, width: number): string {
  const shown = segments.filter(({ amount }) => amount > 0);
  const room = shown.reduce((sum, { amount }) => sum + amount, 0) < whole ? width - 1 : width;
  let [sum, drawn, bar] = [0, 0, ''];
  for (const [at, { amount, fill, colour }] of shown.entries()) {
    sum += amount;
    const end = clamp(Math.round((sum / whole) * width), drawn + 1, room - (shown.length - 1 - at));
    bar += chalk[colour](fill.repeat(end - drawn));
    drawn = end;
  }
  return bar + chalk.dim('░'.repeat(width - drawn));
}

/** `███░░░░░  38%` */
export const usageBar = (used: number, whole: number, width: number): string =>
  whole > 0 ? `${gauge(used / whole, width)} ${`${Math.round((100 * used) / whole)}%`.padStart(4)}` : '-';
