import { groupBy, mapValues, sortBy } from '../../base/collections.ts';
import { formatDuration } from '../../base/time.ts';
import { same } from '../compare.ts';
import {
  type Block,
  type BlockField,
  blocksIn,
  type Contents,
  type DiffStyle,
  type Field,
  type Key,
  type ValueField,
} from '../fields.ts';
import { isEmpty } from '../kinds.ts';
import { group } from '../schema/group.ts';
import { job } from '../schema/job.ts';
import { task } from '../schema/task.ts';
import type { Job, Task, TaskGroup } from '../types.ts';
import {
  compareNamesakes,
  diffFields,
  diffFreeform,
  diffSet,
  type Flat,
  flatten,
  isChanged,
  orNull,
  typeOfChange,
} from './fields.ts';
import type { JobDiff, ObjectDiff, TaskDiff, TaskGroupDiff } from './types.ts';

type Pair<Of> = readonly [before: Of | undefined, after: Of | undefined];

/** The order in which Nomad lists a block's parts. Those that are not named here come first. */
const ORDER = [
  ['Datacenters', 'Constraint', 'Affinity', 'Config', 'Resources', 'RestartPolicy', 'Migrate', 'ReschedulePolicy'],
  ['EphemeralDisk', 'LogConfig', 'Consul', 'Update', 'Disconnect', 'Network', 'Scaling', 'Service', 'Volume'],
  ['Template', 'ChangeScript', 'CanaryTags', 'Tags', 'Check', 'ConsulConnect', 'Identity', 'Weights', 'VolumeMount'],
  ['Periodic', 'ParameterizedJob', 'Multiregion', 'UI', 'MetaOptional', 'MetaRequired'],
  ['Static Port', 'Dynamic Port', 'DNS', 'CNIConfig', 'SidecarService', 'SidecarTask', 'Gateway'],
].flat();
const ORDER_IN_TASK = [
  ['Constraint', 'Affinity', 'Config', 'Resources', 'LogConfig', 'DispatchPayload', 'Artifact', 'Service', 'Vault'],
  ['Secret', 'Consul', 'Template', 'Identity', 'Action', 'VolumeMount'],
].flat();

/** The `Diff` of Nomad's plan, with unchanged fields for context, and as yet without annotations. */
export function diffJobs(before: Job | undefined, after: Job): JobDiff {
  const groups = pairByName(before?.TaskGroups, after.TaskGroups).map(diffGroups);
  const { Name: _, ...own } = diffParent(job, [before, after]);
  return { ...own, ID: after.ID, TaskGroups: orNull(groups) };
}

function diffGroups([before, after]: Pair<TaskGroup>): TaskGroupDiff {
  const tasks = pairByName(before?.Tasks, after?.Tasks).map(diffTasks);
  return { ...diffParent(group, [before, after]), Tasks: orNull(tasks), Updates: null };
}

const diffTasks = (tasks: Pair<Task>): TaskDiff => ({ ...diffParent(task, tasks), Annotations: null });

/** A job, group or task. Each is listed even if unchanged, and shows only those of its own fields that changed. */
function diffParent(block: Block, pair: Pair<Contents>): ObjectDiff {
  const [before, after] = pair;
  return withoutContext(diffBlock(block, String((after ?? before)?.Name), pair));
}

const withoutContext = (diff: ObjectDiff): ObjectDiff => ({
  ...diff,
  Fields: orNull(diff.Fields?.filter(isChanged) ?? []),
});

const inContextOf =
  (field: Field) =>
  (diff: ObjectDiff): ObjectDiff =>
    field.withoutContext ? withoutContext(diff) : diff;

const unchanged = (Name: string): ObjectDiff => ({ Type: 'None', Name, Fields: null, Objects: null });

function diffBlock(block: Block, name: string, [before, after]: Pair<Contents>): ObjectDiff {
  // A block counts as edited even if the change is to a field that is not shown.
  if (before && after && same(block, before, after)) return unchanged(name);
  const fields = diffFields(flatFields(block, before, after), flatFields(block, after, before));
  const objects = block.stored.flatMap(([key, field]) =>
    field.diff === false ? [] : diffObjects(field, field.diff ?? key, before?.[key], after?.[key]),
  );
  return {
    Type: typeOfChange(!!before, !!after),
    Name: name,
    Fields: orNull(fields),
    Objects: orNull(sortBy(objects, ({ Name }) => (block === task ? ORDER_IN_TASK : ORDER).indexOf(Name))),
  };
}

const USUAL_STYLE = { scalar: 'fields', map: 'fields', list: 'set in context', freeform: 'object' } as const;

