import type { IncomingHttpHeaders, IncomingMessage } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import type { WebSocket } from 'ws';
import { systemCodeOf, UserError } from '../../base/errors.ts';
import type { AclToken } from '../../model/access/acl.ts';
import { decodeRehearsal, REHEARSAL_HEADER } from '../../model/cluster/rehearsal.ts';
import { ALL_NAMESPACES } from '../../model/record.ts';
import { notice } from '../contexts/rehearsal.ts';
import { refused, setBack, unanswered } from './api-failures.ts';
import type { Endpoint } from './endpoint.ts';
import { parseExactly } from './exact-json.ts';
import { type Dated, readFresh } from './freshness.ts';
import { type Call, isWrite, type Query, type Request, type Scope, urlOf } from './request.ts';
import { Backoff, isBareDenial, NO_REGION, type Refusal, setbackIn } from './setbacks.ts';
import { send, Unanswered } from './transport.ts';

export type { Call, Query, Scope };

export interface Reply<Value> {
  readonly value: Value;
  /** What a blocking query waits to be passed. */
  readonly index: number;
  readonly nextToken: string | undefined;
}

/** A proxy may strip the index from answers. A blocking query then returns at once, so a watch must pace itself. */
const POLL_WITHOUT_INDEX_MS = 500;

/** The query for a list of every namespace, whichever one the `Api` is aimed at. */
export const EVERYWHERE = { namespace: ALL_NAMESPACES };

/** Builds a path with its values escaped: route`/v1/job/${id}/summary`. */
export const route = (parts: TemplateStringsArray, ...values: readonly string[]): string =>
  String.raw(parts, ...values.map(encodeURIComponent));

