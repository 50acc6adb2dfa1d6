// What `job run -watch` says between rollouts.

import chalk from 'chalk';
import type { Nanos } from '../../base/time.ts';
import type { Job, WrittenJob } from '../../jobspec/types.ts';
import { listOf, printable } from '../text/layout.ts';
import type { Suggest } from '../text/shell.ts';
import { formatTime } from '../text/units.ts';

type Named = Pick<WrittenJob, 'ID' | 'Namespace'>;

const MOST_FILES_NAMED = 4;

const namesOf = (files: readonly string[]): string => printable(listOf(files, MOST_FILES_NAMED));

export const formatWatching = (files: readonly string[]): string =>
  chalk.dim(`Watching ${namesOf(files)}. Ctrl-C stops the watching, not the job.`);

export const formatSave = (files: readonly string[], now: Nanos): string =>
  chalk.bold(`==> ${formatTime(now)}  ${files.length > 0 ? `${namesOf(files)} changed` : 'A file came or went'}`);

export const formatUnchanged = ({ ID }: Named, hasFailed: boolean): string =>
  `No change to job "${printable(ID ?? '')}"${hasFailed ? ', which failed' : ''}. Nothing was submitted for it.`;

export const formatSuperseded = ({ Version }: Pick<Job, 'Version'>): string =>
  `This takes the place of version ${Version}, which was still under way.`;

export function formatLeftBehind(file: { name: string; job: Named }, old: Named, suggest: Suggest): string {
  const where = file.job.ID === old.ID ? ' in another namespace or region' : '';
  const said = `${file.name} now holds job "${file.job.ID}"${where}. The earlier job "${old.ID}" is left running.`;
  return `${chalk.yellow(printable(said))}\nStop it with: ${suggest('job stop', old.ID ?? '')}\n`;
}

export function formatFarewell(jobs: readonly Named[], suggestFor: (job: Named) => Suggest): string {
  if (jobs.length === 0) return 'No longer watching. Nothing was submitted.';
  const commands = jobs.map((job) => suggestFor(job)('job stop', job.ID ?? ''));
  if (jobs.length === 1) return `No longer watching. The job is left running. Stop it with: ${commands.join('')}`;
  return ['No longer watching. The jobs are left running. Stop them with:', ...commands.toReversed()].join('\n  ');
}
