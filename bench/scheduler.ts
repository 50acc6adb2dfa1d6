// Times the scheduler alone, with no store. To run it: npm run bench:scheduler

import { mapValues } from '../src/base/collections.ts';
import type { Job } from '../src/jobspec/types.ts';
import type { Allocation } from '../src/model/allocations/allocation.ts';
import type { Plan } from '../src/scheduler/plan.ts';
import { schedule } from '../src/scheduler/schedule.ts';
import { buildJob } from '../test/support/jobs.ts';
import { buildNode } from '../test/support/nodes.ts';
import { describeMachine } from './machine.ts';
import { median } from './versus/measure.ts';

const RUNS = 5;
const NODE_COUNT = 1_000;
const [FEW, MANY] = [1_000, 10_000];

/** What MANY allocations may take to place: in all, and as a multiple of what FEW take. */
const BUDGET = { ms: 1_000, growth: 12 };

const over = (Attribute: string, targets: Record<string, number> = {}): object => ({
  Attribute,
  SpreadTarget: Object.entries(targets).map(([Value, Percent]) => ({ Value, Percent })),
});

const GROUPS: Readonly<Record<string, Record<string, unknown>>> = {
  'bin-packing': {},
  'spread over 3 datacenters, by target': { Spreads: [over('${node.datacenter}', { dc0: 40, dc1: 30 })] },
  'spread over 50 racks, and an affinity': {
    Spreads: [over('${meta.rack}')],
    Affinities: [{ LTarget: '${node.datacenter}', Operand: '=', RTarget: 'dc1' }],
  },
  'spread over datacenters and racks': { Spreads: [over('${node.datacenter}'), over('${meta.rack}')] },
  'spread over every node': { Spreads: [over('${node.unique.id}')] },
};

/** Room for a fifth more than MANY. */
const NODES = Array.from({ length: NODE_COUNT }, (_, at) =>
  buildNode(`node-${at}`, {
    ...{ cpuMhz: 1200, memoryMb: 1200, address: `10.0.${at >> 8}.${at & 255}` },
    ...{ Datacenter: `dc${at % 3}`, Meta: { rack: `r${at % 50}` } },
  }),
);

const jobOf = (count: number, group: Record<string, unknown>, Version = 0, release = 'old'): Job => ({
  ...buildJob('web', {
    count,
    release,
    group,
    ports: { http: 0 },
    constraints: [['${attr.kernel.name}', 'regexp', '^lin']],
    update: { MaxParallel: 0 },
  }),
  Version,
});

function plan(job: Job, allocations: readonly Allocation[] = []): Plan {
  const view = { job, nodes: NODES, allocations, deployment: undefined, occupants: () => allocations };
  return schedule(view, { evaluationId: 'bench', now: 0, seed: `version ${job.Version}` });
}

/** The median CPU time, which other work on the machine disturbs less than it does the wall clock. */
function timeMs(job: Job, running: readonly Allocation[], expectedRecords: number): number {
  const times = Array.from({ length: RUNS }, () => {
    const start = process.cpuUsage();
    const { created, changed } = plan(job, running);
    const { user, system } = process.cpuUsage(start);
    const records = created.length + changed.length;
    if (records !== expectedRecords) throw new Error(`planned ${records} records, not ${expectedRecords}`);
    return (user + system) / 1000;
  });
  return Math.round(median(times));
}

// The larger size goes first, so that the compiler's warm-up cannot flatter the growth.
const placing = mapValues(GROUPS, (group) => {
  const many = timeMs(jobOf(MANY, group), [], MANY);
  const few = timeMs(jobOf(FEW, group), [], FEW);
  return { few, many, growth: Math.round((10 * many) / few) / 10 };
});

const running = plan(jobOf(MANY, {})).created;
const updating = {
  'no change': timeMs(jobOf(MANY, {}), running, 0),
  'in place': timeMs(jobOf(MANY, {}, 1), running, MANY),
  'replace all': timeMs(jobOf(MANY, {}, 1, 'new'), running, 2 * MANY),
};

console.log(`${describeMachine()}; median CPU time of ${RUNS} runs, in ms`);
console.log(`Placing ${FEW} (few) and ${MANY} (many) allocations on ${NODE_COUNT} nodes`);
console.table(placing);
console.log(`Planning again for ${MANY} that run`);
console.table(updating);

for (const [name, { many, growth }] of Object.entries(placing)) {
  if (many < BUDGET.ms && growth <= BUDGET.growth) continue;
  console.error(`Over budget: ${name}`);
  process.exitCode = 1;
}
