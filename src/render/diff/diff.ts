import chalk, { type ChalkInstance } from 'chalk';
import { sortBy } from '../../base/collections.ts';
import { isChanged } from '../../jobspec/diff/fields.ts';
import { type Place, placeIn, valueNamed } from '../../jobspec/diff/schema.ts';
import type { DiffType, FieldDiff, JobDiff, ObjectDiff, TaskDiff, TaskGroupDiff } from '../../jobspec/diff/types.ts';
import type { Block } from '../../jobspec/fields.ts';
import { group as groupBlock } from '../../jobspec/schema/group.ts';
import { job as jobBlock } from '../../jobspec/schema/job.ts';
import { task as taskBlock } from '../../jobspec/schema/task.ts';
import { printable } from '../text/layout.ts';
import { inlineValue, isMultiLine, quote, valueLines } from './diff-values.ts';
import type { DiffLines } from './line-diff.ts';

export interface DiffView {
  /** Also show what is unchanged in an edited block, and spell out a job, group or task that is wholly new or gone. */
  readonly verbose: boolean;
}

interface Style extends DiffView {
  readonly diffLines: DiffLines | undefined;
}

type Typed = { readonly Type: DiffType };

/** What is shown of the inside of a block. */
interface Shown {
  readonly block: Block | undefined;
  readonly fields: readonly FieldDiff[];
  readonly objects: readonly ObjectDiff[];
}

const MARKERS: Readonly<Record<DiffType, string>> = { Added: '+ ', Deleted: '- ', Edited: '+/- ', None: '' };

/** Of markers, of what happens to allocations, and of the "forces ..." notes, which end in the same words. */
const COLOURS: Readonly<Record<string, ChalkInstance>> = {
  Added: chalk.green,
  Deleted: chalk.red,
  Edited: chalk.yellowBright,
  create: chalk.green,
  destroy: chalk.red,
  migrate: chalk.blue,
  canary: chalk.yellowBright,
  'in-place update': chalk.cyan,
  'create/destroy update': chalk.yellow,
};

const STEP = 2;
const CONTEXT_LINES = 3;

const UNNAMED_CHANGE = '# The cluster names no change here. The order of its parts may differ.';

/** A job's diff in Nomad's layout: within a block, markers end in one column and values start in another. */
export async function formatJobDiff(job: JobDiff, { verbose }: DiffView): Promise<string> {
  const groups = job.TaskGroups ?? [];
  const needsLines = [job, ...groups, ...groups.flatMap(({ Tasks }) => Tasks ?? [])].some(hasEditedLines);
  const context = verbose ? Number.MAX_SAFE_INTEGER : CONTEXT_LINES;
  const style = { verbose, diffLines: needsLines ? (await import('./line-diff.ts')).lineDiffer(context) : undefined };
  const shown = shownOfSection(job, jobBlock, style);
  const width = markerWidth([...partsOf(shown), ...groups]);
  return [
    `${marker(job, 0)}${chalk.bold(`Job: ${quote(job.ID)}`)}`,
    ...contentLines(shown, 0, width, style),
    ...ifUnexplained(job, [...partsOf(shown), ...groups], width),
    ...groups.flatMap((group, at) => [...(at > 0 ? [''] : []), ...groupLines(group, width, style)]),
  ].join('\n');
}

const hasEditedLines = ({ Fields, Objects }: Omit<ObjectDiff, 'Name'>): boolean =>
  !!Fields?.some((field) => field.Type === 'Edited' && isMultiLine(field)) || !!Objects?.some(hasEditedLines);

function groupLines(group: TaskGroupDiff, ownWidth: number, style: Style): string[] {
  const shown = shownOfSection(group, groupBlock, style);
  const tasks = group.Tasks ?? [];
  const margin = ownWidth - MARKERS[group.Type].length + STEP;
  const width = markerWidth([...partsOf(shown), ...tasks]);
  const updates = sortBy(Object.entries(group.Updates ?? {}), ([kind]) => kind)
    .filter(([, count]) => count > 0)
    .map(([kind, count]) => paint(kind, `${count} ${printable(kind)}`));
  return [
    `${marker(group, ownWidth)}${chalk.bold(`Task Group: ${quote(group.Name)}`)}${aside(updates)}`,
    ...contentLines(shown, margin, width, style),
    ...ifUnexplained(group, [...partsOf(shown), ...tasks], ownWidth + STEP),
    ...tasks.flatMap((task) => taskLines(task, margin + width, style)),
  ];
}

