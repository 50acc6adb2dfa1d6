import { expect, test } from 'vitest';
import { runCli } from '../support/cli.ts';
import { mockCluster } from '../support/mock-cluster.ts';
import { temporaryFolder } from '../support/temporary-folder.ts';

test('a context aims commands, prompts and completion, and its token is never printed', async () => {
  const { address, received } = await mockCluster(({ path }) => ({
    body: path === '/v1/acl/roles' ? [{ ID: 'abcd', Name: 'ops' }] : '[{"Name":"shop","Later":9007199254740993}]',
  }));
  const env = { NOMADISH_HOME: temporaryFolder(), NOMAD_TOKEN: 'for-another' };
  const cli = (line: string, input?: string) => runCli(line.split(' '), { env, input });
  await cli(`context add -address ${address} -namespace shop -token - prod`, 'prod-secret\n');
  await cli('context use prod');
  const [list, shown, json, prompt, completed] = await Promise.all([
    cli('context list'),
    cli('context show -json prod'),
    cli('namespace inspect shop'),
    cli('acl role delete ab'),
    runCli(['complete', '--', 'nomadish job status -context p'], { env }),
  ]);
  expect(list.text).toMatch(new RegExp(`\\* +prod +${address} +shop .*set`));
  expect(list.text).not.toContain('prod-secret');
  expect(JSON.parse(shown.stdout)).toMatchObject({
    Name: 'prod',
    Address: address,
    Region: '',
    HasToken: true,
    InUse: true,
  });
  expect(shown.text).not.toContain('prod-secret');
  expect(json.text).toContain('"Later": 9007199254740993');
  expect(prompt.text).toContain(`of prod (${address})?`);
  expect(completed.text).toContain(`prod\t${address}`);
  expect(new Set(received.map(({ token, query }) => `${token} ${query.namespace}`))).toEqual(
    new Set(['prod-secret shop']),
  );
});

test('advice is about what was typed, and a suggested command goes to the same cluster', async () => {
  const { address } = await mockCluster(({ token }) =>
    token === 'weak' ? { status: 403, body: 'Permission denied' } : { body: [] },
  );
  const env = { NOMADISH_HOME: temporaryFolder() };
  const cli = async (line: string) => (await runCli(line.split(' '), { env })).text;
  await cli(`context add -address ${address} -namespace shop prod`);
  const [node, job, denied] = await Promise.all([
    cli(`node status -address ${address} none`),
    cli('job status -context prod -namespace default none'),
    cli('node status -context prod -token weak'),
  ]);
  expect(node).toContain(`nomadish node status -address ${address}\n`);
  expect(job).toContain('nomadish job status -context prod -namespace default\n');
  expect(denied).toContain('Give -token a token of prod');
});

test('fields of a newer Nomad are sent back as they came', async () => {
  const config = { Later: 1, PreemptionConfig: { Later: 2 }, ModifyIndex: 1 };
  const { address, received } = await mockCluster(() => ({ body: { SchedulerConfig: config, Updated: true } }));
  const cli = (line: string, input?: object) =>
    runCli(line.split(' '), { env: { NOMAD_ADDR: address }, input: JSON.stringify(input) });
  const Tasks = [{ Name: 't', Driver: 'docker', Config: { image: 'a' }, Later: false }];
  const Job = {
    ID: 'web',
    Later: [1],
    TaskGroups: [{ Name: 'g', Volumes: { v: { Type: 'host', Source: 's', Later: 3 } }, Tasks }],
  };
  const namespace = { Name: 'shop', Later: 1, Capabilities: { Later: ['x'] } };
  const variable = { Path: 'a', Items: { b: 'c' }, Later: 1 };
  await Promise.all([
    cli('job run -detach -json -', { Job }),
    cli('namespace apply -json -', { ...namespace, CreateIndex: 4 }),
    cli('var put -', { ...variable, CreateIndex: 4 }),
    cli('operator scheduler set-config -preempt-batch-scheduler'),
  ]);
  const sent = Object.fromEntries(
    received.filter(({ body }) => body).map(({ path, body }) => [path, JSON.parse(body)]),
  );
  expect(sent).toMatchObject({
    '/v1/jobs': { Job },
    '/v1/namespace': namespace,
    '/v1/var/a': variable,
    '/v1/operator/scheduler/configuration': config,
  });
});
