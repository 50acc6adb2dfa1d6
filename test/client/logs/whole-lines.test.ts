import fc from 'fast-check';
import { expect, test } from 'vitest';
import { MAX_LINE_LENGTH, WholeLines } from '../../../src/client/logs/whole-lines.ts';

function linesOf(text: string, chunkBytes: number) {
  const [bytes, whole, lines] = [Buffer.from(text), new WholeLines(), [] as string[]];
  for (let at = 0; at < bytes.length; at += chunkBytes) lines.push(...whole.add(bytes.subarray(at, at + chunkBytes)));
  return [...lines, ...whole.end()];
}

test('the lines are the same wherever the chunks end', () => {
  const line = fc.string({ unit: fc.constantFrom('a', 'é', '日', '🙂', '\t') });
  fc.assert(
    fc.property(fc.array(line), fc.constantFrom('\n', '\r\n'), fc.integer({ min: 1, max: 9 }), (lines, end, size) => {
      expect(linesOf(`${lines.map((each) => each + end).join('')}unended`, size)).toEqual([...lines, 'unended']);
    }),
  );
});

test('a line that never ends is given in pieces as it grows, and no character is split', () => {
  const text = `a${'🙂'.repeat(MAX_LINE_LENGTH)}`;
  const whole = new WholeLines();
  const early = whole.add(Buffer.from(text));
  expect(early.map(({ length }) => length)).toEqual([MAX_LINE_LENGTH - 1, MAX_LINE_LENGTH]);
  expect([...early, ...whole.end()].join('')).toBe(text);
});
