import chalk from 'chalk';
import { MILLISECOND, type Nanos } from '../../base/time.ts';
import { printable } from '../../base/words.ts';
import { readJobLogs } from '../../client/logs/job-logs.ts';
import type { LogStream } from '../../model/allocations/logs.ts';
import { LogPrefixes, MARKS } from '../../render/allocations/job-logs.ts';
import { cut, folded, padded, shortened } from '../cells.ts';
import { movementBindings } from '../pages/cursor.ts';
import type { Binding, Drawing, Page, Room } from '../pages/page.ts';
import type { Session } from '../session.ts';
import { awaitedTasks, whyNoTasks } from './absence.ts';
import type { Origin } from './buffer.ts';
import { LogFeed } from './feed.ts';
import { markedPart } from './line-text.ts';
import { LogSearch } from './search.ts';
import { type LogTarget, nameOf, scopeOf, taskOf } from './target.ts';
import type { LogRow } from './window.ts';

/** Of each stream, when the page opens. */
const TAIL_LINES = 1000;
/** New lines are gathered this long before they are drawn, so that drawing leaves time to read a flood. */
const FRAME: Nanos = 80 * MILLISECOND;
const SIDEWAYS_STEP = 16;
/** Of the width, the most that the names of tasks may take. */
const LABEL_SHARE = 0.4;

/** `l`, for any view whose row has logs. */
export const logBindings = (session: Session, target: LogTarget): Binding[] => [
  { keys: ['l'], label: 'logs', run: () => session.open(new LogPage(session, target)) },
];

export class LogPage implements Page {
  readonly title: string;
  readonly #session: Session;
  readonly #target: LogTarget;
  readonly #prefixes: LogPrefixes;
  #feed: LogFeed;
  #search: LogSearch | undefined;
  #onlyStream: LogStream | undefined;
  #showsLabels = true;
  #cancelFrame: (() => void) | undefined;

  constructor(session: Session, target: LogTarget) {
    this.title = `logs of ${nameOf(target)}`;
    this.#session = session;
    this.#target = target;
    this.#prefixes = new LogPrefixes('allocation' in target ? ({ task }) => printable(task) : undefined);
    this.#feed = this.#startFeed();
  }

