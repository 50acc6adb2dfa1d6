// Imports a large cluster from a mock API on loopback, starts the copy, and drains a rack. To run it: npm run bench:import

import { execFile } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { Api } from '../src/client/api/api.ts';
import { socketEndpoint } from '../src/client/api/endpoint.ts';
import { currentHome } from '../src/client/local/home.ts';
import type { AllocationStub } from '../src/model/allocations/allocation.ts';
import { MockNomad, numbered } from '../test/support/mock-nomad.ts';
import { describeMachine } from './machine.ts';

const [NODES, JOBS, COUNT, NODES_PER_RACK] = [1000, 1000, 20, 50];
const BUDGET = { seconds: 30, megabytes: 1024 };

const task = (Name: string): object => ({
  Name,
  Driver: 'docker',
  Config: { image: `registry.example.com/${Name}:1.2.3`, args: ['-listen', ':8080'], labels: [numbered(5, 'l', 'v')] },
  Env: numbered(20, 'SETTING_', 'a value of a usual length'),
  Templates: [{ DestPath: 'local/config', EmbeddedTmpl: 'a line of configuration\n'.repeat(80) }],
  Resources: { CPU: 250, MemoryMB: 512 },
});

const group = {
  Name: 'app',
  Count: COUNT,
  // So that the drain's time is the copy's own work, and not a wait that the job asks for.
  Migrate: { MinHealthyTime: 1 },
  Networks: [{ DynamicPorts: [{ Label: 'http' }] }],
  Services: [{ Name: 'app', PortLabel: 'http', Checks: [{ Type: 'http', Path: '/', Interval: 1e10, Timeout: 2e9 }] }],
  Tasks: [task('server'), task('shipper')],
};

const mock = new MockNomad();
const nodes = Array.from({ length: NODES }, (_, at) =>
  mock.addNode(`node${at}`, { Meta: { rack: `r${Math.floor(at / NODES_PER_RACK)}`, ...numbered(8, 'key', 'value') } }),
);
for (let number = 0; number < JOBS; number++) {
  const job = mock.addJob({ ID: `job${number}`, Namespace: `team${number % 10}`, TaskGroups: [group] });
  for (let index = 0; index < COUNT; index++) {
    const node = nodes[(number + index * 37) % NODES];
    if (node) mock.place(job, index, node);
  }
}

const folder = mkdtempSync(join(tmpdir(), 'nomadish-bench-'));
const home = currentHome(join(folder, 'copy'));
const [meter, usages] = [join(folder, 'meter.cjs'), join(folder, 'usages')];
writeFileSync(
  meter,
  `process.on('exit', () => require('fs').appendFileSync(${JSON.stringify(usages)},
    JSON.stringify({ command: process.argv.slice(2, 4).join(' '), ...process.resourceUsage() }) + '\\n'));`,
);
const env = {
  ...process.env,
  NOMADISH_HOME: home.folder,
  NOMAD_ADDR: '',
  NOMAD_TOKEN: '',
  NODE_OPTIONS: `-r ${meter}`,
};

/** Gives the seconds that the command took. */
async function timed(...args: string[]): Promise<number> {
  const start = performance.now();
  await promisify(execFile)(process.execPath, ['bin/run.js', ...args], { env, maxBuffer: 2 ** 28 });
  const seconds = Math.round((performance.now() - start) / 100) / 10;
  console.error(`${args.slice(0, 3).join(' ')}: ${seconds} s`);
  return seconds;
}

/** What one of a command's runs took, once it has ended. CPU time tells more than the clock on a busy machine. */
function usageOf(command: string, run = 0): { 'CPU seconds': number; 'peak MB': number } {
  const all = readFileSync(usages, 'utf8').trim().split('\n');
  const { userCPUTime, systemCPUTime, maxRSS } = all
    .map((line) => JSON.parse(line))
    .filter((each) => each.command === command)[run];
  return { 'CPU seconds': Math.round((userCPUTime + systemCPUTime) / 1e5) / 10, 'peak MB': maxRSS >> 10 };
}

try {
  const rack = ['-filter', 'Meta.rack == "r0"'];
  const importing = await timed('cluster', 'import', '-address', await mock.listen());
  const starting = await timed('cluster', 'up');
  await timed('cluster', 'down');
  await timed('cluster', 'up');
  const forecasting = await timed('node', 'drain', '-dry-run', ...rack);
  const draining = await timed('node', 'drain', '-enable', '-yes', ...rack);
  const query = { namespace: '*', task_states: false, filter: 'DesiredStatus == "run"' };
  const wanted = await new Api(socketEndpoint(home)).get<AllocationStub[]>('/v1/allocations', query);
  await timed('cluster', 'down');

  const [importer, agent] = [usageOf('cluster import'), usageOf('agent')];
  console.log(describeMachine());
  console.log(`${NODES} nodes, ${JOBS * COUNT} allocations, ${statSync(home.databaseFile).size >> 20} MB of state`);
  console.table({
    import: { seconds: importing, ...importer },
    "the copy's start": { seconds: starting, ...agent },
    [`dry run of ${NODES_PER_RACK} nodes`]: { seconds: forecasting, ...usageOf('node drain') },
    [`drain of ${NODES_PER_RACK} nodes`]: { seconds: draining, ...usageOf('agent', 1) },
  });
  const left = wanted.filter(({ NodeName }) => Number(NodeName.slice('node'.length)) < NODES_PER_RACK);
  if (wanted.length !== JOBS * COUNT || left.length > 0) throw new Error('the drain did not move all of the work');
  if (importing + starting > BUDGET.seconds || importer['peak MB'] + agent['peak MB'] > BUDGET.megabytes) {
    console.error('Over budget');
    process.exitCode = 1;
  }
} finally {
  mock.close();
  await timed('cluster', 'destroy', '-yes');
  rmSync(folder, { recursive: true, force: true });
}
