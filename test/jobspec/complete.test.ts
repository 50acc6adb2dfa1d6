import { expect, test } from 'vitest';
import { HOUR, MINUTE, SECOND } from '../../src/base/time.ts';
import { jobWith } from './support.ts';

const groupOf = (parts) => jobWith(parts).TaskGroups[0];

test.each([
  ['service', { Update: { MaxParallel: 1 }, Migrate: { MaxParallel: 1 }, ReschedulePolicy: { Unlimited: true } }],
  ['system', { Update: { MaxParallel: 1 }, Migrate: null, ReschedulePolicy: null, RestartPolicy: { Attempts: 2 } }],
  ['batch', { Update: null, Migrate: null, ReschedulePolicy: { Attempts: 1, Interval: 24 * HOUR } }],
  ['sysbatch', { Update: null, Migrate: null, ReschedulePolicy: null, RestartPolicy: { Attempts: 3 } }],
])('the policies of a %s job', (type, policies) => {
  expect(groupOf({ job: `type = "${type}"` })).toMatchObject(policies);
});

test.each([
  [{ group: 'count = 0' }, { Count: 0 }],
  [{ group: 'scaling { min = 2; max = 4 }' }, { Count: 2 }],
  [{ group: 'count = 3; scaling { max = 4 }' }, { Scaling: { Min: 3 } }],
  [{ job: 'update { max_parallel = 0 }' }, { Update: { MaxParallel: 0, HealthyDeadline: 5 * MINUTE } }],
  [
    { job: 'update { auto_revert = true; canary = 2 }', group: 'update { auto_revert = false }' },
    { Update: { AutoRevert: false, Canary: 2 } },
  ],
  [
    { group: 'restart { delay = "1s" }', task: 'restart { attempts = 0 }' },
    {
      RestartPolicy: { Attempts: 2 },
      Tasks: [{ RestartPolicy: { Attempts: 0, Delay: SECOND, Interval: 30 * MINUTE } }],
    },
  ],
  [{}, { Tasks: [{ Resources: { CPU: 100, MemoryMB: 300 }, Env: null, Services: null }] }],
  [{ task: 'resources { cores = 2; disk = 5 }' }, { Tasks: [{ Resources: { CPU: 0, Cores: 2, DiskMB: 0 } }] }],
  [
    { group: 'service {}; service { name = "${TASKGROUP}-${TASK}" }' },
    { Services: [{ Name: 'j-g' }, { Name: 'g-group' }] },
  ],
  [{ task: 'service { name = "${BASE}-${NOMAD_DC}" }' }, { Tasks: [{ Services: [{ Name: 'j-g-t-${NOMAD_DC}' }] }] }],
  [
    { task: 'template { change_mode = "signal" }' },
    { Constraints: [{ LTarget: '${attr.os.signals}', Operand: 'set_contains', RTarget: 'SIGHUP' }] },
  ],
])('%j', (parts, expected) => {
  expect(groupOf(parts)).toMatchObject(expected);
});
