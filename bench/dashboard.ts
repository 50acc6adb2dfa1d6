// Times the built dashboard in a pseudo-terminal, against the real server and routes with fake nodes. Linux only.
// To run it: npm run bench:dashboard

import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { spawn } from '@lydell/node-pty';
import { listenOnPort } from '../src/agent/listeners/listeners.ts';
import { sumBy } from '../src/base/collections.ts';
import { socketGate } from '../src/http/gate.ts';
import { apiHandler } from '../src/http/handler.ts';
import { allRoutes } from '../src/http/routes.ts';
import type { Allocation } from '../src/model/allocations/allocation.ts';
import { SAMPLING_TIME, totalUsage } from '../src/runtime/task/usage.ts';
import { systemClock } from '../src/system/clock.ts';
import { ServerRig } from '../test/support/server-rig.ts';
import { describeMachine } from './machine.ts';
import { percentile } from './scale/probe.ts';

const [NODES, JOBS, COUNT] = [50, 100, 50];
const SIZE = { cols: 200, rows: 50 };
const IDLE_MS = 20_000;
const CHURN = { rounds: 6, changesPerRound: 2000, changesAtOnce: 10 };
const BUDGET = { keyMs: 50, changeMs: 200, idlePercent: 2, growthMb: 3 };

/** Asked by a signal, the dashboard tells how much of its heap is in use after a collection. */
const HEAP_PROBE = `data:text/javascript,${encodeURIComponent(`
  import { writeFileSync } from 'node:fs';
  process.on('SIGUSR2', () => {
    gc();
    writeFileSync(process.env.HEAP_FILE, String(process.memoryUsage().heapUsed));
  });`)}`;

/** As slow to answer as a real node, and never the same twice, so that every round repaints every row. */
async function allocationUsage(): Promise<unknown> {
  await sleep(SAMPLING_TIME / 1e6);
  const { CpuStats, MemoryStats } = totalUsage({}, 0).ResourceUsage;
  const ResourceUsage = {
    CpuStats: { ...CpuStats, TotalTicks: Math.random() * 100 },
    MemoryStats: { ...MemoryStats, RSS: Math.random() * 100e6 },
  };
  return { ResourceUsage, Tasks: { main: { ResourceUsage } } };
}

const rig = new ServerRig();
rig.clock.step(systemClock.now());
rig.access = () => ({ allocationUsage });
for (let node = 0; node < NODES; node++) await rig.addNode(`node${node}`, { cpuMhz: 16_000, memoryMb: 16_000 });
const jobs = Array.from({ length: JOBS }, (_, job) => `service-${job}`);
for (const job of jobs) await rig.run(job, { count: COUNT });
await rig.wait('15s');
const allocations = jobs.flatMap(rig.allocations);
const routes = allRoutes({ name: 'bench', datacenter: 'dc1', address: () => ({ host: '127.0.0.1', port: 0 }) }, {});
const listener = await listenOnPort('127.0.0.1', [0], apiHandler(rig.server, routes)(socketGate));

const folder = mkdtempSync(join(tmpdir(), 'nomadish-bench-'));
const heapFile = join(folder, 'heap');
const dashboard = spawn(process.execPath, ['--expose-gc', '--import', HEAP_PROBE, 'bin/run.js', 'dashboard'], {
  ...SIZE,
  name: 'xterm-256color',
  env: { PATH: process.env.PATH, NOMAD_ADDR: `http://127.0.0.1:${listener.port}`, HEAP_FILE: heapFile },
});

/** Resolves at the end of the first painting that has this text. */
function painted(text: string): Promise<void> {
  return new Promise((resolve, reject) => {
    let output = '';
    const timer = setTimeout(() => reject(new Error(`Never painted "${text}", but: ${output.slice(-500)}`)), 30_000);
    const listening = dashboard.onData((data) => {
      output += data;
      if (!output.includes(text) || !output.endsWith('\x1b[?2026l')) return;
      listening.dispose();
      clearTimeout(timer);
      resolve();
    });
  });
}

/** Of all the dashboard's threads. Unlike the time on the wall, it does not depend on what else the machine does. */
const cpuMs = (): number =>
  sumBy(readdirSync(`/proc/${dashboard.pid}/task`), (thread) =>
    Number.parseInt(readFileSync(`/proc/${dashboard.pid}/task/${thread}/schedstat`, 'utf8'), 10),
  ) / 1e6;

type Step = readonly [act: () => unknown, shows: string];

