import chalk from 'chalk';

const LEVELS = '▁▂▃▄▅▆▇█';
/** From this share on, an amount is shown as nearly used up. */
export const NEARLY_FULL = 0.9;

/** The latest values, newest on the right. A full block is `ceiling`, or the greatest value if that is more. */
export function sparkline(values: readonly number[], ceiling: number, width: number): string {
  const shown = values.slice(-width);
  const top = Math.max(ceiling, ...shown) || 1;
  const levelOf = (value: number): string => LEVELS.charAt(Math.round((value / top) * (LEVELS.length - 1)));
  return shown.map(levelOf).join('').padStart(width);
}

/** Its two parts differ in shape, so it reads without colour. */
export function gauge(share: number, width: number): string {
  const filled = Math.min(width, Math.max(Math.round(share * width), share > 0 ? 1 : 0));
  const paint = share >= NEARLY_FULL ? chalk.red : chalk.green;
  return paint('█'.repeat(filled)) + chalk.dim('░'.repeat(width - filled));
}
