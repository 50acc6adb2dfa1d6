import chalk from 'chalk';
import { sumBy } from '../base/collections.ts';
import { MINUTE, type Nanos } from '../base/time.ts';
import { hasEnded, isLive, isWanted } from '../model/allocation.ts';
import { shortId } from '../model/record.ts';
import { isStuck } from '../model/stuck.ts';
import { isRestarting } from '../model/task-state.ts';
import { healthOf } from '../render/allocation-status.ts';
import { describeConcern, findingsIn } from '../render/health.ts';
import { type Column, printable, widthOf } from '../render/layout.ts';
import { formatStatus } from '../render/status.ts';
import { describeHoldUp, shownStatus } from '../render/stuck.ts';
import { describeEvent, tellingEventOf } from '../render/task-events.ts';
import { formatAge } from '../render/units.ts';
import type { Row } from './model.ts';

export interface SizedColumn extends Column<Row> {
  readonly width: number;
  readonly paint?: (text: string, row: Row) => string;
}

const GAP = '  ';
const NARROWEST_NAME = 12;
const WIDEST_NAMESPACE = 16;
const WIDEST_NODE = 16;
const NARROWEST_EVENT = 20;

const nameOf = ({ allocation }: Row): string => printable(allocation.Name);
const namespaceOf = ({ allocation }: Row): string => allocation.Namespace;
const nodeOf = ({ allocation }: Row): string => printable(allocation.NodeName);

const statusOf = ({ allocation }: Row): string =>
  isWanted(allocation) || hasEnded(allocation) || isStuck(allocation) ? shownStatus(allocation) : 'stopping';

function healthCell({ allocation }: Row): string {
  if (allocation.Health) return allocation.Health.Status;
  const health = healthOf(allocation.DeploymentStatus);
  // Nomad has only a deployment's verdict. It says nothing of an allocation that has stopped since.
  return health === 'unset' || (health === 'healthy' && !isLive(allocation)) ? '-' : health;
}

function eventCell({ allocation }: Row): string {
  const [concern] = findingsIn(allocation.Health);
  if (concern && !Object.values(allocation.TaskStates ?? {}).some(isRestarting)) return describeConcern(concern);
  const last = tellingEventOf(allocation.TaskStates);
  return describeHoldUp(allocation) ?? (last ? describeEvent(last.event) : '-');
}

/** Seconds count for the first minute only, so that a quiet cluster is a still picture. */
const coarseAge = (age: Nanos): string => formatAge(age < MINUTE ? age : age - (age % MINUTE));

export interface Widths {
  readonly name: number;
  readonly node: number;
  /** Zero leaves the column out. */
  readonly namespace: number;
}

/** Of all rows and not just those in view, so that the columns stay put while scrolling. */
export const widthsOf = (rows: readonly Row[], withNamespace = false): Widths => ({
  name: rows.reduce((widest, row) => Math.max(widest, widthOf(nameOf(row))), 'NAME'.length),
  node: rows.reduce((widest, row) => Math.max(widest, widthOf(nodeOf(row))), 'NODE'.length),
  namespace: withNamespace
    ? rows.reduce((widest, row) => Math.max(widest, namespaceOf(row).length), 'NAMESPACE'.length)
    : 0,
});

/** The name gives way when there is too little room, and the last event takes what is spare. */
export function allocationColumns(widths: Widths, room: number, now: Nanos): SizedColumn[] {
  const fixed: SizedColumn[] = [
    ...(widths.namespace
      ? [{ title: 'NAMESPACE', width: Math.min(widths.namespace, WIDEST_NAMESPACE), cell: namespaceOf }]
      : []),
    { title: 'ID', width: 8, cell: ({ allocation }) => shortId(allocation.ID) },
    { title: 'NODE', width: Math.min(widths.node, WIDEST_NODE, Math.max(4, Math.floor(room / 8))), cell: nodeOf },
    { title: 'STATUS', width: 8, cell: statusOf, paint: formatStatus },
    { title: 'HEALTH', width: 9, cell: healthCell, paint: formatStatus },
    {
      title: 'RESTARTS',
      width: 8,
      cell: ({ allocation }) => sumBy(Object.values(allocation.TaskStates ?? {}), (task) => task.Restarts),
    },
    { title: 'AGE', width: 6, cell: ({ allocation }) => coarseAge(now - allocation.CreateTime) },
  ];
  const left = room - sumBy(fixed, ({ width }) => width + GAP.length);
  const name: SizedColumn = {
    title: 'NAME',
    width: Math.min(widths.name, Math.max(left, NARROWEST_NAME)),
    cell: nameOf,
    paint: (text, { standing }) => (standing === 'failing' ? chalk.red(text) : text),
  };
  const spare = left - name.width - GAP.length;
  return [
    name,
    ...fixed,
    ...(spare >= NARROWEST_EVENT ? [{ title: 'LAST EVENT', width: spare, cell: eventCell }] : []),
  ];
}

export const titleLine = (columns: readonly SizedColumn[]): string =>
  columns.map(({ title, width }) => title.padEnd(width)).join(GAP);

export const rowLine = (row: Row, columns: readonly SizedColumn[], { plain = false } = {}): string =>
  columns
    .map(({ cell, width, paint }) => {
      const text = shortened(String(cell(row)), width);
      return (paint && !plain ? paint(text, row) : text) + ' '.repeat(width - widthOf(text));
    })
    .join(GAP);

/** Cuts out the middle, since names differ most at their ends. */
export function shortened(text: string, width: number): string {
  if (widthOf(text) <= width) return text;
  const characters = [...text];
  const tail = within(characters.toReversed(), Math.floor((width - 1) / 3))
    .reverse()
    .join('');
  return `${within(characters, width - 1 - widthOf(tail)).join('')}…${tail}`;
}

function within(characters: readonly string[], width: number): string[] {
  let left = width;
  const firstOut = characters.findIndex((character) => {
    left -= widthOf(character);
    return left < 0;
  });
  return characters.slice(0, firstOut === -1 ? undefined : firstOut);
}
