import type { IncomingMessage, RequestOptions } from 'node:http';
import type { WebSocket } from 'ws';
import { type ErrorCode, messageOf, systemCodeOf, UserError } from '../base/errors.ts';
import { ALL_NAMESPACES } from '../model/record.ts';
import { decodeRehearsal, REHEARSAL_HEADER } from '../model/rehearsal.ts';
import { explainTls } from '../system/tls-client.ts';
import type { Endpoint } from './endpoint.ts';
import { notice } from './rehearsal.ts';
import { TLS_VARIABLES } from './tls.ts';

type QueryValue = string | number | boolean | undefined;
/** Parameters that are undefined or empty are left out. */
export type Query = Readonly<Record<string, QueryValue | readonly string[]>>;

export interface Reply<Value> {
  readonly value: Value;
  /** What a blocking query waits to be passed. */
  readonly index: number;
  readonly nextToken: string | undefined;
}

export interface Call {
  readonly method?: 'GET' | 'PUT' | 'POST' | 'DELETE';
  readonly query?: Query;
  readonly body?: unknown;
  readonly headers?: Readonly<Record<string, string | undefined>>;
  readonly signal?: AbortSignal;
}

/** Sent with every request, unless it has its own. */
export type Scope = { readonly namespace?: string; readonly region?: string };

const CODES: Readonly<Record<number, ErrorCode>> = {
  400: 'invalid',
  403: 'forbidden',
  404: 'not-found',
  409: 'conflict',
  413: 'too-large',
  501: 'unsupported',
  503: 'unavailable',
};

/** Builds a path with its values escaped: route`/v1/job/${id}/summary`. */
export const route = (parts: TemplateStringsArray, ...values: readonly string[]): string =>
  String.raw(parts, ...values.map(encodeURIComponent));

/** Nomad's HTTP API. Every failure is a `UserError`; `unavailable` means that the cluster could not be reached. */
export class Api {
  readonly endpoint: Endpoint;
  readonly scope: Scope;
  #started: Promise<void> | undefined;
  #hasAnswered = false;

  constructor(endpoint: Endpoint, scope: Scope = {}) {
    this.endpoint = endpoint;
    this.scope = scope;
  }

  get spansNamespaces(): boolean {
    return this.scope.namespace === ALL_NAMESPACES;
  }

  /** The same cluster, in another namespace if one is given. */
  within(namespace: string | null | undefined): Api {
    return namespace ? new Api(this.endpoint, { ...this.scope, namespace }) : this;
  }

  async get<Value>(path: string, query?: Query, signal?: AbortSignal): Promise<Value> {
    return (await this.call<Value>(path, { query, signal })).value;
  }

  async put<Value>(path: string, body: unknown, query?: Query): Promise<Value> {
    return (await this.call<Value>(path, { method: 'PUT', body, query })).value;
  }

  async delete<Value>(path: string, query?: Query): Promise<Value> {
    return (await this.call<Value>(path, { method: 'DELETE', query })).value;
  }

  /** Yields the value now, and again whenever it may have changed, through blocking queries. */
  async *watch<Value>(path: string, query?: Query, signal?: AbortSignal): AsyncGenerator<Value, never> {
    for (let seen: number | undefined; ; ) {
      const { value, index } = await this.call<Value>(path, { query: { ...query, index: seen }, signal });
      if (seen === undefined || index > seen) yield value;
      seen = Math.max(index, seen ?? 1);
    }
  }

  async call<Value>(path: string, call: Call): Promise<Reply<Value>> {
    const response = await this.#open(path, call);
    const text = await this.#textOf(response, call);
    return {
      value: this.#parse(text || 'null') as Value,
      index: Number(response.headers['x-nomad-index'] ?? 0),
      nextToken: Buffer.from(String(response.headers['x-nomad-nexttoken'] ?? ''), 'latin1').toString() || undefined,
    };
  }

  /** The body of a long answer, as it arrives. */
  async *stream(path: string, query?: Query, signal?: AbortSignal): AsyncGenerator<Buffer> {
    yield* this.#bodyOf(await this.#open(path, { query, signal }), { signal });
  }

