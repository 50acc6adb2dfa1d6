import { MILLISECOND, type Nanos } from '../../base/time.ts';
import { type Allocation, hasEnded } from '../../model/allocations/allocation.ts';
import type { LogFrame } from '../../model/allocations/logs.ts';
import { systemClock } from '../../system/clock.ts';
import { type Api, route } from '../api/api.ts';
import type { LogSource } from './logs.ts';

/** Nomad sends a heartbeat each second. One that comes sooner had been waiting, perhaps with output behind it. */
const SILENCE: Nanos = 500 * MILLISECOND;
/** Nomad takes a moment to write a task's last output, and to notice it. */
const SILENCES_AFTER_END = 2;

/** Nomad follows a log for ever. This stops once the task has ended and nothing but heartbeats has come since. */
export async function* untilTaskEnds(
  api: Api,
  source: LogSource,
  frames: AsyncIterable<LogFrame>,
): AsyncGenerator<LogFrame> {
  const reading = new AbortController();
  let isOver = false;
  // If the cluster goes away, the frames fail too, and say so.
  whenEnded(api, source, reading.signal).then(
    () => {
      isOver = true;
    },
    () => {},
  );
  try {
    let silences = 0;
    let waitingSince = systemClock.now();
    for await (const frame of frames) {
      if (frame.Data) silences = 0;
      else if (isOver && systemClock.now() - waitingSince >= SILENCE && ++silences === SILENCES_AFTER_END) return;
      yield frame;
      waitingSince = systemClock.now();
    }
  } finally {
    reading.abort();
  }
}

async function whenEnded(api: Api, { allocation, task }: LogSource, signal: AbortSignal): Promise<void> {
  const query = { namespace: allocation.Namespace };
  for await (const latest of api.watch<Allocation>(route`/v1/allocation/${allocation.ID}`, query, signal))
    if (hasEnded(latest) || latest.TaskStates?.[task]?.State === 'dead') return;
}
