import type { Clock } from '../base/clock.ts';
import type { UserError } from '../base/errors.ts';
import type { Api } from '../client/api/api.ts';
import type { Suggest, SuggestFor } from '../render/text/shell.ts';
import type { ClusterModel } from './model/model.ts';
import type { Statistics } from './model/statistics.ts';
import type { Choice, Confirmation } from './pages/dialogs.ts';
import type { Page } from './pages/page.ts';
import type { Question } from './pages/prompt.ts';

/** Which cluster is shown. */
export interface Subject {
  readonly name: string;
  readonly suggestFor: SuggestFor;
}

/** All that a page may use. */
export interface Session {
  /** Scoped to the namespace on show, which may be `*`. For a record, use `api.within(record.Namespace)`. */
  readonly api: Api;
  readonly model: ClusterModel;
  readonly statistics: Statistics;
  readonly subject: Subject;
  /** Writes a command that is aimed at the namespace on show. */
  readonly suggest: Suggest;
  readonly clock: Clock;
  /** Aborts when the dashboard ends. */
  readonly signal: AbortSignal;

  open(page: Page): void;
  replace(page: Page): void;
  back(): void;
  /** Starts the current view afresh in another namespace, or in `*`. */
  switchNamespace(namespace: string): Promise<void>;
  /** A key and a change of the model redraw by themselves. This is for everything else. */
  redraw(): void;
  /** A passing message. An error stays until the next key. */
  say(message: string | UserError): void;
  /** Runs work that no key waits for. A `UserError` is said, and any other exception ends the dashboard. */
  attempt(work: () => unknown): void;

  confirm(confirmation: Confirmation): Promise<boolean>;
  /** One line of text, or undefined after Esc. */
  ask(question: Question): Promise<string | undefined>;
  choose<Value>(choice: Choice<Value>): Promise<Value | undefined>;
  /** Gives the real terminal to `borrower`, as it was before the dashboard, and then takes it back. */
  lendTerminal<Result>(borrower: () => Promise<Result>): Promise<Result>;
}