function taskLines(task: TaskDiff, column: number, style: Style): string[] {
  const title = `${marker(task, column)}${chalk.bold(`Task: ${quote(task.Name)}`)}${notes(task)}`;
  return [title, ...nestedLines(task, shownOfSection(task, taskBlock, style), column, style)];
}

function objectLines(object: ObjectDiff, parent: Block | undefined, column: number, style: Style): string[] {
  const title = `${marker(object, column)}${printable(object.Name)} {`;
  const shown = shownOf(object, placeIn(parent, object.Name), style);
  return [title, ...nestedLines(object, shown, column, style), `${' '.repeat(column)}}`];
}

/** What is inside `parent`, whose name starts at `column`: one step in from its marker. */
const nestedLines = (parent: Typed, shown: Shown, column: number, style: Style): string[] => [
  ...contentLines(shown, column - MARKERS[parent.Type].length + STEP, markerWidth(partsOf(shown)), style),
  ...ifUnexplained(parent, partsOf(shown), column + STEP),
];

const ifUnexplained = ({ Type }: Typed, parts: readonly Typed[], column: number): string[] =>
  Type === 'Edited' && !parts.some(isChanged) ? [' '.repeat(column) + chalk.dim(UNNAMED_CHANGE)] : [];

function contentLines({ block, fields, objects }: Shown, margin: number, width: number, style: Style): string[] {
  const column = margin + width;
  const longestName = fields.reduce((most, each) => (isMultiLine(each) ? most : Math.max(most, each.Name.length)), 0);
  const fieldLines = (field: FieldDiff): string[] => {
    const [start, label] = [marker(field, column), `${printable(field.Name)}:`];
    if (isMultiLine(field)) {
      const lines = valueLines(field, style.diffLines).map((line) => (' '.repeat(column + STEP) + line).trimEnd());
      return [start + label + notes(field), ...lines];
    }
    const line = `${label.padEnd(longestName + 1)} ${inlineValue(field, valueNamed(block, field.Name))}${notes(field)}`;
    return [start + (isChanged(field) ? line : chalk.dim(line))];
  };
  return [...fields.flatMap(fieldLines), ...objects.flatMap((object) => objectLines(object, block, column, style))];
}

/** Of a job, a group or a task. */
const shownOfSection = (part: Omit<ObjectDiff, 'Name'>, block: Block, style: Style): Shown =>
  style.verbose || part.Type === 'Edited'
    ? shownOf(part, { block, identity: [] }, style)
    : { block, fields: [], objects: [] };

function shownOf(part: Omit<ObjectDiff, 'Name'>, { block, identity }: Omit<Place, 'isNamed'>, style: Style): Shown {
  const [fields, objects] = [part.Fields ?? [], part.Objects ?? []];
  if (style.verbose) return { block, fields, objects };
  const identifies = ({ Name, Old, New }: FieldDiff): boolean => identity.includes(Name) && Old + New !== '';
  const isNews = (field: FieldDiff): boolean => isChanged(field) && (part.Type === 'Edited' || !isUnset(field, block));
  return {
    block,
    fields: [...fields.filter(identifies), ...fields.filter((field) => !identifies(field) && isNews(field))],
    objects: objects.filter(isChanged),
  };
}

/** Whether a field of a block that comes or goes has the zero that it has when a file does not mention it. */
function isUnset({ Name, Old, New }: FieldDiff, block: Block | undefined): boolean {
  const field = valueNamed(block, Name);
  const unset = field?.default === undefined ? field?.kind.zero : field.default;
  return (unset === 0 || unset === false) && (Old || New) === String(unset);
}

const partsOf = ({ fields, objects }: Shown): Typed[] => [...fields, ...objects];

const markerWidth = (siblings: readonly Typed[]): number =>
  siblings.reduce((widest, { Type }) => Math.max(widest, MARKERS[Type].length), 0);

/** The start of a line, up to `column`, with the marker at its end. */
const marker = ({ Type }: Typed, column: number): string =>
  ' '.repeat(Math.max(column - MARKERS[Type].length, 0)) + paint(Type, MARKERS[Type]);

const notes = ({ Annotations }: Pick<FieldDiff, 'Annotations'>): string =>
  aside((Annotations ?? []).map((note) => paint(note.replace(/^forces /, ''), printable(note))));

const aside = (parts: readonly string[]): string => (parts.length > 0 ? ` (${parts.join(', ')})` : '');

const paint = (kind: string, text: string): string => COLOURS[kind]?.(text) ?? text;
