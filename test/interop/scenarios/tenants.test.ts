import { expect, test } from 'vitest';
import { template, useCluster } from '../../support/cluster.ts';
import { job } from '../support/jobs.ts';

const cluster = useCluster();
const exitCodeOf = async (...args: string[]) => (await cluster.cli(...args)).code;

test('a variable is written, guarded by its index, read by a task and purged', async () => {
  const path = 'nomad/jobs/reader';
  await cluster.ok('var', 'put', path, 'word=first');
  expect(await exitCodeOf('var', 'put', path, 'word=unguarded')).toBe(1);
  const { ModifyIndex } = JSON.parse(await cluster.ok('var', 'get', '-out=json', path));
  await cluster.ok('var', 'put', `-check-index=${ModifyIndex}`, path, 'word=second');
  expect(await cluster.ok('var', 'list', '-out=terse')).toBe(`${path}\n`);

  const task = template(`{{ with nomadVar "${path}" }}{{ .word }}{{ end }}`);
  await cluster.submit(job('reader', 'batch', 'cat local/out', { task }));
  await expect.poll(() => cluster.allocations('reader')).toMatchObject([{ ClientStatus: 'complete' }]);
  expect(await cluster.ok('alloc', 'logs', '-job', 'reader')).toBe('second');

  await cluster.ok('var', 'purge', path);
  expect(await exitCodeOf('var', 'get', path)).toBe(1);
});

test('a namespace keeps its jobs apart, and stays while one runs', async () => {
  await cluster.ok('namespace', 'apply', '-description', 'Live', 'prod');
  expect(JSON.parse(await cluster.ok('namespace', 'inspect', 'prod'))).toMatchObject({ Description: 'Live' });
  await cluster.ok('job', 'run', '-namespace', 'prod', cluster.file(job('tenant', 'batch', 'exec sleep 600')));
  expect(await exitCodeOf('job', 'status', 'tenant')).toBe(1);
  expect((await cluster.cliWith({ env: { NOMAD_NAMESPACE: 'prod' } }, 'job', 'status', 'tenant')).code).toBe(0);
  expect(await cluster.ok('job', 'status', '-namespace', '*')).toMatch(/tenant +prod/);
  expect(await exitCodeOf('namespace', 'delete', 'prod')).toBe(1);

  await cluster.ok('job', 'stop', '-namespace', 'prod', '-purge', 'tenant');
  await expect.poll(() => exitCodeOf('namespace', 'delete', 'prod')).toBe(0);
  expect(await cluster.api.get('/v1/namespaces')).toMatchObject([{ Name: 'default' }]);
});

test("a token has its role's rights and no others, until it is deleted", async () => {
  await cluster.ok('acl', 'policy', 'apply', 'nodes', cluster.file('node { policy = "read" }', 'nodes.hcl'));
  await cluster.ok('acl', 'role', 'create', '-name', 'support', '-policy', 'nodes');
  const made = await cluster.ok(
    'acl',
    'token',
    'create',
    '-name',
    'pager',
    '-role-name',
    'support',
    '-ttl',
    '1h',
    '-json',
  );
  const { AccessorID, SecretID } = JSON.parse(made);
  const asHolder = async (...args: string[]) =>
    (await cluster.cliWith({ env: { NOMAD_TOKEN: SecretID } }, ...args)).code;
  expect(await cluster.ok('acl', 'token', 'list')).toContain(AccessorID);
  expect(await asHolder('acl', 'token', 'self')).toBe(0);
  expect(await asHolder('node', 'status')).toBe(0);
  expect(await asHolder('job', 'status')).toBe(1);
  expect(await asHolder('var', 'put', 'theirs', 'k=v')).toBe(1);

  await cluster.ok('acl', 'token', 'delete', AccessorID);
  expect(await asHolder('node', 'status')).toBe(1);
});
