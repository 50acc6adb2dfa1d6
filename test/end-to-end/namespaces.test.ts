import { beforeAll, expect, test } from 'vitest';
import { runCli } from '../support/cli.ts';
import { shellTask, useCluster } from '../support/cluster.ts';

const cluster = useCluster();
const TWINS = ['default', 'prod'];

const TEMPLATE = `template {
  destination = "local/seen"
  data        = "{{ with nomadVar \\"nomad/jobs/web\\" }}{{ .word }}{{ end }}"
}`;

const WEB = `job "web" {
  group "app" {
    service {
      name     = "web"
      provider = "nomad"
    }
    ${shellTask('main', 'echo "$NOMAD_NAMESPACE $(cat local/seen)"; exec sleep 600', TEMPLATE)}
  }
}`;

const servicesIn = (namespace: string) => cluster.api.get('/v1/service/web', { namespace });

beforeAll(async () => {
  await cluster.ok('namespace', 'apply', cluster.file('name = "prod"\nmeta { owner = "web" }', 'prod.hcl'));
  const Job = await cluster.api.put('/v1/jobs/parse', { JobHCL: WEB });
  for (const namespace of TWINS) {
    await cluster.api.put('/v1/var/nomad/jobs/web', { Items: { word: `of-${namespace}` } }, { namespace });
    await cluster.api.put('/v1/jobs', { Job }, { namespace });
  }
  for await (const services of cluster.api.watch('/v1/service/web', { namespace: '*' }))
    if (services.length === 2) break;
});

test('flags change only what they name, and a missing file is not taken for a name', async () => {
  await cluster.ok('namespace', 'apply', '-description', 'Live', 'prod');
  expect(await cluster.ok('namespace', 'status', 'pr')).toMatch(/Description += Live.*owner = web/s);
  expect((await cluster.cli('namespace', 'apply', 'absent.hcl')).text).toContain('There is no such file');
});

test.each(TWINS)('the job in %s has its own variable, log and service', async (namespace) => {
  const options = { ...cluster.options, env: { ...cluster.options.env, NOMAD_NAMESPACE: namespace } };
  await expect
    .poll(async () => (await runCli(['alloc', 'logs', 'web'], options)).stdout)
    .toBe(`${namespace} of-${namespace}\n`);
  expect(await servicesIn(namespace)).toMatchObject([{ Namespace: namespace }]);
});

test.concurrent.each(['deployment list', 'service info web', 'dashboard'])(
  '%s names each namespace',
  async (command) => {
    const text = await cluster.ok(...command.split(' '), '-namespace', '*');
    for (const word of [/ namespace /i, / default /, / prod /]) expect(text).toMatch(word);
  },
);

test.concurrent.each(['job stop web', 'alloc status web', 'var get nomad/jobs/web'])(
  '%s with * does not guess',
  async (command) => {
    const { code, text } = await cluster.cli(...command.split(' '), '-namespace', '*');
    expect(text).toMatch(/in namespace default\n.*in namespace prod\n.*Choose one with -namespace/s);
    expect(code).toBe(1);
  },
);

test('a job that names no namespace is not taken into default with *', async () => {
  const Job = { ...(await cluster.api.get('/v1/job/web')), Namespace: null };
  await expect(cluster.api.put('/v1/jobs', { Job }, { namespace: '*' })).rejects.toThrow('nonexistent namespace "*"');
});

test('a job that is only elsewhere is pointed to, and found with *', async () => {
  await cluster.ok('job', 'stop', '-purge', 'web');
  expect(await servicesIn('*')).toMatchObject([{ Namespace: 'prod' }]);
  expect((await cluster.cli('job', 'status', 'web')).text).toContain('Try again with: -namespace prod');
  expect(await cluster.ok('job', 'status', '-short', '-namespace', '*', 'web')).toMatch(/Namespace += prod/);
});
