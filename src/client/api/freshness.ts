// Keeps what is shown of a cluster from going back in time.

import { setTimeout as sleep } from 'node:timers/promises';
import { UserError } from '../../base/errors.ts';
import type { Endpoint } from './endpoint.ts';
import { type Request, urlOf } from './request.ts';

export interface Dated {
  /** Zero if the route has none. */
  readonly index: number;
  /** The server says that it is not the leader, or knows of none. */
  readonly mayLag: boolean;
}

/** Before each further asking, while the answers are old. */
const PAUSES_MS = [25, 50, 100, 200, 400, 800];
const MOST_REMEMBERED = 10_000;

/** By connection settings, which the copies of an endpoint share, and then by resource: tables have their own indexes. */
const newestIndexes = new WeakMap<Endpoint['options'], Map<string, number>>();

/**
 * Drops an answer that is older than one seen before, and asks again. An index can really go back, as when a cluster is
 * restored or made anew, so a leader that keeps to the older one is believed in the end.
 */
export async function readFresh<Answer extends Dated>(
  endpoint: Endpoint,
  request: Request,
  read: (request: Request) => Promise<Answer>,
): Promise<Answer> {
  const newest = newestIndexes.get(endpoint.options) ?? new Map<string, number>();
  newestIndexes.set(endpoint.options, newest);
  // To block on an index that the cluster no longer has would take minutes.
  const atOnce = { ...request, query: { ...request.query, index: undefined, wait: undefined } };
  const resource = urlOf(atOnce);
  const known = (): number => Math.max(newest.get(resource) ?? 0, request.notBefore ?? 0);
  const isOld = ({ index }: Answer): boolean => index > 0 && index < known();

  let answer = await read(request);
  for (const pauseMs of PAUSES_MS) {
    if (!isOld(answer)) break;
    await sleep(pauseMs, undefined, { signal: request.signal });
    answer = await read(atOnce);
  }
  if (isOld(answer) && answer.mayLag) {
    throw new UserError(`A server of ${endpoint.name} lags behind.`, {
      code: 'unavailable',
      why: `It answers as of index ${answer.index}, and ${known()} has been seen.`,
    });
  }
  newest.delete(resource);
  newest.set(resource, answer.index);
  if (newest.size > MOST_REMEMBERED) newest.delete(newest.keys().next().value ?? '');
  return answer;
}
