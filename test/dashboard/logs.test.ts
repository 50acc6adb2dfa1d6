import chalk from 'chalk';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { LogBuffer, MAX_CHARACTERS, MAX_LINES, type Origin } from '../../src/dashboard/logs/buffer.ts';
import { LogFeed } from '../../src/dashboard/logs/feed.ts';
import { markedPart, shownText, wrappedSpans } from '../../src/dashboard/logs/line-text.ts';
import { LogSearch } from '../../src/dashboard/logs/search.ts';
import { LogWindow } from '../../src/dashboard/logs/window.ts';
import { LogPrefixes } from '../../src/render/allocations/job-logs.ts';
import { widthOf } from '../../src/render/text/layout.ts';

const origin: Origin = { label: 'web', colour: 'cyan', kind: 'stdout' };

function windowOn(...lines: string[]) {
  const buffer = new LogBuffer();
  buffer.add(origin, lines);
  const window = new LogWindow(buffer);
  window.room = { columns: 4, rows: 2 };
  return { buffer, window, seen: () => window.rows().map(({ line, span }) => line.text.slice(...span)) };
}

test('whatever a task writes, its rows fit, lose nothing, and hold no control character', () => {
  const unit = fc.constantFrom('a', ' ', '日', '🙂', 'e\u0301', '\t', '\r', '\b', '\x1b', '[', '2J', '\x9b', '\u202e');
  fc.assert(
    fc.property(fc.string({ unit, maxLength: 60, size: 'max' }), fc.integer({ min: 2, max: 20 }), (raw, columns) => {
      const text = shownText(raw);
      const rows = wrappedSpans(text, columns).map((span) => text.slice(...span));
      expect(rows.join('')).toBe(text);
      expect(text).not.toMatch(/[\p{Cc}\u202e]/u);
      expect(Math.max(...rows.map(widthOf))).toBeLessThanOrEqual(columns);
    }),
  );
});

test('tabs stop at every eighth column', () => expect(shownText('日\tb\tc')).toBe('日      b       c'));

test('scrolling up pauses it, by rows of a wrapped line, and the end makes it follow again', () => {
  const { buffer, window, seen } = windowOn('one', 'twotwo', 'end');
  expect(seen()).toEqual(['wo', 'end']);
  window.scroll(-1);
  buffer.add(origin, ['new']);
  expect(seen()).toEqual(['twot', 'wo']);
  window.scroll(-Infinity);
  expect(seen()).toEqual(['one', 'twot']);
  window.scroll(100);
  buffer.add(origin, ['last']);
  expect([seen(), window.pausedLine]).toEqual([['new', 'last'], undefined]);
});

test('unwrapped, it scrolls sideways as far as there is text', () => {
  const { window, seen } = windowOn('abcdefgh', '日本語');
  window.wraps = false;
  window.shift(100);
  expect(seen()).toEqual(['efgh', '語']);
});

test('a search comes round, and brings its match into view in either direction', () => {
  const { buffer, window, seen } = windowOn('A.b', 'axb', 'padding a.b', 'x', 'y', 'z');
  const search = new LogSearch(buffer, 'a.b');
  const go = (direction: 1 | -1) => {
    const { number, span } = search.next(direction, search.current ?? buffer.end);
    window.reveal(number, span);
    return [seen()[0], search.progress];
  };
  expect(go(-1)).toEqual(['a.b', '2/2']);
  expect(go(1)).toEqual(['A.b', '1/2']);
  window.wraps = false;
  expect(go(-1)).toEqual([' a.b', '2/2']);
});

test('a match is marked on both sides of a wrap', () => {
  const { level } = chalk;
  onTestFinished(() => void Object.assign(chalk, { level }));
  chalk.level = 1;
  const rows = wrappedSpans('a needle', 5).map((span) => markedPart('a needle', span, /needle/g));
  expect(rows).toEqual([`a ${chalk.inverse('nee')}`, chalk.inverse('dle')]);
});

test('the buffer is bounded in characters too', () => {
  const buffer = new LogBuffer();
  buffer.add(origin, Array(10).fill('x'.repeat(MAX_CHARACTERS / 4)));
  buffer.trim(Infinity);
  expect([buffer.first, buffer.end]).toEqual([6, 10]);
});

test('a flood waits while it is paused, and is taken to its end afterwards', async () => {
  const logged = { allocation: { ID: 'id', JobID: 'web', Name: 'web.app[0]' }, task: 'server' };
  const feed = new LogFeed(new LogPrefixes());
  async function* flood() {
    for (let batch = 0; batch < 5; batch++) {
      yield { kind: 'lines', ...logged, stream: 'stdout', lines: Array(MAX_LINES).fill(`batch ${batch}`) } as never;
      if (batch === 0) feed.window.pause();
    }
  }
  const running = feed.run(flood, () => {});
  await expect.poll(() => feed.buffer.isOverfull).toBe(true);
  expect([feed.window.rows()[0].line.text, feed.buffer.end]).toEqual(['batch 0', 2 * MAX_LINES]);
  feed.window.follow();
  feed.makeRoom();
  await running;
  expect([feed.buffer.first, feed.buffer.end, feed.hasEnded]).toEqual([4 * MAX_LINES, 5 * MAX_LINES, true]);
});
