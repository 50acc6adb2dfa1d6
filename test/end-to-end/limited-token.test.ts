import { beforeAll, expect, test } from 'vitest';
import { shellTask, useCluster } from '../support/cluster.ts';

const cluster = useCluster();

/** Runs commands in the namespace `team`, with a token that has only these capabilities there. */
async function holderOf(capabilities: readonly string[], more = '') {
  const Name = capabilities.join('-');
  const Rules = `namespace "team" { capabilities = ${JSON.stringify(capabilities)} }\n${more}`;
  await cluster.api.put(`/v1/acl/policy/${Name}`, { Name, Rules });
  const { SecretID } = await cluster.api.put('/v1/acl/token', { Type: 'client', Policies: [Name] });
  return (line: string) => cluster.cli(...line.split(' '), '-namespace', 'team', '-token', SecretID);
}

const saying = (code: number, pattern: RegExp) => ({ code, text: expect.stringMatching(pattern) });

beforeAll(async () => {
  await cluster.api.put('/v1/namespace', { Name: 'team' });
  await cluster.submit(`job "web.v2" {\nnamespace = "team"\ngroup "app" {${shellTask('t', 'exec sleep 600')}}\n}`);
});

test('without list-jobs, whole ids and names will do', async () => {
  const run = await holderOf(['read-job']);
  const [job, allocation, prefix] = await Promise.all(
    ['job status web.v2', 'alloc status web.v2.app', 'job allocs web'].map(run),
  );
  expect(job).toMatchObject(saying(0, /^ID += web\.v2$/m));
  expect(allocation).toMatchObject(saying(0, /web\.v2\.app\[0]/));
  expect(prefix).toMatchObject(saying(1, /No job matches "web".*whole id/s));
});

test('the dashboard does without the nodes, and an explanation says what it cannot see', async () => {
  const run = await holderOf(['list-jobs', 'read-job']);
  const withNodes = await holderOf(['read-job', 'list-jobs'], 'node { policy = "read" }');
  const [dashboard, refused, partial] = await Promise.all([
    run('dashboard'),
    run('job explain web.v2'),
    withNodes('job explain web.v2'),
  ]);
  expect(dashboard).toMatchObject(saying(0, /^1 job.*web\.v2\.app/ms));
  expect(refused).toMatchObject(saying(1, /node \{ policy = "read" }.*job status/s));
  expect(partial).toMatchObject(saying(0, /namespaces which the token may not\s+read/));
});

test('a token that may change a job and not read it is told that the change was made', async () => {
  const run = await holderOf(['submit-job']);
  const task = 'task "t" {\ndriver = "exec"\nconfig { command = "/bin/true" }\n}';
  const file = cluster.file(`job "idle" {\ngroup "app" {\ncount = 0\n${task}\n}\n}`);
  expect(await run(`job run ${file}`)).toMatchObject(saying(1, /change was made.*"read-job".*-detach/s));
  expect(await run('job stop idle')).toMatchObject(saying(1, /stop was made/));
  expect(await cluster.api.get('/v1/job/idle', { namespace: 'team' })).toMatchObject({ Stop: true });
});
