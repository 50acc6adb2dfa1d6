import { isProxyOf } from './connect/roles.ts';
import { type Block, blocksIn, type Contents } from './fields.ts';
import type { Path, Problem } from './problem.ts';
import { job as jobBlock } from './schema/job.ts';
import type { Job } from './types.ts';
import { error, type Finding, quote, under } from './validation/finding.ts';
import { checkJob } from './validation/job.ts';
import { checkSize } from './validation/size.ts';

export type { Problem } from './problem.ts';

/** Nomad's own checks: first each field by itself, then how the fields go together. */
export function validateJob(job: Job): Problem[] {
  // The other checks compile its patterns.
  const excesses = under([], checkSize(job));
  if (excesses.length > 0) return excesses;
  return under([], [...checkFields(jobBlock, job), ...checkJob(job)]).map((problem) => ({
    ...problem,
    path: pathAsWritten(job, problem.path),
    message: `${describePlace(job, problem.path)}${problem.message}`,
  }));
}

export const checkFields = (block: Block, contents: Contents): Finding[] =>
  block.stored.flatMap(([key, field]): Finding[] => {
    const value = contents[key];
    if (field.checkedElsewhere) return [];
    if (field.holds !== 'value') {
      return blocksIn(field, value).flatMap(([steps, each]) => under([key, ...steps], checkFields(field.block, each)));
    }
    const complaint = value === null ? undefined : field.check?.(value);
    return complaint ? [error(complaint, key)] : [];
  });

/** Nobody wrote a proxy's task, so what is wrong with it comes from its service's `sidecar_task`. */
export function pathAsWritten(job: Job, path: Path): Path {
  const [groups, groupIndex, tasks, taskIndex, ...rest] = path;
  const group = groups === 'TaskGroups' && tasks === 'Tasks' ? job.TaskGroups[Number(groupIndex)] : undefined;
  const task = group?.Tasks[Number(taskIndex)];
  const index = (task && group?.Services?.findIndex((service) => isProxyOf(service, task))) ?? -1;
  return index < 0 ? path : [...path.slice(0, 2), 'Services', index, 'Connect', 'SidecarTask', ...rest];
}

const NOUNS = new Map([
  ['TaskGroups', 'group'],
  ['Tasks', 'task'],
  ['Services', 'service'],
  ['Checks', 'check'],
  ['Volumes', 'volume'],
  ['Identities', 'identity'],
]);

/** `Group "web", task "server": `, since whoever reads an API's answer has no file to be pointed into. */
function describePlace(job: Job, path: Path): string {
  const places: string[] = [];
  let current: Contents | undefined = job;
  for (const [index, step] of path.entries()) {
    current = current?.[step] as Contents | undefined;
    const noun = NOUNS.get(String(path[index - 1]));
    if (noun && typeof current?.Name === 'string') places.push(`${noun} ${quote(current.Name)}`);
  }
  return places.length > 0 ? `${places.join(', ').replace(/^./, (first) => first.toUpperCase())}: ` : '';
}
