import chalk from 'chalk';
import { grid, indent, paragraphs, section, widthOf } from '../render/layout.ts';
import { formatKey } from './keys.ts';
import type { Binding } from './page.ts';
import type { View } from './views.ts';

const HINT_GAP = '  ';

const hintOf = ({ keys: [key = ''], label }: Binding): string => `${chalk.bold.cyan(formatKey(key))} ${label}`;

/** As many hints as fit on one line. That for the help is always among them, since it leads to the rest. */
export function hintLine(bindings: readonly Binding[], width: number): string {
  const isHelp = ({ keys }: Binding): boolean => keys.includes('?');
  const last = bindings.filter(isHelp).map(hintOf);
  const hints = bindings.filter((binding) => !binding.quiet && !isHelp(binding)).map(hintOf);
  const line = (): string => [...hints, ...last].join(HINT_GAP);
  while (hints.length > 0 && widthOf(line()) > width) hints.pop();
  return line();
}

const keyTable = (bindings: readonly Binding[]): string =>
  indent(grid(bindings.map(({ keys, label }) => [chalk.cyan(keys.map(formatKey).join(' ')), label])));

export const helpText = (bindings: readonly Binding[], views: readonly View[]): string =>
  paragraphs(
    section('Keys', keyTable(bindings)),
    section(
      'Views',
      indent(grid(views.map(({ name, shortNames }) => [chalk.cyan(`:${name}`), shortNames.join(', ') || ' ']))),
    ),
    section(
      'Filters',
      indent(
        grid([
          [chalk.cyan('/web !canary'), 'rows that show "web", and not "canary"'],
          [chalk.cyan('/JobID == "web"'), 'an expression, as for -filter'],
        ]),
      ),
    ),
  );
