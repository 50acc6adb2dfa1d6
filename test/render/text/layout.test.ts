import { expect, test } from 'vitest';
import { fields, grid, printable } from '../../../src/render/text/layout.ts';
import { formatAge, formatBytes } from '../../../src/render/text/units.ts';

test('columns line up whatever the colour and width of their characters', () => {
  const rows = [
    ['日本語', 1],
    ['\x1b[31mred\x1b[39m', ''],
  ];
  expect(grid(rows).split('\n')).toEqual(['日本語  1', '\x1b[31mred\x1b[39m     <none>']);
});

test('fields line up, and those without a value are left out', () => {
  expect(fields({ ID: 'web', Skipped: undefined, Periodic: false })).toBe('ID       = web\nPeriodic = false');
});

test('control characters become spaces', () => expect(printable('a\x1b[2Jb\r\nc')).toBe('a [2Jb c'));

test('ages and sizes keep only what matters', () => {
  expect([0.4, 192, 90_061].map((seconds) => formatAge(seconds * 1e9))).toEqual(['0s', '3m12s', '1d1h']);
  expect([0, 1536, 300 * 2 ** 20].map(formatBytes)).toEqual(['0 B', '1.5 KiB', '300 MiB']);
});
