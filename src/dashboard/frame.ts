import chalk from 'chalk';
import { UserError } from '../base/errors.ts';
import { type Nanos, SECOND } from '../base/time.ts';
import { printable } from '../base/words.ts';
import { formatError } from '../render/text/error.ts';
import { widthOf } from '../render/text/layout.ts';
import { cut, folded, sliced } from './cells.ts';
import type { Controller } from './controller.ts';
import { briefHeader, headerLines } from './header.ts';
import type { Binding, Page, Room } from './pages/page.ts';
import { Prompt } from './pages/prompt.ts';
import { formatKey } from './terminal/keys.ts';

export interface DialogText {
  readonly lines: readonly string[];
}

export interface Hints {
  readonly keys: readonly { readonly typed: string; readonly label: string }[];
  readonly rows: number;
}

/** Everything on the screen at one moment, from top to bottom. */
export interface Frame {
  readonly size: Room;
  readonly header: readonly string[];
  readonly body: readonly string[];
  readonly dialog?: DialogText;
  /** A message, and what is being typed. */
  readonly footer: readonly string[];
  readonly hints?: Hints;
  /** Its column in the last line, while something is typed there. */
  readonly cursor?: number;
  readonly redrawAt: Nanos;
}

/** What a dialog's border and padding take. */
export const DIALOG_EDGE: Room = { columns: 4, rows: 2 };
const SMALLEST: Room = { columns: 40, rows: 10 };
/** With fewer rows, the header and the hints are a single line each. */
const ROWS_FOR_HEADER = 16;
/** The keys of any page fit in one line of this length. */
const COLUMNS_FOR_HINTS = 180;

export const isTooSmall = ({ columns, rows }: Room): boolean => columns < SMALLEST.columns || rows < SMALLEST.rows;

export function frameOf(controller: Controller, size: Room): Frame {
  if (isTooSmall(size)) return tooSmall(size);
  const { heading, pages, clock } = controller;
  const now = clock.now();
  const [question] = controller.questions;
  const prompt = question instanceof Prompt ? question : undefined;
  const message = controller.message && now < controller.message.until ? controller.message : undefined;
  const notice = noticeLines(prompt?.check() ?? message?.content, size);

  const header = size.rows >= ROWS_FOR_HEADER ? headerLines(heading, size.columns, now) : [briefHeader(heading, now)];
  const page = pages.at(-1);
  const hintRows = page?.hasManyKeys && size.rows >= ROWS_FOR_HEADER && size.columns < COLUMNS_FOR_HINTS ? 2 : 1;
  const room = { columns: size.columns, rows: size.rows - header.length - 1 - hintRows };
  const drawing = page?.draw(room, now) ?? { lines: [] };
  // A question takes one line at the foot, and the page stays as it is behind it.
  const uncovered = room.rows - notice.length + (question ? hintRows - 1 : 0);
  const dialog =
    question && !(question instanceof Prompt) ? dialogLines(question, { ...room, rows: uncovered }, now) : undefined;
  const bodyRows = uncovered - (dialog ? dialog.length + DIALOG_EDGE.rows : 0);
  const typing = prompt && promptLine(prompt, size.columns);
  return {
    size,
    header: [...header, crumbsLine(pages, drawing.status, size.columns)],
    body: Array.from({ length: bodyRows }, (_, at) => drawing.lines[at] ?? ''),
    dialog: dialog && { lines: dialog },
    footer: typing ? [...notice, typing.line] : notice,
    hints: typing ? undefined : { keys: hintsOf(controller.bindings()), rows: question ? 1 : hintRows },
    cursor: typing?.cursor,
    redrawAt: Math.min(
      drawing.redrawAt ?? Infinity,
      message?.until ?? Infinity,
      heading.snapshot.stale ? now + SECOND : Infinity,
    ),
  };
}

const hintsOf = (bindings: readonly Binding[]): Hints['keys'] =>
  bindings.flatMap(({ keys: [key = ''], label, quiet }) => (quiet ? [] : { typed: formatKey(key), label }));

function tooSmall(size: Room): Frame {
  const text = `The terminal is too small. It takes ${SMALLEST.columns}x${SMALLEST.rows}. q quits.`;
  return { size, header: [], body: folded(text, size.columns), footer: [], redrawAt: Infinity };
}

function crumbsLine(pages: readonly Page[], status: string | undefined, width: number): string {
  const right = status ? ` ${cut(status, Math.floor(width / 2))} ` : '';
  const titles = pages.map(({ title }) => printable(title));
  const trail = [...titles.slice(0, -1), chalk.bold(titles.at(-1))].join(' › ');
  const excess = widthOf(trail) - (width - widthOf(right) - 7);
  const left = ` ${excess > 0 ? `…${sliced(trail, excess + 1, Infinity)}` : trail} `;
  const rule = (length: number): string => chalk.dim('─'.repeat(Math.max(0, length)));
  return rule(2) + left + rule(width - widthOf(left + right) - 4) + right + rule(2);
}

function dialogLines(dialog: Page, room: Room, now: Nanos): string[] {
  const columns = room.columns - DIALOG_EDGE.columns;
  const question = folded(chalk.bold(printable(dialog.title)), columns);
  const rows = Math.max(1, room.rows - DIALOG_EDGE.rows - question.length - 2);
  const { lines, status } = dialog.draw({ columns, rows }, now);
  return [
    ...question,
    ...(lines.length > 0 ? ['', ...lines] : []),
    ...(status ? [chalk.dim(`${status} · ↑↓ scroll`)] : []),
  ].slice(0, room.rows - DIALOG_EDGE.rows);
}

function noticeLines(content: string | UserError | undefined, { columns, rows }: Room): string[] {
  const text = content instanceof UserError ? formatError(content) : content;
  return (text?.split('\n') ?? []).flatMap((line) => folded(line, columns)).slice(0, Math.floor(rows / 4));
}

function promptLine(prompt: Prompt, width: number): { readonly line: string; readonly cursor: number } {
  const { label } = prompt.question;
  const [completion = '', ...others] = prompt.after ? [] : prompt.completions;
  const typed = chalk.bold.cyan(label.length > 1 ? `${label} ` : label) + prompt.before;
  const start = sliced(typed, Math.max(0, widthOf(typed) - width + 2), Infinity);
  const offer = [completion.slice(prompt.text.length), ...others].join('  ');
  return { line: start + prompt.after + chalk.dim(offer), cursor: widthOf(start) };
}
