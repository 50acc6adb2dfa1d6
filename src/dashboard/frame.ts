import chalk from 'chalk';
import { UserError } from '../base/errors.ts';
import { type Nanos, SECOND } from '../base/time.ts';
import { printable } from '../base/words.ts';
import { formatError } from '../render/error.ts';
import { widthOf } from '../render/layout.ts';
import { cut, folded, sliced } from './cells.ts';
import type { Controller } from './controller.ts';
import { countsLine, headline, staleLine } from './header.ts';
import { hintLine } from './help.ts';
import type { Page, Room } from './page.ts';
import { Prompt } from './prompt.ts';
import { unplacedLine } from './views/unplaced.ts';

/** Everything on the screen at one moment, from top to bottom. */
export interface Frame {
  readonly size: Room;
  readonly header: readonly string[];
  readonly body: readonly string[];
  readonly dialog: readonly string[] | undefined;
  readonly footer: readonly string[];
  readonly redrawAt: Nanos;
}

/** What a dialog's border and padding take. */
export const DIALOG_EDGE: Room = { columns: 4, rows: 2 };
const MAX_MESSAGE_ROWS = 6;

export function frameOf(controller: Controller, size: Room): Frame {
  const now = controller.clock.now();
  const snapshot = controller.model.snapshot();
  const [question] = controller.questions;
  const message = controller.message && now < controller.message.until ? controller.message : undefined;
  const notice = noticeLines((question instanceof Prompt && question.check()) || message?.content, size.columns);
  const header = [
    headline(controller.subject),
    countsLine(snapshot),
    staleLine(snapshot, now) || unplacedLine(snapshot),
  ];
  const room = { columns: size.columns, rows: Math.max(1, size.rows - header.length - 2) };
  const drawing = controller.pages.at(-1)?.draw(room, now) ?? { lines: [] };
  const dialog = question && !(question instanceof Prompt) ? dialogLines(question, room, now) : undefined;
  const covered = notice.length + (dialog ? dialog.length + DIALOG_EDGE.rows : 0);
  const keys =
    question instanceof Prompt ? promptLine(question, size.columns) : hintLine(controller.bindings(), size.columns);
  return {
    size,
    header: [...header, crumbsLine(controller.pages, drawing.status, size.columns)],
    body: Array.from({ length: room.rows - covered }, (_, at) => drawing.lines[at] ?? ''),
    dialog,
    footer: [...notice, keys],
    redrawAt: Math.min(
      drawing.redrawAt ?? Infinity,
      message?.until ?? Infinity,
      snapshot.stale ? now + SECOND : Infinity,
    ),
  };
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
  ];
}

function noticeLines(content: string | UserError | undefined, width: number): string[] {
  const text = content instanceof UserError ? formatError(content) : content;
  return (text?.split('\n') ?? []).flatMap((line) => folded(line, width)).slice(0, MAX_MESSAGE_ROWS);
}

function promptLine(prompt: Prompt, width: number): string {
  const { label } = prompt.question;
  const [completion = '', ...others] = prompt.after ? [] : prompt.completions;
  const [underCursor = ' ', ...rest] = prompt.after || completion.slice(prompt.text.length);
  const start = chalk.bold.cyan(label.length > 1 ? `${label} ` : label) + prompt.before;
  const end = prompt.after ? rest.join('') : chalk.dim([rest.join(''), ...others].join('  '));
  return sliced(start, Math.max(0, widthOf(start) - width + 2), Infinity) + chalk.inverse(underCursor) + end;
}
