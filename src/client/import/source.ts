import { UserError } from '../../base/errors.ts';
import { type AclToken, isClientToken } from '../../model/access/acl.ts';
import type { Api, Query, Reply } from '../api/api.ts';
import { readEach } from '../api/read-each.ts';
import { isForbidden, unless } from '../api/unless.ts';

/** A page of allocations is then a few megabytes. */
const PER_PAGE = 500;

/** The cluster that is being copied. It has no way to write. */
export class Source {
  readonly #api: Api;
  readonly #signal: AbortSignal;
  readonly #firstIndexes = new Map<string, number>();
  readonly #unread = new Set<string>();
  #highestIndex = 0;

  constructor(api: Api, signal: AbortSignal) {
    this.#api = api;
    this.#signal = signal;
  }

  get highestIndex(): number {
    return this.#highestIndex;
  }

  get gaps(): string[] {
    return [...this.#unread].map((what) => `The token may not read ${what}.`);
  }

  /** How the cluster stood when this list was begun. */
  firstIndexOf(path: string): number {
    return this.#firstIndexes.get(path) ?? 0;
  }

  async get<Value>(path: string): Promise<Value> {
    return (await this.#read<Value>(path, {})).value;
  }

  /** Undefined if it has gone meanwhile, or may not be read. `what` names it in the second case. */
  async record<Value>(path: string, query: Query, what: string): Promise<Value | undefined> {
    return (await this.#ifAllowed(what, unless('not-found', this.#read<Value>(path, query))))?.value;
  }

  /** Only what `keep` makes of a row outlasts its page. */
  async list<Row, Kept = Row>(
    path: string,
    query: Query,
    keep: (row: Row) => Kept | undefined = (row) => row as unknown as Kept,
  ): Promise<Kept[]> {
    const kept: Kept[] = [];
    const tokens = new Set<string>();
    for (let next_token: string | undefined; ; ) {
      const page = await this.#read<Row[] | null>(path, { ...query, per_page: PER_PAGE, next_token });
      const rows = page.value ?? [];
      if (!Array.isArray(rows) || tokens.has(page.nextToken ?? ''))
        throw new UserError(`${this.#api.endpoint.name} does not answer ${path} as Nomad's API does.`, {
          code: 'failed',
        });
      if (!this.#firstIndexes.has(path)) this.#firstIndexes.set(path, page.index);
      for (const row of rows.map(keep)) if (row !== undefined) kept.push(row);
      next_token = page.nextToken;
      if (!next_token) return kept;
      tokens.add(next_token);
    }
  }

  async listIfAllowed<Row>(path: string, query: Query, what: string): Promise<Row[]> {
    return (await this.#ifAllowed(what, unless('not-found', this.list<Row>(path, query)))) ?? [];
  }

  /** A few at a time, and without those that give nothing. */
  async each<Item, Value>(items: readonly Item[], read: (item: Item) => Promise<Value | undefined>): Promise<Value[]> {
    return (await readEach(items, read)).filter((value) => value !== undefined);
  }

  /** One that cannot be looked up, such as a workload's identity, is limited too. */
  hasLimitedToken(): Promise<boolean> {
    return this.get<AclToken | null>('/v1/acl/token/self').then(isClientToken, isForbidden);
  }

  async #read<Value>(path: string, query: Query): Promise<Reply<Value>> {
    const reply = await this.#api.call<Value>(path, { method: 'GET', query, signal: this.#signal });
    this.#highestIndex = Math.max(this.#highestIndex, reply.index);
    return reply;
  }

  async #ifAllowed<Value>(what: string, reading: Promise<Value>): Promise<Value | undefined> {
    try {
      return await reading;
    } catch (error) {
      if (!isForbidden(error)) throw error;
      this.#unread.add(what);
      return undefined;
    }
  }
}
