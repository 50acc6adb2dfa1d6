// What `job restart` does to which allocations, and in which order.

import { UserError } from '../../base/errors.ts';
import { didYouMean, printable } from '../../base/words.ts';
import type { Job } from '../../jobspec/types.ts';
import { type AllocationStub, isWanted } from '../allocations/allocation.ts';
import type { RestartRequest } from '../allocations/restart.ts';
import { inOrderOfName } from './rollout.ts';

export interface RestartChoice {
  /** Empty means all. */
  readonly groups: readonly string[];
  readonly tasks: readonly string[];
  readonly allTasks: boolean;
  /** A number, or a percentage of the chosen allocations. */
  readonly batchSize: string;
}

export interface RestartStep {
  readonly allocation: AllocationStub;
  readonly requests: readonly RestartRequest[];
}

/** The running allocations that the choice covers, in batches. */
export function planRestart(job: Job, allocations: readonly AllocationStub[], choice: RestartChoice): RestartStep[][] {
  const { groups, tasks, allTasks, batchSize } = choice;
  const isChosen = (group: string): boolean => groups.length === 0 || groups.includes(group);
  requireKnown('group', groups, job.TaskGroups);
  requireKnown(
    'task',
    tasks,
    job.TaskGroups.flatMap(({ Name, Tasks }) => (isChosen(Name) ? Tasks : [])),
  );
  const steps = inOrderOfName(allocations)
    .filter((each) => isWanted(each) && each.ClientStatus === 'running' && isChosen(each.TaskGroup))
    .flatMap((allocation) => {
      const named = [...new Set(tasks)].filter((name) => Object.hasOwn(allocation.TaskStates ?? {}, name));
      const requests = tasks.length > 0 ? named.map((TaskName) => ({ TaskName })) : [{ AllTasks: allTasks }];
      return requests.length > 0 ? { allocation, requests } : [];
    });
  const size = sizeOfBatch(batchSize, steps.length);
  return Array.from({ length: Math.ceil(steps.length / size) }, (_, at) => steps.slice(at * size, (at + 1) * size));
}

function requireKnown(noun: string, wanted: readonly string[], known: readonly { readonly Name: string }[]): void {
  const names = known.map(({ Name }) => Name);
  const unknown = wanted.find((name) => !names.includes(name));
  if (unknown === undefined) return;
  throw new UserError(printable(`There is no ${noun} "${unknown}" to restart.${didYouMean(unknown, names)}`), {
    code: 'not-found',
  });
}

function sizeOfBatch(text: string, total: number): number {
  const [, amount, percent] = /^(\d+)(%?)$/.exec(text) ?? [];
  if (!Number(amount)) {
    throw new UserError(printable(`-batch-size takes a number or a percentage above zero, not "${text}".`), {
      code: 'invalid',
    });
  }
  return percent ? Math.max(1, Math.ceil((total * Number(amount)) / 100)) : Number(amount);
}
