import { expect, test } from 'vitest';
import { ClusterModel } from '../../../src/dashboard/model/model.ts';
import { healthFromChecks, statusFromChecks } from '../../../src/model/services/checked-health.ts';

const running = { ID: 'a', Name: 'web.app[0]', JobID: 'web', DesiredStatus: 'run', ClientStatus: 'running' };
const results = (...statuses: string[]) =>
  Object.fromEntries(statuses.map((Status, at) => [at, { Check: 'up', Service: `s${at}`, Status, Output: '' }]));

test.each([
  [running, results('success'), 'healthy'],
  [running, results('success', 'pending'), 'pending'],
  [running, results('pending', 'failure'), 'unhealthy'],
  [running, null, undefined],
  [running, undefined, undefined],
  [{ ...running, DesiredStatus: 'stop' }, results('failure'), undefined],
])('the worst result decides, and none says nothing (%#)', (allocation, checks, status) => {
  expect(healthFromChecks(allocation, checks)?.Status).toBe(status);
});

test("an instance is judged by its own service's checks", () => {
  const statusOf = (ServiceName: string) => statusFromChecks({ ServiceName }, results('success', 'failure'));
  expect(['s0', 's1', 'unchecked'].map(statusOf)).toEqual(['passing', 'critical', 'passing']);
  expect(statusFromChecks({ ServiceName: 's0' }, undefined)).toBeUndefined();
});

test('the dashboard keeps results through events, redraws only for news, and forgets them when a node is silent', () => {
  const told = { ...running, ID: 'b', Health: { Status: 'healthy', Concerns: [] } };
  const model = new ClusterModel({ Job: [], Allocation: [running, told] });
  expect(model.needingChecks('b')).toBeUndefined();

  model.takeChecks('a', results('failure'));
  model.apply({ kind: 'listed', lists: { Job: [], Allocation: [running] } }, 0);
  expect(model.allocation('a').standing).toBe('failing');

  const before = model.snapshot();
  model.takeChecks('a', { 0: { ...results('failure')[0], Timestamp: 7 } });
  expect(model.snapshot()).toBe(before);

  model.takeChecks('a', undefined);
  expect(model.allocation('a')).toMatchObject({ standing: 'running', allocation: { Health: undefined } });
});
