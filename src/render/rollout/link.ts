import chalk from 'chalk';
import type { Link } from '../../model/link.ts';
import type { Row, Stage } from './progress.ts';

/** Empty for a connection that has never been lost. */
export function linkRows(link: Link | undefined): Row[] {
  if (!link) return [];
  const text = link.isLost
    ? chalk.yellow(`Lost the connection to ${link.cluster}. Trying again.`)
    : chalk.dim(`Connected to ${link.cluster} again.`);
  return [{ key: `outage ${link.outages}`, text }];
}

/** Says in the last stage how the connection is. */
export const withLink = (stages: readonly Stage[], link: Link | undefined): Stage[] =>
  stages.map((stage) => (stage === stages.at(-1) ? { ...stage, rows: [...linkRows(link), ...stage.rows] } : stage));
