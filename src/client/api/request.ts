// What a request is, and what may safely be done with it.

import { LOCAL_ROUTES } from '../../model/cluster/local-cluster.ts';

type QueryValue = string | number | boolean | undefined;
/** Parameters that are undefined or empty are left out. */
export type Query = Readonly<Record<string, QueryValue | readonly string[]>>;

/** Sent with every request, unless it has its own. */
export type Scope = { readonly namespace?: string; readonly region?: string };

export interface Call {
  readonly method?: 'GET' | 'PUT' | 'POST' | 'DELETE';
  readonly query?: Query;
  /** Goes before `query` as it is, so it may have parameters without a value. */
  readonly rawQuery?: string;
  /** Bytes are sent as they are, and anything else as JSON. */
  readonly body?: unknown;
  readonly headers?: Readonly<Record<string, string | undefined>>;
  readonly signal?: AbortSignal;
  /** An index that the caller knows of by other means, such as an event. An older answer is dropped. */
  readonly notBefore?: number;
}

/** Its query includes the namespace and the region. */
export interface Request extends Call {
  readonly path: string;
  readonly isStream?: boolean;
}

/** These take a body, but change nothing. */
const QUESTIONS = /^\/v1\/(search(\/fuzzy)?|jobs\/parse|validate\/job|job\/[^/]+\/plan)$/;

/** Nomad does these for a GET too. */
const WRITES_BY_GET = /^\/v1\/client\/((allocation\/[^/]+\/)?gc|identity\/renew)$/;

/** These answer only once tasks have stopped or started, a storage plugin has done its work, or all the state is read. */
const SLOW_WRITES = new RegExp(
  `^${LOCAL_ROUTES}/|^/v1/(client/allocation/[^/]+/restart$|volume/|system/gc$|operator/snapshot$)`,
);

export const isWrite = ({ method = 'GET', path }: Request): boolean =>
  method === 'GET' ? WRITES_BY_GET.test(path) : method === 'DELETE' || !QUESTIONS.test(path);

/** Whether silence is to be expected of it. */
export const mayLast = (request: Request): boolean =>
  isWrite(request) ? SLOW_WRITES.test(request.path) : Boolean(request.isStream || request.query?.index);

export function urlOf({ path, query = {}, rawQuery }: Pick<Request, 'path' | 'query' | 'rawQuery'>): string {
  const parameters = new URLSearchParams(rawQuery);
  for (const [name, values] of Object.entries(query)) {
    for (const value of [values].flat())
      if (value !== undefined && value !== '') parameters.append(name, String(value));
  }
  return parameters.size > 0 ? `${path}?${parameters}` : path;
}
