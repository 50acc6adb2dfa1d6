// A thin client on node:http, rather than dockerode. Bundled, that takes about 90 ms and 12 MB to load (it brings gRPC
// and SSH), which every agent would pay at start to look for an engine. We use a dozen routes.

import { type ClientRequest, type IncomingMessage, request } from 'node:http';
import { connect, type Socket } from 'node:net';
import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import type { Clock } from '../../../base/clock.ts';
import { messageOf, systemCodeOf } from '../../../base/errors.ts';
import { formatDuration, type Nanos, SECOND } from '../../../base/time.ts';

const UNIX = 'unix://';
const DEFAULT_TIMEOUT: Nanos = 120 * SECOND;

/** The engine answered, and said no. */
export class EngineRefusal extends Error {
  override readonly name = 'EngineRefusal';
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

/** There was no answer, so what was asked for may or may not have been done. */
export class EngineUnreachable extends Error {
  override readonly name = 'EngineUnreachable';
  /** `absent`: nothing listens there. `hung`: something does, and is silent. */
  readonly kind: 'absent' | 'hung' | 'unusable';

  constructor(kind: EngineUnreachable['kind'], message: string) {
    super(message);
    this.kind = kind;
  }
}

/** What reads an answer has failed for a reason of its own, such as a full disk. The engine is not to blame. */
export class ReaderFailure extends Error {
  override readonly name = 'ReaderFailure';
}

export const isRefusal = (error: unknown, status: number): boolean =>
  error instanceof EngineRefusal && error.status === status;

export const unlessGone = <Reply>(asked: Promise<Reply>): Promise<Reply | undefined> =>
  asked.catch((error: unknown) => {
    if (isRefusal(error, 404)) return undefined;
    throw error;
  });

export interface EngineRequest {
  readonly signal: AbortSignal;
  readonly query?: Readonly<Record<string, string>>;
  readonly headers?: Readonly<Record<string, string>>;
  /** Sent as JSON, unless it is a stream. */
  readonly body?: unknown;
  /** For the whole exchange. Infinity for an answer that comes when something happens. */
  readonly timeout?: Nanos;
}

/** Where an engine may be. */
export interface EngineLocation {
  readonly name: 'Docker' | 'Podman';
  /** As in `DOCKER_HOST`. The first at which something listens is the engine, from then on. */
  readonly hosts: readonly string[];
  /** Why there is nowhere to look. */
  readonly obstacle?: string;
}

type Method = 'GET' | 'POST' | 'DELETE';

/** Docker's Engine API. Routes carry no version, since old and new engines have none in common. */
export class Engine {
  readonly #clock: Clock;
  #location: EngineLocation;

  constructor(location: EngineLocation, clock: Clock) {
    this.#location = location;
    this.#clock = clock;
  }

  /** Where it is or, until it has been found, the likeliest place. */
  get host(): string {
    return this.#location.hosts[0] ?? '';
  }

  /** The engine at `host` if there is one, and otherwise this one. */
  preferring(host: string): Engine {
    const { name, hosts } = this.#location;
    return host === this.host ? this : new Engine({ name, hosts: [host, ...hosts] }, this.#clock);
  }

  call<Reply = void>(method: Method, path: string, options: EngineRequest): Promise<Reply> {
    return this.stream(method, path, options, async (response) => {
      const body = await text(response);
      return body === '' ? undefined : JSON.parse(body);
    });
  }

  /** Lends a successful response to `read`. */
  stream<Result>(
    method: Method,
    path: string,
    options: EngineRequest,
    read: (response: IncomingMessage) => Promise<Result>,
  ): Promise<Result> {
    return this.#exchange(method, path, options, async (outgoing) => read(await responseTo(outgoing)));
  }

  /** Turns a request into a connection both ways, which is the caller's to close. */
  attach(path: string, options: EngineRequest): Promise<Socket> {
    const headers = { Connection: 'Upgrade', Upgrade: 'tcp' };
    return this.#exchange('POST', path, { ...options, headers }, (outgoing) => {
      return new Promise((resolve, reject) => {
        outgoing.on('upgrade', (_, socket, head) => {
          socket.on('error', () => {}).unshift(head);
          resolve(socket);
        });
        responseTo(outgoing).then(() => reject(new Error('it would not keep the connection open')), reject);
      });
    });
  }

