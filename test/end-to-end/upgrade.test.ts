import { execFile, spawn } from 'node:child_process';
import { cpSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { isListening } from '../../src/client/local/start-agent.ts';
import { cleanEnvironment, EXECUTABLE } from '../support/cli.ts';
import { coldCluster, shellTask, type TestCluster } from '../support/cluster.ts';
import { freePort } from '../support/ports.ts';
import { isAlive } from '../support/processes.ts';
import { makeFolder, removeFolder } from '../support/temporary-folder.ts';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));
const NEWER = '1000.0.0';
const manifest = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
const build = makeFolder();
const run = promisify(execFile);

beforeAll(async () => {
  for (const name of ['bin', 'scripts', 'src', 'tsconfig.json', 'oclif.manifest.json'])
    cpSync(join(ROOT, name), join(build, name), { recursive: true });
  symlinkSync(join(ROOT, 'node_modules'), join(build, 'node_modules'));
  writeFileSync(join(build, 'package.json'), JSON.stringify({ ...manifest, version: NEWER }));
  await run(process.execPath, [join(build, 'scripts/build.js')]);
});
afterAll(() => removeFolder(build));

const environmentOf = (cluster: TestCluster) => ({ ...cleanEnvironment(), ...cluster.options.env });
const newer = (cluster: TestCluster, ...args: string[]) =>
  run(process.execPath, [join(build, 'bin/run.js'), ...args], { env: environmentOf(cluster) });
const agentOf = (cluster: TestCluster) => cluster.api.get('/v1/nomadish/agent');

test('racing newer commands replace the agent once, and neither its task nor an older command minds', async () => {
  const cluster = coldCluster();
  const pids = join(cluster.folder, 'pids');
  const noted = () => readFileSync(pids, 'utf8');
  await cluster.cliWith(
    { env: { DOCKER_HOST: 'unix:///dev/null/as-started' } },
    'cluster',
    'up',
    '-port',
    String(await freePort()),
  );
  await cluster.submit(`job "web" {\ngroup "g" {${shellTask('t', `echo $$ >> ${pids}; exec sleep 600`)}}\n}`);
  await expect.poll(noted).toMatch(/^\d+\n$/);
  const [before, task] = [await agentOf(cluster), noted()];

  const results = await Promise.all([1, 2, 3, 4].map(() => newer(cluster, 'job', 'status')));
  for (const { stdout } of results) expect(stdout).toMatch(/web .* running/);
  expect(results.map(({ stderr }) => stderr)).toContain(
    `Replaced the local agent, version ${manifest.version}, with ${NEWER}. Its tasks ran on.\n`,
  );
  const after = await agentOf(cluster);
  expect(after).toMatchObject({ Version: NEWER, Address: before.Address });
  expect(readFileSync(cluster.home.logFile, 'utf8').match(/is ready at/g)).toHaveLength(2);

  expect(await cluster.cli('job', 'status')).toMatchObject({ code: 0, stderr: '' });
  const [node] = await cluster.api.get('/v1/nodes');
  expect(JSON.stringify(node.Drivers.docker)).toContain('as-started');
  expect(await agentOf(cluster)).toEqual(after);
  expect([noted(), isAlive(Number(task)), isAlive(before.Pid)]).toEqual([task, true, false]);
});

test('an agent in the foreground is left alone, and the command says so', async () => {
  const cluster = coldCluster();
  const { pid } = spawn(process.execPath, [EXECUTABLE, 'agent'], { env: environmentOf(cluster), stdio: 'ignore' });
  await expect.poll(() => isListening(cluster.home)).toBe(true);
  expect((await newer(cluster, 'node', 'status')).stderr).toMatch(`(process ${pid}), so restart it there`);
  expect(await agentOf(cluster)).toMatchObject({ Pid: pid, Version: manifest.version });
});

test('a successor that cannot start says why, and does not keep the older version out', async () => {
  const cluster = coldCluster();
  await cluster.up(1);
  writeFileSync(cluster.home.configFile, 'nonsense = 1');
  await expect(newer(cluster, 'node', 'status')).rejects.toThrow(/made way for.*configuration has errors/s);
  writeFileSync(cluster.home.configFile, '');
  await cluster.up(1);
  expect(await agentOf(cluster)).toMatchObject({ Version: manifest.version });
});
