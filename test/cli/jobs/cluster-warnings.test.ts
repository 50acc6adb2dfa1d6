import { expect, test } from 'vitest';
import { unseenWarnings } from '../../../src/cli/jobs/cluster-warnings.ts';

const shown = [
  { severity: 'warning', summary: '"policies" has no effect here', detail: 'Use "role".' },
  { severity: 'warning', summary: 'Something else', detail: '' },
];

test.each([
  ['1 warning:\n\n* Vault.Policies has no effect. Use "role".', ''],
  ['2 warnings:\n\n* Vault.Policies has no effect. Use "role".\n* Another', '1 warning:\n\n* Another'],
  ['1 warning:\n\n* Another\n', '1 warning:\n\n* Another\n'],
  ['Not a list', 'Not a list'],
])('of %j, %j is left to show', (given, left) => {
  expect(unseenWarnings(given, shown)).toBe(left);
});
