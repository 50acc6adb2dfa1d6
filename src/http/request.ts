import type { IncomingMessage } from 'node:http';
import { UserError } from '../base/errors.ts';
import { type Nanos, parseDuration } from '../base/time.ts';
import { parseBool } from '../base/words.ts';
import { ALL_NAMESPACES, DEFAULT_NAMESPACE, type JobKey } from '../model/record.ts';
import type { Caller } from '../server/acl/callers.ts';
import { JsonFields } from './json-fields.ts';
import { parseJson } from './parse-json.ts';

const LARGEST_BODY_MB = 32;

/** An event of Node's request, for its listener. */
export const OUTLASTS_LISTENER = Symbol('outlasts its listener');

/** What the handler knows of a request besides its text. */
export interface Arrival {
  readonly params: Readonly<Record<string, string | undefined>>;
  readonly signal: AbortSignal;
  readonly isOnSocket: boolean;
  readonly identify: (secret: string) => Caller;
}

/** A request, with readers for its parts that refuse what does not fit. */
export class ApiRequest {
  /** Aborts when the caller goes away, or loses the right to what it is reading. */
  readonly signal: AbortSignal;
  readonly query: URLSearchParams;
  /** Whether it came by the owner's socket. */
  readonly isOnSocket: boolean;
  readonly #incoming: IncomingMessage;
  readonly #params: Arrival['params'];
  readonly #identify: Arrival['identify'];
  #caller: Caller | undefined;
  #bytes: Promise<Buffer> | undefined;
  #body: JsonFields | undefined;

  constructor(incoming: IncomingMessage, { params, signal, isOnSocket, identify }: Arrival) {
    const url = incoming.url ?? '';
    this.query = new URLSearchParams(url.includes('?') ? url.slice(url.indexOf('?')) : '');
    this.signal = signal;
    this.#incoming = incoming;
    this.#params = params;
    this.isOnSocket = isOnSocket;
    this.#identify = identify;
  }

  /** Throws if the token is unknown or has expired. Read it anew after a wait: its rights may have changed. */
  get caller(): Caller {
    this.#caller ??= this.#identify(secretIn(this.#incoming));
    return this.#caller;
  }

  /** Equal for two reads only if the same caller asks the same. It holds the token, so it is never to be shown. */
  get question(): string {
    return JSON.stringify([this.caller.kind, secretIn(this.#incoming), this.#incoming.url]);
  }

  forgetCaller(): void {
    this.#caller = undefined;
  }

  /** Keeps the connection for the answer, though the listener that took it closes first. */
  outlastListener(): void {
    this.#incoming.emit(OUTLASTS_LISTENER);
  }

  /** The `:id` of the path. */
  get id(): string {
    return this.#params.id ?? '';
  }

  /** The `:name` of the path. */
  get name(): string {
    const { name } = this.#params;
    if (!name) throw new UserError('The path lacks a name.', { code: 'invalid' });
    return name;
  }

  /** What the `*` of the path stands for. */
  get rest(): string {
    return this.#params['*'] ?? '';
  }

  get namespace(): string {
    const name = this.text('namespace') ?? DEFAULT_NAMESPACE;
    // These join a namespace to a name in a key, so rights would be judged in one namespace and used in another.
    if (/[/\0]/.test(name)) throw new UserError(`${JSON.stringify(name)} cannot be a namespace`, { code: 'invalid' });
    return name;
  }

  /** For a list: undefined when every namespace is wanted. */
  get namespaceFilter(): string | undefined {
    return this.namespace === ALL_NAMESPACES ? undefined : this.namespace;
  }

  get job(): JobKey {
    return { Namespace: this.namespace, JobID: this.id };
  }

  text(name: string): string | undefined {
    return this.query.get(name) || undefined;
  }

  /** The name is in lower case. */
  header(name: string): string | undefined {
    return Buffer.from(String(this.#incoming.headers[name] ?? ''), 'latin1').toString() || undefined;
  }

  required(name: string): string {
    const text = this.text(name);
    if (text === undefined) throw new UserError(`"${name}" must be given`, { code: 'invalid' });
    return text;
  }

  flag(name: string): boolean | undefined {
    return this.#parsed(name, 'a bool', parseBool);
  }

  /** A flag that may also stand bare, as in `?passing`. */
  isOn(name: string): boolean {
    return this.flag(name) ?? this.query.has(name);
  }

  count(name: string): number | undefined {
    return this.#parsed(name, 'a whole number from 0 up', (text) => (/^\d+$/.test(text) ? Number(text) : undefined));
  }

  duration(name: string): Nanos | undefined {
    return this.#parsed(name, 'a duration', parseDuration);
  }

  /** One of a few words. Without a fallback, it is required. */
  choice<const Word extends string>(name: string, words: readonly Word[], fallback?: Word): Word {
    const word = words.find((each) => each === (this.text(name) ?? fallback));
    if (word === undefined) throw new UserError(`"${name}" must be ${words.join(' or ')}`, { code: 'invalid' });
    return word;
  }

  /** Read as an empty object, a body that was forgotten would end a drain, or kill a task. */
  async body(): Promise<JsonFields> {
    if (!(await this.bodyText())) throw new UserError('Request body is empty', { code: 'invalid' });
    return this.optionalBody();
  }

  async optionalBody(): Promise<JsonFields> {
    this.#body ??= new JsonFields(parseJson((await this.bodyText()) || '{}'));
    return this.#body;
  }

  async bodyText(): Promise<string> {
    return (await this.bodyBytes()).toString();
  }

  /** It is read once, under the limit of the first call. */
  bodyBytes(largestMb: number = LARGEST_BODY_MB): Promise<Buffer> {
    this.#bytes ??= this.#receive(largestMb);
    return this.#bytes;
  }

  async #receive(largestMb: number): Promise<Buffer> {
    const chunks: Buffer[] = [];
    let bytes = 0;
    for await (const chunk of this.#incoming.iterator({ destroyOnReturn: false })) {
      bytes += chunk.length;
      if (bytes > largestMb * 2 ** 20) {
        throw new UserError(`The request's body is over the limit of ${largestMb} MiB.`, { code: 'too-large' });
      }
      chunks.push(chunk);
    }
    return Buffer.concat(chunks);
  }

  #parsed<Value>(name: string, expected: string, parse: (text: string) => Value | undefined): Value | undefined {
    const text = this.text(name);
    const value = text === undefined ? undefined : parse(text);
    if (text !== undefined && value === undefined) {
      throw new UserError(`Failed to parse value of "${name}" (${text}) as ${expected}`, { code: 'invalid' });
    }
    return value;
  }
}

const secretIn = ({ headers }: IncomingMessage): string =>
  String(headers['x-nomad-token'] || (/^bearer +(.*)$/i.exec(headers.authorization ?? '')?.[1] ?? '')).trim();
