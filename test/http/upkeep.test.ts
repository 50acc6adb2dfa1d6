// The routes that autoscalers and operators' tools call.

import { describe, expect, test } from 'vitest';
import { agentLog } from '../../src/agent/log.ts';
import { writtenJob } from '../support/jobs.ts';
import { guardedApi } from './guarded-api.ts';

const allowing = (...capabilities) => `namespace "default" { capabilities = ${JSON.stringify(capabilities)} }`;

function jobWith(id: string, group: object) {
  const job = writtenJob(id);
  return { Job: { ...job, TaskGroups: [{ ...job.TaskGroups[0], ...group }] } };
}

describe('a scaling policy', () => {
  const scalable = (Count, Max = 5) => jobWith('web', { Count, Scaling: { Min: 1, Max, Policy: { cooldown: '1m' } } });

  test('keeps its id through versions, changes its index only when it changes, and is off while its job is stopped', async () => {
    const { owner } = await guardedApi();
    await owner.json('PUT jobs', scalable(1));
    const [{ ID, ModifyIndex, Target }] = await owner.json('GET scaling/policies?type=horizontal');
    const read = () => owner.json(`GET scaling/policy/${ID}`);
    expect(Target).toMatchObject({ Namespace: 'default', Job: 'web' });
    expect(await read()).toEqual((await owner.json('GET job/web')).TaskGroups[0].Scaling);
    await owner.json('PUT jobs', scalable(2));
    expect(await read()).toMatchObject({ ModifyIndex, Max: 5, Enabled: true, Policy: { cooldown: '1m' } });

    const waiting = owner.json(`GET scaling/policy/${ID}?index=${ModifyIndex}`);
    const changed = await owner.json('PUT jobs', scalable(2, 9));
    expect(await waiting).toMatchObject({ Max: 9, ModifyIndex: changed.Index, CreateIndex: ModifyIndex });
    const stopped = await owner.json('DELETE job/web');
    expect(await read()).toMatchObject({ Enabled: false, ModifyIndex: stopped.Index });
    await owner.json('DELETE job/web?purge=true');
    expect(await owner.json('GET scaling/policies')).toEqual([]);
  });

  test('is shown to those to whom Nomad shows it', async () => {
    const { owner, holder } = await guardedApi();
    await owner.json('PUT jobs', scalable(1));
    const [{ ID }] = await owner.json('GET scaling/policies?job=web');
    for (const [capabilities, listed, read] of [
      [['list-scaling-policies'], 1, 403],
      [['read-scaling-policy'], 0, 200],
      [['read-job'], 0, 403],
      [['read-job', 'list-jobs'], 1, 200],
    ]) {
      const { json, call } = await holder(allowing(...capabilities));
      expect(await json('GET scaling/policies?namespace=*')).toHaveLength(listed);
      expect((await call(`GET scaling/policy/${ID}`)).status).toBe(read);
    }
  });
});

test('a tag keeps its version and its stopped job, and does not pass to the next version', async () => {
  const { rig, owner } = await guardedApi();
  const versions = async () =>
    (await owner.json('GET job/web/versions')).Versions.map((each) => each.VersionTag?.Name ?? each.Version);
  await owner.json('PUT jobs', jobWith('web', { Count: 0 }));
  await owner.json('PUT job/web/versions/golden/tag', { Description: 'works' });
  for (const n of [1, 2, 3, 4, 5, 6]) await owner.json('PUT jobs', jobWith('web', { Count: 0, Meta: { n: `${n}` } }));
  await owner.json('PUT job/web/stable', { JobVersion: 6, Stable: true });
  await owner.json('PUT job/web/revert', { JobVersion: 0 });
  expect(await versions()).toEqual([7, 6, 5, 4, 3, 2, 'golden']);
  expect((await owner.call('PUT job/web/versions/golden/tag', { Version: 7 })).status).toBe(409);

  await rig.settled(owner.json('DELETE job/web'));
  expect((await owner.json('PUT system/gc')).Jobs).toBe(0);
  await owner.json('DELETE job/web/versions/golden/tag');
  expect(await versions()).toEqual([8, 7, 6, 5, 4, 3]);
  expect((await owner.call('DELETE job/web/versions/golden/tag')).status).toBe(404);
  expect((await owner.json('PUT system/gc')).Jobs).toBe(1);
});