  /** It is paused until its reader resumes it. */
  async webSocket(path: string, query?: Query, signal?: AbortSignal): Promise<WebSocket> {
    const { openWebSocket } = await import('./web-socket.ts');
    const answer = await openWebSocket(this.#optionsFor(path, query), signal).catch((cause: unknown) =>
      this.#unreachable(cause, { signal }),
    );
    if ('terminate' in answer) return answer;
    throw await this.#refusal(answer, { signal }).finally(() => answer.socket.destroy());
  }

  #optionsFor(path: string, query: Query | undefined): RequestOptions {
    return { ...this.endpoint.options, path: path + queryString({ ...this.scope, ...query }) };
  }

  async #open(path: string, call: Call): Promise<IncomingMessage> {
    const options = this.#optionsFor(path, call.query);
    const response = await this.#sendOrStart(options, call).catch((cause: unknown) => this.#unreachable(cause, call));
    this.#hasAnswered = true;
    notice(decodeRehearsal(String(response.headers[REHEARSAL_HEADER] ?? '')));
    if ((response.statusCode ?? 0) < 300) return response;
    throw await this.#refusal(response, call);
  }

  async #refusal(response: IncomingMessage, call: Call): Promise<UserError> {
    const status = response.statusCode ?? 0;
    const said = (await this.#textOf(response, call)).trim();
    return new UserError(said || `${this.endpoint.name} answered with status ${status}.`, {
      code: CODES[status] ?? 'failed',
      next:
        status === 403 && !this.endpoint.isLocal
          ? `Set NOMAD_TOKEN to a token of ${this.endpoint.name} that allows this.`
          : undefined,
    });
  }

  async #sendOrStart(options: RequestOptions, call: Call): Promise<IncomingMessage> {
    try {
      return await send(options, call);
    } catch (error) {
      if (!this.endpoint.start || this.#hasAnswered || !isNobodyThere(error)) throw error;
      this.#started ??= this.endpoint.start();
      await this.#started;
      return send(options, call);
    }
  }

  async *#bodyOf(response: IncomingMessage, call: Call): AsyncGenerator<Buffer> {
    try {
      yield* response;
    } catch (cause) {
      this.#unreachable(cause, call);
    }
  }

  async #textOf(response: IncomingMessage, call: Call): Promise<string> {
    const chunks: Buffer[] = [];
    for await (const chunk of this.#bodyOf(response, call)) chunks.push(chunk);
    return Buffer.concat(chunks).toString();
  }

  #parse(text: string): unknown {
    try {
      return JSON.parse(text);
    } catch (cause) {
      throw new UserError(`${this.endpoint.name} does not answer as Nomad's API does.`, {
        code: 'failed',
        why: `Its answer begins: ${JSON.stringify(text.slice(0, 80))}`,
        cause,
      });
    }
  }

  #unreachable(cause: unknown, { signal }: Call): never {
    if (cause instanceof UserError || signal?.aborted) throw cause;
    const { name, isLocal, options } = this.endpoint;
    throw new UserError(this.#hasAnswered ? `Lost the connection to ${name}.` : `Cannot reach ${name}.`, {
      code: 'unavailable',
      why: messageOf(cause) || systemCodeOf(cause),
      next: isLocal
        ? 'See how it is with: nomadish cluster status'
        : 'Check NOMAD_ADDR, or unset it to use the local cluster.',
      ...(!this.#hasAnswered && explainTls(cause, options, TLS_VARIABLES)),
      cause,
    });
  }
}

const isNobodyThere = (error: unknown): boolean =>
  ['ENOENT', 'ENOTDIR', 'ECONNREFUSED'].includes(systemCodeOf(error) ?? '');

async function send(
  options: RequestOptions,
  { method = 'GET', body, headers, signal }: Call,
): Promise<IncomingMessage> {
  const { request } = options.protocol === 'https:' ? await import('node:https') : await import('node:http');
  return new Promise((resolve, reject) => {
    request({ ...options, headers: { ...options.headers, ...headers }, method, signal }, resolve)
      .on('error', reject)
      .end(body === undefined ? undefined : JSON.stringify(body));
  });
}

function queryString(query: Query): string {
  const parameters = new URLSearchParams();
  for (const [name, values] of Object.entries(query)) {
    for (const value of [values].flat())
      if (value !== undefined && value !== '') parameters.append(name, String(value));
  }
  return parameters.size > 0 ? `?${parameters}` : '';
}
