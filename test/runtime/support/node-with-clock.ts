import { systemClock } from '../../../src/system/clock.ts';
import { testNode } from './test-node.ts';

/** A node whose clock runs as usual. A test can also skip time, or set the time of day with no time passing. */
export async function nodeWithClock(options = {}) {
  let [skipped, setBy] = [0, 0];
  const timers = new Set<() => void>();
  const elapsed = () => systemClock.now() + skipped;
  const whenElapsed = (target: () => number, callback: () => void) => {
    let cancel = () => {};
    const forget = () => timers.delete(set);
    const set = () => {
      cancel();
      cancel = systemClock.at(target() - skipped, () => forget() && callback());
    };
    timers.add(set);
    set();
    return () => void (forget() && cancel());
  };
  const clock = {
    now: () => elapsed() + setBy,
    elapsed,
    at: (time: number, callback: () => void) => whenElapsed(() => time - setBy, callback),
    after(duration: number, callback: () => void) {
      const end = elapsed() + duration;
      return whenElapsed(() => end, callback);
    },
  };
  const node = await testNode({ ...options, clock });
  node.server.clock = clock;
  const skip = (duration: number) => {
    skipped += duration;
    for (const set of timers) set();
  };
  const setClockBack = (duration: number) => {
    setBy -= duration;
    skip(0);
  };
  return Object.assign(node, { skip, setClockBack });
}
