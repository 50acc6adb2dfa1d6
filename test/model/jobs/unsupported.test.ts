import { expect, test } from 'vitest';
import { unsupportedIn } from '../../../src/model/jobs/unsupported.ts';
import { jobOf, shell } from '../../runtime/support/allocations.ts';

test('an ordinary job has nothing unsupported', () => {
  const container = { Name: 'db', Driver: 'docker', User: 'nobody', Config: { image: 'a', ports: ['db'], tty: false } };
  const group = { Networks: [{ Mode: 'host', DynamicPorts: [{ Label: 'db' }] }], Services: [{ Name: 'db' }] };
  expect(unsupportedIn(jobOf([shell('true'), container], { group }))).toEqual([]);
});

test('whatever a node would not carry out is named, with its place', () => {
  const tasks = [
    shell('true', { Resources: { Devices: [{ Name: 'nvidia/gpu' }, { Name: 'fpga' }] } }),
    { Name: 'vm', Driver: 'qemu', Vault: {}, Secrets: ['vault', 'aws'].map((Name) => ({ Name, Provider: Name })) },
  ];
  expect(unsupportedIn(jobOf(tasks, { group: { Networks: [{ Mode: 'cni/flannel' }] } }))).toEqual([
    'network mode "cni/flannel" in group "app"',
    'resources device in task "main"',
    'driver "qemu" in task "vm"',
    'secret provider "aws" in task "vm"',
  ]);
});
