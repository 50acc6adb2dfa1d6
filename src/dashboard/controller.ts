import type { Clock } from '../base/clock.ts';
import { UserError } from '../base/errors.ts';
import { type Nanos, SECOND } from '../base/time.ts';
import { type Api, route } from '../client/api.ts';
import { type Listing, listCluster } from '../client/events.ts';
import type { Suggest } from '../render/shell.ts';
import { type Choice, type Confirmation, choiceDialog, confirmDialog } from './dialogs.ts';
import { feed } from './feed.ts';
import { findView, viewNames } from './find-view.ts';
import { helpText } from './help.ts';
import type { Input } from './keys.ts';
import { ClusterModel } from './model.ts';
import type { Binding, Page } from './page.ts';
import { Prompt, type Question } from './prompt.ts';
import type { Session, Subject } from './session.ts';
import { Statistics } from './statistics.ts';
import { TextPage } from './text-page.ts';
import { unplacedBindings } from './views/unplaced.ts';
import { VIEWS, type View } from './views.ts';

export interface Setting {
  readonly api: Api;
  readonly first: Listing;
  readonly subject: Subject;
  readonly clock: Clock;
  readonly view?: View;
  readonly isReadOnly?: boolean;
}

/** What the controller needs of the screen. */
export interface Host {
  redraw(): void;
  lendTerminal: Session['lendTerminal'];
  suspend(): void;
  /** With the bug that ended it, if one did. */
  quit(bug?: unknown): void;
}

const MESSAGE_LASTS = 5 * SECOND;

/** The state of the dashboard, and what each key does to it. It draws nothing. */
export class Controller implements Session {
  api: Api;
  readonly model: ClusterModel;
  readonly statistics: Statistics;
  readonly subject: Subject;
  readonly clock: Clock;
  readonly isReadOnly: boolean;
  readonly pages: Page[] = [];
  /** The first is on the screen, and the others wait their turn. */
  readonly questions: (Page | Prompt)[] = [];
  message: { readonly content: string | UserError; readonly until: Nanos } | undefined;
  readonly #host: Host;
  readonly #ended = new AbortController();
  #feeding = new AbortController();
  #view: View;

  constructor({ api, first, subject, clock, view = VIEWS[0], isReadOnly = false }: Setting, host: Host) {
    this.api = api;
    this.subject = subject;
    this.clock = clock;
    this.isReadOnly = isReadOnly;
    this.#host = host;
    this.#view = view;
    this.model = new ClusterModel(first.lists);
    this.model.subscribe(() => this.redraw());
    this.statistics = new Statistics(
      ({ ID, Namespace }) =>
        this.api.get(route`/v1/client/allocation/${ID}/stats`, { namespace: Namespace }, this.signal),
      clock,
      () => this.redraw(),
    );
    this.#follow(first);
    this.#show(view);
  }

  get signal(): AbortSignal {
    return this.#ended.signal;
  }

  get suggest(): Suggest {
    return this.subject.suggestFor({ Namespace: this.api.spansNamespaces ? '' : (this.api.scope.namespace ?? '') });
  }

  /** The keys that work now, each in one binding only. */
  bindings(): Binding[] {
    const [question] = this.questions;
    if (question instanceof Prompt) return [];
    const offered = question
      ? question.bindings()
      : [...(this.pages.at(-1)?.bindings() ?? []), ...this.#generalBindings()];
    const taken = new Set<string>();
    return [...offered, ...this.#terminalBindings()].flatMap((binding) => {
      if (binding.changes && this.isReadOnly) return [];
      const keys = binding.keys.filter((key) => !taken.has(key) && taken.add(key));
      return keys.length > 0 ? [{ ...binding, keys }] : [];
    });
  }

