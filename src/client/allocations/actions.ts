import { UserError } from '../../base/errors.ts';
import { didYouMean, printable } from '../../base/words.ts';
import type { Job } from '../../jobspec/types.ts';
import type { AllocationStub } from '../../model/allocations/allocation.ts';
import { actionsOf, type JobAction } from '../../model/jobs/action.ts';
import { shortId } from '../../model/record.ts';
import type { Api } from '../api/api.ts';
import { readJob } from '../jobs/job-report.ts';
import { allocationOfJob } from '../logs/logs.ts';
import { resolveAllocation, resolveJob } from '../lookup/resolve.ts';
import { readAllocation } from './details.ts';

/** An action, and as much of its place as was named. */
export interface ActionSearch {
  readonly action: string;
  readonly job?: string;
  readonly allocation?: string;
  readonly group?: string;
  readonly task?: string;
}

export interface ActionPlace {
  readonly allocation: AllocationStub;
  readonly task: string;
}

/** Where to run an action. Of a group's several allocations it takes the newest that runs. */
export async function placeOfAction(api: Api, search: ActionSearch): Promise<ActionPlace> {
  if (search.allocation !== undefined) return placeIn(api, search.allocation, search);
  if (search.job === undefined)
    throw new UserError('Name the job with -job, or an allocation with -alloc.', { code: 'invalid' });
  const job = await readJob(api, (await resolveJob(api, search.job)).record);
  const { TaskGroupName, TaskName } = onlyAction(job, search);
  return { allocation: await allocationOfJob(api, job.ID, TaskGroupName), task: TaskName };
}

async function placeIn(api: Api, wanted: string, search: ActionSearch): Promise<ActionPlace> {
  const { record: allocation } = await resolveAllocation(api, wanted);
  const { ID, JobID, TaskGroup, Name } = allocation;
  const job =
    search.job === undefined ? JobID : (await resolveJob(api.within(allocation.Namespace), search.job)).record.ID;
  if (job !== JobID || (search.group ?? TaskGroup) !== TaskGroup) {
    const other = job === JobID ? `group "${search.group}"` : `job "${job}"`;
    throw new UserError(printable(`Allocation ${shortId(ID)} is ${Name}, and not of ${other}.`), { code: 'invalid' });
  }
  const { Job } = await readAllocation(api, allocation);
  return { allocation, task: onlyAction(Job, { ...search, group: TaskGroup }).TaskName };
}

function onlyAction(job: Job, { action, group, task }: ActionSearch): JobAction {
  const all = actionsOf(job);
  const [found, ...others] = all.filter(
    ({ Name, TaskGroupName, TaskName }) =>
      Name === action && TaskGroupName === (group ?? TaskGroupName) && TaskName === (task ?? TaskName),
  );
  if (found && others.length === 0) return found;
  if (found) {
    throw new UserError(printable(`Several tasks have an action "${action}":`), {
      code: 'ambiguous',
      why: listed([found, ...others]),
      next: 'Name one of them.',
    });
  }
  const names = all.map(({ Name }) => Name);
  const hint = names.includes(action) ? ' there.' : `.${didYouMean(action, names)}`;
  throw new UserError(printable(`Job "${job.ID}" has no action "${action}"${hint}`), {
    code: 'not-found',
    why: all.length > 0 ? `It has:\n${listed(all)}` : 'None of its tasks has an action block.',
  });
}

const listed = (actions: readonly JobAction[]): string =>
  actions
    .map(({ Name, TaskGroupName, TaskName }) => printable(`  -group ${TaskGroupName} -task ${TaskName} ${Name}`))
    .join('\n');
