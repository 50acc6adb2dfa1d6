import chalk from 'chalk';
import { sumBy } from '../../base/collections.ts';
import { grid, indent, printable, widthOf } from '../../render/text/layout.ts';
import { padded } from '../cells.ts';
import { memoized } from '../memoized.ts';
import { formatKey } from '../terminal/keys.ts';
import type { View } from '../views.ts';
import type { Binding, Page } from './page.ts';
import { TextView } from './text-view.ts';

const GAP = '  ';

type Entry = readonly [typed: string, meaning: string];

const FILTERS: readonly Entry[] = [
  ['/web !db', 'web, but no db'],
  ['/JobID == "web"', 'as in -filter'],
];

const blockOf = (title: string, entries: readonly Entry[]): string[] =>
  entries.length === 0
    ? []
    : [
        chalk.bold(title),
        ...indent(grid(entries.map(([typed, meaning]) => [chalk.cyan(typed), meaning || ' '])), 1).split('\n'),
        '',
      ];

/** In their order, in columns of about the same height. */
function inColumns(blocks: readonly (readonly string[])[], count: number): string[][] {
  const columns = Array.from({ length: count }, (): string[] => []);
  const height = blocks.flat().length / count;
  let before = 0;
  for (const block of blocks) {
    columns[Math.floor((before + block.length / 2) / height)]?.push(...block);
    before += block.length;
  }
  return columns.filter(({ length }) => length > 0);
}

const widthOfColumn = (lines: readonly string[]): number => Math.max(0, ...lines.map(widthOf)) + GAP.length;

/** In as many columns as there is room for. */
function sideBySide(blocks: readonly (readonly string[])[], room: number): string {
  const columns =
    blocks
      .map((_, at) => inColumns(blocks, at + 1))
      .findLast((each) => sumBy(each, widthOfColumn) <= room + GAP.length) ?? inColumns(blocks, 1);
  const height = Math.max(...columns.map(({ length }) => length));
  const lineAt = (at: number): string =>
    columns
      .map((column) => padded(column[at] ?? '', widthOfColumn(column)))
      .join('')
      .trimEnd();
  return Array.from({ length: height - 1 }, (_, at) => lineAt(at)).join('\n');
}

/** Lists the keys that worked on the page from which it was opened. */
export function helpPage(from: Page, bindings: readonly Binding[], views: readonly View[]): Page {
  const keysOf = (group: Binding['group']): Entry[] =>
    bindings
      .filter((binding) => binding.group === group)
      .map(({ keys, label }) => [keys.map(formatKey).join(' '), label]);
  const blocks = [
    blockOf(printable(from.title).slice(0, 30), keysOf(undefined)),
    ...(['Sort', 'General', 'Move'] as const).map((group) => blockOf(group, keysOf(group))),
    blockOf(
      'Views',
      views.map(({ name, shortNames }) => [`:${name}`, shortNames.join(' ')]),
    ),
    blockOf('Filters', FILTERS),
  ];
  const view = new TextView();
  const layOut = memoized((width: number) => view.show(sideBySide(blocks, width)));
  return {
    title: 'help',
    bindings: () => view.scrollBindings(),
    draw(room) {
      layOut(room.columns);
      return view.draw(room);
    },
  };
}
