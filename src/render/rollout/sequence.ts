import chalk from 'chalk';
import type { WrittenJob } from '../../jobspec/types.ts';
import { printable } from '../text/layout.ts';

interface Entry {
  /** Of its file. */
  readonly name: string;
  readonly job: Pick<WrittenJob, 'ID'>;
}

const nameOf = ({ job, name }: Entry): string => printable(`"${job.ID}" (${name})`);

export const formatTurn = (entry: Entry, at: number, count: number): string =>
  chalk.bold(`==> ${at + 1} of ${count}: ${nameOf(entry)}`);

export const formatNotStarted = (rest: readonly Entry[]): string =>
  chalk.yellow(`Not started: ${rest.map(nameOf).join(', ')}`);