  bindings(): Binding[] {
    const { window } = this.#feed;
    const isPaused = window.pausedLine !== undefined;
    const nextStream = this.#onlyStream === undefined ? 'stderr' : this.#onlyStream === 'stderr' ? 'stdout' : undefined;
    const whileSeeking: Binding[] = [
      { keys: ['n'], label: 'next', run: () => this.#goToMatch(1) },
      { keys: ['N'], label: 'previous', run: () => this.#goToMatch(-1) },
      { keys: ['esc'], label: 'end search', run: () => (this.#search = undefined) },
    ];
    const sideways: Binding[] = [
      { keys: ['right'], label: 'right', run: () => window.shift(SIDEWAYS_STEP) },
      { keys: ['left'], label: 'left', quiet: true, run: () => window.shift(-SIDEWAYS_STEP) },
    ];
    return [
      ...(this.#search ? whileSeeking : []),
      { keys: ['/'], label: 'search', run: () => this.#ask() },
      { keys: ['f'], label: isPaused ? 'follow' : 'pause', run: () => (isPaused ? window.follow() : window.pause()) },
      { keys: ['w'], label: window.wraps ? 'unwrap' : 'wrap', run: () => (window.wraps = !window.wraps) },
      ...(window.wraps ? [] : sideways),
      { keys: ['o'], label: nextStream ?? 'both streams', run: () => this.#readAgain(nextStream) },
      { keys: ['t'], label: 'task names', quiet: true, run: () => (this.#showsLabels = !this.#showsLabels) },
      { keys: ['ctrl+r'], label: 'read again', quiet: true, run: () => this.#readAgain(this.#onlyStream) },
      ...movementBindings((byRows) => window.scroll(byRows), window.room.rows),
    ];
  }

  draw({ columns, rows }: Room): Drawing {
    const { window, buffer, tasks = [] } = this.#feed;
    const hasLabels = this.#showsLabels && (tasks.length > 1 || !('allocation' in this.#target));
    const labelWidth = hasLabels ? Math.min(this.#prefixes.width, Math.floor(columns * LABEL_SHARE)) : 0;
    const isEmpty = buffer.end === 0;
    const absences = this.#absences(isEmpty)
      .slice(0, rows)
      .flatMap((text) => folded(text, columns))
      .slice(0, isEmpty ? rows : Math.floor(rows / 4));
    window.room = { columns: Math.max(1, columns - (labelWidth && labelWidth + 1) - 2), rows: rows - absences.length };
    this.#feed.makeRoom();
    const shown = window.rows();
    return {
      lines: [...shown.map((row) => this.#drawRow(row, labelWidth)), ...absences],
      status: this.#status(shown.at(-1)),
    };
  }

  close(): void {
    this.#cancelFrame?.();
    this.#feed.close();
  }

  #startFeed(): LogFeed {
    const feed = new LogFeed(this.#prefixes);
    const streams = this.#onlyStream && [this.#onlyStream];
    // Whoever follows wants the present, and whoever has paused wants every line.
    const skipTo = (): number | undefined => (feed.window.pausedLine === undefined ? TAIL_LINES : undefined);
    const options = { follow: true, tailLines: TAIL_LINES, skipTo, task: taskOf(this.#target), streams };
    const read = (signal: AbortSignal) => readJobLogs(this.#session.api, scopeOf(this.#target), { ...options, signal });
    this.#session.attempt(() => feed.run(read, () => this.#redrawSoon()));
    return feed;
  }

  /** The buffer is not merely filtered, since a loud stream would have pushed the quiet one out of it. */
  #readAgain(onlyStream: LogStream | undefined): void {
    const { wraps } = this.#feed.window;
    this.#onlyStream = onlyStream;
    this.#feed.close();
    this.#feed = this.#startFeed();
    this.#feed.window.wraps = wraps;
    this.#search &&= new LogSearch(this.#feed.buffer, this.#search.text);
  }

  #redrawSoon(): void {
    this.#cancelFrame ??= this.#session.clock.at(this.#session.clock.now() + FRAME, () => {
      this.#cancelFrame = undefined;
      this.#session.redraw();
    });
  }

  /** The search goes back from the foot of the screen, since the latest match is the likeliest to be wanted. */
  async #ask(): Promise<void> {
    const { window, buffer } = this.#feed;
    const wasFollowing = window.pausedLine === undefined;
    const from = (window.rows().at(-1)?.number ?? 0) + 1;
    const seek = (text: string): void => {
      this.#search = text ? new LogSearch(buffer, text) : undefined;
      const found = this.#search?.next(-1, wasFollowing ? buffer.end : from);
      if (found) window.reveal(found.number, found.span);
      else if (wasFollowing) window.follow();
    };
    if (!(await this.#session.ask({ label: '/', onChange: seek }))) seek('');
  }

  #goToMatch(direction: 1 | -1): void {
    const { window, buffer } = this.#feed;
    const found = this.#search?.next(direction, this.#search.current ?? buffer.end);
    if (found) window.reveal(found.number, found.span);
  }

  #drawRow({ line: { origin, text }, number, span }: LogRow, labelWidth: number): string {
    const isContinued = this.#feed.window.wraps && span[0] > 0;
    const part = markedPart(text, span, this.#search?.pattern);
    const mark = number === this.#search?.current ? chalk.bold('>') : markOf(origin, labelWidth > 0);
    const label = isContinued ? '' : shortened(this.#prefixes.aligned(origin.label), labelWidth);
    const prefix = labelWidth > 0 ? chalk[origin.colour](padded(label, labelWidth + 1)) : '';
    return `${prefix}${mark} ${origin.kind === 'notice' ? chalk.dim(part) : part}`;
  }

  /** Why there is nothing to read, from some tasks or from all. */
  #absences(isEmpty: boolean): string[] {
    const { tasks } = this.#feed;
    if (!tasks) return isEmpty ? [chalk.dim('Loading…')] : [];
    const awaited = awaitedTasks(tasks, this.#prefixes);
    if (!isEmpty) return awaited;
    if (tasks.length === 0) return whyNoTasks(this.#session, this.#target);
    const silence = `Nothing has been written${this.#onlyStream ? ` to ${this.#onlyStream}` : ''} yet.`;
    return awaited.length < tasks.length ? [chalk.dim(silence), ...awaited] : awaited;
  }

  #status(last: LogRow | undefined): string {
    const { window, buffer, hasEnded, hasSkipped } = this.#feed;
    const below = buffer.end - 1 - (last?.number ?? -1);
    const paused = below > 0 ? `paused, ${below}${buffer.isOverfull ? '+' : ''} below` : 'paused';
    return [
      this.#search && `/${cut(printable(this.#search.text), 12)} ${this.#search.progress}`,
      this.#onlyStream,
      !window.wraps && window.left > 0 && `column ${window.left + 1}`,
      hasSkipped && 'with gaps',
      window.pausedLine !== undefined ? paused : hasEnded ? 'ended' : 'following',
    ]
      .filter(Boolean)
      .join(' · ');
  }
}

function markOf({ kind, colour }: Origin, hasLabel: boolean): string {
  if (kind === 'stderr') return chalk.red(MARKS.stderr);
  return hasLabel || kind === 'notice' ? chalk[colour](MARKS[kind]) : ' ';
}
