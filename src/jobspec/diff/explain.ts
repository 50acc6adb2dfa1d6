// Makes a cluster's diff tell a person what changed. The API's own diff must stay as Nomad's is, so this comes after it.

import { groupBy } from '../../base/collections.ts';
import { completeJob } from '../complete.ts';
import { type Block, blocksIn, type Contents } from '../fields.ts';
import { jobFromJson } from '../from-json.ts';
import { group as groupBlock } from '../schema/group.ts';
import { job as jobBlock } from '../schema/job.ts';
import { task as taskBlock } from '../schema/task.ts';
import { diffFields, type Flat, flatten, isChanged, orNull, typeOfChange } from './fields.ts';
import { nameInDiff, type Place, placeIn } from './schema.ts';
import type { FieldDiff, JobDiff, ObjectDiff, TaskDiff, TaskGroupDiff } from './types.ts';

type Part = Omit<ObjectDiff, 'Name'>;
type Sides = readonly [before: Contents | undefined, after: Contents | undefined];

/** These have a place of their own in a diff. */
const SECTIONS = ['TaskGroups', 'Tasks'];

/**
 * Shows a block that goes and comes back changed, as a `network` does, as one edit. Given the two jobs, in the API's
 * JSON, it also adds the changes that Nomad's diff leaves out, such as those to `lifecycle`.
 */
export function explainDiff(given: JobDiff, before?: object, after?: object): JobDiff {
  const diff = withoutPolicyIds(given);
  const jobs: Sides = before && after ? [normalise(before), normalise(after)] : [undefined, undefined];
  const groups = diff.TaskGroups?.map((group) => explainGroup(group, named(jobs, 'TaskGroups', group.Name))) ?? null;
  return editedIfAny({ ...explain(jobBlock, diff, jobs), TaskGroups: groups }, groups);
}

/** Nomad calls every `scaling` block edited, and names no field, since the submitted one lacks the stored one's id. */
function withoutPolicyIds(diff: JobDiff): JobDiff {
  const isPhantom = (object: ObjectDiff): boolean =>
    object.Name === 'Scaling' && object.Type === 'Edited' && !partsOf(object).some(isChanged);
  if (!diff.TaskGroups?.some(({ Objects }) => Objects?.some(isPhantom))) return diff;
  const groups = diff.TaskGroups.map((group) => {
    if (!group.Objects?.some(isPhantom)) return group;
    return editedOnlyIfAny(
      { ...group, Objects: orNull(group.Objects.filter((each) => !isPhantom(each))) },
      group.Tasks,
    );
  });
  return editedOnlyIfAny({ ...diff, TaskGroups: groups }, groups);
}

const partsOf = ({ Fields, Objects }: Part): Pick<Part, 'Type'>[] => [...(Fields ?? []), ...(Objects ?? [])];

const editedOnlyIfAny = <Of extends Part>(part: Of, inside: readonly Pick<Part, 'Type'>[] | null): Of =>
  [...partsOf(part), ...(inside ?? [])].some(isChanged) ? part : { ...part, Type: 'None' };

/** A stored job from another version of Nomad may lack a default, which is no change. */
const normalise = (job: object): Contents => completeJob(jobFromJson(job));

function explainGroup(group: TaskGroupDiff, sides: Sides): TaskGroupDiff {
  const explainTask = (task: TaskDiff): TaskDiff => explain(taskBlock, task, named(sides, 'Tasks', task.Name));
  const tasks = group.Tasks?.map(explainTask) ?? null;
  return editedIfAny({ ...explain(groupBlock, group, sides), Tasks: tasks }, tasks);
}

function named([before, after]: Sides, key: string, name: string): Sides {
  const find = (parent: Contents | undefined): Contents | undefined =>
    (parent?.[key] as Contents[] | undefined)?.find(({ Name }) => Name === name);
  return [find(before), find(after)];
}

const editedIfAny = <Of extends Part>(part: Of, inside: readonly Pick<Part, 'Type'>[] | null): Of =>
  part.Type === 'None' && inside?.some(isChanged) ? { ...part, Type: 'Edited' } : part;

function explain<Of extends Part>(block: Block, part: Of, sides: Sides): Of {
  const joined = withRejoined(block, part);
  return sides.every(Boolean) ? merge(block, joined, unlisted(block, sides, false)) : joined;
}

function withRejoined<Of extends Part>(block: Block | undefined, part: Of): Of {
  const objects = [...groupBy(part.Objects ?? [], ({ Name }) => Name)].flatMap(([name, namesakes]) => {
    const place = placeIn(block, name);
    return rejoin(place, namesakes).map((object) => withRejoined(place.block, object));
  });
  return { ...part, Objects: orNull(objects) };
}