/**
 * Nomad's HTTP API. Every failure is a `UserError`; `unavailable` means that the cluster could not be reached.
 * docs/real-clusters.md says what is sent again, and what never is.
 */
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
      const reply = await this.call<Value>(path, { query: { ...query, index: seen }, signal });
      // One that is lower and still came through is that of a cluster that went back.
      const index = Math.max(reply.index, 1);
      const cannotBlock = reply.index === 0 && seen !== undefined;
      if (index !== seen || cannotBlock) yield reply.value;
      if (cannotBlock) await sleep(POLL_WITHOUT_INDEX_MS, undefined, { signal });
      seen = index;
    }
  }

  /** A list comes whole, however the server pages it, unless the query has `per_page`. */
  async call<Value>(path: string, call: Call): Promise<Reply<Value>> {
    const request = this.#requestFor(path, call);
    const { value, index, nextToken } =
      (call.method ?? 'GET') === 'GET'
        ? await readFresh(this.endpoint, request, (each) => this.#readWhole(each))
        : await this.#exchange(request);
    return { value: value as Value, index, nextToken };
  }

  /** The body of a long answer, as it arrives. */
  async *stream(path: string, query?: Query, signal?: AbortSignal): AsyncGenerator<Buffer> {
    yield* (await this.raw(path, { query, signal })).body;
  }

  /** An answer that is not a refusal, unread. */
  async raw(path: string, call: Call): Promise<{ headers: IncomingHttpHeaders; body: AsyncGenerator<Buffer> }> {
    const request = { ...this.#requestFor(path, call), isStream: true };
    const response = await this.#open(request);
    return { headers: response.headers, body: this.#bodyOf(response, request) };
  }

  /** It is paused until its reader resumes it. */
  async webSocket(path: string, query?: Query, signal?: AbortSignal): Promise<WebSocket> {
    const { openWebSocket } = await import('./web-socket.ts');
    const request = this.#requestFor(path, { query, signal });
    // To open one starts a command, so it is tried once.
    const answer = await openWebSocket({ ...this.endpoint.options, path: urlOf(request) }, signal).catch(
      (cause: unknown) => this.#unreachable(cause, request),
    );
    if ('terminate' in answer) return answer;
    const refusal = await this.#refusalIn(answer, request).finally(() => answer.socket.destroy());
    throw await this.#explain(refusal, request);
  }

  /** For a refusal that came inside a stream or a WebSocket. Any other error is thrown as it is. */
  async rethrowExplained(error: unknown, path: string, query?: Query): Promise<never> {
    if (!(error instanceof UserError && isBareDenial(error.message))) throw error;
    throw await this.#explain({ status: 403, said: error.message }, this.#requestFor(path, { query }));
  }

  #requestFor(path: string, call: Call): Request {
    return { ...call, path, query: { ...this.scope, ...call.query } };
  }

  /** It has the index of the first page, so that whoever waits on that misses no change made meanwhile. */
  async #readWhole(request: Request): Promise<Reply<unknown> & Dated> {
    const first = await this.#exchange(request);
    if (!first.nextToken || request.query?.per_page || !Array.isArray(first.value ?? [])) return first;
    const pages = [first.value];
    const followed = new Set<string>();
    for (let token: string | undefined = first.nextToken; token; ) {
      if (followed.has(token))
        throw new UserError(`The pages of ${request.path} at ${this.endpoint.name} go in a circle.`, {
          code: 'failed',
        });
      followed.add(token);
      const query: Query = { ...request.query, index: undefined, wait: undefined, next_token: token };
      const page = await this.#exchange({ ...request, query });
      pages.push(page.value);
      token = page.nextToken;
    }
    return { ...first, value: pages.flatMap((rows) => rows ?? []), nextToken: undefined };
  }

  async #exchange(request: Request): Promise<Reply<unknown> & Dated> {
    const response = await this.#open(request);
    const { headers } = response;
    return {
      value: this.#parse((await this.#textOf(response, request)) || 'null'),
      index: Number(headers['x-nomad-index']) || 0,
      mayLag: headers['x-nomad-knownleader'] === 'false' || Number(headers['x-nomad-lastcontact']) > 0,
      nextToken: Buffer.from(String(headers['x-nomad-nexttoken'] ?? ''), 'latin1').toString() || undefined,
    };
  }

  async #open(request: Request): Promise<IncomingMessage> {
    const backoff = new Backoff(this.endpoint);
    for (;;) {
      const response = await this.#sendOrStart(request).catch((cause: unknown) => this.#unreachable(cause, request));
      this.#hasAnswered = true;
      notice(decodeRehearsal(String(response.headers[REHEARSAL_HEADER] ?? '')));
      if ((response.statusCode ?? 0) < 300) return response;
      const refusal = await this.#refusalIn(response, request);
      const setback = setbackIn(refusal);
      if (!setback) throw await this.#explain(refusal, request);
      if (NO_REGION.test(refusal.said)) await this.#assertRegionExists(request);
      const mayRepeat = setback.didNothing || !isWrite(request);
      if (!(mayRepeat && (await backoff.pause(setback.trouble, refusal.retryAfter, request.signal))))
        throw setBack(this.endpoint, request, refusal, setback);
    }
  }

  async #sendOrStart(request: Request): Promise<IncomingMessage> {
    await this.endpoint.prepare?.();
    try {
      return await send(this.endpoint, request);
    } catch (error) {
      if (!this.endpoint.start || this.#hasAnswered || !isNobodyThere(error)) throw error;
      this.#started ??= this.endpoint.start();
      await this.#started;
      return send(this.endpoint, request);
    }
  }

  async #refusalIn(response: IncomingMessage, request: Request): Promise<Refusal> {
    const said = (await this.#textOf(response, request)).trim();
    return { status: response.statusCode ?? 0, said, retryAfter: response.headers['retry-after'] };
  }

  async #explain(refusal: Refusal, request: Request): Promise<UserError> {
    const isBare = isBareDenial(refusal.said);
    if (this.endpoint.isLocal || !(isBare || refusal.status === 403)) return refused(this.endpoint, refusal);
    const { explainDenial, OWN_TOKEN_ROUTE, tokenAdvice } = await import('./denial.ts');
    if (!isBare) return refused(this.endpoint, refusal, tokenAdvice(this.endpoint, 'that allows this'));
    const own = { path: OWN_TOKEN_ROUTE, query: { region: request.query?.region }, signal: request.signal };
    return explainDenial(this.endpoint, request, async () => (await this.#exchange(own)).value as AclToken);
  }

  /** Nomad says the same of a mistyped region as of one that is cut off, and only the second is worth waiting for. */
  async #assertRegionExists({ query, signal }: Request): Promise<void> {
    if (!query?.region) return;
    const { value: regions } = await this.#exchange({ path: '/v1/regions', signal }).catch(() => ({ value: null }));
    if (!Array.isArray(regions) || regions.includes(query.region)) return;
    throw new UserError(`No path to region "${query.region}".`, {
      code: 'invalid',
      why: `The regions that ${this.endpoint.name} knows of: ${regions.join(', ')}.`,
    });
  }

  async *#bodyOf(response: IncomingMessage, request: Request): AsyncGenerator<Buffer> {
    try {
      yield* response;
    } catch (cause) {
      this.#unreachable(cause, request);
    }
  }

  async #textOf(response: IncomingMessage, request: Request): Promise<string> {
    const chunks: Buffer[] = [];
    for await (const chunk of this.#bodyOf(response, request)) chunks.push(chunk);
    return Buffer.concat(chunks).toString();
  }

  #parse(text: string): unknown {
    try {
      return this.endpoint.keepsDigits ? parseExactly(text) : JSON.parse(text);
    } catch (cause) {
      throw new UserError(`${this.endpoint.name} does not answer as Nomad's API does.`, {
        code: 'failed',
        why: `Its answer begins: ${JSON.stringify(text.slice(0, 80))}`,
        cause,
      });
    }
  }

  #unreachable(error: unknown, request: Request): never {
    if (error instanceof UserError || request.signal?.aborted) throw error;
    const { cause, mayHaveArrived } = error instanceof Unanswered ? error : { cause: error, mayHaveArrived: true };
    throw unanswered(this.endpoint, request, cause, { wasReached: this.#hasAnswered, mayHaveArrived });
  }
}

const isNobodyThere = (error: unknown): boolean =>
  error instanceof Unanswered && ['ENOENT', 'ENOTDIR', 'ECONNREFUSED'].includes(systemCodeOf(error.cause) ?? '');
