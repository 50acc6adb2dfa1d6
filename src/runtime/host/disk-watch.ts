import type { Clock } from '../../base/clock.ts';
import { type Nanos, SECOND } from '../../base/time.ts';
import { sleep } from '../waiting.ts';
import { freeDiskMbAt } from './facts.ts';

const LOOK_EVERY: Nanos = 10 * SECOND;
/** Each change is a write, and has every node's blocked work looked at again. */
const GROWTH_WORTH_TELLING = 1.1;

/**
 * Nodes offer the disk that was free when the agent started, which on a full one is nothing. This tells when there is
 * more. It never tells of less, since what allocations fill has been counted against them already.
 */
export async function watchForRoom(
  folder: string,
  knownMb: number,
  { clock, closed }: { readonly clock: Clock; readonly closed: AbortSignal },
  tell: (freeMb: number) => void,
): Promise<void> {
  for (let toldMb = knownMb; ; ) {
    await sleep(clock, LOOK_EVERY, closed);
    if (closed.aborted) return;
    const freeMb = freeDiskMbAt(folder);
    if (freeMb <= toldMb * GROWTH_WORTH_TELLING) continue;
    toldMb = freeMb;
    tell(freeMb);
  }
}
