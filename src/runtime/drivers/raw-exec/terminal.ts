import type { IOType } from 'node:child_process';
import { closeSync, constants, openSync, readSync, writeSync } from 'node:fs';
import { createRequire } from 'node:module';
import { PassThrough, type Readable, Writable } from 'node:stream';
import { setTimeout as pause } from 'node:timers/promises';
import { ReadStream } from 'node:tty';
import { systemCodeOf } from '../../../base/errors.ts';
import type { TerminalSize } from '../driver.ts';

/**
 * node-pty's own `spawn` drops output that is unread 200 ms after the exit, and blocks on input that nobody reads.
 * So only its two system calls are used, which is why package.json names an exact version.
 */
interface PtyCalls {
  open(columns: number, rows: number): { readonly master: number; readonly slave: number; readonly pty: string };
  resize(master: number, columns: number, rows: number): void;
}

const FULL_INPUT_PAUSE_MS = 10;
/** How long a terminal may be silent after its command has ended, when some other process still holds it. */
const SILENCE_MS = 200;

/** Our ends of the open terminals. Node.js cannot mark them close-on-exec. */
const masters = new Set<number>();
let nothing: number | undefined;

/** A `stdio` for `spawn` that puts /dev/null over those ends. A task that inherited one could type in that terminal. */
export function withoutTerminals(streams: readonly IOType[]): (IOType | number)[] {
  const blank = (): number => (nothing ??= openSync('/dev/null', 'r'));
  const length = Math.max(streams.length - 1, ...masters) + 1;
  return Array.from(
    { length },
    (_, descriptor) => streams[descriptor] ?? (masters.has(descriptor) ? blank() : 'ignore'),
  );
}

export interface Terminal {
  /** The leader of a session gets it as its controlling terminal by opening this. */
  readonly path: string;
  readonly input: Writable;
  readonly output: Readable;
  resize(size: TerminalSize): void;
  /** Closes it once its output has been read. */
  finish(): Promise<void>;
  close(): void;
}

export function openTerminal({ rows, columns }: TerminalSize): Terminal {
  const native: PtyCalls = createRequire(import.meta.url)('@lydell/node-pty/requireBinary.js').requireBinary(
    'pty.node',
  );
  const { master, slave, pty: path } = native.open(columns, rows);
  // While this is open, a terminal that the command has not opened yet does not read as ended.
  const held = openSync(path, constants.O_RDWR | constants.O_NOCTTY);
  closeSync(slave);
  masters.add(master);
  const reader = new ReadStream(master);
  const output = new PassThrough();
  // A terminal ends with EIO. Its stream reads nothing ahead, so nothing is lost with it.
  reader.on('error', () => {}).pipe(output, { end: false });
  // libuv takes a short read after a hang-up for the end, though a terminal gives only 4 KiB at a time.
  reader.on('end', () => {
    for (let rest = unread(master); rest.length > 0; rest = unread(master)) output.write(rest);
  });
  reader.on('close', () => {
    masters.delete(master);
    output.end();
  });

  async function type(keys: Buffer): Promise<void> {
    for (let sent = 0; sent < keys.length && !reader.destroyed; ) {
      try {
        sent += writeSync(master, keys, sent);
      } catch (error) {
        if (systemCodeOf(error) !== 'EAGAIN') return;
        await pause(FULL_INPUT_PAUSE_MS);
      }
    }
  }

  return {
    path,
    input: new Writable({ write: (keys: Buffer, _encoding, done) => void type(keys).then(() => done()) }),
    output,
    resize(size) {
      if (!reader.destroyed) native.resize(master, Math.max(1, size.columns), Math.max(1, size.rows));
    },
    async finish() {
      closeSync(held);
      for (let before = -1; !reader.destroyed && (reader.isPaused() || reader.bytesRead > before); ) {
        if (output.destroyed) break;
        before = reader.bytesRead;
        await pause(SILENCE_MS, undefined, { ref: false });
      }
      reader.destroy();
    },
    close: () => void reader.destroy(),
  };
}

function unread(master: number): Buffer {
  const room = Buffer.alloc(4096);
  try {
    return room.subarray(0, readSync(master, room));
  } catch {
    return Buffer.alloc(0);
  }
}
