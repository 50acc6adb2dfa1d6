import { whenDue } from '../../base/clock.ts';
import { messageOf } from '../../base/errors.ts';
import { type Nanos, SECOND } from '../../base/time.ts';
import type { Identity } from '../../jobspec/types.ts';
import { shownTo, Tokens } from '../identity/tokens.ts';
import { hookFailed } from '../task/events.ts';
import { assertChangeSignals, changeSignalOf } from '../task/signals.ts';
import { Bell, oneAtATime, sleep } from '../waiting.ts';
import type { TaskContext, TaskHook } from './hook.ts';

const RETRY_DELAY: Nanos = 5 * SECOND;

/** Gives a task its signed identities, and renews those that have a `ttl`. */
export function identitiesHook(): TaskHook {
  let keeper: Keeper | undefined;
  const keeperFor = (context: TaskContext): Keeper | undefined => {
    if (shownTo(context.task).length === 0) return undefined;
    // A task that has ended and is revived has a new lifetime.
    if (keeper?.lifetime !== context.lifetime) keeper = new Keeper(context);
    return keeper;
  };
  const noteStop = (): void => keeper?.noteStop();
  return {
    name: 'identities',
    prestart: (context) => keeperFor(context)?.prepare(),
    prelaunch: (context) => keeperFor(context)?.noteLaunch(),
    supplies: (context) =>
      shownTo(context.task).some(({ Env }) => Env) ? { environment: new Tokens(context).environment } : undefined,
    poststart: (context) => keeperFor(context)?.noteStart(),
    // A task that is taken over only to be stopped may take long over it.
    prekill(context) {
      keeperFor(context)?.keepCurrent();
      noteStop();
    },
    exited: noteStop,
  };
}

/** Renews for the task's whole lifetime, since a template or an image can hold a start back for longer than a `ttl`. */
class Keeper {
  readonly lifetime: AbortSignal;
  readonly #context: TaskContext;
  readonly #tokens: Tokens;
  readonly #inTurn = oneAtATime();
  readonly #bell = new Bell();
  #isKeeping = false;
  #isRunning = false;

  constructor(context: TaskContext) {
    this.lifetime = context.lifetime;
    this.#context = context;
    this.#tokens = new Tokens(context);
  }

  async prepare(): Promise<void> {
    assertChangeSignals(shownTo(this.#context.task));
    await this.#inTurn(() => this.#tokens.prepare());
    this.keepCurrent();
  }

  noteLaunch(): void {
    this.#tokens.clearNews(this.#tokens.news);
  }

  noteStart(): void {
    this.#isRunning = true;
    this.keepCurrent();
    this.#bell.ring();
  }

  noteStop(): void {
    this.#isRunning = false;
  }

  keepCurrent(): void {
    if (this.#isKeeping) return;
    this.#isKeeping = true;
    this.lifetime.addEventListener('abort', this.#bell.ring);
    void this.#renewAsDue();
  }

  async #renewAsDue(): Promise<void> {
    const { machine, emit } = this.#context;
    let lastFault: string | undefined;
    while (!this.lifetime.aborted && this.#tokens.nextRenewal < Infinity) {
      try {
        // A task that is still starting will read the new file, but may have been given the old variable.
        await this.#inTurn(() => this.#tokens.renewDue(({ Env }) => this.#isRunning || Env));
        if (this.#isRunning) await this.#tell(this.#tokens.news);
        lastFault = undefined;
        const cancel = whenDue(machine.clock, this.#tokens.nextRenewal, this.#bell.ring);
        await this.#bell.wait();
        cancel();
      } catch (error) {
        if (this.lifetime.aborted) return;
        const fault = messageOf(error);
        if (fault !== lastFault) emit(hookFailed(`Cannot renew an identity, and will keep trying: ${fault}`));
        lastFault = fault;
        await sleep(machine.clock, RETRY_DELAY, this.lifetime);
      }
    }
  }

  /** A restart makes signals needless, and its launch clears the news. The reasons are in Nomad's words. */
  async #tell(news: readonly Identity[]): Promise<void> {
    const { restart, signal } = this.#context;
    const restarting = news.find(({ ChangeMode }) => ChangeMode === 'restart');
    if (restarting) return restart({ reason: `Identity[${restarting.Name}]: new token acquired`, usesAttempt: false });
    for (const identity of news) {
      const name = changeSignalOf(identity);
      if (name && this.#isRunning) await signal(name, `Identity[${identity.Name}]: new Identity token acquired`);
    }
    this.#tokens.clearNews(news);
  }
}
