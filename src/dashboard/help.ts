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

/** The keys by which one gets about, which a page's own may crowd out of the hints. */
const WAYS_AROUND = ['esc', '/', ':'];

/** As many hints as fit on one line. That for the help is always among them, since it leads to the rest. */
export function hintsFor(
  bindings: readonly Binding[],
  width: number,
): { readonly line: string; readonly crowdedOut: string } {
  const lineOf = (some: readonly Binding[]): string => some.map(hintOf).join(GAP);
  const help = bindings.filter(({ keys }) => keys.includes('?'));
  const all = bindings.filter((binding) => !binding.quiet && !help.includes(binding));
  const shown = [...all];
  while (shown.length > 0 && widthOf(lineOf([...shown, ...help])) > width) shown.pop();
  const crowdedOut = all.slice(shown.length).filter(({ keys: [key = ''] }) => WAYS_AROUND.includes(key));
  return { line: lineOf([...shown, ...help]), crowdedOut: lineOf(crowdedOut) };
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
