import chalk from 'chalk';
import { sortBy } from '../base/collections.ts';
import { grid, indent, printable, widthOf } from '../render/layout.ts';
import { padded } from './cells.ts';
import { formatKey } from './keys.ts';
import { memoized } from './memoized.ts';
import type { Binding, Page } from './page.ts';
import { TextView } from './text-view.ts';
import type { View } from './views.ts';

const GAP = '  ';

const hintOf = ({ keys: [key = ''], label }: Binding): string => `${chalk.bold.cyan(formatKey(key))} ${label}`;

/** As many hints as fit on one line. That for the help is always among them, since it leads to the rest. */
export function hintLine(bindings: readonly Binding[], width: number): string {
  const isHelp = ({ keys }: Binding): boolean => keys.includes('?');
  const last = bindings.filter(isHelp).map(hintOf);
  const hints = bindings.filter((binding) => !binding.quiet && !isHelp(binding)).map(hintOf);
  const line = (): string => [...hints, ...last].join(GAP);
  while (hints.length > 0 && widthOf(line()) > width) hints.pop();
  return line();
}

type Entry = readonly [typed: string, meaning: string];

const FILTERS: readonly Entry[] = [
  ['/web !db', 'with web, without db'],
  ['/JobID == "web"', 'as for -filter'],
];

const blockOf = (title: string, entries: readonly Entry[]): string[] =>
  entries.length === 0
    ? []
    : [
        chalk.bold(title),
        ...indent(grid(entries.map(([typed, meaning]) => [chalk.cyan(typed), meaning || ' '])), 1).split('\n'),
        '',
      ];

/** Each block goes to the column that is shortest so far. */
function sideBySide(blocks: readonly (readonly string[])[], room: number): string {
  const width = Math.max(...blocks.flat().map(widthOf)) + GAP.length;
  const columns = Array.from({ length: Math.max(1, Math.floor((room + GAP.length) / width)) }, (): string[] => []);
  for (const block of blocks) sortBy(columns, ({ length }) => length)[0]?.push(...block);
  const height = Math.max(...columns.map(({ length }) => length));
  const lineAt = (at: number): string =>
    columns
      .map((column) => padded(column[at] ?? '', width))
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
    ...(['General', 'Move', 'Sort'] as const).map((group) => blockOf(group, keysOf(group))),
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
