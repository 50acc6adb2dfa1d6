import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import os from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, beforeEach, describe, expect, onTestFinished, test } from 'vitest';
import { cleanEnvironment, EXECUTABLE } from '../support/cli.ts';
import { shellTask, TestCluster } from '../support/cluster.ts';

const MOST_FOLDERS = 4;
const cluster = new TestCluster();
let chatty;

const job = (id: string, type: string, task: string, { group = 'app', count = 1 } = {}) =>
  `job "${id}" {\n type = "${type}"\n group ${JSON.stringify(group)} {\n count = ${count}\n ${task}\n }\n}`;
const folderOf = ({ ID }) => join(cluster.home.allocationsFolder, ID);

async function finished(id: string, count = 1) {
  const statuses = async () => (await cluster.allocations(id)).map(({ ClientStatus }) => ClientStatus);
  await expect.poll(statuses).toEqual(Array(count).fill('complete'));
  return cluster.allocations(id);
}

/** Runs `alloc logs -f` until it ends, or the test does. */
function follow(...args: string[]) {
  const env = { ...cleanEnvironment(), ...cluster.options.env };
  const child = spawn(process.execPath, [EXECUTABLE, 'alloc', 'logs', '-f', ...args], { env });
  onTestFinished(() => void child.kill());
  const follower = { stdout: '', stderr: '', exited: once(child, 'close').then(([code]) => code) };
  for (const stream of ['stdout', 'stderr']) child[stream].on('data', (data) => (follower[stream] += data));
  return follower;
}

beforeAll(async () => {
  mkdirSync(cluster.home.folder, { recursive: true });
  writeFileSync(cluster.home.configFile, `client {\n gc_max_allocs = ${MOST_FOLDERS}\n gc_interval = "100ms"\n}`);
  const task = shellTask('talk', 'while :; do echo "a line of some length"; sleep 0.02; done');
  await cluster.submit(job('chatty', 'service', task, { group: 'say "hi"' }));
});
beforeEach(async () => {
  [chatty] = await cluster.running('chatty');
});
afterAll(() => cluster.destroy());

describe('figures', () => {
  test("the host's are within bounds, for every core", async () => {
    const { CPU, CPUTicksConsumed, Memory } = await cluster.api.get('/v1/client/stats');
    expect(CPU).toHaveLength(os.cpus().length);
    for (const share of CPU.flatMap(({ CPU: _, TotalTicks: __, ...shares }) => Object.values(shares)))
      expect(share).toSatisfy((value) => typeof value === 'number' && value >= 0 && value <= 100);
    expect([CPUTicksConsumed >= 0, Memory.Total]).toEqual([true, os.totalmem()]);
    const status = await cluster.ok('node', 'status', '-stats', '-self');
    expect(status).toMatch(/CPU Stats\n[\s\S]*cpu0[\s\S]*Memory Stats\n[\s\S]*Disk Stats\n/);
  });

  test("metrics have Nomad's names and labels", async () => {
    const { Gauges, Timestamp } = await cluster.api.get('/v1/metrics');
    const gauge = (name) => Gauges.find(({ Name }) => Name === `nomad.${name}`);
    expect(Timestamp).toMatch(/^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d \+0000 UTC$/);
    expect(gauge('client.allocated.memory')).toMatchObject({ Value: 32, Labels: { node_id: chatty.NodeID } });
    expect(gauge('client.host.memory.total').Value).toBe(os.totalmem());
    expect(gauge('client.allocs.memory.rss')).toMatchObject({ Labels: { alloc_id: chatty.ID, task: 'talk' } });
    expect(gauge('nomad.job_summary.running')).toMatchObject({ Value: 1, Labels: { job: 'chatty' } });
    for (const name of ['client.allocs.memory.rss', 'runtime.alloc_bytes'])
      expect(gauge(name).Value).toBeGreaterThan(0);
  });

  test("in Prometheus's format, every line is well formed whatever a name holds", async () => {
    let text = '';
    for await (const chunk of cluster.api.stream('/v1/metrics', { format: 'prometheus' })) text += chunk;
    for (const line of text.trimEnd().split('\n'))
      expect(line).toMatch(/^(# TYPE \w+ gauge|\w+\{(\w+="([^"\\]|\\["\\n])*",?)+\} -?\d[\d.e+-]*)$/);
    expect(text).toMatch(/^nomad_nomad_job_summary_running\{.*job="chatty",task_group="say \\"hi\\""\} 1$/m);
  });
});

describe('logs', () => {
  test('no line is lost or doubled when the agent is killed between rotations', async () => {
    const script = `seq 200000; ${cluster.untilFile('killed')}; seq 200001 400000; touch ${cluster.folder}/written; ${cluster.untilFile('back')}; seq 400001 600000`;
    await cluster.submit(job('counter', 'batch', shellTask('count', script, 'logs { max_file_size = 1 }')));
    const [counter] = await cluster.running('counter');
    await cluster.crash();
    cluster.file('', 'killed');
    await expect.poll(() => existsSync(join(cluster.folder, 'written'))).toBe(true);
    const follower = follow('counter');
    await expect.poll(() => follower.stdout.endsWith('\n400000\n')).toBe(true);
    cluster.file('', 'back');
    expect(await follower.exited).toBe(0);
    expect(follower.stdout === Array.from({ length: 600_000 }, (_, at) => `${at + 1}\n`).join('')).toBe(true);
    expect(readdirSync(join(folderOf(counter), 'alloc/logs'))).toContain('count.stdout.3');
  });

  test('a follower that is cut off does not pass that for the end of the task', async () => {
    const follower = follow('-n', '2', chatty.ID);
    await expect.poll(() => follower.stdout).toMatch(/^(a line of some length\n){2,}/);
    await cluster.api.put(`/v1/nomadish/node/${chatty.NodeID}/stop`, { KeepsTasks: true });
    onTestFinished(() => cluster.ok('node', 'start', chatty.NodeName));
    expect(await follower.exited).toBe(1);
    expect(follower.stderr).toContain('Lost the connection');
  });
});

describe('old folders', () => {
  test('go on request, unless in use, and their logs are then said to be gone', async () => {
    await cluster.submit(job('once', 'batch', shellTask('t', 'echo done')));
    const [done] = await finished('once');
    await expect(cluster.api.get(`/v1/client/allocation/${chatty.ID}/gc`)).rejects.toThrow('It has not ended');
    await cluster.api.get(`/v1/client/allocation/${done.ID}/gc`);
    expect(await cluster.cli('alloc', 'logs', done.ID)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('collected'),
    });
    await cluster.api.get('/v1/client/gc');
    expect(readdirSync(cluster.home.allocationsFolder)).toEqual(['.records', chatty.ID]);
  });

  test('go by themselves beyond gc_max_allocs', async () => {
    await cluster.submit(job('many', 'batch', shellTask('t', 'true'), { count: 6 }));
    const many = await finished('many', 6);
    await expect.poll(() => many.map(folderOf).filter(existsSync)).toHaveLength(MOST_FOLDERS - 1);
  });
});
