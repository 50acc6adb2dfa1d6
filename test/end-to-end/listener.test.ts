import { existsSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { makeAuthority } from '../support/certificates.ts';
import { runCli } from '../support/cli.ts';
import { TestCluster } from '../support/cluster.ts';

const ESCAPES = '\x1b]0;title\x07\x1b[2J\x9b1A';
const JOB = `../../../job${ESCAPES}`;
const TASKS = ['..', `-t=$(touch pwned)'${ESCAPES}`];

const cluster = new TestCluster();
let started: string;
let env: Record<string, string>;
const overTls = (...args: string[]) => runCli(args, { env });

beforeAll(async () => {
  const { caFile, issue } = makeAuthority(cluster.folder);
  const { certificateFile, keyFile } = issue('agent', 'subjectAltName=DNS:server.global.nomad');
  mkdirSync(cluster.home.folder, { recursive: true });
  writeFileSync(
    cluster.home.configFile,
    `acl { enabled = false }
    tls {
      http                = true
      verify_https_client = true
      ca_file             = "${caFile}"
      cert_file           = "${certificateFile}"
      key_file            = "${keyFile}"
    }`,
  );
  started = await cluster.ok('cluster', 'up');
  const { NOMAD_TOKEN: _, ...withoutToken } = JSON.parse(await cluster.ok('cluster', 'env', '-json'));
  env = withoutToken;

  // A program like this one, under a variable like this one, is what `env` would misread.
  const command = join(cluster.folder, 'a=b');
  symlinkSync('/bin/sh', command);
  const Tasks = TASKS.map((Name) => ({
    Name,
    Driver: 'raw_exec',
    Meta: { 'a-b': ESCAPES },
    Config: { command, args: ['-c', 'pwd -P; exec sleep 600'] },
  }));
  await cluster.api.put('/v1/jobs', { Job: { ID: JOB, TaskGroups: [{ Name: '../../../group', Tasks }] } });
});
afterAll(() => cluster.destroy());

test('without ACLs the owner is warned, and no token is needed or given out', async () => {
  expect(started).toMatch(/Warning: ACLs are off.* https:\/\/127\.0\.0\.1:/);
  const [{ ID }] = await cluster.running(JOB);
  const [exec, tokens] = await Promise.all([
    overTls('alloc', 'exec', '-task', '..', ID, 'echo', 'inside'),
    overTls('acl', 'token', 'list'),
  ]);
  expect([exec.text, tokens.text]).toEqual(['inside\n', 'Error: ACL support disabled\n']);
  expect(await cluster.api.get('/v1/agent/self')).toMatchObject({ config: { ACL: { Enabled: false } } });
});

test("a job's names lead nowhere outside its allocation's folder", async () => {
  const [{ ID }] = await cluster.running(JOB);
  const root = join(cluster.home.allocationsFolder, ID);
  const logs = join(root, 'alloc/logs');
  const folders = readdirSync(root).filter((name) => existsSync(join(root, name, 'local')));
  expect(folders.sort()).toEqual(['%2e.', TASKS[1]]);
  await expect.poll(() => readdirSync(logs).filter((name) => name.endsWith('.stdout.0'))).toHaveLength(2);
  const everything = readdirSync(cluster.folder, { recursive: true });
  expect(everything.filter((path) => /(^|\/)(pwned$|group|job)/.test(path))).toEqual([]);
});

test("a job's text reaches no terminal as escapes, and comes back whole as JSON", async () => {
  const [{ ID }] = await cluster.running(JOB);
  const commands = [['job', 'inspect', JOB], ['job', 'status', JOB], ['alloc', 'status', ID], ['dashboard']];
  const outputs = await Promise.all(commands.map((words) => cluster.ok(...words)));
  for (const output of outputs) {
    expect(output).toContain('title');
    expect(output.replaceAll('\n', '')).not.toMatch(/\p{Cc}/u);
  }
  expect(JSON.parse(outputs[0]).Job.ID).toBe(JOB);
});
