import { setImmediate as nextTurn } from 'node:timers/promises';
import { sortBy } from '../base/collections.ts';
import { MINUTE } from '../base/time.ts';
import { Turns } from '../base/turns.ts';
import type { Indexed } from '../model/record.ts';
import type { Server, State } from '../server/server.ts';
import { restoreIndex } from '../server/settings.ts';
import { lasting } from './json-bytes.ts';
import type { ApiRequest } from './request.ts';
import type { JsonReply, Route } from './route.ts';

type TableName = keyof State;
type Read<Value> = (request: ApiRequest, state: State) => Value;

const DEFAULT_WAIT = 5 * MINUTE;
const LONGEST_WAIT = 10 * MINUTE;

/** Which records a query is about. Writes to others neither end it nor make it look again. */
type Concern = (request: ApiRequest) => (record: Named) => boolean;
type Named = Partial<Readonly<Record<'ID' | 'Namespace' | 'JobID', string>>>;

export const aboutId: Concern =
  ({ id }) =>
  ({ ID }) =>
    ID === id;

export const aboutJob: Concern =
  ({ job }) =>
  ({ ID, JobID = ID, Namespace }) =>
    JobID === job.JobID && Namespace === job.Namespace;

/** One write can end a thousand queries. They are answered one to a turn of the event loop, so others get in between. */
const answers = new Turns();

/** A blocking query for a list or other view. Its index is that of the last write to any of the tables. */
export const readView =
  (tables: readonly TableName[], read: Read<unknown>, concern?: Concern): Route['handle'] =>
  async (request, server) => {
    const index = await whenNewer(request, server, tables, () => indexOf(server.state, tables), concern);
    return { json: read(request, server.state), index };
  };

/** A blocking query for one record. Writes to other records do not end it; its own deletion does. */
export const readRecord =
  <Row extends Indexed>(
    table: TableName,
    read: Read<Row>,
    show: (row: Row) => unknown = (row) => row,
    concern?: Concern,
  ): Route['handle'] =>
  async (request, server) => {
    const recordIndex = (): number => {
      try {
        return read(request, server.state).ModifyIndex;
      } catch {
        return indexOf(server.state, [table]);
      }
    };
    const index = await whenNewer(request, server, [table], recordIndex, concern);
    return { json: show(read(request, server.state)), index };
  };

export interface Listing<Row> {
  readonly rows: Read<readonly Row[]>;
  /** Orders the rows, and is the token of the page that begins with this one. */
  readonly position: (row: Row, request: ApiRequest) => string;
  /** Whether the last position comes first, unless `reverse` is asked for. */
  readonly isDescending?: boolean;
  /** What the list shows of a row. A filter sees the whole row, as in Nomad, and whatever this adds to it. */
  readonly stub?: (row: Row, request: ApiRequest, state: State) => object;
  /** What a filter sees of the fields that a row leaves out when they are empty. */
  readonly defaults?: Readonly<Record<string, unknown>>;
}

/**
 * A blocking query for a list that takes `filter`, `reverse`, `per_page` and `next_token`.
 * Pollers ask the same again, and one write wakes many blocking queries alike, so the last page is sent again until the
 * state changes. A listing must therefore go by the request and the state alone.
 */
export function readList<Row extends object>(tables: readonly TableName[], listing: Listing<Row>): Route['handle'] {
  let last: WeakRef<{ readonly state: State; readonly key: string; readonly reply: JsonReply }> | undefined;
  return async (request, server) => {
    const { state } = server;
    const matches = await filterOf(request.text('filter'), listing);
    const index = await whenNewer(request, server, tables, () => indexOf(state, tables));
    const key = `${server.index} ${request.question}`;
    let answer = last?.deref();
    if (answer?.state !== state || answer.key !== key) {
      answer = { state, key, reply: page(request, state, listing, matches) };
      last = new WeakRef(answer);
    }
    return { ...answer.reply, index, isRead: true };
  };
}

/** The filter language is loaded only when there is an expression. */
export const filterOf = async (
  expression: string | undefined,
  { defaults }: Pick<Listing<never>, 'defaults'>,
): Promise<((record: unknown) => boolean) | undefined> =>
  expression ? (await import('../filter/filter.ts')).compileFilter(expression, { defaults }) : undefined;

/** The position of a record that lists in order of age, unless a prefix of its id was asked for. */
export const byAge = ({ CreateIndex, ID }: Indexed & { readonly ID: string }, request: ApiRequest): string =>
  request.text('prefix') ? ID : `${CreateIndex}.${ID}`;

export const byNamespaceAndId = ({ Namespace, ID }: { readonly Namespace: string; readonly ID: string }): string =>
  `${Namespace}.${ID}`;

export const hasPrefix = (key: string, request: ApiRequest): boolean => key.startsWith(request.text('prefix') ?? '');

/** A condition on keys, from `?prefix`. */
export const keyPrefix = (request: ApiRequest, before = ''): { readonly startsWith: string } | undefined => {
  const prefix = request.text('prefix');
  return prefix === undefined ? undefined : { startsWith: before + prefix };
};

function page<Row extends object>(
  request: ApiRequest,
  state: State,
  { rows, position, isDescending = false, stub = (row) => row }: Listing<Row>,
  matches: ((record: unknown) => boolean) | undefined,
): JsonReply {
  const [size, token] = [request.count('per_page'), request.text('next_token')];
  const isReversed = (request.flag('reverse') ?? false) !== isDescending;
  const ranked = sortBy(
    rows(request, state).map((row) => ({ row, rank: rankOf(position(row, request)) })),
    ({ rank }) => rank,
  );
  const start = token === undefined ? undefined : rankOf(token);
  const json = lasting<object[]>([]);
  for (const { row, rank } of isReversed ? ranked.reverse() : ranked) {
    if (start !== undefined && (isReversed ? rank > start : rank < start)) continue;
    const shown = stub(row, request, state);
    if (matches && !matches({ ...shown, ...row })) continue;
    if (size && json.length === size) return { json, nextToken: position(row, request) };
    json.push(shown);
  }
  return { json };
}

/** The part before the first dot decides first, and as a number if it is one: `a.x` before `a-b.x`, `9.x` before `10.x`. */
const rankOf = (position: string): string =>
  position.replace(/^\d+(?=\.)/, (index) => index.padStart(20, '0')).replace('.', '\0');

export const indexOf = (state: State, tables: readonly TableName[]): number =>
  Math.max(...tables.map((name) => state[name].index));

/** Waits until the index has passed the request's `index`, or its `wait` is over. Gives the index. */
export async function whenNewer(
  request: ApiRequest,
  server: Server,
  tables: readonly TableName[],
  ownIndex: () => number,
  concern?: Concern,
): Promise<number> {
  const index = (): number => Math.max(ownIndex(), restoreIndex(server));
  const seen = request.count('index') ?? 0;
  const wait = Math.min(request.duration('wait') || DEFAULT_WAIT, LONGEST_WAIT);
  if (index() > seen) return index();
  const { clock } = server.options;
  const over = new AbortController();
  const cancelTimer = clock.after(wait, () => over.abort());
  request.signal.addEventListener('abort', () => over.abort());
  const watched = tables.map((name) => server.state[name]);
  const isConcerned = concern?.(request);
  await server.until(
    watched,
    (changes) => {
      const isNews = !changes || !isConcerned || watched.some((table) => changes.someIn(table, isConcerned));
      return isNews && index() > seen;
    },
    over.signal,
  );
  cancelTimer();
  request.signal.throwIfAborted();
  await answers.take('', nextTurn);
  request.signal.throwIfAborted();
  return index();
}
