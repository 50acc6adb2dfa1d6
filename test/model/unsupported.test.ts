import { expect, test } from 'vitest';
import { unsupportedIn } from '../../src/model/unsupported.ts';
import { jobOf, shell } from '../runtime/support/allocations.ts';

test('an ordinary job has nothing unsupported', () => {
  const container = { Name: 'db', Driver: 'docker', User: 'nobody', Config: { image: 'a', ports: ['db'], tty: false } };
  const group = { Networks: [{ Mode: 'host', DynamicPorts: [{ Label: 'db' }] }], Services: [{ Name: 'db' }] };
  expect(unsupportedIn(jobOf([shell('true'), container], { group }))).toEqual([]);
});

test('whatever a node would not carry out is named, with its place', () => {
  const tasks = [
    shell('true', {
      User: 'nobody',
      Templates: [{ DestPath: 'a' }, { DestPath: 'b' }],
      Lifecycle: { Hook: 'prestart' },
    }),
    { Name: 'db', Driver: 'docker', Config: { image: 'a', auth: [{ username: 'me' }] } },
    { Name: 'vm', Driver: 'qemu' },
  ];
  const group = {
    Networks: [{ Mode: 'bridge' }],
    Services: [
      {
        Name: 'db',
        Checks: [
          { Name: 'a', Type: 'grpc', Expose: true },
          { Name: 'b', Type: 'tcp' },
        ],
      },
    ],
  };
  expect(unsupportedIn(jobOf(tasks, { group }))).toEqual([
    'network mode "bridge" in group "app"',
    'check type "grpc" in group "app"',
    'check expose in group "app"',
    'lifecycle in task "main"',
    'template in task "main"',
    'user in task "main"',
    'docker option "auth" in task "db"',
    'driver "qemu" in task "vm"',
  ]);
});
