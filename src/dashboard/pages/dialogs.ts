import chalk from 'chalk';
import { printable } from '../../base/words.ts';
import { padded } from '../cells.ts';
import { Cursor, movementBindings } from './cursor.ts';
import type { Page } from './page.ts';
import { TextView } from './text-view.ts';

export interface Confirmation {
  readonly question: string;
  /** Such as a diff or a dry run. It scrolls. */
  readonly details?: string;
}

export interface Choice<Value> {
  readonly question: string;
  readonly options: readonly { readonly label: string; readonly value: Value }[];
}

/** A dialog is a page in a box, over the foot of another. Only `y` agrees: Enter is pressed too easily. */
export function confirmDialog({ question, details }: Confirmation, answer: (agreed: boolean) => void): Page {
  const view = new TextView(details);
  return {
    title: question,
    bindings: () => [
      { keys: ['y', 'Y'], label: 'yes', run: () => answer(true) },
      { keys: ['n', 'N', 'esc', 'q'], label: 'no', run: () => answer(false) },
      ...view.scrollBindings(),
    ],
    draw: (room) => view.draw(room),
  };
}

export function choiceDialog<Value>({ question, options }: Choice<Value>, answer: (value?: Value) => void): Page {
  const cursor = new Cursor<(typeof options)[number]>((option) => String(options.indexOf(option)));
  let pageRows = options.length;
  return {
    title: question,
    bindings: () => [
      { keys: ['enter'], label: 'choose', run: () => answer(cursor.place(options, pageRows)?.value) },
      { keys: ['esc', 'q'], label: 'cancel', run: () => answer() },
      ...movementBindings((byRows) => cursor.place(options, pageRows, byRows), pageRows),
    ],
    draw({ columns, rows }) {
      pageRows = rows;
      const selected = cursor.place(options, rows);
      const lines = options.slice(cursor.top, cursor.top + rows).map((option) => {
        const label = printable(option.label);
        return option === selected ? chalk.inverse(padded(`› ${label}`, columns)) : `  ${label}`;
      });
      return { lines, status: options.length > rows ? `${cursor.index + 1}/${options.length}` : undefined };
    },
  };
}