test("jobs' statuses come last changed first, in pages, or for the jobs that are named", async () => {
  const { rig, owner } = await guardedApi();
  for (const id of ['b', 'a', 'c']) await rig.run(id);
  const first = await owner.open('GET jobs/statuses?per_page=2');
  const rest = await owner.json(`GET jobs/statuses?next_token=${first.headers.get('x-nomad-nexttoken')}`);
  expect([await first.json(), rest].map((page) => page.map(({ ID }) => ID))).toEqual([['c', 'a'], ['b']]);
  expect(await owner.json('POST jobs/statuses', { jobs: [{ id: 'a' }, { id: 'absent' }] })).toMatchObject([
    { ID: 'a', Allocs: [{ ID: rig.allocations('a')[0].ID, ClientStatus: 'running', JobVersion: 0 }] },
  ]);
});

test('evaluations are counted, and deleted only while the scheduler is paused and nothing depends on them', async () => {
  const { rig, owner } = await guardedApi();
  const { EvalID: placing } = await rig.run('web');
  const remove = (body) => owner.call('DELETE evaluations', body);
  expect((await remove({ EvalIDs: [placing] })).text).toContain('must be paused');
  await owner.json('PUT operator/scheduler/configuration', { PauseEvalBroker: true });
  const { EvalID: waiting } = await rig.run('late');
  const pending = async () => (await owner.json('GET evaluations/count?filter=Status=="pending"')).Count;
  expect((await remove({ EvalIDs: [waiting, placing] })).text).toContain('is not safe to delete');
  expect(await pending()).toBe(1);
  expect((await remove({})).status).toBe(400);
  await owner.json('DELETE evaluations', { Filter: 'Priority == 50' });
  expect([await pending(), rig.job('late').Status]).toEqual([0, 'dead']);
  expect(rig.evaluations('web').map(({ ID }) => ID)).toEqual([placing]);
});

test('a node is evaluated, and is purged once it is away', async () => {
  const { rig, owner } = await guardedApi();
  await rig.run('web');
  const [{ NodeID }] = rig.allocations('web');
  const { EvalIDs } = await owner.json(`PUT node/${NodeID}/evaluate`);
  expect(EvalIDs.map((id) => rig.state.evaluations.get(id))).toMatchObject([{ JobID: 'web', NodeID }]);
  expect((await owner.call(`PUT node/${NodeID}/purge`)).status).toBe(409);
  await rig.stopNode(NodeID);
  await owner.json(`PUT node/${NodeID}/purge`);
  expect(await owner.json('GET nodes')).toEqual([]);
  await rig.startNode(NodeID);
  expect(rig.unended('web')).toHaveLength(1);
});

test('summaries are counted afresh', async () => {
  const { rig, owner } = await guardedApi();
  await rig.run('web');
  const right = await owner.json('GET job/web/summary');
  await rig.server.write('JobRegistered', ({ summaries }) => {
    const [[group, counts]] = Object.entries(right.Summary);
    summaries.put({ ...right, Summary: { [group]: { ...counts, Running: 7, Failed: 2 } } });
  });
  await owner.json('PUT system/reconcile/summaries');
  expect((await owner.json('GET job/web/summary')).Summary).toEqual(right.Summary);
});

test('the agent is the one server, wherever a client looks for it', async () => {
  const { json } = (await guardedApi()).owner;
  const [Address, { Name }] = [await json('GET status/leader'), (await json('GET agent/members')).Members[0]];
  expect(await json('GET agent/servers')).toEqual([Address]);
  expect((await json('GET operator/raft/configuration')).Servers).toMatchObject([
    { Address, Node: Name, Leader: true },
  ]);
  expect(await json('GET operator/autopilot/health')).toMatchObject({ Healthy: true, Servers: [{ Address, Name }] });
  expect(Object.keys(await json('GET agent/health?type=client'))).toEqual(['client']);
});

test("the agent's log is followed from the level that is asked for, whatever its file takes", async () => {
  const log = agentLog({ logFile: '/dev/null' }, 'off');
  const { owner } = await guardedApi({ log });
  const { body } = await owner.open('GET agent/monitor?log_level=WARN&plain=true&log_json=true');
  log.info('quiet');
  log.warn('loud');
  const { value } = await body.getReader().read();
  expect(JSON.parse(Buffer.from(value))).toMatchObject({ '@level': 'warn', '@message': 'loud' });
  expect(await owner.call('GET agent/monitor?log_level=x')).toEqual({ status: 400, text: 'Unknown log level: x' });
});
