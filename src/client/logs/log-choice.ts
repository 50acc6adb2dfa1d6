import { UserError } from '../../base/errors.ts';
import { didYouMean, printable } from '../../base/words.ts';
import type { Job } from '../../jobspec/types.ts';
import type { JobLogOptions } from './job-logs.ts';

/** A misspelt group or task would otherwise look like one that writes nothing. */
export function assertInJob(job: Job, { group, task }: Pick<JobLogOptions, 'group' | 'task'>): void {
  const groups = job.TaskGroups.filter(({ Name }) => Name === (group ?? Name));
  assertAmong(`Job "${job.ID}" has no group`, group, job.TaskGroups);
  assertAmong(
    `${group === undefined ? `Job "${job.ID}"` : `Group "${group}"`} has no task`,
    task,
    groups.flatMap(({ Tasks }) => Tasks),
  );
}

function assertAmong(problem: string, wanted: string | undefined, known: readonly { readonly Name: string }[]): void {
  const names = [...new Set(known.map(({ Name }) => Name))];
  if (wanted === undefined || names.includes(wanted)) return;
  throw new UserError(printable(`${problem} "${wanted}".${didYouMean(wanted, names)}`), {
    code: 'not-found',
    next: printable(`Name one of: ${names.join(', ')}`),
  });
}
