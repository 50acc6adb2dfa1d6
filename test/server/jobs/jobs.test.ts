import { expect, test } from 'vitest';
import { unsupportedIn } from '../../../src/model/jobs/unsupported.ts';
import { planJob } from '../../../src/server/jobs/dry-runs.ts';
import { stopJob } from '../../../src/server/jobs/jobs.ts';
import { submissionOf, versionsOf } from '../../../src/server/jobs/versions.ts';
import { writtenJob } from '../../support/jobs.ts';
import { keyOf, serverRig } from '../../support/server-rig.ts';

const summary = (rig, id) => rig.state.summaries.get(`default/${id}`).Summary.app;

test('a registered job runs, and its status and summary follow its allocations', async () => {
  const rig = await serverRig();
  await rig.run('web', { count: 2 });
  expect(rig.unended('web')).toEqual(['web.app[0] v0 running on a', 'web.app[1] v0 running on a']);
  expect([rig.job('web').Status, summary(rig, 'web')]).toMatchObject(['running', { Running: 2, Starting: 0 }]);

  await rig.settled(stopJob(rig.server, keyOf('web')));
  expect([rig.job('web'), summary(rig, 'web')]).toMatchObject([
    { Status: 'dead', Stop: true, Version: 1 },
    { Running: 0, Complete: 2 },
  ]);
});

test('a batch job is dead once its work is done, and is not run again', async () => {
  const rig = await serverRig();
  await rig.run('once', { type: 'batch' });
  await rig.settled(rig.nodes.get('a').report(rig.allocations('once')[0], 'complete'));
  await rig.run('once', { type: 'batch' });
  expect([rig.job('once').Status, rig.allocations('once').length]).toEqual(['dead', 1]);
});

test('the same specification makes no new version', async () => {
  const rig = await serverRig();
  const first = await rig.run('web');
  const second = await rig.run('web');
  expect([rig.job('web').Version, second.JobModifyIndex]).toEqual([0, first.JobModifyIndex]);
});

test('allocations share their version of the job, and store no copy', async () => {
  const rig = await serverRig();
  await rig.run('web', { count: 2 });
  const [one, other] = rig.allocations('web');
  expect(one.Job).toBe(other.Job);
  expect(rig.database.prepare('SELECT body FROM allocations').pluck().get()).not.toContain('/bin/sleep');
});

test('history is cut to six versions and the stable one, but an allocation never loses its own', async () => {
  const rig = await serverRig();
  await rig.run('web');
  await rig.wait('11s');
  for (let release = 2; release < 10; release++) await rig.run('web', { release: String(release) });
  expect(versionsOf(rig.state, rig.job('web')).map(({ Version }) => Version)).toEqual([8, 7, 6, 5, 4, 3, 0]);
  expect(new Set(rig.allocations('web').map(({ Job }) => Job.Version)).size).toBe(9);
});

test('a purged job starts again from nothing, even while its old allocation is still stopping', async () => {
  const rig = await serverRig();
  const source = { Source: 'job "web" {}', Format: 'hcl2', VariableFlags: null, Variables: '' };
  await rig.run('web', {}, { source });
  const [old] = rig.allocations('web');
  expect(submissionOf(rig.state, old.Job)).toEqual(source);
  rig.behaviour.lingers = () => true;
  await rig.settled(stopJob(rig.server, keyOf('web'), { purge: true }));
  expect([rig.job('web'), submissionOf(rig.state, old.Job)]).toEqual([undefined, undefined]);

  await rig.run('web');
  await rig.settled(rig.nodes.get('a').report(old, 'complete'));
  expect(versionsOf(rig.state, rig.job('web'))).toMatchObject([{ Version: 0 }]);
  expect(summary(rig, 'web')).toMatchObject({ Running: 1, Complete: 0 });
});

test('counts and resources can be kept through an update', async () => {
  const rig = await serverRig();
  await rig.run('web', { count: 3, memoryMb: 64 });
  await rig.run('web', { count: 1, memoryMb: 32, release: '2' }, { preserveCounts: true, preserveResources: true });
  expect(rig.job('web').TaskGroups).toMatchObject([
    { Count: 3, Tasks: [{ Env: { RELEASE: '2' }, Resources: { MemoryMB: 64 } }] },
  ]);
});

test('a plan tells what would happen and writes nothing', async () => {
  const rig = await serverRig({ a: { memoryMb: 250 } });
  const { index } = rig.server;
  expect(planJob(rig.server, writtenJob('web', { count: 3 }), { withDiff: true })).toMatchObject({
    JobModifyIndex: 0,
    Diff: { Type: 'Added', TaskGroups: [{ Updates: { create: 3 } }] },
    FailedTGAllocs: { app: { DimensionExhausted: { memory: 1 } } },
  });
  await rig.settle();
  expect(rig.server.index).toBe(index);
});

test.each([
  ['a stale check index', { count: 2 }, { checkIndex: 1 }, 'conflict', 'conflicting job modify index'],
  ['a check index of zero', { count: 2 }, { checkIndex: 0 }, 'conflict', 'job already exists'],
  ['another type', { type: 'batch' }, {}, 'invalid', 'cannot change its type'],
  ['a negative count', { count: -1 }, {}, 'invalid', "count can't be negative"],
  ['an unknown namespace', { job: { Namespace: 'prod' } }, {}, 'invalid', 'nonexistent namespace "prod"'],
  ['an unknown node pool', { job: { NodePool: 'gpu' } }, {}, 'invalid', 'nonexistent node pool "gpu"'],
  ['another region', { job: { Region: 'eu' } }, {}, 'invalid', 'region "eu"'],
  ['a device', { task: { Resources: { Devices: [{ Name: 'gpu', Count: 1 }] } } }, {}, 'unsupported', 'device'],
])('%s is refused, and nothing changes', async (_, options, registration, code, cause) => {
  const rig = await serverRig();
  rig.unsupportedIn = unsupportedIn;
  await rig.run('web');
  const { index } = rig.server;
  await expect(rig.run('web', options, registration)).rejects.toMatchObject({
    code,
    fullText: expect.stringContaining(cause),
  });
  expect(rig.server.index).toBe(index);
});

test('the plan of a periodic job gives its next launch', async () => {
  const { server } = await serverRig();
  const job = writtenJob('report', { type: 'batch', job: { Periodic: { Specs: ['0 3 1 1 * 2099'] } } });
  expect(planJob(server, job, { withDiff: false }).NextPeriodicLaunch).toBe('2099-01-01T03:00:00.000Z');
});

test('a job that needs Nomad Enterprise cannot even be planned', async () => {
  const { server } = await serverRig();
  const job = writtenJob('web', { job: { Multiregion: { Regions: [{ Name: 'west' }] } } });
  expect(() => planJob(server, job, { withDiff: false })).toThrow(
    expect.objectContaining({ why: expect.stringContaining('"multiregion" block requires Nomad Enterprise') }),
  );
});
