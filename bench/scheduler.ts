// Times the scheduler alone, with no store. To run it: npm run bench:scheduler

import { cpus } from 'node:os';
import type { Job } from '../src/jobspec/types.ts';
import type { Allocation } from '../src/model/allocation.ts';
import type { Node } from '../src/model/node.ts';
import type { Plan } from '../src/scheduler/plan.ts';
import { schedule } from '../src/scheduler/schedule.ts';
import { buildJob } from '../test/support/jobs.ts';
import { buildNode } from '../test/support/nodes.ts';

const RUNS = 5;

const SIZES = [
  { allocations: 1_000, nodes: 1 },
  { allocations: 1_000, nodes: 100 },
  { allocations: 1_000, nodes: 1_000 },
  { allocations: 10_000, nodes: 1_000 },
];

function plan(job: Job, nodes: readonly Node[], allocations: readonly Allocation[]): Plan {
  const view = { job, nodes, allocations, deployment: undefined, occupants: () => allocations };
  return schedule(view, { evaluationId: 'bench', now: 0, seed: `version ${job.Version}` });
}

/** The median CPU time, which other work on the machine disturbs less than it does the wall clock. */
function timeMs(work: () => Plan, expectedRecords: number): number {
  const times = Array.from({ length: RUNS }, () => {
    const start = process.cpuUsage();
    const { created, changed } = work();
    const { user, system } = process.cpuUsage(start);
    const records = created.length + changed.length;
    if (records !== expectedRecords) throw new Error(`planned ${records} records, not ${expectedRecords}`);
    return (user + system) / 1000;
  });
  return Math.round(times.sort((a, b) => a - b)[Math.floor(RUNS / 2)] ?? 0);
}

const rows = SIZES.map(({ allocations: count, nodes: nodeCount }) => {
  const room = Math.ceil((count / nodeCount) * 1.2);
  const nodes = Array.from({ length: nodeCount }, (_, at) =>
    buildNode(`node-${at}`, { cpuMhz: room * 100, memoryMb: room * 100, diskMb: room * 300 }),
  );
  const version = (Version: number, release: string): Job => ({
    ...buildJob('web', {
      count,
      release,
      ports: { http: 0 },
      constraints: [['${attr.kernel.name}', 'regexp', '^lin']],
      update: { MaxParallel: 0 },
    }),
    Version,
  });
  const [first, retouched, rebuilt] = [version(0, 'old'), version(1, 'old'), version(1, 'new')];
  const running = plan(first, nodes, []).created;
  return {
    allocations: count,
    nodes: nodeCount,
    'place (ms)': timeMs(() => plan(first, nodes, []), count),
    'no change (ms)': timeMs(() => plan(first, nodes, running), 0),
    'in place (ms)': timeMs(() => plan(retouched, nodes, running), count),
    'replace (ms)': timeMs(() => plan(rebuilt, nodes, running), 2 * count),
  };
});

console.log(`Node ${process.version} on ${cpus()[0]?.model}; median CPU time of ${RUNS} runs`);
console.table(rows);
