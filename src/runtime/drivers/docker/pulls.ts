import type { IncomingMessage } from 'node:http';
import type { Clock } from '../../../base/clock.ts';
import { remember, sumBy } from '../../../base/collections.ts';
import { formatDuration, MINUTE, type Nanos, SECOND } from '../../../base/time.ts';
import { plural } from '../../../base/words.ts';
import { BYTES_PER_MB } from '../../host/facts.ts';
import { sleep, whenAborted } from '../../waiting.ts';
import type { Credentials } from './credentials.ts';
import { type Engine, EngineRefusal } from './engine.ts';

/** The task's `restart` block takes over from there. */
const RETRY_DELAYS: readonly Nanos[] = [SECOND / 2, SECOND, 2 * SECOND];
/** A task keeps few events, so news of a long pull grows rarer. */
const FIRST_NEWS_DELAY: Nanos = 5 * SECOND;
const LONGEST_NEWS_DELAY: Nanos = 2 * MINUTE;

// Registries and engines have no codes for these, only words.
export const isDenial = (failure: string): boolean =>
  /(?<!permission )denied|unauthorized|no basic auth|authentication required|username(\/| or )password/i.test(failure);

export const mayPass = (failure: string): boolean =>
  !isDenial(failure) &&
  !/not found|does not exist|(manifest|name) unknown|no matching manifest|invalid reference|x509|to HTTPS client/i.test(
    failure,
  );

export interface PullRequest {
  readonly image: string;
  readonly credentials: Credentials | undefined;
  readonly platform?: string | undefined;
  /** Only Podman can. */
  readonly skipsTlsCheck?: boolean | undefined;
  readonly isRetried: boolean;
}

interface Waiter {
  readonly signal: AbortSignal;
  announce(message: string): void;
}

/** The downloads under way. Tasks share one if they want the same image with the same credentials. */
export class Pulls {
  readonly #clock: Clock;
  readonly #current = new Map<string, Pull>();

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** Gives the cause if it fails. The download is given up when the last task that waits for it leaves. */
  async join(engine: Engine, request: PullRequest, waiter: Waiter): Promise<string | undefined> {
    waiter.signal.throwIfAborted();
    const key = JSON.stringify([engine.host, request]);
    const pull = remember(this.#current, key, () => new Pull(engine, this.#clock, request));
    const left = new AbortController();
    pull.waiters.add(waiter);
    try {
      const failure = await Promise.race([pull.outcome, whenAborted(waiter.signal, left.signal)]);
      waiter.signal.throwIfAborted();
      return failure ?? undefined;
    } finally {
      left.abort();
      pull.waiters.delete(waiter);
      if (pull.waiters.size === 0) {
        this.#current.delete(key);
        pull.over.abort();
      }
    }
  }
}

interface Layer {
  readonly doneBytes: number;
  readonly totalBytes: number;
  readonly isDone: boolean;
}

class Pull {
  readonly waiters = new Set<Waiter>();
  readonly over = new AbortController();
  readonly outcome: Promise<string | undefined>;
  readonly #engine: Engine;
  readonly #clock: Clock;
  readonly #request: PullRequest;
  readonly #layers = new Map<string, Layer>();

  constructor(engine: Engine, clock: Clock, request: PullRequest) {
    this.#engine = engine;
    this.#clock = clock;
    this.#request = request;
    this.outcome = this.#persist();
    void this.#tellProgress();
  }

  async #persist(): Promise<string | undefined> {
    for (const delay of this.#request.isRetried ? RETRY_DELAYS : []) {
      const failure = await this.#attempt();
      if (failure === undefined || !mayPass(failure)) return failure;
      this.#announce(`Cannot pull the image yet: ${failure}. Trying again in ${formatDuration(delay)}.`);
      await sleep(this.#clock, delay, this.over.signal);
    }
    return this.#attempt();
  }

  async #attempt(): Promise<string | undefined> {
    const { image, credentials, platform, skipsTlsCheck } = this.#request;
    const [path, query] = skipsTlsCheck
      ? ['/v4.0.0/libpod/images/pull', { reference: image, tlsVerify: 'false', ...libpodPlatform(platform) }]
      : ['/images/create', { fromImage: image, ...(platform && { platform }) }];
    const headers: Record<string, string> = credentials
      ? { 'X-Registry-Auth': paddedBase64Url(JSON.stringify(credentials)) }
      : {};
    const options = { query, headers, signal: this.over.signal, timeout: Infinity };
    try {
      return await this.#engine.stream('POST', path, options, async (response) => {
        for await (const step of progressIn(response)) {
          if (step.error) return step.error;
          this.#note(step);
        }
        return undefined;
      });
    } catch (error) {
      if (error instanceof EngineRefusal) return error.message;
      throw error;
    }
  }

  #note({ id, status = '', progressDetail: { current, total } = {} }: Step): void {
    if (!id || status.startsWith('Pulling from')) return;
    const known = this.#layers.get(id) ?? { doneBytes: 0, totalBytes: 0, isDone: false };
    if (status === 'Downloading') {
      this.#layers.set(id, { doneBytes: current ?? 0, totalBytes: total ?? 0, isDone: false });
    } else if (/complete$|^Already exists/.test(status)) {
      this.#layers.set(id, { ...known, doneBytes: known.totalBytes, isDone: true });
    } else this.#layers.set(id, known);
  }

  async #tellProgress(): Promise<void> {
    for (let delay = FIRST_NEWS_DELAY; ; delay = Math.min(2 * delay, LONGEST_NEWS_DELAY)) {
      await sleep(this.#clock, delay, this.over.signal);
      if (this.over.signal.aborted) return;
      this.#announce(`Downloading image: ${describeProgress([...this.#layers.values()])}`);
    }
  }

  #announce(message: string): void {
    for (const waiter of this.waiters) waiter.announce(message);
  }
}

function describeProgress(layers: readonly Layer[]): string {
  if (layers.length === 0) return 'waiting for the registry';
  const mebibytes = (of: keyof Layer): string =>
    (sumBy(layers, (layer) => Number(layer[of])) / BYTES_PER_MB).toFixed(1);
  const done = layers.filter(({ isDone }) => isDone).length;
  return `${done} of ${plural(layers.length, 'layer')}, ${mebibytes('doneBytes')} of ${mebibytes('totalBytes')} MiB`;
}

function libpodPlatform(platform = ''): Record<string, string> {
  const [OS = '', Arch = '', Variant = ''] = platform.split('/');
  return { OS, Arch, Variant };
}

/** Node's own `base64url` leaves out the padding, without which an engine silently ignores the credentials. */
const paddedBase64Url = (text: string): string =>
  Buffer.from(text).toString('base64').replaceAll('+', '-').replaceAll('/', '_');

interface Step {
  readonly id?: string;
  readonly status?: string;
  readonly stream?: string;
  readonly progressDetail?: { readonly current?: number; readonly total?: number };
  readonly error?: string;
}

/** The answer is a line of JSON for each step, and a failure after the first is one of those lines. */
export async function* progressIn(response: IncomingMessage): AsyncGenerator<Step> {
  const stepOf = (line: string): Step => {
    const { errorDetail, ...step } = JSON.parse(line);
    return { ...step, error: errorDetail?.message ?? step.error };
  };
  let unfinished = '';
  for await (const chunk of response.setEncoding('utf8')) {
    const lines = `${unfinished}${chunk}`.split('\n');
    unfinished = lines.pop() ?? '';
    yield* lines.filter((line) => line.trim() !== '').map(stepOf);
  }
  if (unfinished.trim() !== '') yield stepOf(unfinished);
}
