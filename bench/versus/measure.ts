import { readFileSync } from 'node:fs';
import { sumBy } from '../../src/base/collections.ts';
import { descendantsOf } from '../../test/interop/support/leftovers.ts';
import { WORKLOAD } from './workloads.ts';

export function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return ((sorted[Math.floor(middle)] ?? Number.NaN) + (sorted[Math.ceil(middle)] ?? Number.NaN)) / 2;
}

/** One after another. */
export async function repeat<Result>(times: number, work: (turn: number) => Promise<Result>): Promise<Result[]> {
  const results: Result[] = [];
  for (let turn = 0; turn < times; turn++) results.push(await work(turn));
  return results;
}

export async function elapsedMs(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

export const medianMs = async (times: number, work: () => Promise<unknown>): Promise<number> =>
  median(await repeat(times, () => elapsedMs(work)));

/** The PSS of every process beneath this one, but the workloads. */
export const clusterMemoryMb = (): number =>
  sumBy(descendantsOf(process.pid), (pid) => {
    if (aboutProcess(pid, 'cmdline') === `${WORKLOAD.join('\0')}\0`) return 0;
    return Number(/^Pss: +(\d+) kB/m.exec(aboutProcess(pid, 'smaps_rollup'))?.[1] ?? 0) / 1024;
  });

/** Empty if it has ended since it was listed. */
export function aboutProcess(pid: number, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'utf8');
  } catch (error) {
    if (['ENOENT', 'ESRCH'].includes((error as NodeJS.ErrnoException).code ?? '')) return '';
    throw error;
  }
}
