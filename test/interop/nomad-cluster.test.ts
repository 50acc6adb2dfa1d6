import { existsSync, readFileSync } from 'node:fs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { runCli } from '../support/cli.ts';
import { shellTask } from '../support/cluster.ts';
import { isAlive } from '../support/processes.ts';
import { NomadCluster } from './support/nomad-cluster.ts';
import { findNomad, runNomad } from './support/nomad-program.ts';

test('a missing Nomad is named, with the way to supply it', () => {
  vi.stubEnv('NOMADISH_TEST_NOMAD', '');
  vi.stubEnv('PATH', '/dev/null');
  expect(findNomad).toThrow(/no "nomad" on PATH.*NOMADISH_TEST_NOMAD/);
});

test('both CLIs reach a cluster with TLS and ACLs, which leaves nothing behind', async () => {
  const nomad = new NomadCluster({ acl: true, tls: true, config: 'datacenter = "east"' });
  onTestFinished(() => nomad.stop());
  const { env, api, folder } = await nomad.start();
  expect(await api.get('/v1/nodes')).toMatchObject([{ Name: 'node1', Datacenter: 'east', Address: '127.0.0.1' }]);

  const input = `job "pid" {\n group "g" {${shellTask('t', 'echo $$; exec sleep 600')}}\n}`;
  expect(await runNomad(['job', 'run', '-detach', '-'], { env, input })).toMatchObject({ code: 0 });
  const readPid = async () => Number((await runCli(['alloc', 'logs', '-job', 'pid'], { env })).stdout);
  await expect.poll(readPid).toBeGreaterThan(0);
  const pid = await readPid();

  await nomad.stop();
  expect(isAlive(pid)).toBe(false);
  expect(existsSync(folder)).toBe(false);
  if (existsSync('/proc/mounts')) expect(readFileSync('/proc/mounts', 'utf8')).not.toContain(folder);
});
