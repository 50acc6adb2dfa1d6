import { dirname, join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { fileNameOf } from '../../src/runtime/folders.ts';

const name = fc
  .array(fc.constantFrom('.', '..', '/', '\\', '\0', '%', '%2e', '2f', ':', 'alloc', 'é'.repeat(90)), { maxLength: 4 })
  .map((pieces) => pieces.join(''));

test('any name is one file in its folder, and no other name is the same file', () => {
  const property = fc.property(name, name, (one, other) => {
    const file = fileNameOf(one);
    expect(dirname(join('/state', file))).toBe('/state');
    expect(file).not.toMatch(/^\.|^alloc$|\0/);
    expect(Buffer.byteLength(file)).toBeLessThanOrEqual(200);
    expect(file === fileNameOf(other)).toBe(one === other);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});
