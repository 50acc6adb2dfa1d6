import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';

test('the manifest lists its commands in order, so that making it again changes nothing', () => {
  const { commands } = JSON.parse(readFileSync(new URL('../../oclif.manifest.json', import.meta.url), 'utf8'));
  expect(Object.keys(commands)).toEqual(Object.keys(commands).sort());
});
