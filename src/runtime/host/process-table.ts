import { groupBy } from '../../base/collections.ts';
import type { Platform, ProcessEntry, ProcessIdentity } from '../../system/platform/platform.ts';

/** What is known of a task's processes. Each clue finds some that the others miss. */
export interface TreeClues {
  /** The task's first process, if its pid cannot have been used again. */
  readonly leaderPid: number | undefined;
  /** A `NAME=value` that they inherit. It finds a daemon, which has left both its parent and its session. */
  readonly marker: string;
  /** None of them started before this. */
  readonly notBefore: number;
  /** Those that were found earlier, whose parents may have ended since. */
  readonly seen: readonly ProcessIdentity[];
  /** Whether the first process has a parent of its own that adopts its orphans, as a sandbox's init does. */
  readonly hasKeeper: boolean;
}

/** The machine's processes at one moment. */
export class ProcessTable {
  readonly #platform: Platform;
  readonly #byPid: ReadonlyMap<number, ProcessEntry>;
  readonly #byParent: ReadonlyMap<number, readonly ProcessEntry[]>;
  readonly #environments = new Map<number, readonly string[]>();

  constructor(platform: Platform, entries: readonly ProcessEntry[]) {
    this.#platform = platform;
    this.#byPid = new Map(entries.map((entry) => [entry.pid, entry]));
    this.#byParent = groupBy(entries, (entry) => entry.parentPid);
  }

  tree({ leaderPid, marker, notBefore, seen, hasKeeper }: TreeClues): ProcessEntry[] {
    const members = new Set<ProcessEntry>();
    for (const entry of this.#byPid.values()) {
      if (entry.startedAt < notBefore) continue;
      // Reading an environment is slow, so it is left for those whose parent is too old to be one of the tree.
      const mayBeAdopted = (this.#byPid.get(entry.parentPid)?.startedAt ?? -1) < notBefore;
      const isLed = entry.pid === leaderPid || entry.leaderPid === leaderPid;
      if (isLed || (mayBeAdopted && this.#environmentOf(entry.pid).includes(marker))) members.add(entry);
    }
    for (const { pid, startedAt } of seen) {
      const entry = this.#byPid.get(pid);
      if (entry?.startedAt === startedAt) members.add(entry);
    }
    const keeper = hasKeeper && leaderPid && this.#byPid.get(this.#byPid.get(leaderPid)?.parentPid ?? 0);
    if (keeper && keeper.startedAt >= notBefore) members.add(keeper);
    // A set's iterator also visits what is added on the way.
    for (const member of members) for (const child of this.#byParent.get(member.pid) ?? []) members.add(child);
    return [...members];
  }

  #environmentOf(pid: number): readonly string[] {
    const environment = this.#environments.get(pid) ?? this.#platform.environmentOf(pid);
    this.#environments.set(pid, environment);
    return environment;
  }
}

/**
 * Returns a function that gives a table read after the call. Callers that wait together share one reading, and then
 * take turns: what each does next, such as clearing up after a task, would add up to seconds.
 */
export function processTableReader(platform: Platform, takeTurn: () => Promise<void>): () => Promise<ProcessTable> {
  let previous: Promise<unknown> = Promise.resolve();
  let next: Promise<ProcessTable> | undefined;
  const read = async (): Promise<ProcessTable> => {
    await previous;
    await new Promise((resolve) => setImmediate(resolve));
    next = undefined;
    const entries = platform.processes();
    previous = entries.catch(() => {});
    return new ProcessTable(platform, await entries);
  };
  return async () => {
    next ??= read();
    const table = await next;
    await takeTurn();
    return table;
  };
}