const styleOf = ({ diffAs, kind }: ValueField): DiffStyle => diffAs ?? USUAL_STYLE[kind.form];

function flatFields(block: Block, contents: Contents | undefined, other: Contents | undefined): Flat {
  if (!contents) return [];
  return block.stored.flatMap(([key, field]): Flat => {
    if (field.holds !== 'value' || field.diff === false) return [];
    const [name, value] = [field.diff ?? key, contents[key]];
    switch (styleOf(field)) {
      case 'fields':
        return flatten(name, value);
      case 'bare fields':
        return flatten('', value);
      case 'joined':
        return value ? [[name, (value as string[]).join(',')]] : [];
      case 'nil if unset':
        return flatten(name, value ?? 'nil');
      case 'if both exist':
        return other ? flatten(name, value) : [];
      case 'duration if both exist':
        return other ? flatten(name, value, (each) => formatDuration(each as number)) : [];
      default:
        return [];
    }
  });
}

function diffObjects(field: Field, name: string, before: unknown, after: unknown): ObjectDiff[] {
  if (!before && !after) return field.listedIfUnchanged ? [unchanged(name)] : [];
  if (field.holds !== 'value') return diffBlocks(field, name, before, after);
  const style = styleOf(field);
  if (style === 'object') return [diffFreeform(name, before, after)].filter(isChanged).map(inContextOf(field));
  if (style !== 'set' && style !== 'set in context') return [];
  const set = diffSet(name, (before ?? []) as unknown[], (after ?? []) as unknown[]);
  return style === 'set in context' || isChanged(set) ? [set] : [];
}

function diffBlocks(field: BlockField, name: string, before: unknown, after: unknown): ObjectDiff[] {
  const { asText } = field;
  if (field.unlistedIfBlank && [before, after].every((each) => Object.values(each ?? {}).every(isEmpty))) return [];
  if (asText) {
    const [was, is] = [before, after].map((value) => value && mapValues(value as Record<string, Contents>, asText));
    return [diffFreeform(name, was, is)].filter(isChanged);
  }
  return pairsIn(field, before, after)
    .map((pair) => diffBlock(field.block, name, pair))
    .filter((diff) => field.listedIfUnchanged || isChanged(diff))
    .filter((diff) => !field.unlistedIfUnseen || diff.Fields?.some(isChanged))
    .map(inContextOf(field))
    .sort(compareNamesakes);
}

function pairsIn(field: BlockField, before: unknown, after: unknown): Pair<Contents>[] {
  const [was, is] = [before, after].map((value) => blocksIn(field, value).map(([, contents]) => contents));
  if (field.holds === 'block') return [[was?.[0], is?.[0]]];
  const { matchBy = [], lastPer } = field;
  if (lastPer && !before)
    return [...new Map(is?.map((each) => [valueAt(lastPer)(each), each])).values()].map((each) => [undefined, each]);
  if (matchBy.length === 0) return pairUp(distinct(was), distinct(is), [(contents) => JSON.stringify(contents)]);
  const keys = matchBy === 'order' ? [() => ''] : matchBy.map(valueAt);
  return pairUp(was, is, [(contents) => JSON.stringify(contents), ...keys]);
}

const valueAt =
  (key: Key) =>
  (contents: Contents): string =>
    JSON.stringify([key].flat().map((name) => contents[name]));

const distinct = (blocks: readonly Contents[] = []): Contents[] => [
  ...new Map(blocks.map((each) => [JSON.stringify(each), each])).values(),
];

/** Pairs items that have the same key, trying each way to make a key in turn. The rest are paired with nothing. */
function pairUp<Of>(
  before: readonly Of[] = [],
  after: readonly Of[] = [],
  keys: ((item: Of) => unknown)[],
): Pair<Of>[] {
  const partners: (Of | undefined)[] = [];
  let unmatched = before;
  for (const keyOf of keys) {
    const candidates = groupBy(unmatched, keyOf);
    for (const [index, item] of after.entries()) partners[index] ??= candidates.get(keyOf(item))?.shift();
    unmatched = [...candidates.values()].flat();
  }
  return [
    ...after.map((item, index): Pair<Of> => [partners[index], item]),
    ...unmatched.map((item): Pair<Of> => [item, undefined]),
  ];
}

const pairByName = <Of extends TaskGroup | Task>(before?: readonly Of[], after?: readonly Of[]): Pair<Of>[] =>
  sortBy(pairUp(before, after, [({ Name }) => Name]), ([was, is]) => (is ?? was)?.Name ?? '');
