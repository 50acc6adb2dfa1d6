import { expect, test } from 'vitest';
import { GAP, LogCursor } from '../../../src/client/logs/log-cursor.ts';

const FRAME_BYTES = 2 ** 16;
const { signal } = new AbortController();

/** Answers as Nomad 1.11 does, whose offsets run past the end of a file in all frames but the first. */
function logOf(files: Map<number, string>) {
  const sent = { bytes: 0 };
  async function* stream(_path: string, { origin, offset }) {
    const total = [...files.values()].join('').length;
    let skip = origin === 'start' ? offset : Math.max(total - offset, 0);
    let isFirst = true;
    for (const [index, text] of files) {
      for (let at = skip; at < text.length; at += FRAME_BYTES) {
        const data = text.slice(at, at + FRAME_BYTES);
        const Offset = at + (isFirst ? data.length : FRAME_BYTES);
        isFirst = false;
        sent.bytes += data.length;
        yield Buffer.from(`{}${JSON.stringify({ File: `alloc/logs/t.stdout.${index}`, Offset, Data: btoa(data) })}`);
      }
      skip = Math.max(skip - text.length, 0);
    }
  }
  const source = { allocation: { ID: 'a', Namespace: 'default' }, task: 't', stream: 'stdout' } as const;
  const cursor = new LogCursor({ stream } as never, source);
  async function read() {
    let text = '';
    for await (const chunk of cursor.read(false, signal)) text += chunk === GAP ? '[gap]' : chunk;
    return text;
  }
  return { cursor, read, sent };
}

const numbered = (from: number, count: number) => Array.from({ length: count }, (_, at) => `${from + at}\n`).join('');

test.each([0, 3, 2 ** 17, 2 ** 22])(
  'carries on where it was after %i more bytes, a rotation and a deletion',
  async (more) => {
    const files = new Map([
      [8, numbered(0, 30_000)],
      [9, numbered(30_000, 30_000)],
    ]);
    const { read } = logOf(files);
    expect(await read()).toBe(`[gap]${numbered(0, 60_000)}`);
    files.delete(8);
    files.set(9, `${files.get(9)}rest\n`).set(10, 'x'.repeat(more));
    expect((await read()) === `rest\n${'x'.repeat(more)}`).toBe(true);
    expect(await read()).toBe('');
  },
);

test('does not fetch a long log again to find its place', async () => {
  const files = new Map([[0, 'same\n'.repeat(100_000)]]);
  const { read, sent } = logOf(files);
  await read();
  sent.bytes = 0;
  files.set(0, 'same\n'.repeat(100_002));
  expect([await read(), sent.bytes]).toEqual(['same\nsame\n', FRAME_BYTES]);
});

test('tells of files that were deleted unread, and gives all that is left', async () => {
  const files = new Map([[0, 'one\n']]);
  const { read } = logOf(files);
  await read();
  files.clear();
  files.set(2, 'three\n');
  expect(await read()).toBe('[gap]three\n');
});

test.each([0, 2, 25_000, 50_000])(
  'a tail of %i lines reaches across files, and misses nothing after it',
  async (lines) => {
    const files = new Map([
      [0, numbered(0, 20_000)],
      [1, numbered(20_000, 20_000)],
    ]);
    const { cursor, read } = logOf(files);
    const tail = Buffer.concat(await cursor.tail(lines, signal)).toString();
    files.set(2, 'later\n');
    const kept = Math.min(lines, 40_000);
    expect([tail, await read()]).toEqual([numbered(40_000 - kept, kept), 'later\n']);
  },
);
