import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runCli } from '../support/cli.ts';
import { shellTask, useCluster } from '../support/cluster.ts';
import { ourAgentTest } from '../support/pairing.ts';

const cluster = useCluster();

const jobText = (id, { count = 1, more = '', head = '' } = {}) =>
  `variable "v" { default = "" }\njob "${id}" {\n${head}\ngroup "app" {\ncount = ${count}${shellTask('t', 'exec sleep 600', more)}}\n}\n`;

test('a plan ends with a sum, and -detailed-exitcode tells its outcomes apart', async () => {
  await cluster.submit(jobText('planned'));
  await cluster.running('planned');
  const plan = async (options, ...flags) => {
    const { code, stdout } = await cluster.cli(
      'job',
      'plan',
      '-detailed-exitcode',
      ...flags,
      cluster.file(jobText('planned', options)),
    );
    return [code, stdout.trimEnd().split('\n').at(-1)];
  };
  expect(await plan({}, '-diff=false')).toEqual([0, 'Plan: no changes.']);
  expect(await plan({ more: 'kill_timeout = "9s"' })).toEqual([
    2,
    'Plan: 0 to create, 0 to replace, 1 to update in place, 0 to stop.',
  ]);
  expect(await plan({ count: 2, more: 'env { A = 1 }' })).toEqual([
    2,
    'Plan: 1 to create, 1 to replace (1 later in the rollout), 0 to update in place, 0 to stop.',
  ]);
  expect(await plan({ head: 'datacenters = ["nowhere"]' })).toEqual([3, expect.stringContaining('1 cannot be placed')]);
  const json = await cluster.cli('job', 'plan', '-json-output', cluster.file(jobText('planned', { count: 3 })));
  expect([json.code, JSON.parse(json.stdout).Annotations.DesiredTGUpdates.app.Place]).toEqual([1, 2]);
});

test('history compares versions, and each keeps its source and variables', async () => {
  const text = jobText('kept', { count: 0, more: 'env { V = var.v }' });
  for (const value of ['a', 'b', 'c d'])
    await cluster.ok('job', 'run', '-detach', '-var', `v=${value}`, cluster.file(text));
  const history = (...flags) => cluster.ok('job', 'history', ...flags, 'kept');
  expect((await history('-p')).match(/".*" => ".*"/g)).toEqual(['"b" => "c d"', '"a" => "b"']);
  expect((await history('-p', '-diff-version', '1')).match(/".*" => ".*"/g)).toEqual(['"b" => "c d"', '"b" => "a"']);
  expect(await history('-full', '-version', '1')).toMatch(/^Version += 1\n.*"V": "b"/s);
  expect(JSON.parse(await history('-json')).map(({ Version }) => Version)).toEqual([2, 1, 0]);
  expect((await cluster.cli('job', 'history', '-p', '-diff-version', '9', 'kept')).stderr).toContain(
    'version 9 not found',
  );
  expect(await cluster.cli('job', 'inspect', '-hcl', '-with-vars', 'kept')).toMatchObject({
    stdout: text,
    stderr: expect.stringContaining("-var 'v=c d'"),
  });
});

test('job run can keep the counts and resources, and set a priority', async () => {
  await cluster.submit(jobText('held', { count: 0 }));
  const file = cluster.file(jobText('held', { count: 2 }).replace('= 32', '= 64'));
  const stdout = await cluster.ok(
    'job',
    'run',
    '-detach',
    '-preserve-counts',
    '-preserve-resources',
    '-eval-priority',
    '70',
    file,
  );
  expect((await cluster.api.get('/v1/job/held')).TaskGroups).toMatchObject([
    { Count: 0, Tasks: [{ Resources: { MemoryMB: 32 } }] },
  ]);
  expect((await cluster.api.get(`/v1/evaluation/${/ID: (.*)/.exec(stdout)[1]}`)).Priority).toBe(70);
});

ourAgentTest('the local cluster is still local when NOMAD_ADDR names it', async () => {
  const env = { ...cluster.options.env, ...JSON.parse(await cluster.ok('cluster', 'env', '-json')) };
  const file = cluster.file(jobText('typo').replace('args ', 'argz '));
  const { code, stderr } = await runCli(['job', 'run', '-detach', file], { ...cluster.options, env });
  expect([code, stderr]).toEqual([1, expect.stringMatching(/error: .*argz/)]);
});

test('/v1/jobs/parse reads HCL, but none of the files of the agent', async () => {
  const parse = (body) => cluster.api.put('/v1/jobs/parse', body);
  const JobHCL = jobText('parsed', { head: 'region = var.v' });
  for (const Variables of ['v = "east"\nundeclared = 1', '{"v": "east"}'])
    expect(await parse({ JobHCL, Variables })).toMatchObject({ Region: 'east', Priority: null });
  expect(await parse({ JobHCL, Canonicalize: true })).toMatchObject({
    Priority: 50,
    Datacenters: null,
    TaskGroups: [{ Tasks: [{ KillTimeout: 5e9, Identity: null }] }],
  });
  const path = join(cluster.folder, cluster.file('private'));
  await expect(parse({ JobHCL: `job "a" { region = file("${path}") }` })).rejects.toMatchObject({
    code: 'invalid',
    message: expect.stringMatching(/^Failed to parse job: input\.hcl:1,.*disabled/),
  });
  await expect(parse({})).rejects.toThrow('Job spec is empty');
});
