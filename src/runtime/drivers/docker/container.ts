import type { Clock } from '../../../base/clock.ts';
import { messageOf } from '../../../base/errors.ts';
import { type Nanos, SECOND } from '../../../base/time.ts';
import { sleep } from '../../waiting.ts';
import { DriverAway, type Run } from '../driver.ts';
import { containerName } from './container-spec.ts';
import { type Engine, EngineRefusal, EngineUnreachable, isRefusal } from './engine.ts';

const FIRST_RETRY_DELAY: Nanos = SECOND / 2;
const LONGEST_RETRY_DELAY: Nanos = 5 * SECOND;

export interface Inspection {
  readonly Config: { readonly Labels: Readonly<Record<string, string>> | null; readonly Tty: boolean };
  readonly LogPath?: string;
  readonly State: {
    readonly Status: string;
    readonly Running: boolean;
    readonly OOMKilled: boolean;
    readonly ExitCode: number;
    readonly Health?: { readonly Status: string; readonly Log: readonly { readonly Output: string }[] | null } | null;
  };
  readonly NetworkSettings: {
    readonly Networks?: Readonly<Record<string, { readonly IPAddress?: string }>> | null;
    readonly Ports?: Readonly<Record<string, readonly { readonly HostPort: string }[] | null>> | null;
  };
}

/** A task's container, by name. An engine that is away says nothing about it, so questions wait for the engine. */
export class Container {
  readonly name: string;
  readonly path: string;
  readonly #engine: Engine;
  readonly #clock: Clock;
  readonly #run: Run;
  #lastComplaint: string | undefined;

  constructor(engine: Engine, clock: Clock, run: Run) {
    this.name = containerName(run);
    this.path = `/containers/${this.name}`;
    this.#engine = engine;
    this.#clock = clock;
    this.#run = run;
  }

  /** Undefined if there is no such container. */
  inspect(): Promise<Inspection | undefined> {
    return this.#insist(() =>
      this.#engine.call<Inspection>('GET', `${this.path}/json`, { signal: this.#run.released }),
    );
  }

  async untilStopped(): Promise<void> {
    await this.#insist(() =>
      this.#engine.call('POST', `${this.path}/wait`, { signal: this.#run.released, timeout: Infinity }),
    );
  }

  signal(name: NodeJS.Signals, abandoned?: AbortSignal): Promise<void> {
    const signal = abandoned ? AbortSignal.any([this.#run.released, abandoned]) : this.#run.released;
    return this.#insist(async () => {
      try {
        await this.#engine.call('POST', `${this.path}/kill`, { query: { signal: name }, signal });
      } catch (error) {
        // Engines refuse in different ways to signal a container that has stopped.
        if (!(error instanceof EngineRefusal) || (await this.inspect())?.State.Running) throw error;
      }
    }, signal);
  }

  /** Its anonymous volumes go with it. */
  remove(): Promise<void> {
    return this.#insist(() =>
      this.#engine.call('DELETE', this.path, { query: { force: 'true', v: 'true' }, signal: this.#run.released }),
    );
  }

  async #insist<Reply>(ask: () => Promise<Reply>, givenUp = this.#run.released): Promise<Reply | undefined> {
    const { announce, mayPostpone } = this.#run;
    for (let failures = 0; ; failures++) {
      try {
        const reply = await ask();
        this.#lastComplaint = undefined;
        return reply;
      } catch (error) {
        givenUp.throwIfAborted();
        if (isRefusal(error, 404)) return undefined;
        if (error instanceof DriverAway) throw error;
        if (error instanceof EngineUnreachable && error.kind === 'absent' && mayPostpone()) throw new DriverAway();
        // The first failure is often only a connection that was dropped.
        if (failures > 0 && messageOf(error) !== this.#lastComplaint) {
          this.#lastComplaint = messageOf(error);
          announce(`${this.#lastComplaint}. Trying again.`);
        }
      }
      await sleep(this.#clock, Math.min(FIRST_RETRY_DELAY * 2 ** failures, LONGEST_RETRY_DELAY), givenUp);
    }
  }
}
