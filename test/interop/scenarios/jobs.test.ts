// Like every scenario here, these hold for any CLI on any agent, so they assert exit codes and state and not wording.
import { expect, test } from 'vitest';
import { useCluster } from '../../support/cluster.ts';
import { job, NO_SECOND_CHANCE, sleeper } from '../support/jobs.ts';

const cluster = useCluster();
const exitCodeOf = async (...args: string[]) => (await cluster.cli(...args)).code;
const deploymentOf = (id: string) => () => cluster.api.get(`/v1/job/${id}/deployment`);
const childrenOf = (id: string) => cluster.api.get('/v1/jobs', { prefix: `${id}/` });
const DETAILS = ['status -verbose', 'inspect', 'history -p', 'deployments', 'allocs', 'scaling-events'];

test('a job is planned, and run as it was planned', async () => {
  const file = cluster.file(sleeper('plain'));
  await cluster.ok('job', 'validate', file);
  expect(await exitCodeOf('job', 'plan', file)).toBe(1);
  await cluster.ok('job', 'run', '-check-index', '0', file);
  await cluster.running('plain');
  expect(await exitCodeOf('job', 'plan', file)).toBe(0);
  expect(await exitCodeOf('job', 'run', '-check-index', '0', file)).toBe(1);
});

test('a job is inspected, with its allocation, node and evaluation', async () => {
  await cluster.submit(sleeper('seen'));
  const [{ ID, EvalID, NodeID }] = await cluster.running('seen');
  await Promise.all(DETAILS.map((command) => cluster.ok('job', ...command.split(' '), 'seen')));
  expect(await cluster.ok('job', 'status', 'seen')).toContain(ID.slice(0, 8));
  expect(await cluster.ok('alloc', 'status', '-verbose', ID.slice(0, 8))).toContain(NodeID);
  expect(await cluster.ok('node', 'status', '-verbose', NodeID)).toContain(ID);
  expect(JSON.parse(await cluster.ok('eval', 'status', '-json', EvalID))).toMatchObject({ Status: 'complete' });
});

test('a job is stopped and purged', async () => {
  await cluster.ok('job', 'run', cluster.file(sleeper('brief')));
  await expect.poll(deploymentOf('brief')).toMatchObject({ Status: 'successful' });
  await cluster.ok('job', 'stop', 'brief');
  await expect.poll(() => cluster.allocations('brief')).toMatchObject([{ ClientStatus: 'complete' }]);
  await cluster.ok('job', 'stop', '-purge', 'brief');
  expect(await exitCodeOf('job', 'status', 'brief')).toBe(1);
});

test('a canary runs beside the old version until it is promoted', async () => {
  await cluster.ok('job', 'run', cluster.file(sleeper('canary', { update: 'canary = 1' })));
  await cluster.submit(sleeper('canary', { update: 'canary = 1', release: 2 }));
  const healthy = { JobVersion: 1, Status: 'running', TaskGroups: { app: { HealthyAllocs: 1, Promoted: false } } };
  await expect.poll(deploymentOf('canary')).toMatchObject(healthy);
  await cluster.running('canary', 2);

  const { ID } = await deploymentOf('canary')();
  await cluster.ok('deployment', 'pause', ID);
  expect(await deploymentOf('canary')()).toMatchObject({ Status: 'paused' });
  await cluster.ok('deployment', 'resume', '-detach', ID);
  await cluster.ok('deployment', 'promote', ID);
  await expect.poll(deploymentOf('canary')).toMatchObject({ Status: 'successful' });
  expect(await cluster.running('canary')).toMatchObject([{ JobVersion: 1 }]);
});

test('a version that crashes fails its run, and is reverted', async () => {
  const options = { update: 'auto_revert = true', group: NO_SECOND_CHANCE };
  const good = sleeper('brittle', options);
  await cluster.ok('job', 'run', cluster.file(good));
  await expect.poll(() => cluster.api.get('/v1/job/brittle')).toMatchObject({ Stable: true });
  const bad = good.replace(/exec sleep \d+/, 'exit 3').replace('"10ms"', '"30s"');
  expect(await exitCodeOf('job', 'run', cluster.file(bad))).toBe(1);
  await expect.poll(deploymentOf('brittle')).toMatchObject({ JobVersion: 2, Status: 'successful' });
  expect(await cluster.running('brittle')).toMatchObject([{ JobVersion: 2 }]);
});

test('a job is scaled, and put back to an earlier version', async () => {
  await cluster.ok('job', 'run', cluster.file(sleeper('pool')));
  await cluster.ok('job', 'scale', 'pool', 'app', '3');
  await cluster.running('pool', 3);
  await cluster.ok('job', 'revert', 'pool', '0');
  expect(await cluster.running('pool')).toMatchObject([{ Name: 'pool.app[0]', JobVersion: 2 }]);
});

test('a job that fits nowhere exits with 2, and waits', async () => {
  const head = 'constraint {\n attribute = "${meta.rack}"\n value = "none"\n}';
  expect(await exitCodeOf('job', 'run', cluster.file(job('far', 'batch', 'true', { head })))).toBe(2);
  const blocked = await cluster.ok('eval', 'list', '-json', '-job', 'far', '-status', 'blocked');
  expect(JSON.parse(blocked)).toMatchObject([{ TriggeredBy: 'queued-allocs' }]);
});

test('a dispatched child gets its meta and its payload', async () => {
  const head = 'parameterized {\n meta_required = ["who"]\n}';
  const task = 'dispatch_payload {\n file = "in"\n}';
  await cluster.submit(job('greet', 'batch', 'echo $(cat local/in) $NOMAD_META_who', { head, task }));
  expect(await exitCodeOf('job', 'dispatch', 'greet')).toBe(1);
  await cluster.ok('job', 'dispatch', '-meta', 'who=world', 'greet', cluster.file('hello', 'payload'));
  await expect.poll(() => childrenOf('greet')).toMatchObject([{ Status: 'dead' }]);
  const [{ ID }] = await childrenOf('greet');
  expect(await cluster.ok('alloc', 'logs', '-job', ID)).toBe('hello world\n');
});

test('a periodic job is launched by force', async () => {
  const head = 'periodic {\n crons = ["0 0 1 1 * 2099"]\n}';
  await cluster.ok('job', 'run', cluster.file(job('tick', 'batch', 'true', { head })));
  await cluster.ok('job', 'periodic', 'force', 'tick');
  await expect.poll(() => childrenOf('tick')).toMatchObject([{ JobSummary: { Summary: { app: { Complete: 1 } } } }]);
  const [{ ID }] = await childrenOf('tick');
  expect(await cluster.ok('job', 'status', 'tick')).toContain(ID);
});
