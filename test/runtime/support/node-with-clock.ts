import { systemClock } from '../../../src/system/clock.ts';
import { neverSet } from '../../support/fake-clock.ts';
import { testNode } from './test-node.ts';

/** A node whose clock runs as usual, and can also be put forward. */
export async function nodeWithClock(options = {}) {
  let ahead = 0;
  const timers = new Set<() => void>();
  const clock = neverSet({
    now: () => systemClock.now() + ahead,
    at(time: number, callback: () => void) {
      let cancel = () => {};
      const forget = () => timers.delete(set);
      const set = () => {
        cancel();
        cancel = systemClock.at(time - ahead, () => forget() && callback());
      };
      timers.add(set);
      set();
      return () => void (forget() && cancel());
    },
  });
  const node = await testNode({ ...options, clock });
  node.server.clock = clock;
  const skip = (duration: number) => {
    ahead += duration;
    for (const set of timers) set();
  };
  return Object.assign(node, { skip });
}
