import fc from 'fast-check';
import { expect, test } from 'vitest';
import { cut, folded, plain, shortened } from '../../src/dashboard/cells.ts';
import { gauge, sparkline } from '../../src/dashboard/gauges.ts';
import { Prompt } from '../../src/dashboard/pages/prompt.ts';
import { KeyReader } from '../../src/dashboard/terminal/keys.ts';
import { widthOf } from '../../src/render/text/layout.ts';

function inputsOf(...chunks: string[]) {
  const reader = new KeyReader();
  return [...chunks.flatMap((chunk) => [...reader.read(chunk)]), ...reader.read('', { isLast: true })];
}

test.each([
  [':no\r', [':', 'n', 'o', 'enter']],
  ['\x1b[A\x1bOB\x1b[6~', ['up', 'down', 'pageDown']],
  ['\x1b\x1b:', ['esc', 'esc', ':']],
  ['\x04\x7f\r\n数😀', ['ctrl+d', 'backspace', 'enter', '数', '😀']],
  ['\x1b[1;5A\x1bOPj', ['j']],
])('%j is the keys %j', (sent, keys) => {
  expect(inputsOf(sent)).toEqual(keys.map((key) => ({ key })));
});

test('keys and pastes are the same wherever the input is split', () => {
  const sent = 'j\x1b[B\x1b[200~q\x04y\r\x1b[201~\x1b';
  const inputs = [{ key: 'j' }, { key: 'down' }, { pasted: 'q\x04y\r' }, { key: 'esc' }];
  for (let at = 0; at < sent.length; at++) expect(inputsOf(sent.slice(0, at), sent.slice(at))).toEqual(inputs);
});

test.each([
  ['web\x1b[D\x1b[DX\r', 'wXeb'],
  ['a😀\x7fb\x01\x1b[3~\r', 'b'],
  ['one two \x17three\r', 'one three'],
  ['junk\x15no\t\r', 'nodes'],
  ['\x1b[200~a\nb\n\x1b[201~c\r', 'a bc'],
  ['web\x1b', undefined],
])('a prompt given %j answers %j', (sent, expected) => {
  const answers = [];
  const prompt = new Prompt({ label: ':', completions: () => ['jobs', 'nodes'] }, (text) => answers.push(text));
  for (const input of inputsOf(sent)) prompt.take(input);
  expect(answers).toEqual([expected]);
});

test('any text is cut, shortened and folded to any width, and folding loses nothing', () => {
  const part = fc.constantFrom('a', ' ', '数', 'e\u0301', '😀', '\x1b[31mred\x1b[39m');
  fc.assert(
    fc.property(fc.array(part, { maxLength: 40, size: 'max' }), fc.integer({ min: 2, max: 30 }), (parts, width) => {
      const text = parts.join('');
      const lines = folded(text, width);
      expect(Math.max(...[cut(text, width), shortened(text, width), ...lines].map(widthOf))).toBeLessThanOrEqual(width);
      expect(plain(lines.join(''))).toBe(plain(text));
    }),
  );
  expect(shortened('a-rather-long-job.app[12]', 16)).toBe('a-rather-l…p[12]');
});

test('a sparkline is scaled to what was reserved, unless more is used, and a gauge shows any use', () => {
  expect([sparkline([0, 50, 100], 100, 4), sparkline([9, 100, 700], 100, 2), sparkline([0], 0, 1)]).toEqual([
    ' ▁▅█',
    '▂█',
    '▁',
  ]);
  expect([0, 0.01, 0.5, 3].map((share) => plain(gauge(share, 4)))).toEqual(['░░░░', '█░░░', '██░░', '████']);
});