async function timed(steps: readonly Step[]): Promise<Record<string, number>> {
  const [wall, cpu]: [number[], number[]] = [[], []];
  for (const [act, shows] of steps) {
    const [painting, cpuBefore, start] = [painted(shows), cpuMs(), performance.now()];
    await Promise.all([act(), painting]);
    wall.push(performance.now() - start);
    await sleep(30);
    cpu.push(cpuMs() - cpuBefore);
  }
  const at = (share: number, times: number[]): number => Number(percentile(times, share).toFixed(1));
  return {
    'wall p50': at(0.5, wall),
    'wall p95': at(0.95, wall),
    'CPU p50': at(0.5, cpu),
    'CPU p95': at(0.95, cpu),
    'CPU max': at(1, cpu),
  };
}

const key = (keys: string, shows: string): Step => [() => dashboard.write(keys), shows];
const times = (count: number, steps: (round: number) => Step[]): Step[] =>
  Array.from({ length: count }, (_, round) => steps(round)).flat();

function tell(allocation: Allocation, DisplayMessage: string, State = 'running'): Promise<void> | undefined {
  const Events = [{ Type: State === 'running' ? 'Started' : 'Restarting', Time: rig.clock.now(), DisplayMessage }];
  const TaskStates = { main: { ...allocation.TaskStates?.main, State, Restarts: 1, Events } };
  return rig.nodes.get(allocation.NodeID)?.report(allocation, 'running', { TaskStates });
}

async function heapMb(): Promise<number> {
  rmSync(heapFile, { force: true });
  dashboard.kill('SIGUSR2');
  while (!readdirSync(folder).includes('heap')) await sleep(50);
  await sleep(50);
  return Number((Number(readFileSync(heapFile, 'utf8')) / 2 ** 20).toFixed(1));
}

/** Allocations fail and recover all over the list, with messages never seen before, while the list is paged through. */
async function heapUnderChurn(): Promise<number[]> {
  const heaps: number[] = [];
  for (let change = 0; heaps.length < CHURN.rounds; ) {
    const some = Array.from({ length: CHURN.changesAtOnce }, () => allocations[(change++ * 7) % allocations.length]);
    await Promise.all(some.map((each) => tell(each, `change ${change}`, Math.random() < 0.1 ? 'pending' : 'running')));
    dashboard.write(change % 1000 === 0 ? 'g' : '\x1b[6~');
    await sleep(25);
    if (change % CHURN.changesPerRound === 0) heaps.push(await heapMb());
  }
  return heaps;
}

try {
  await painted(`1/${allocations.length} live`);
  await sleep(2000);
  const keys = {
    'down a row': await timed(times(60, (round) => [key('j', `${round + 2}/`)])),
    'down a page': await timed(times(40, () => [key('\x1b[6~', ' live')])),
    sort: await timed(times(7, () => [key('N', 'NAME↑'), key('A', 'AGE↑'), key('T', 'RESTARTS↓')])),
    'filter, each key': await timed(
      times(4, () => [
        key('/', '/'),
        ...[...'service-42'].map((letter, at) => key(letter, `/${'service-42'.slice(0, at + 1)} ·`)),
        key('\x03', 'help'),
      ]),
    ),
    'help and back': await timed(times(10, () => [key('?', 'Filters'), key('?', 'NAME')])),
  };
  await timed([key(':allocations\r', 'NAME')]);
  const change = await timed(
    times(40, (round) => [
      [() => tell(allocations[round * 100], `fault-${round}.`, 'pending'), `${round + 1} failing`],
    ]),
  );

  await sleep(10_000);
  const before = cpuMs();
  await sleep(IDLE_MS);
  const idlePercent = (100 * (cpuMs() - before)) / IDLE_MS;
  const heaps = await heapUnderChurn();
  // By the end of the third round, every allocation has changed once.
  const growthMb = (heaps.at(-1) ?? 0) - (heaps[2] ?? 0);

  console.log(describeMachine());
  console.log(`${allocations.length} allocations at ${SIZE.cols}x${SIZE.rows}; to the end of the painting, in ms`);
  console.table({ ...keys, 'a change': change });
  console.log(`Idle: ${idlePercent.toFixed(2)}% of a core`);
  console.log(`Heap after each ${CHURN.changesPerRound} changes: ${heaps.join(', ')} MiB`);
  const misses = Object.entries({
    keys: Object.values(keys).some((timing) => timing['CPU p95'] > BUDGET.keyMs),
    changes: change['wall p50'] > BUDGET.changeMs || change['CPU p95'] > BUDGET.changeMs,
    idling: idlePercent > BUDGET.idlePercent,
    memory: growthMb > BUDGET.growthMb,
  }).flatMap(([name, isMissed]) => (isMissed ? [name] : []));
  if (misses.length > 0) {
    console.error(`Over budget: ${misses.join(', ')}`);
    process.exitCode = 1;
  }
} finally {
  dashboard.kill();
  await listener.close();
  rig.close();
  rmSync(folder, { recursive: true, force: true });
}
