import { setMaxListeners } from 'node:events';
import type { Clock } from '../base/clock.ts';
import { UserError } from '../base/errors.ts';
import { type Nanos, SECOND } from '../base/time.ts';
import type { Api } from '../client/api/api.ts';
import { noticedRehearsal } from '../client/contexts/rehearsal.ts';
import { type Listing, listCluster } from '../client/events.ts';
import { resolveNamespace } from '../client/namespaces.ts';
import { ALL_NAMESPACES } from '../model/record.ts';
import type { Suggest } from '../render/text/shell.ts';
import { findView, viewNames } from './find-view.ts';
import type { Heading } from './header.ts';
import { NOTHING } from './model/capacity.ts';
import { Feed } from './model/feed.ts';
import { ClusterModel } from './model/model.ts';
import { measure, Statistics } from './model/statistics.ts';
import { type Choice, type Confirmation, choiceDialog, confirmDialog } from './pages/dialogs.ts';
import { helpPage } from './pages/help.ts';
import type { Binding, Page } from './pages/page.ts';
import { Prompt, type Question } from './pages/prompt.ts';
import type { Session, Subject } from './session.ts';
import type { Input } from './terminal/keys.ts';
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
  /** Nothing of the dashboard can be seen, as on a screen that is too small. */
  readonly isHidden?: boolean;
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
  readonly #underWay = new Set<Promise<void>>();
  #feed: Feed | undefined;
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
      (allocation) => measure(this.api, allocation, this.signal),
      clock,
      () => this.redraw(),
    );
    // Each request under way listens, and Node warns on the screen of more than ten.
    setMaxListeners(0, this.signal);
    this.#show(view);
  }

  get signal(): AbortSignal {
    return this.#ended.signal;
  }

  get suggest(): Suggest {
    return this.subject.suggestFor({ Namespace: this.api.spansNamespaces ? '' : (this.api.scope.namespace ?? '') });
  }

  get heading(): Heading {
    const { api, subject, model, isReadOnly } = this;
    const elsewhere = this.#feed?.elsewhere ?? NOTHING;
    return {
      cluster: subject.name,
      namespace: api.scope.namespace,
      isReadOnly,
      rehearsal: noticedRehearsal(),
      snapshot: model.snapshot(),
      elsewhere,
    };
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
    if (this.#host.isHidden) {
      this.#takeUnseen(input);
      return;
    }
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
    this.follow(first);
    this.#show(this.#view.name === 'namespaces' ? VIEWS[0] : this.#view);
  }

  redraw(): void {
    this.#host.redraw();
  }

  say(content: string | UserError): void {
    this.message = { content, until: content instanceof UserError ? Infinity : this.clock.now() + MESSAGE_LASTS };
    this.redraw();
  }

  attempt(work: () => unknown): void {
    const attempt = this.#try(work).finally(() => this.#underWay.delete(attempt));
    this.#underWay.add(attempt);
  }

  /** Resolves once the pages have loaded what they show. */
  async settled(): Promise<void> {
    while (this.#underWay.size > 0) await Promise.all(this.#underWay);
  }

  /** Keeps the model up to date from this listing on. */
  follow(first: Listing): void {
    this.#feed?.stop();
    const feed = new Feed(this.api);
    this.#feed = feed;
    void this.#try(() => feed.follow(this.model, first, this.clock));
    void this.#try(() => feed.countElsewhere(() => this.redraw()));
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
    this.#feed?.stop();
    this.#closePages();
  }

  /** Nobody may agree to a question that they cannot read. */
  #takeUnseen(input: Input): void {
    if (!('key' in input)) return;
    if (input.key === 'q') this.#host.quit();
    else
      this.#terminalBindings()
        .find(({ keys }) => keys.includes(input.key))
        ?.run();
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

  async #try(work: () => unknown): Promise<void> {
    try {
      await work();
      this.redraw();
    } catch (error) {
      if (error instanceof UserError) this.say(error);
      else if (!(error instanceof Error && error.name === 'AbortError')) this.#host.quit(error);
    }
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
    const atTop: Binding[] = [
      { keys: ['n'], label: 'namespace', run: () => this.open(findView('namespaces').open(this)) },
      { keys: ['0'], label: 'all namespaces', quiet: true, run: () => this.switchNamespace(ALL_NAMESPACES) },
    ];
    return [
      ...(this.pages.length > 1 ? [{ keys: ['esc'], label: 'back', run: () => this.back() }] : []),
      ...unplacedBindings(this),
      { keys: [':'], label: 'view', run: () => this.#askForView() },
      ...(this.pages.length > 1 ? [] : atTop),
      { keys: ['?'], label: 'help', run: () => this.#help() },
      { keys: ['q'], label: 'quit', run: () => this.#host.quit() },
    ].map((binding) => ({ ...binding, group: 'General' }));
  }

  #terminalBindings(): Binding[] {
    return [
      { keys: ['ctrl+c'], label: 'quit', quiet: true, group: 'General', run: () => this.#host.quit() },
      { keys: ['ctrl+z'], label: 'suspend', quiet: true, group: 'General', run: () => this.#host.suspend() },
    ];
  }

  /** `:jobs`, `:jobs NAMESPACE`, `:ns`, `:ns NAMESPACE` or `:q`. */
  async #askForView(): Promise<void> {
    const answer = await this.ask({ label: ':', completions: () => [...viewNames(), 'quit'] });
    const [word, namespace] = answer?.trim().split(/\s+/) ?? [];
    if (!word) return;
    if (word === 'q' || word === 'quit') return this.#host.quit();
    const view = findView(word);
    if (!namespace) return this.#show(view);
    const name = ['0', 'all', ALL_NAMESPACES].includes(namespace)
      ? ALL_NAMESPACES
      : (await resolveNamespace(this.api, namespace)).Name;
    if (view.name !== 'namespaces') this.#view = view;
    await this.switchNamespace(name);
  }

  #help(): void {
    const page = this.pages.at(-1);
    if (page?.title === 'help') this.back();
    else if (page) this.open(helpPage(page, this.bindings(), VIEWS));
  }
}
