import { groupBy, sortBy } from '../base/collections.ts';
import { diffFields, diffSet, type Flat, flatten, isChanged, orNull, typeOfChange } from './diff-fields.ts';
import type { JobDiff, ObjectDiff, TaskDiff, TaskGroupDiff } from './diff-types.ts';
import { type Block, type BlockField, blocksIn, type Contents, type Field } from './fields.ts';
import { group } from './schema/group.ts';
import { job } from './schema/job.ts';
import { task } from './schema/task.ts';
import type { Job, Task, TaskGroup } from './types.ts';

type Pair<Of> = readonly [before: Of | undefined, after: Of | undefined];

/** The `Diff` of Nomad's plan, with unchanged fields for context, and as yet without annotations. */
export function diffJobs(before: Job | undefined, after: Job): JobDiff {
  const groups = pairByName(before?.TaskGroups, after.TaskGroups).map(diffGroups);
  const { Name: _, ...own } = diffParent(job, [before, after], groups);
  return { ...own, ID: after.ID, TaskGroups: orNull(groups) };
}

function diffGroups([before, after]: Pair<TaskGroup>): TaskGroupDiff {
  const tasks = pairByName(before?.Tasks, after?.Tasks).map(diffTasks);
  return { ...diffParent(group, [before, after], tasks), Tasks: orNull(tasks), Updates: null };
}

const diffTasks = (tasks: Pair<Task>): TaskDiff => ({ ...diffParent(task, tasks, []), Annotations: null });

/** A job, group or task. Each is listed even if unchanged, and shows only those of its own fields that changed. */
function diffParent(block: Block, pair: Pair<Contents>, children: readonly ObjectDiff[]): ObjectDiff {
  const [before, after] = pair;
  const own = diffBlock(block, String((after ?? before)?.Name), pair);
  const type = own.Type === 'None' && children.some(isChanged) ? 'Edited' : own.Type;
  return { ...own, Type: type, Fields: orNull(own.Fields?.filter(isChanged) ?? []) };
}

function diffBlock(block: Block, name: string, [before, after]: Pair<Contents>): ObjectDiff {
  const fields = diffFields(flatFields(block, before), flatFields(block, after));
  const objects = block.stored.flatMap(([key, field]) =>
    field.diff === false ? [] : diffObjects(field, field.diff ?? key, before?.[key], after?.[key]),
  );
  const changed = !before || !after || fields.some(isChanged) || objects.some(isChanged);
  return {
    Type: changed ? typeOfChange(!!before, !!after) : 'None',
    Name: name,
    Fields: orNull(fields),
    Objects: orNull(objects),
  };
}

const flatFields = (block: Block, contents: Contents | undefined): Flat =>
  block.stored.flatMap(([key, field]) => {
    const isFlat = field.holds === 'value' && (field.kind.form === 'scalar' || field.kind.form === 'map');
    return contents && isFlat && field.diff !== false ? flatten(key, contents[key]) : [];
  });

function diffObjects(field: Field, name: string, before: unknown, after: unknown): ObjectDiff[] {
  if (field.holds !== 'value') {
    return pairsIn(field, before, after)
      .map((pair) => diffBlock(field.block, name, pair))
      .filter(isChanged);
  }
  if (!before && !after) return [];
  if (field.kind.form === 'list')
    return [diffSet(name, (before ?? []) as unknown[], (after ?? []) as unknown[])].filter(isChanged);
  if (field.kind.form !== 'freeform') return [];
  const fields = diffFields(flatten('', before ?? null), flatten('', after ?? null));
  return fields.some(isChanged)
    ? [{ Type: typeOfChange(!!before, !!after), Name: name, Fields: fields, Objects: null }]
    : [];
}

function pairsIn(field: BlockField, before: unknown, after: unknown): Pair<Contents>[] {
  const [was, is] = [before, after].map((value) => blocksIn(field, value).map(([, contents]) => contents));
  const { matchBy } = field;
  if (field.holds === 'block') return pairUp(was, is, () => '');
  return pairUp(was, is, (contents) => JSON.stringify(matchBy ? matchBy.map((key) => contents[key]) : contents));
}

/** Pairs items that have the same key. The rest are paired with nothing. */
function pairUp<Of>(before: readonly Of[] = [], after: readonly Of[] = [], keyOf: (item: Of) => string): Pair<Of>[] {
  const unmatched = groupBy(before, keyOf);
  const kept = after.map((item): Pair<Of> => [unmatched.get(keyOf(item))?.shift(), item]);
  return [...kept, ...[...unmatched.values()].flat().map((item): Pair<Of> => [item, undefined])];
}

const pairByName = <Of extends TaskGroup | Task>(before?: readonly Of[], after?: readonly Of[]): Pair<Of>[] =>
  sortBy(
    pairUp(before, after, ({ Name }) => Name),
    ([was, is]) => (is ?? was)?.Name ?? '',
  );
