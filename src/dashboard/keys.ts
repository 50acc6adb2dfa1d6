import type { Key } from 'ink';
import type { Row } from './model.ts';

/** What the person has chosen. The selection follows an allocation as rows move, and stays in place if it goes. */
export interface Cursor {
  readonly id: string | undefined;
  readonly index: number;
  /** The first row in view. */
  readonly top: number;
}

export interface Actions {
  readonly pageRows: number;
  move(byRows: number): void;
  toggleEnded(): void;
  quit(): void;
}

export interface Binding {
  /** Characters, or Ink's names for other keys. */
  readonly keys: readonly string[];
  /** Its key and meaning in the help line. Of two opposites, the first speaks for both. */
  readonly help?: readonly [string, string];
  readonly run: (actions: Actions) => void;
}

/** Drives both the input and the help line. */
export const BINDINGS: readonly Binding[] = [
  { keys: ['upArrow', 'k'], help: ['↑↓', 'select'], run: ({ move }) => move(-1) },
  { keys: ['downArrow', 'j'], run: ({ move }) => move(1) },
  { keys: ['pageUp'], help: ['PgUp PgDn', 'page'], run: ({ move, pageRows }) => move(-pageRows) },
  { keys: ['pageDown'], run: ({ move, pageRows }) => move(pageRows) },
  { keys: ['home', 'g'], help: ['g G', 'first, last'], run: ({ move }) => move(-Infinity) },
  { keys: ['end', 'G'], run: ({ move }) => move(Infinity) },
  { keys: ['a'], help: ['a', 'all or live'], run: ({ toggleEnded }) => toggleEnded() },
  { keys: ['q'], help: ['q', 'quit'], run: ({ quit }) => quit() },
];

/** Characters that are typed quickly arrive together, so one input can mean several bindings. */
export function bindingsFor(input: string, key: Key): Binding[] {
  if (key.ctrl || key.meta) return [];
  const named = Object.entries(key).flatMap(([name, isPressed]) => (isPressed === true ? [name] : []));
  return [...named, ...input].flatMap((pressed) => BINDINGS.filter(({ keys }) => keys.includes(pressed)));
}

const clamp = (value: number, least: number, most: number): number => Math.max(least, Math.min(value, most));

/** Where the cursor is among these rows after a move, scrolled no more than it takes to be in view. */
export function placed(cursor: Cursor, rows: readonly Row[], pageRows: number, byRows = 0): Cursor {
  const found = rows.findIndex(({ allocation }) => allocation.ID === cursor.id);
  const index = clamp((found === -1 ? cursor.index : found) + byRows, 0, rows.length - 1);
  const top = clamp(clamp(cursor.top, index - pageRows + 1, index), 0, rows.length - pageRows);
  return { id: rows[index]?.allocation.ID, index, top };
}