function rejoin(place: Place, namesakes: readonly ObjectDiff[]): ObjectDiff[] {
  const isOnlyPair =
    !place.isNamed && namesakes.filter(({ Type }) => Type === 'Added' || Type === 'Deleted').length < 3;
  const keyOf = (object: ObjectDiff): string => (isOnlyPair ? '' : identityOf(place, object));
  const gone = groupBy(
    namesakes.filter(({ Type }) => Type === 'Deleted'),
    keyOf,
  );
  const others = namesakes.flatMap((object) => {
    const old = object.Type === 'Added' && gone.get(keyOf(object))?.shift();
    return object.Type === 'Deleted' ? [] : [old ? asEdit(old, object) : object];
  });
  return [...others, ...[...gone.values()].flat()];
}

const identityOf = ({ identity }: Place, { Fields }: Part): string =>
  JSON.stringify(
    identity.map((name) => Fields?.find(({ Name }) => Name === name)).map((at) => at?.New || at?.Old || ''),
  );

function asEdit(gone: ObjectDiff, come: ObjectDiff): ObjectDiff {
  const [was, is] = [gone.Fields ?? [], come.Fields ?? []];
  // Each member of a list bears the list's name, so members are told apart by value.
  const isList = [...was, ...is].every(({ Name }) => Name === come.Name);
  const flat = (fields: readonly FieldDiff[], side: 'Old' | 'New'): Flat =>
    fields.map((field) => [isList ? field[side] : field.Name, field[side]]);
  const fields = diffFields(flat(was, 'Old'), flat(is, 'New'));
  return {
    Type: 'Edited',
    Name: come.Name,
    Fields: orNull(isList ? fields.map((field) => ({ ...field, Name: come.Name })) : fields),
    Objects: orNull([...(come.Objects ?? []), ...(gone.Objects ?? [])]),
    ...(isSame(gone, come) && { Type: 'None' }),
  };
}

function isSame(gone: ObjectDiff, come: ObjectDiff): boolean {
  const values = ({ Name, Fields, Objects }: ObjectDiff): unknown[] => [
    Name,
    Fields?.map((field) => [field.Name, field.Old || field.New]),
    Objects?.map(values),
  ];
  return JSON.stringify(values(gone)) === JSON.stringify(values(come));
}

/** The changes to what the schema marks as absent from Nomad's diff. Inside such a block, that is everything. */
function unlisted(block: Block, [before, after]: Sides, isInsideUnlisted: boolean): Part {
  const fields: FieldDiff[] = [];
  const objects: ObjectDiff[] = [];
  for (const entry of block.stored) {
    const [key, field] = entry;
    if (field.serverOwned || SECTIONS.includes(key)) continue;
    const [name, isUnlisted] = [nameInDiff(entry), isInsideUnlisted || field.diff === false];
    if (field.holds === 'value') {
      if (isUnlisted) fields.push(...diffFields(flatten(name, before?.[key]), flatten(name, after?.[key])));
      continue;
    }
    const [was = [], is = []] = [before, after].map((side) => blocksIn(field, side?.[key]).map(([, each]) => each));
    const place = placeIn(block, name);
    for (const sides of pairUp(place, was, is)) {
      if (!isUnlisted && !sides.every(Boolean)) continue;
      const inner = unlisted(field.block, sides, isUnlisted);
      if (isChanged(inner)) objects.push({ ...withIdentity(place, inner, sides), Name: name });
    }
  }
  const changed = fields.filter(isChanged);
  const Type = changed.length + objects.length > 0 || !before || !after ? typeOfChange(!!before, !!after) : 'None';
  return { Type, Fields: orNull(changed), Objects: orNull(objects) };
}

const identityFields = ({ block, identity }: Place, contents: Contents | undefined): Flat =>
  (block?.stored ?? [])
    .filter((entry) => identity.includes(nameInDiff(entry)))
    .flatMap((entry) => flatten(nameInDiff(entry), contents?.[entry[0]]));

function pairUp(place: Place, before: readonly Contents[], after: readonly Contents[]): Sides[] {
  const keyOf = (contents: Contents): string => JSON.stringify(identityFields(place, contents));
  const olds = groupBy(before, keyOf);
  const kept = after.map((contents): Sides => [olds.get(keyOf(contents))?.shift(), contents]);
  return [...kept, ...[...olds.values()].flat().map((contents): Sides => [contents, undefined])];
}

const withIdentity = (place: Place, part: Part, [before, after]: Sides): Part => ({
  ...part,
  Fields: withMore(part.Fields, diffFields(identityFields(place, before), identityFields(place, after))),
});

const withMore = (fields: Part['Fields'], more: Part['Fields']): Part['Fields'] =>
  orNull([...(fields ?? []), ...(more ?? []).filter(({ Name }) => !fields?.some((field) => field.Name === Name))]);

function merge<Of extends Part>(block: Block | undefined, part: Of, extra: Part): Of {
  const objects = [...(part.Objects ?? [])];
  for (const addition of extra.Objects ?? []) {
    const place = placeIn(block, addition.Name);
    const at = objects.findIndex(
      (object) => object.Name === addition.Name && identityOf(place, object) === identityOf(place, addition),
    );
    const listed = objects[at];
    if (listed) objects[at] = merge(place.block, listed, addition);
    else objects.push(addition);
  }
  return editedIfAny({ ...part, Fields: withMore(part.Fields, extra.Fields), Objects: orNull(objects) }, [extra]);
}
