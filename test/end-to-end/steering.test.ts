import { expect, test } from 'vitest';
import { shellTask, useCluster } from '../support/cluster.ts';
import { ourAgentTest } from '../support/pairing.ts';

const cluster = useCluster();

const jobText = (id, { release = 1, head = '', group = '' } = {}) => `job "${id}" {
  ${head}
  group "app" {
    ${group}
    ${shellTask('t', `exec sleep 60${release}`)}
  }
}`;

const quickly = (more = '') => `update {\nmin_healthy_time = "10ms"\n${more}\n}`;
const run = (text) => cluster.ok('job', 'run', cluster.file(text));

test('a canary takes its final tags on promotion, and a failed rollout is followed back', async () => {
  const service = 'service {\nname = "shop"\nprovider = "nomad"\ntags = ["live"]\ncanary_tags = ["trial"]\n}';
  const group = `${quickly('canary = 1\nauto_revert = true')}\n${service}`;
  const tags = async () => (await cluster.api.get('/v1/service/shop')).flatMap(({ Tags }) => Tags).sort();
  const deployment = () => cluster.api.get('/v1/job/shop/deployment');
  const submitCanary = async (release) => {
    await cluster.submit(jobText('shop', { group, release }));
    await expect.poll(deployment).toMatchObject({ Status: 'running', TaskGroups: { app: { HealthyAllocs: 1 } } });
  };
  await run(jobText('shop', { group }));
  await submitCanary(2);
  expect(await tags()).toEqual(['live', 'trial']);
  expect(await cluster.ok('job', 'promote', 'shop')).toContain('successful: 1 of 1 healthy');
  await expect.poll(tags).toEqual(['live']);

  await submitCanary(3);
  const { ID } = await deployment();
  expect(await cluster.ok('deployment', 'fail', 'shop')).toMatch(/Auto-reverted to job version 1.*version 3 of/s);
  expect(await cluster.cli('deployment', 'status', '-monitor', ID.slice(0, 7))).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/Job Version = 2\nStatus += failed/),
  });
});

test('a job is scaled and reverted, and its allocation stopped only when it is named for sure', async () => {
  await run(jobText('pool', { group: quickly() }));
  expect(await cluster.ok('job', 'scale', 'pool', '2')).toMatch(/scaled from 1 to 2.*2 of 2 healthy/s);
  expect(await cluster.ok('job', 'revert', 'pool', '0')).toMatch(/Count: +"2" => "1".*Reverted job "pool"/s);
  const [{ ID }] = await cluster.running('pool');
  expect(await cluster.cli('alloc', 'stop', ID.slice(0, 4))).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('Add -yes'),
  });
  expect(await cluster.ok('alloc', 'stop', 'pool.app[0]')).toContain(`${ID.slice(0, 8)}  pool.app[0] on`);
  const running = (await cluster.allocations('pool')).filter(({ ClientStatus }) => ClientStatus === 'running');
  expect(running.map((each) => each.ID === ID)).toEqual([false]);
});

test('an evaluation says why it could not place a job', async () => {
  const [id] = /[\da-f-]{36}/.exec(
    await cluster.submit(jobText('far', { head: 'type = "batch"\ndatacenters = ["x"]' })),
  );
  expect((await cluster.cli('eval', 'status', '-monitor', id)).code).toBe(2);
  expect(await cluster.ok('eval', 'status', id.slice(0, 8))).toMatch(
    /Placement Failures = true.*Related Evaluations.*queued-allocs.*Failed Placements\nTask Group "app"/s,
  );
  expect(await cluster.ok('eval', 'list', '-job', 'far')).toMatch(
    /queued-allocs .* blocked .*\n.* job-register .* true\n$/,
  );
});

ourAgentTest(
  'health and stability can be set over HTTP, where a missing version is not taken for the first',
  async () => {
    const { api } = cluster;
    await cluster.submit(jobText('judged', { group: quickly('health_check = "manual"') }));
    const [allocation] = await cluster.running('judged');
    const { ID } = await api.get('/v1/job/judged/deployment');
    await api.put(`/v1/deployment/allocation-health/${ID}`, { HealthyAllocationIDs: [allocation.ID] });
    await expect.poll(() => api.get('/v1/job/judged')).toMatchObject({ Stable: true });
    await expect(api.put('/v1/job/judged/revert', {})).rejects.toThrow('JobVersion must be specified');
    await api.put('/v1/job/judged/stable', { JobVersion: 0, Stable: false });
    expect((await api.get('/v1/job/judged')).Stable).toBe(false);
  },
);
