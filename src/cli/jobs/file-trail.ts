import { readdirSync, statSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf, systemCodeOf } from '../../base/errors.ts';
import type { Host } from '../../hcl/host.ts';

export interface Pace {
  readonly pollMs: number;
  /** An editor may write several times for one save, so the files must rest this long. */
  readonly quietMs: number;
  /** A file that is empty or gone is most likely halfway through a save. */
  readonly halfSavedMs: number;
}

const PACE: Pace = { pollMs: 100, quietMs: 150, halfSavedMs: 1000 };
/** However many files there are, looking at them takes at most one part in this many of the time. */
const REST_PER_LOOK = 50;

const EMPTY = 'empty';
const MISSING = 'ENOENT';

/** What a job may depend on at a path, as text that changes when that does. */
const ASPECTS = {
  content(path: string): string {
    const { ino, size, mtimeNs, ctimeNs } = statSync(path, { bigint: true });
    return size === 0n ? EMPTY : `${ino} ${size} ${mtimeNs} ${ctimeNs}`;
  },
  kind: (path: string): string => (statSync(path).isDirectory() ? 'folder' : 'file'),
  entries: (path: string): string => readdirSync(path).sort().join('/'),
};

interface Mark {
  readonly path: string;
  readonly aspect: keyof typeof ASPECTS;
  readonly state: string;
}

/**
 * The files that one reading of a job touched, as they were just before. It polls by path: the system's notifications
 * follow a file and not its name, so they lose one that is replaced, relinked or not there yet, and miss shared folders.
 */
export class FileTrail {
  readonly #marks = new Map<string, Mark>();
  readonly #pace: Pace;

  constructor(pace: Pace = PACE) {
    this.#pace = pace;
  }

  /** Those whose content counts. */
  get files(): string[] {
    return filesAmong([...this.#marks.values()]);
  }

  /** Call it before the reading, so that a save in between is not missed. */
  mark(path: string, aspect: Mark['aspect'] = 'content'): void {
    const key = `${aspect} ${path}`;
    if (!this.#marks.has(key)) this.#marks.set(key, { path, aspect, state: stateOf(path, aspect) });
  }

  /** The same host, which marks whatever a job's functions look at. */
  through(host: Host): Host {
    const { files } = host;
    const marking =
      <Answer>(aspect: Mark['aspect'], ask: (path: string) => Answer) =>
      (path: string): Answer => {
        this.mark(path, aspect);
        return ask(path);
      };
    return {
      ...host,
      files: files && {
        workingFolder: files.workingFolder,
        get homeFolder(): string {
          return files.homeFolder;
        },
        inspect: marking('kind', files.inspect),
        read: marking('content', files.read),
        list: marking('entries', files.list),
      },
    };
  }

  get hasChanged(): boolean {
    return this.#changes().length > 0;
  }

  /** Returns once something has changed and come to rest. Gives the files that were saved: none if others came or went. */
  async nextSave(signal: AbortSignal): Promise<string[]> {
    const { pollMs, quietMs, halfSavedMs } = this.#pace;
    let resting = { as: '', sinceMs: 0 };
    for (;;) {
      const lookedAtMs = performance.now();
      const changes = this.#changes();
      const now = JSON.stringify(changes);
      if (now !== resting.as) resting = { as: now, sinceMs: lookedAtMs };
      const isHalfSaved = changes.some(({ state }) => state === EMPTY || state === MISSING);
      if (changes.length > 0 && lookedAtMs - resting.sinceMs >= (isHalfSaved ? halfSavedMs : quietMs)) {
        return filesAmong(changes);
      }
      await sleep(Math.max(pollMs, (performance.now() - lookedAtMs) * REST_PER_LOOK), undefined, { signal });
    }
  }

  #changes(): Mark[] {
    return [...this.#marks.values()].flatMap((mark) => {
      const state = stateOf(mark.path, mark.aspect);
      return state === mark.state ? [] : [{ ...mark, state }];
    });
  }
}

const filesAmong = (marks: readonly Mark[]): string[] =>
  marks.filter(({ aspect }) => aspect === 'content').map(({ path }) => path);

function stateOf(path: string, aspect: Mark['aspect']): string {
  try {
    return ASPECTS[aspect](path);
  } catch (error) {
    return systemCodeOf(error) ?? messageOf(error);
  }
}
