import { expect } from 'vitest';

export interface Answer {
  status: number;
  headers: Record<string, string>;
  body: unknown;
  /** The field that the list is sorted by, where its values are random. */
  sortedBy?: string;
}

interface Request {
  body?: unknown;
  token?: string;
  signal?: AbortSignal;
}

/** These describe the connection and not the answer. */
const OF_TRANSPORT = /^(date|connection|keep-alive|content-length|content-encoding|transfer-encoding|vary)$/;
const UUID = /[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/g;
const CHILD_SUFFIX = /(?<=\/dispatch-)\d{10}-[\da-f]{8}|(?<=\/periodic-)\d{10}/;

/** Talks to one agent, and keeps its answers under titles that are the same for the other. */
export class Witness {
  answers = new Map<string, Answer>();
  /** The path of each read, to tell which routes were tried. */
  pathsRead = new Set<string>();
  /** Heads the titles. */
  chapter = '';
  #names = new Map<string, string>();
  #address: string;
  #token: string;

  constructor({ NOMAD_ADDR, NOMAD_TOKEN }: Record<string, string>) {
    [this.#address, this.#token] = [NOMAD_ADDR, NOMAD_TOKEN];
  }

  /** Says what to call one of this agent's random values. The first name stays. */
  name(value: string | number | undefined, name: string) {
    if (value && !this.#names.has(String(value))) this.#names.set(String(value), `<${name}>`);
  }

  nameOf = (value: string | number) => this.#names.get(String(value));

  /** A text with names in place of its ids. */
  named = (text: string) => text.replace(UUID, (id) => this.nameOf(id) ?? '<id>').replace(CHILD_SUFFIX, '<child>');

  /** A request is like `GET job/web`, where the path is taken from `/v1/`. */
  open(request: string, { body, token = this.#token, signal }: Request = {}) {
    const [method, path] = request.split(' ');
    const url = new URL(path, `${this.#address}/v1/`);
    if (method === 'GET') this.pathsRead.add(url.pathname);
    return fetch(url, { method, headers: { 'X-Nomad-Token': token }, body: JSON.stringify(body), signal });
  }

  /** Gives the answer's body, which must be a success, and does not keep it. */
  async peek(path: string) {
    const response = await this.open(`GET ${path}`);
    const text = await response.text();
    expect(response.status, `${path}: ${text}`).toBe(200);
    return JSON.parse(text);
  }

  until = (path: string, wanted: object) => expect.poll(() => this.peek(path)).toMatchObject(wanted);

  /** Gives the answer's body, and keeps the answer. `as` tells it from another to the same request. */
  async ask(request: string, { sortedBy, as, ...options }: Request & { sortedBy?: string; as?: string } = {}) {
    const response = await this.open(request, options);
    const text = await response.text();
    const isJson = text.startsWith('{') || (text && response.headers.get('content-type') === 'application/json');
    const body = isJson ? JSON.parse(text) : text;
    this.keep(this.named(request) + (as ? ` (${as})` : ''), response, body, sortedBy);
    return body;
  }

  write = (request: string, body: object = {}, as?: string) => this.ask(request, { body, as });

  async read(...paths: string[]) {
    for (const path of paths) await this.ask(`GET ${path}`);
  }

  keep(title: string, { status, headers }, body: unknown, sortedBy?: string) {
    const key = `${this.chapter}: ${title}`;
    expect(this.answers.has(key), `"${key}" is asked twice`).toBe(false);
    const own = Object.fromEntries([...headers].filter(([name]) => !OF_TRANSPORT.test(name)));
    this.answers.set(key, { status, headers: own, body, sortedBy });
  }
}
