import chalk from 'chalk';
import { UserError } from '../../base/errors.ts';
import type { Nanos } from '../../base/time.ts';
import { formatError } from '../../render/text/error.ts';
import type { Session } from '../session.ts';
import type { Binding, Drawing, Page, Room } from './page.ts';
import { TextView } from './text-view.ts';

export interface TextSpec {
  readonly title: string;
  /** A `UserError` that it throws is shown in place of the text. */
  readonly load: (signal: AbortSignal) => string | Promise<string>;
  /** Loads it again this long after the last time, for as long as it is on the screen. */
  readonly refreshEvery?: Nanos;
  readonly bindings?: () => readonly Binding[];
}

/** A text to read: it scrolls, wraps and can be searched. */
export class TextPage implements Page {
  readonly title: string;
  readonly #session: Session;
  readonly #spec: TextSpec;
  readonly #view = new TextView(chalk.dim('Loading…'));
  readonly #closed = new AbortController();
  /** Undefined while it loads, or if it never will again. */
  #dueAt: Nanos | undefined;

  constructor(session: Session, spec: TextSpec) {
    this.title = spec.title;
    this.#session = session;
    this.#spec = spec;
    session.attempt(() => this.#load());
  }

  bindings(): Binding[] {
    const view = this.#view;
    const whileSeeking: Binding[] = [
      { keys: ['n'], label: 'next match', run: () => view.nextMatch(1) },
      { keys: ['N'], label: 'previous match', quiet: true, run: () => view.nextMatch(-1) },
      { keys: ['esc'], label: 'end search', run: () => view.seek('') },
    ];
    return [
      ...(view.sought ? whileSeeking : []),
      ...(this.#spec.bindings?.() ?? []),
      { keys: ['/'], label: 'search', run: () => this.#search() },
      { keys: ['w'], label: view.wraps ? 'unwrap' : 'wrap', run: () => (view.wraps = !view.wraps) },
      { keys: ['ctrl+r'], label: 'refresh', quiet: true, run: () => this.#load() },
      ...view.scrollBindings(),
    ];
  }

  draw(room: Room, now: Nanos): Drawing {
    if (this.#dueAt !== undefined && now >= this.#dueAt) this.#session.attempt(() => this.#load());
    return { ...this.#view.draw(room), redrawAt: this.#dueAt };
  }

  close(): void {
    this.#closed.abort();
  }

  async #search(): Promise<void> {
    const text = await this.#session.ask({ label: '/', onChange: (typed) => this.#view.seek(typed) });
    if (text === undefined) this.#view.seek('');
  }

  async #load(): Promise<void> {
    const { load, refreshEvery } = this.#spec;
    this.#dueAt = undefined;
    try {
      this.#view.show(await load(this.#closed.signal));
    } catch (error) {
      if (this.#closed.signal.aborted) return;
      if (!(error instanceof UserError)) throw error;
      this.#view.show(formatError(error));
    }
    this.#dueAt = refreshEvery && this.#session.clock.now() + refreshEvery;
  }
}
