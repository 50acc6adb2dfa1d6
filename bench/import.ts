// Imports a large cluster from a mock API on loopback, starts the copy, and drains a rack. To run it: npm run bench:import

import { execFile } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { Api } from '../src/client/api.ts';
import { socketEndpoint } from '../src/client/endpoint.ts';
import { currentHome } from '../src/client/home.ts';
import type { AllocationStub } from '../src/model/allocation.ts';
import { MockNomad, numbered } from '../test/support/mock-nomad.ts';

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
const [meter, peaks] = [join(folder, 'meter.cjs'), join(folder, 'peaks')];
writeFileSync(
  meter,
  `process.on('exit', () => require('fs').appendFileSync(${JSON.stringify(peaks)},
    process.argv.slice(2, 4).join(' ') + '=' + process.resourceUsage().maxRSS + '\\n'));`,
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

const peakMegabytes = (command: string): number[] =>
  [...readFileSync(peaks, 'utf8').matchAll(new RegExp(`^${command}=(\\d+)`, 'gm'))].map(([, kilobytes]) =>
    Math.round(Number(kilobytes) / 1024),
  );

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

  const [[importer = 0], [started = 0, drained = 0]] = [peakMegabytes('cluster import'), peakMegabytes('agent')];
  console.log(`Node ${process.version} on ${cpus().length} cores of ${cpus()[0]?.model}`);
  console.log(`${NODES} nodes, ${JOBS * COUNT} allocations, ${statSync(home.databaseFile).size >> 20} MB of state`);
  console.table({
    import: { seconds: importing, 'peak MB': importer },
    "the copy's start": { seconds: starting, 'peak MB': started },
    [`dry run of ${NODES_PER_RACK} nodes`]: { seconds: forecasting, 'peak MB': peakMegabytes('node drain')[0] },
    [`drain of ${NODES_PER_RACK} nodes`]: { seconds: draining, 'peak MB': drained },
  });
  const left = wanted.filter(({ NodeName }) => Number(NodeName.slice('node'.length)) < NODES_PER_RACK);
  if (wanted.length !== JOBS * COUNT || left.length > 0) throw new Error('the drain did not move all of the work');
  if (importing + starting > BUDGET.seconds || importer + started > BUDGET.megabytes) {
    console.error('Over budget');
    process.exitCode = 1;
  }
} finally {
  mock.close();
  await timed('cluster', 'destroy', '-yes');
  rmSync(folder, { recursive: true, force: true });
}
