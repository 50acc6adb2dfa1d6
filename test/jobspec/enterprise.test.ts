import { expect, test } from 'vitest';
import { enterpriseOnly } from '../../src/jobspec/enterprise.ts';
import { validateJob } from '../../src/jobspec/validate.ts';
import { jobWith } from './support.ts';

test.each([
  [{ job: 'multiregion { region "west" {} }' }, '"multiregion"'],
  [{ group: 'consul { cluster = "b" }' }, '"cluster" in a "consul"'],
  [{ task: 'service { cluster = "b" }' }, '"cluster" in a "service"'],
  [{ job: 'vault { namespace = "b" }' }, '"namespace" in a "vault"'],
  [{ task: 'resources { cores = 1; numa { affinity = "require" } }' }, '"numa"'],
  [{ task: 'schedule { cron { start = "0 0 * * * *" } }' }, '"schedule"'],
])('%j is valid, and is named as needing Nomad Enterprise', (parts, name) => {
  expect(validateJob(jobWith(parts))).toEqual([]);
  expect(enterpriseOnly(jobWith(parts))).toMatchObject([{ message: expect.stringContaining(name) }]);
});

test('the defaults of those blocks need nothing', () => {
  expect(enterpriseOnly(jobWith({ group: 'consul {}; service {}', task: 'vault {}; resources { numa {} }' }))).toEqual(
    [],
  );
});
