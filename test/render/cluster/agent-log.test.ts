import { expect, test } from 'vitest';
import { formatAgentLogAsJson } from '../../../src/render/cluster/agent-log.ts';

test('as JSON, an entry has its time and level, and the rest of a stack only its text', () => {
  const lines = formatAgentLogAsJson('2030-01-01T00:00:00.5Z WARN  A "bell" \x07\x9b\n    at start\n').split('\n');
  expect(lines.map((line) => JSON.parse(line))).toEqual([
    { Time: '2030-01-01T00:00:00.5Z', Level: 'warn', Text: 'A "bell" \x07\x9b' },
    { Text: '    at start' },
  ]);
});
