import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { HOUR, MILLISECOND } from '../../../src/base/time.ts';
import { freePort } from '../../support/ports.ts';
import { jobOf, NODE, portsAt, shell } from '../support/allocations.ts';
import { isAlive, pidOf, SERVER, testNode } from '../support/test-node.ts';

const withServices = (Tags: string[], more = {}) => ({
  group: { Services: [{ Name: 'web', PortLabel: 'http', Provider: 'nomad', Tags, CanaryTags: ['canary'] }], ...more },
});
const tagsOf = (job) => job.services()?.map(({ Tags }) => Tags);

test('those of the group and of its tasks are registered, interpolated', async () => {
  const node = await testNode();
  const ports = portsAt(await freePort());
  const Services = [
    { Name: '${NOMAD_TASK_NAME}-db', PortLabel: '5432', Address: '${node.unique.name}', Tags: ['${A}'] },
  ];
  const job = node.assign([shell(SERVER, { Services, Env: { A: 'a' } })], {
    ports,
    ...withServices(['slot-${NOMAD_ALLOC_INDEX}', '${A}']),
  });
  const common = { Namespace: 'default', JobID: 'web', AllocID: job.id, NodeID: NODE.ID, Datacenter: 'dc1' };
  await expect.poll(job.services).toEqual([
    {
      ...common,
      ID: `_nomad-task-${job.id}-group-app-web-http`,
      ServiceName: 'web',
      Provider: 'nomad',
      Address: '127.0.0.1',
      Port: ports[0].Value,
      Tags: ['slot-3', '${A}'],
    },
    {
      ...common,
      ID: `_nomad-task-${job.id}-main-main-db-5432`,
      ServiceName: 'main-db',
      Provider: 'consul',
      Address: 'node-1',
      Port: 5432,
      Tags: ['a'],
    },
  ]);

  const reportsBefore = job.reports().length;
  node.close();
  await node.open();
  await expect.poll(() => job.reports().length).toBeGreaterThan(reportsBefore);
  expect(job.reports()[reportsBefore]).toEqual(job.reports()[reportsBefore - 1]);
});

test('promotion and an in-place update change the tags and leave the process', async () => {
  const node = await testNode();
  const job = node.assign([shell(SERVER)], withServices(['v1']), { DeploymentStatus: { Canary: true } });
  const pid = await pidOf(job);
  await expect.poll(() => tagsOf(job)).toEqual([['canary']]);
  job.change({ DeploymentStatus: { Canary: false } });
  await expect.poll(() => tagsOf(job)).toEqual([['v1']]);
  job.change({ Job: { ...jobOf([shell(SERVER)], withServices(['v2'])), Version: 1 } });
  await expect.poll(() => tagsOf(job)).toEqual([['v2']]);
  expect(isAlive(pid)).toBe(true);
  expect(job.eventTypes()).toEqual(['Received', 'Task Setup', 'Started']);
});

test('the signal waits for the withdrawal to be written, and then for both shutdown delays', async () => {
  const node = await testNode();
  const ShutdownDelay = 100 * MILLISECOND;
  const job = node.assign(
    [shell(SERVER, { ShutdownDelay, Services: [{ Name: 'own' }] })],
    withServices([], { ShutdownDelay }),
  );
  await expect.poll(job.services).toHaveLength(2);
  let withdrawnAt;
  node.server.beforeReport = async ({ Services }) => {
    if (Services.length > 0 || withdrawnAt) return;
    // A slow write, so that delays which began before it would end too soon.
    await sleep(100);
    withdrawnAt = Date.now() * MILLISECOND;
  };
  job.stop();
  await job.becomes('complete');
  expect(job.event('Killing').Time - withdrawnAt).toBeGreaterThan(2 * ShutdownDelay - MILLISECOND);
  expect(job.eventTypes()).toContain('Waiting for shutdown delay');
});

test('shutdown delays can be waived', async () => {
  const node = await testNode();
  const job = node.assign([shell(SERVER, { ShutdownDelay: HOUR })], { group: { ShutdownDelay: HOUR } });
  await job.becomes('running');
  job.change({ DesiredStatus: 'stop', DesiredTransition: { NoShutdownDelay: true } });
  await job.becomes('complete');
});
