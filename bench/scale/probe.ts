import { setTimeout as sleep } from 'node:timers/promises';
import type { Api } from '../../src/client/api/api.ts';
import { elapsedMs } from '../versus/measure.ts';

const READ_EVERY_MS = 20;

export const percentile = (values: readonly number[], share: number): number =>
  values.toSorted((a, b) => a - b)[Math.ceil(share * values.length) - 1] ?? Number.NaN;

/**
 * Times reads of the paths, in turn, for as long as `work` lasts. Each is sent when it is due, whether or not the last
 * has been answered: a probe that waited would count a long stall only once.
 */
export async function readsDuring<Result>(
  api: Api,
  paths: readonly string[],
  work: Promise<Result>,
): Promise<{ result: Result; readsMs: number[] }> {
  const reads: Promise<number>[] = [];
  const over = work.then(() => true);
  do {
    const read = elapsedMs(() => api.get(paths[reads.length % paths.length]));
    // A failure is reported below, with the rest.
    read.catch(() => {});
    reads.push(read);
  } while (!(await Promise.race([over, sleep(READ_EVERY_MS, false)])));
  return { result: await work, readsMs: await Promise.all(reads) };
}
