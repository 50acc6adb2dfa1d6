import { UserError } from '../../src/base/errors.ts';
import type { Changes } from '../../src/state/changes.ts';
import { Store } from '../../src/state/store.ts';

export const OUTAGE = 'The simulation refuses every write.';

/** The real store, which shows each write as soon as it is performed: the next of its commit would hide what it did. */
export class WatchedStore extends Store {
  /** While set, writes are performed and then undone, as on a full disk or by an agent that is killed. */
  isFailing = false;
  #watch: (changes: Changes) => void;

  constructor(database, sharesCommits: boolean, watch: (changes: Changes) => void) {
    // Anything in between would depend on the speed of the machine, and not replay.
    super(database, { longestBatchMs: sharesCommits ? Infinity : 0 });
    this.#watch = watch;
  }

  write(cause, perform) {
    return super.write(cause, (tables, changes) => {
      const result = perform(tables, changes);
      if (this.isFailing) throw new UserError('The change was not saved.', { code: 'unavailable', why: OUTAGE });
      if (changes.tables.length > 0) this.#watch(changes);
      return result;
    });
  }
}
