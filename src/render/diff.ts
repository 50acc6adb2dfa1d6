import chalk, { type ChalkInstance } from 'chalk';
import { sortBy } from '../base/collections.ts';
import type { DiffType, FieldDiff, JobDiff, ObjectDiff, TaskDiff, TaskGroupDiff } from '../jobspec/diff-types.ts';
import { printable } from './layout.ts';

export interface DiffView {
  /** Also spell out a job, group or task that is wholly new or wholly gone. */
  readonly verbose: boolean;
}

type Contents = Pick<ObjectDiff, 'Fields' | 'Objects'>;
type Typed = { readonly Type: DiffType };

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

/** A job's diff in Nomad's layout: within a block, markers end in one column and values start in another. */
export function formatJobDiff(job: JobDiff, view: DiffView): string {
  const contents = shownOf(job, view);
  const groups = job.TaskGroups ?? [];
  const width = markerWidth([...partsOf(contents), ...groups]);
  return [
    `${marker(job, 0)}${chalk.bold(`Job: ${quote(job.ID)}`)}`,
    ...contentLines(contents, 0, width),
    ...groups.flatMap((group, at) => [...(at > 0 ? [''] : []), ...groupLines(group, width, view)]),
  ].join('\n');
}

function groupLines(group: TaskGroupDiff, ownWidth: number, view: DiffView): string[] {
  const contents = shownOf(group, view);
  const tasks = group.Tasks ?? [];
  const margin = ownWidth - MARKERS[group.Type].length + STEP;
  const width = markerWidth([...partsOf(contents), ...tasks]);
  const updates = sortBy(Object.entries(group.Updates ?? {}), ([kind]) => kind)
    .filter(([, count]) => count > 0)
    .map(([kind, count]) => paint(kind, `${count} ${printable(kind)}`));
  return [
    `${marker(group, ownWidth)}${chalk.bold(`Task Group: ${quote(group.Name)}`)}${aside(updates)}`,
    ...contentLines(contents, margin, width),
    ...tasks.flatMap((task) => taskLines(task, margin + width, view)),
  ];
}

function taskLines(task: TaskDiff, column: number, view: DiffView): string[] {
  const title = `${marker(task, column)}${chalk.bold(`Task: ${quote(task.Name)}`)}${notes(task)}`;
  return [title, ...nestedLines(task, shownOf(task, view), column)];
}

function objectLines(object: ObjectDiff, column: number): string[] {
  const title = `${marker(object, column)}${printable(object.Name)} {`;
  return [title, ...nestedLines(object, object, column), `${' '.repeat(column)}}`];
}

/** What is inside `parent`, whose name starts at `column`: one step in from its marker. */
const nestedLines = (parent: Typed, contents: Contents, column: number): string[] =>
  contentLines(contents, column - MARKERS[parent.Type].length + STEP, markerWidth(partsOf(contents)));

function contentLines({ Fields, Objects }: Contents, margin: number, width: number): string[] {
  const fields = Fields ?? [];
  const longestName = fields.reduce((longest, { Name }) => Math.max(longest, Name.length), 0);
  const label = ({ Name }: FieldDiff): string => `${printable(Name)}:`.padEnd(longestName + 1);
  return [
    ...fields.map((field) => `${marker(field, margin + width)}${label(field)} ${change(field)}${notes(field)}`),
    ...(Objects ?? []).flatMap((object) => objectLines(object, margin + width)),
  ];
}

function change({ Type, Old, New }: FieldDiff): string {
  if (Type === 'Edited') return `${quote(Old)} => ${quote(New)}`;
  return quote(Type === 'Deleted' ? Old : New);
}

const shownOf = (part: Typed & Contents, { verbose }: DiffView): Contents =>
  verbose || part.Type === 'Edited' ? part : { Fields: null, Objects: null };

const partsOf = ({ Fields, Objects }: Contents): Typed[] => [...(Fields ?? []), ...(Objects ?? [])];

const markerWidth = (siblings: readonly Typed[]): number =>
  siblings.reduce((widest, { Type }) => Math.max(widest, MARKERS[Type].length), 0);

/** The start of a line, up to `column`, with the marker at its end. */
const marker = ({ Type }: Typed, column: number): string =>
  ' '.repeat(Math.max(column - MARKERS[Type].length, 0)) + paint(Type, MARKERS[Type]);

const notes = ({ Annotations }: Pick<FieldDiff, 'Annotations'>): string =>
  aside((Annotations ?? []).map((note) => paint(note.replace(/^forces /, ''), printable(note))));

const aside = (parts: readonly string[]): string => (parts.length > 0 ? ` (${parts.join(', ')})` : '');

const paint = (kind: string, text: string): string => COLOURS[kind]?.(text) ?? text;

/** JSON leaves the upper control characters as they are, and a terminal obeys some of them. */
const quote = (text: string): string =>
  JSON.stringify(text).replace(/\p{Cc}/gu, (control) => `\\u${control.charCodeAt(0).toString(16).padStart(4, '0')}`);
