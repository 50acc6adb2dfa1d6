import chalk from 'chalk';
import { UserError } from '../../base/errors.ts';
import { formatError } from '../../render/text/error.ts';
import { printableLines } from '../../render/text/layout.ts';
import type { Session } from '../session.ts';

const RETRY_MS = 3000;

/** Reads what only one page needs: as it opens, whenever the cluster is listed afresh, and again after a failure. */
export class Loader {
  readonly #session: Session;
  readonly #read: (signal: AbortSignal) => Promise<unknown>;
  readonly #everyMs: number | undefined;
  readonly #unsubscribe: () => void;
  #reading = new AbortController();
  #timer: NodeJS.Timeout | undefined;
  #outcome: UserError | 'loaded' | undefined;

  /** `everyMs` is for what no event tells of. */
  constructor(session: Session, read: (signal: AbortSignal) => Promise<unknown>, everyMs?: number) {
    this.#session = session;
    this.#read = read;
    this.#everyMs = everyMs;
    let seen = session.model.snapshot().listings;
    this.#unsubscribe = session.model.subscribe(() => {
      const { listings } = session.model.snapshot();
      if (listings !== seen) this.#start();
      seen = listings;
    });
    this.#start();
  }

  readonly failure = (): UserError | undefined => (this.#outcome instanceof UserError ? this.#outcome : undefined);

  /** For beside the count of rows. */
  readonly status = (): string => (this.failure() ? chalk.magenta('could not be read') : '');

  /** What to show in place of no rows. */
  emptyLines(ifLoaded: readonly string[]): readonly string[] {
    if (this.#outcome === 'loaded') return ifLoaded;
    if (!this.#outcome) return [chalk.dim('Loading…')];
    const { message, why, next, code } = this.#outcome;
    const error = new UserError(printableLines(message), { code, why: why && printableLines(why), next });
    return [...formatError(error).split('\n'), '', chalk.dim('It is tried again every few seconds.')];
  }

  readonly close = (): void => {
    this.#unsubscribe();
    this.#stop();
  };

  #stop(): void {
    clearTimeout(this.#timer);
    this.#reading.abort();
  }

  #start(): void {
    this.#stop();
    this.#reading = new AbortController();
    this.#session.attempt(() => this.#load(this.#reading.signal));
  }

  async #load(signal: AbortSignal): Promise<void> {
    const outcome = await this.#read(signal).then(
      () => 'loaded' as const,
      (error: unknown) => {
        if (error instanceof UserError || signal.aborted) return error as UserError;
        throw error;
      },
    );
    if (signal.aborted) return;
    this.#outcome = outcome;
    const againMs = outcome === 'loaded' ? this.#everyMs : RETRY_MS;
    if (againMs) this.#timer = setTimeout(() => this.#start(), againMs);
  }
}