  take(input: Input): void {
    if (this.message?.content instanceof UserError) this.message = undefined;
    const [question] = this.questions;
    if (question instanceof Prompt) this.attempt(() => question.take(input));
    else if ('key' in input)
      this.attempt(() =>
        this.bindings()
          .find(({ keys }) => keys.includes(input.key))
          ?.run(),
      );
    this.redraw();
  }

  open(page: Page): void {
    this.pages.push(page);
    this.redraw();
  }

  replace(page: Page): void {
    this.pages.pop()?.close?.();
    this.open(page);
  }

  back(): void {
    if (this.pages.length > 1) this.pages.pop()?.close?.();
    this.redraw();
  }

  async switchNamespace(namespace: string): Promise<void> {
    const api = this.api.within(namespace);
    const first = await listCluster(api, this.signal);
    this.api = api;
    this.model.apply({ kind: 'listed', lists: first.lists }, this.clock.now());
    this.#follow(first);
    this.#show(this.#view.name === 'namespaces' ? VIEWS[0] : this.#view);
  }

  redraw(): void {
    this.#host.redraw();
  }

  say(content: string | UserError): void {
    this.message = { content, until: content instanceof UserError ? Infinity : this.clock.now() + MESSAGE_LASTS };
    this.redraw();
  }

  async attempt(work: () => unknown): Promise<void> {
    try {
      await work();
      this.redraw();
    } catch (error) {
      if (error instanceof UserError) this.say(error);
      else if (!(error instanceof Error && error.name === 'AbortError')) this.#host.quit(error);
    }
  }

  confirm(confirmation: Confirmation): Promise<boolean> {
    return this.#pose((answer) => confirmDialog(confirmation, answer));
  }

  ask(question: Question): Promise<string | undefined> {
    return this.#pose((answer) => new Prompt(question, answer));
  }

  choose<Value>(choice: Choice<Value>): Promise<Value | undefined> {
    return this.#pose((answer) => choiceDialog(choice, answer));
  }

  lendTerminal<Result>(borrower: () => Promise<Result>): Promise<Result> {
    return this.#host.lendTerminal(borrower);
  }

  close(): void {
    this.#ended.abort();
    this.#feeding.abort();
    this.#closePages();
  }

  #pose<Answer>(make: (answer: (value: Answer) => void) => Page | Prompt): Promise<Answer> {
    return new Promise((resolve) => {
      this.questions.push(
        make((value) => {
          this.questions.shift();
          resolve(value);
        }),
      );
      this.redraw();
    });
  }

  #follow(first: Listing): void {
    this.#feeding.abort();
    this.#feeding = new AbortController();
    this.attempt(() => feed(this.model, this.api, first, this.clock, this.#feeding.signal));
  }

  #show(view: View): void {
    this.#view = view;
    this.#closePages();
    this.open(view.open(this));
  }

  #closePages(): void {
    for (const page of this.pages.splice(0).reverse()) page.close?.();
  }

  #generalBindings(): Binding[] {
    return [
      ...(this.pages.length > 1 ? [{ keys: ['esc'], label: 'back', run: () => this.back() }] : []),
      ...unplacedBindings(this),
      { keys: [':'], label: 'view', run: () => this.#askForView() },
      { keys: ['?'], label: 'help', run: () => this.#help() },
      { keys: ['q'], label: 'quit', run: () => this.#host.quit() },
    ];
  }

  #terminalBindings(): Binding[] {
    return [
      { keys: ['ctrl+c'], label: 'quit', quiet: true, run: () => this.#host.quit() },
      { keys: ['ctrl+z'], label: 'suspend', quiet: true, run: () => this.#host.suspend() },
    ];
  }

  async #askForView(): Promise<void> {
    const word = (await this.ask({ label: ':', completions: viewNames }))?.trim();
    if (word) this.#show(findView(word));
  }

  #help(): void {
    const text = helpText(this.bindings(), VIEWS);
    if (this.pages.at(-1)?.title === 'help') this.back();
    else this.open(new TextPage(this, { title: 'help', load: () => text }));
  }
}
