import xterm from '@xterm/headless';
import chalk from 'chalk';
import fc from 'fast-check';
import { afterEach, expect, test } from 'vitest';
import { table } from '../../../src/render/text/layout.ts';
import { forTerminal } from '../../../src/render/text/terminal.ts';

const { level } = chalk;
afterEach(() => {
  chalk.level = level;
});

const PIECES = [
  ...['\x1b', '[', ']', 'm', '\x07', '\r', '\n', '\b', '\t', '\x7f', '\x9b', '\x9d', '\u202e', '\\', '"', '\x1b[31m'],
  ...['\x1b[2J', '\x1b[1A', '\x1b[H', '\x1b[8m', '\x1b[6n', '\x1b]0;title\x07', '\x1b[?1049h', '\x1bc', '\x9b1A'],
];
const hostileText = fc
  .array(fc.oneof(fc.constantFrom(...PIECES), fc.string({ unit: 'binary', maxLength: 3 })), { maxLength: 12 })
  .map((pieces) => pieces.join(''));
const SEEDED = { seed: 1, numRuns: 200 };

test('whatever is printed, a terminal keeps what it showed, hides nothing, and sends nothing back', async () => {
  chalk.level = 1;
  const terminal = new xterm.Terminal({ allowProposedApi: true, convertEol: true, cols: 400, rows: 20 });
  const reactions = [];
  for (const on of [terminal.onData, terminal.onTitleChange, terminal.onBell]) on((what) => reactions.push(what));
  const property = fc.asyncProperty(hostileText, async (text) => {
    await new Promise((resolve) => terminal.write(`\x1bcabove\nbefore ${forTerminal(text)} after`, resolve));
    const screen = terminal.buffer.active;
    const line = (at) => screen.getLine(at).translateToString(true);
    expect([screen.type, line(0), line(1).slice(0, 6), reactions]).toEqual(['normal', 'above', 'before', []]);
    const last = screen.getLine(screen.cursorY).getCell(screen.cursorX - 1);
    expect([last.getChars(), last.isInvisible()]).toEqual(['r', 0]);
  });
  await fc.assert(property, SEEDED);
});

test('without colour, no control is left but line breaks and tabs, and JSON reads back the same', () => {
  chalk.level = 0;
  const property = fc.property(hostileText, (text) => {
    expect(forTerminal(text).replace(/[\n\t]/g, '')).not.toMatch(/[\p{Cc}\u202e]/u);
    expect(JSON.parse(forTerminal(JSON.stringify({ text }, null, 4)))).toEqual({ text });
  });
  fc.assert(property, SEEDED);
});

test('no cell can pass for a row of its table', () => {
  const property = fc.property(fc.array(hostileText), (rows) => {
    expect(table(rows, [{ title: 'Name', cell: (row) => row }]).split('\n')).toHaveLength(rows.length + 1);
  });
  fc.assert(property, SEEDED);
});

test('our own styles come through', () => {
  chalk.level = 1;
  const styles = ['bold', 'dim', 'inverse', 'red', 'green', 'yellow', 'yellowBright', 'blue', 'cyan'];
  const text = styles.map((style) => chalk[style](style)).join(' ');
  expect(forTerminal(`${text} \x1b[2J`)).toBe(`${text} \\u001b[2J`);
});
