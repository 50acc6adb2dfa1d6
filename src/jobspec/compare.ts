import { isDeepStrictEqual } from 'node:util';
import { sortBy } from '../base/collections.ts';
import { type Block, type BlockField, blocksIn, type Contents, type Field } from './fields.ts';
import { group as groupBlock } from './schema/group.ts';
import { job as jobBlock } from './schema/job.ts';
import { task as taskBlock } from './schema/task.ts';
import type { Job, Task, TaskGroup } from './types.ts';

/**
 * Whether submitting `after` would change nothing, and so make no new version. The server's own fields do not count.
 * `Stop` does: running a stopped job again makes a version.
 */
export const sameSpecification = (before: Job, after: Job): boolean => same(jobBlock, before, after);

/** The one answer, for plan and scheduler alike, to whether a group's allocations can be updated in place. */
export function mustReplace(before: Job, after: Job, groupName: string): boolean {
  const [was, is] = [before, after].map((job) => job.TaskGroups.find(({ Name }) => Name === groupName));
  if (!was || !is || was.Tasks.length !== is.Tasks.length) return true;
  const oldTasks = new Map(was.Tasks.map((task) => [task.Name, task]));
  const replacesTask = (task: Task): boolean => {
    const old = oldTasks.get(task.Name);
    return !old || mustReplaceTask(asRun(old, was, before), asRun(task, is, after));
  };
  const withoutTasks = (group: TaskGroup): Contents => ({ ...group, Tasks: null });
  return !same(groupBlock, withoutTasks(was), withoutTasks(is), 'replacing') || is.Tasks.some(replacesTask);
}

/** A task sees the meta of its job and group as its own. */
const asRun = (task: Task, group: TaskGroup, job: Job): Task => ({
  ...task,
  Meta: { ...job.Meta, ...group.Meta, ...task.Meta },
});

/** The part of `mustReplace` that a task's own fields decide. */
export const mustReplaceTask = (before: Task, after: Task): boolean => !same(taskBlock, before, after, 'replacing');

type Scope = 'all' | 'replacing';

/** Whether two blocks agree, leaving aside the server's own fields. */
export const same = (block: Block, a: Contents, b: Contents, scope: Scope = 'all'): boolean =>
  a === b || isDeepStrictEqual(essence(block, a, scope), essence(block, b, scope));

/** The values of the fields that count, as plain data that can be compared. */
function essence(block: Block, contents: Contents, scope: Scope): unknown[] {
  return block.stored.flatMap(([key, field]) => {
    const value = fieldEssence(field, contents[key], field.replaces ? 'all' : scope);
    return value === undefined || field.serverOwned ? [] : [[key, value]];
  });
}

function fieldEssence(field: Field, value: unknown, scope: Scope): unknown {
  if (field.holds === 'value') return scope === 'all' ? value : undefined;
  const blocks = essences(field, value, scope);
  // A block with nothing in it that replaces, such as a plain service, may come and go in place.
  const counted = scope === 'all' ? blocks : blocks.filter((each) => each.length > 0);
  return counted.length > 0 ? counted : undefined;
}

function essences(field: BlockField, value: unknown, scope: Scope): unknown[][] {
  const blocks = blocksIn(field, value);
  const ordered = field.holds === 'map' ? sortBy(blocks, ([[key]]) => key ?? '') : blocks;
  return ordered.map(([, contents]) => essence(field.block, contents, scope));
}
