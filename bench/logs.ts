// Times the API of a real agent while one task floods its log. To run it: npm run bench:logs
// With BENCH_IMAGE set to a busybox image, the task is a container, which writes as fast as its engine lets it.

import { execFileSync, spawn } from 'node:child_process';
import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Api } from '../src/client/api/api.ts';
import { socketEndpoint } from '../src/client/api/endpoint.ts';
import { currentHome } from '../src/client/local/home.ts';
import type { AllocationStub, ClientStatus } from '../src/model/allocations/allocation.ts';
import { describeMachine } from './machine.ts';
import { percentile } from './scale/probe.ts';

const MB_PER_SECOND = 50;
const FILE_MB = 10;
const PHASE_MS = 5_000;
/** For the 99th percentile of a request, under the flood. */
const BUDGET_MS = 50;

/** Writes lines of 100 bytes, and makes up for any time that it was held back. */
const FLOOD = `
  const block = Buffer.from(('x'.repeat(99) + '\\n').repeat(1000));
  let written = 0;
  const start = Date.now();
  setInterval(() => {
    while (written < (Date.now() - start) * ${MB_PER_SECOND * 1000}) {
      process.stdout.write(block);
      written += block.length;
    }
  }, 5);`;

const image = process.env.BENCH_IMAGE;
const FLOODER = image
  ? { Driver: 'docker', Config: { image, command: 'yes', args: ['x'.repeat(99)] } }
  : { Driver: 'raw_exec', Config: { command: process.execPath, args: ['-e', FLOOD] } };

const home = currentHome(mkdtempSync(join(tmpdir(), 'nomadish-bench-')));
const api = new Api(socketEndpoint(home));
const env = { ...process.env, NOMADISH_HOME: home.folder, NOMAD_ADDR: '' };
const cli = (...args: string[]): unknown => execFileSync(process.execPath, ['bin/run.js', ...args], { env });

async function startFlood(): Promise<string> {
  const task = { Name: 'flood', ...FLOODER, LogConfig: { MaxFileSizeMB: FILE_MB } };
  await api.put('/v1/jobs', { Job: { ID: 'flood', TaskGroups: [{ Name: 'flood', Tasks: [task] }] } });
  return untilFloodIs('running');
}

async function untilFloodIs(status: ClientStatus): Promise<string> {
  const watching = api.watch<AllocationStub[]>('/v1/job/flood/allocations');
  for (;;) {
    const [allocation] = (await watching.next()).value;
    if (allocation?.ClientStatus === status) return allocation.ID;
    if (allocation?.ClientStatus === 'failed') throw new Error('the task failed');
  }
}

function filesWritten(allocationId: string | undefined): number {
  const names = allocationId ? readdirSync(join(home.allocationsFolder, allocationId, 'alloc/logs')) : [];
  return Math.max(0, ...names.map((name) => Number(name.split('.').at(-1))));
}

async function measure(allocationId?: string): Promise<{ p50: number; p99: number; max: number; 'MB/s': number }> {
  const [start, filesBefore] = [performance.now(), filesWritten(allocationId)];
  const times: number[] = [];
  while (performance.now() - start < PHASE_MS) {
    const asked = performance.now();
    await api.get('/v1/jobs');
    times.push(performance.now() - asked);
    await sleep(5);
  }
  const at = (share: number): number => Number(percentile(times, share).toFixed(1));
  const bytes = (filesWritten(allocationId) - filesBefore) * FILE_MB * 2 ** 20;
  return { p50: at(0.5), p99: at(0.99), max: at(1), 'MB/s': Math.round(bytes / 1000 / (performance.now() - start)) };
}

cli('cluster', 'up');
try {
  const quiet = await measure();
  const id = await startFlood();
  const flooded = await measure(id);
  const follower = spawn(process.execPath, ['bin/run.js', 'alloc', 'logs', '-f', '-n', '0', id], {
    env,
    stdio: ['ignore', 'ignore', 'inherit'],
  });
  const followed = await measure(id).finally(() => follower.kill());
  // A container's backlog takes a while to copy.
  await api.delete('/v1/job/flood');
  await untilFloodIs('complete');

  console.log(`${describeMachine()}; GET /v1/jobs, in ms`);
  console.table({ quiet, flooded, 'flooded and followed': followed });
  if ([flooded, followed].some((phase) => phase.p99 > BUDGET_MS || (!image && phase['MB/s'] < 0.9 * MB_PER_SECOND))) {
    console.error('Over budget, or the task was held back');
    process.exitCode = 1;
  }
} finally {
  cli('cluster', 'destroy', '-yes');
  rmSync(home.folder, { recursive: true, force: true });
}
