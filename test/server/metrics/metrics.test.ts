import { expect, test } from 'vitest';
import { totalUsage } from '../../../src/runtime/task/usage.ts';
import { gatherMetrics } from '../../../src/server/metrics/gather.ts';
import { serverRig } from '../../support/server-rig.ts';

test('a measurement that fails or hangs costs only its own figures', async () => {
  const rig = await serverRig();
  for (const id of ['hangs', 'answers']) await rig.run(id);
  const { ResourceUsage } = totalUsage({}, 0);
  rig.server.options.nodeAccess = () => ({
    hostUsage: () => Promise.reject(new Error('no such disk')),
    allocationUsage: async ({ JobID }) =>
      JobID === 'hangs' ? new Promise(() => {}) : totalUsage({ main: { ResourceUsage } }, 0),
  });
  const gathering = gatherMetrics(rig.server, 'agent');
  await rig.wait('5s');
  const gauges = await gathering;
  const named = (name) => gauges.filter(({ Name }) => Name === `nomad.client.${name}`);
  expect(named('allocs.cpu.allocated')).toMatchObject([{ Value: 100, Labels: { job: 'answers' } }]);
  expect(named('allocations.running')).toMatchObject([{ Value: 2 }]);
  expect(named('uptime')).toEqual([]);
  expect(rig.logged.splice(0)).toEqual([expect.stringContaining('no such disk')]);
});
