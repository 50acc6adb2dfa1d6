// Makes one call to a plugin: within a deadline, again where the specification allows, and with a failure put into words.

import { existsSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import type { Clock } from '../../../base/clock.ts';
import { messageOf } from '../../../base/errors.ts';
import { formatDuration, MILLISECOND, MINUTE, type Nanos, SECOND } from '../../../base/time.ts';
import { CsiError } from '../../../model/volumes/csi-calls.ts';
import { type ShortPath, shortPathTo } from '../../identity/short-paths.ts';
import { sleep } from '../../waiting.ts';
import { rulingOn } from './codes.ts';
import type { Code, Failure, Outcome } from './grpc.ts';
import type { Answer, Method, Request } from './messages.ts';
import { type Confidences, confidencesIn, fitToShow } from './plugin-words.ts';

/** Each covers all the tries of a call. Storage can be slow, but a plugin knows at once what it is. */
const VOLUME_DEADLINE: Nanos = 2 * MINUTE;
const QUESTION_DEADLINE: Nanos = 10 * SECOND;

export const MOST_TRIES = 5;
const FIRST_PAUSE: Nanos = 100 * MILLISECOND;

export class Caller {
  readonly #socket: string;
  readonly #shortPath: ShortPath;
  readonly #clock: Clock;
  /** By volume. The calls that undo a mount carry no secrets or flags, but the plugin may remember them. */
  readonly #confidences = new Map<string, Set<string>>();

  constructor(socket: string, clock: Clock) {
    this.#socket = socket;
    this.#shortPath = shortPathTo(dirname(socket), basename(socket));
    this.#clock = clock;
  }

  async call<Of extends Method>(method: Of, request: Request<Of>, signal: AbortSignal): Promise<Answer<Of>> {
    const confidences = this.#remember(request);
    const limit = method.includes('Volume') ? VOLUME_DEADLINE : QUESTION_DEADLINE;
    const deadline = this.#clock.elapsed() + limit;
    for (let tries = 1; ; tries++) {
      const outcome = await this.#try(method, request, deadline, signal);
      if ('answer' in outcome) return outcome.answer;
      if ('fault' in outcome) throw badAnswer(method, outcome.fault);
      if (signal.aborted) throw failed(method, 'CANCELLED', 'its answer is no longer wanted');
      const pause = FIRST_PAUSE * 2 ** (tries - 1);
      const isLate = this.#clock.elapsed() + pause >= deadline;
      if (isLate && outcome.code === 'DEADLINE_EXCEEDED') {
        throw failed(method, outcome.code, `the plugin did not answer within ${formatDuration(limit)}`);
      }
      // A probe asks how things are now.
      if (isLate || tries === MOST_TRIES || method === 'Probe' || rulingOn(method, outcome.code).retry !== 'soon') {
        throw failed(method, outcome.code, this.#unreachable(outcome) ?? fitToShow(outcome.words, confidences));
      }
      await sleep(this.#clock, pause, signal);
    }
  }

  close(): void {
    this.#shortPath.remove();
    this.#confidences.clear();
  }

  async #try<Of extends Method>(
    method: Of,
    request: Request<Of>,
    deadline: Nanos,
    signal: AbortSignal,
  ): Promise<Outcome<Of>> {
    try {
      const { exchange } = await import('./grpc.ts');
      signal.throwIfAborted();
      this.#shortPath.make();
      const timeoutMs = Math.ceil((deadline - this.#clock.elapsed()) / MILLISECOND);
      return await exchange(method, request, { socket: this.#shortPath.path, timeoutMs, signal });
    } catch (error) {
      return { code: 'UNAVAILABLE', words: `the call could not be made: ${messageOf(error)}` };
    }
  }

  #remember(request: Confidences & { readonly volumeId?: string }): Set<string> {
    const { volumeId = '' } = request;
    const known = new Set([...(this.#confidences.get(volumeId) ?? []), ...confidencesIn(request)]);
    if (volumeId && known.size > 0) this.#confidences.set(volumeId, known);
    return known;
  }

  #unreachable({ connection }: Failure): string | undefined {
    if (!connection) return undefined;
    if (connection === 'broken') return `the plugin hung up without an answer at ${this.#socket}`;
    return existsSync(this.#socket)
      ? `nothing answers in gRPC at ${this.#socket}`
      : `the plugin has not made its socket, ${this.#socket}`;
  }
}

function failed(method: Method, code: Code, words: string): CsiError {
  const { meaning, retry } = rulingOn(method, code);
  const message = `${method} failed with ${code}${meaning ? ` (${meaning})` : ''}${words && `: ${words}`}`;
  return new CsiError(message, { code, mayPass: retry !== undefined });
}

/** For an answer that the specification does not allow. */
export const badAnswer = (method: Method, fault: string): CsiError =>
  new CsiError(`The plugin's answer to ${method} ${fault}`, { code: 'INTERNAL', mayPass: false });