  async #exchange<Result>(
    method: Method,
    path: string,
    options: EngineRequest,
    receive: (outgoing: ClientRequest) => Promise<Result>,
  ): Promise<Result> {
    const { signal, query, headers, body, timeout = DEFAULT_TIMEOUT } = options;
    if (this.#location.hosts.length > 1) await this.#settle();
    signal.throwIfAborted();
    const outgoing = request({
      socketPath: this.#socketPath(),
      method,
      path: query ? `${path}?${new URLSearchParams(query)}` : path,
      headers: { ...(body !== undefined && { 'Content-Type': 'application/json' }), ...headers },
      agent: false,
    });
    let isLate = false;
    const hangUp = (): void => void outgoing.destroy();
    const cancel = this.#clock.after(timeout, () => {
      isLate = true;
      hangUp();
    });
    signal.addEventListener('abort', hangUp);
    try {
      if (body instanceof Readable) body.on('error', (error) => outgoing.destroy(error)).pipe(outgoing);
      else outgoing.end(JSON.stringify(body));
      return await receive(outgoing);
    } catch (error) {
      signal.throwIfAborted();
      if (error instanceof EngineRefusal || error instanceof ReaderFailure) throw error;
      if (!isLate) throw this.#explained(error);
      throw new EngineUnreachable(
        'hung',
        `${this.#location.name} at ${this.host} did not answer within ${formatDuration(timeout)}`,
      );
    } finally {
      cancel();
      signal.removeEventListener('abort', hangUp);
      hangUp();
    }
  }

  async #settle(): Promise<void> {
    for (const host of this.#location.hosts) {
      if (!(await isListening(host))) continue;
      // Of several requests that look at once, the first to find it decides.
      if (this.#location.hosts.length > 1) this.#location = { ...this.#location, hosts: [host] };
      return;
    }
  }

  #socketPath(): string {
    if (this.host.startsWith(UNIX)) return this.host.slice(UNIX.length);
    const { name, obstacle } = this.#location;
    throw new EngineUnreachable(
      'unusable',
      obstacle ??
        `${name} is at ${this.host}, but only a unix:// socket will do: containers mount this machine's folders`,
    );
  }

  #explained(error: unknown): EngineUnreachable {
    const { name } = this.#location;
    const code = systemCodeOf(error) ?? '';
    if (['ENOENT', 'ENOTDIR', 'ECONNREFUSED'].includes(code)) {
      return new EngineUnreachable('absent', `${name} is not running: nothing listens at ${this.host}`);
    }
    const cause = code === 'EACCES' ? 'this user may not open its socket' : messageOf(error);
    return new EngineUnreachable('unusable', `Cannot talk to ${name} at ${this.host}: ${cause}`);
  }
}

const isListening = (host: string): Promise<boolean> =>
  new Promise((resolve) => {
    if (!host.startsWith(UNIX)) return resolve(false);
    const socket = connect({ path: host.slice(UNIX.length) }, () => {
      socket.destroy();
      resolve(true);
    }).on('error', () => resolve(false));
  });

async function responseTo(outgoing: ClientRequest): Promise<IncomingMessage> {
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    outgoing.on('response', resolve).on('error', reject);
  });
  const status = response.statusCode ?? 0;
  if (status >= 400) throw new EngineRefusal(status, refusalMessage(await text(response)));
  return response;
}

function refusalMessage(body: string): string {
  try {
    return JSON.parse(body).message ?? body;
  } catch {
    return body.trim();
  }
}
