import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createRemoteJWKSet, jwtVerify } from 'jose';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { Api } from '../../src/client/api/api.ts';
import { remoteEndpoint } from '../../src/client/api/endpoint.ts';
import { EXECUTABLE, runCli } from '../support/cli.ts';
import { shellTask, TestCluster } from '../support/cluster.ts';

const ISSUER = 'https://cluster.example';

const cluster = new TestCluster();
beforeAll(async () => {
  mkdirSync(cluster.home.folder);
  writeFileSync(cluster.home.configFile, `acl { enabled = true }\nserver { oidc_issuer = "${ISSUER}" }`);
  await cluster.ok('cluster', 'up');
  for (const path of ['nomad/jobs/web', 'shared/db'])
    await cluster.api.put(`/v1/var/${path}`, { Path: path, Items: { k: `of ${path}` } });
});
afterAll(() => cluster.destroy());

const job = (id: string, script: string, more: string) =>
  `job "${id}" {\n group "app" { ${shellTask('main', `${script}; exec sleep 600`, more)} }\n}`;
const template = (text: string) => `template {\n destination = "local/out"\n data = ${JSON.stringify(text)}\n}`;
const fileOf = ({ ID }, path: string) => readFileSync(join(cluster.home.allocationsFolder, ID, 'main', path), 'utf8');

test("a task's token is signed once, opens only what is the task's, and ends with its allocation", async () => {
  const script = `env >local/env; "${process.execPath}" "${EXECUTABLE}" var get -item k nomad/jobs/web >local/read`;
  const web = (killTimeout: string) =>
    job(
      'web',
      script,
      `kill_timeout = "${killTimeout}"
       identity {\n env = true\n file = true\n}
       env { NOMAD_ADDR = "\${NOMAD_UNIX_ADDR}" }
       ${template('{{ env "NOMAD_TOKEN" }}')}`,
    );
  await cluster.submit(web('1s'));
  const [allocation] = await cluster.running('web');
  await expect.poll(() => fileOf(allocation, 'local/read')).toBe('of nomad/jobs/web');
  const token = fileOf(allocation, 'secrets/nomad_token');
  const environment = fileOf(allocation, 'local/env');

  const { NOMAD_ADDR, NOMAD_TOKEN } = JSON.parse(await cluster.ok('cluster', 'env', '-json'));
  for (const ofOwner of [NOMAD_TOKEN, cluster.home.privateFolder, 'NOMADISH_HOME'])
    expect(environment).not.toContain(ofOwner);
  const overNetwork = new Api(remoteEndpoint(NOMAD_ADDR, token));
  const { jwks_uri } = await overNetwork.get('/.well-known/openid-configuration');
  const keys = createRemoteJWKSet(new URL(jwks_uri.replace(ISSUER, NOMAD_ADDR)));
  const { payload } = await jwtVerify(token, keys, { issuer: ISSUER, audience: 'nomadproject.io' });
  expect(payload.nomad_allocation_id).toBe(allocation.ID);

  await cluster.cli('job', 'plan', cluster.file(web('2s')));
  await cluster.submit(web('2s'));
  await expect.poll(() => cluster.allocations('web')).toMatchObject([{ ID: allocation.ID, JobVersion: 1 }]);
  await cluster.crash();
  await cluster.ok('cluster', 'up');
  const [, socket] = /^NOMAD_UNIX_ADDR=(.*)$/m.exec(environment);
  const asTask = new Api(remoteEndpoint(socket, token));
  await expect.poll(() => asTask.get('/v1/var/nomad/jobs/web')).toMatchObject({ Path: 'nomad/jobs/web' });
  for (const path of ['/v1/var/shared/db', '/v1/job/web', '/v1/nomadish/agent'])
    await expect(asTask.get(path)).rejects.toMatchObject({ code: 'forbidden' });
  await expect(new Api(remoteEndpoint(socket, '')).get('/v1/services')).rejects.toThrow('Permission denied');
  expect(['secrets/nomad_token', 'local/out'].map((path) => fileOf(allocation, path))).toEqual([token, token]);
  expect(await cluster.allocations('web')).toMatchObject([{ TaskStates: { main: { Restarts: 0 } } }]);

  await cluster.api.delete('/v1/job/web');
  await cluster.running('web', 0);
  await expect(overNetwork.get('/v1/var/nomad/jobs/web')).rejects.toMatchObject({ code: 'forbidden' });
});

test('a template that may not read a variable waits, and the command in its event lets it', async () => {
  await cluster.submit(job('reader', 'true', template('{{ with nomadVar "shared/db" }}{{ .k }}{{ end }}')));
  const event = async () => (await cluster.allocations('reader'))[0].TaskStates.main.Events.at(-1).DisplayMessage;
  await expect.poll(event).toContain('permission to read variable "shared/db"');
  const [, input, command] = /echo '(.*)' \| nomadish (.* -)/.exec(await event());
  expect(await runCli(command.split(' '), { ...cluster.options, input })).toMatchObject({ code: 0 });
  const [allocation] = await cluster.running('reader');
  expect(fileOf(allocation, 'local/out')).toBe('of shared/db');
});

test("the CLI in a task does not find the owner's socket through HOME", async () => {
  const env = { HOME: cluster.folder, XDG_STATE_HOME: cluster.folder, NOMADISH_HOME: '', NOMADISH_RUN: 'id/main/1' };
  const { code, stderr } = await runCli(['cluster', 'status'], { env });
  expect([code, stderr]).toEqual([1, expect.stringContaining('identity { env = true }')]);
});
