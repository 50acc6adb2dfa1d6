import { appendFileSync, chmodSync, existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { findingsOf } from '../../src/model/cluster/checkup.ts';
import { runCli } from '../support/cli.ts';
import { coldCluster, type TestCluster } from '../support/cluster.ts';
import { inTerminal } from '../support/terminal.ts';

async function doctor(cluster: TestCluster, ...flags: string[]) {
  const { code, stdout } = await cluster.cli('doctor', '-json', ...flags);
  return { code, found: Object.fromEntries(findingsOf(JSON.parse(stdout)).map((each) => [each.Name, each])) };
}

test('doctor makes nothing, and says of each driver what the node later does', async () => {
  const cluster = coldCluster();
  const before = await doctor(cluster);
  expect([before.code, existsSync(cluster.home.folder)]).toEqual([0, false]);
  expect(before.found.docker).toMatchObject({
    Detail: expect.stringContaining('no-engine'),
    Remedy: expect.stringContaining('DOCKER_HOST'),
  });

  await cluster.ok('cluster', 'up');
  const [{ Drivers }] = await cluster.api.get('/v1/nodes');
  for (const [name, { Healthy }] of Object.entries(Drivers))
    expect([name, before.found[name].Status]).toEqual([name, Healthy ? 'ok' : 'lacking']);

  const { Address, Pid } = await cluster.api.get('/v1/nomadish/agent');
  const { code, found } = await doctor(cluster, '-address', Address);
  expect(found.agent).toMatchObject({ Status: 'ok', Detail: expect.stringContaining(`process ${Pid}`) });
  expect(found.NOMAD_ADDR).toMatchObject({ Status: 'broken', Remedy: expect.stringContaining('NOMAD_TOKEN') });
  expect(code).toBe(1);
});

test('doctor names all that is broken at once', async () => {
  const cluster = coldCluster();
  const { home } = cluster;
  mkdirSync(home.privateFolder, { recursive: true });
  chmodSync(home.privateFolder, 0o755);
  writeFileSync(home.configFile, 'clinet {}');
  const { code, stdout } = await runCli(['doctor', '-address', `unix://${cluster.folder}/none`], cluster.options);
  chmodSync(home.privateFolder, 0o700);
  expect(stdout).toMatch(/✗ home .*mode 755.*✗ NOMAD_ADDR +Cannot reach.*✗ config .*"client"\?.*3 problems/s);
  expect(code).toBe(1);
});

test('cluster logs follows a log through its rotation, and reads it once the agent is gone', async () => {
  const cluster = coldCluster();
  const { home } = cluster;
  mkdirSync(home.privateFolder, { recursive: true, mode: 0o700 });
  writeFileSync(home.logFile, `${`${'.'.repeat(1023)}\n`.repeat(8192)}old \x1b[2J news\n`);
  const follower = inTerminal(['cluster', 'logs', '-f', '-n', '1'], cluster.options);
  await follower.wrote('old \\u001b[2J news\n');
  appendFileSync(home.logFile, 'last words\n');

  await cluster.ok('cluster', 'up');
  await cluster.ok('cluster', 'down');
  await follower.wrote(/^old .*\nlast words\n.*INFO {2}The agent .* is ready.*The cluster is down\.\n$/s);
  expect(statSync(home.logFile).size).toBeLessThan(4096);
  expect(readFileSync(home.olderLogFile, 'utf8').endsWith('last words\n')).toBe(true);

  const lines = readFileSync(home.logFile, 'utf8').split('\n').length;
  expect(await cluster.ok('cluster', 'logs', '-n', String(lines))).toMatch(/^last words\n.*is down\.\n$/s);
  expect(existsSync(home.downMarker)).toBe(true);
});
