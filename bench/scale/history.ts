import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { AllocationStub } from '../../src/model/allocations/allocation.ts';
import { shortId } from '../../src/model/record.ts';
import { openDatabase } from '../../src/state/database.ts';
import { Store } from '../../src/state/store.ts';
import { addHistory } from '../../test/support/long-history.ts';
import { elapsedMs, median } from '../versus/measure.ts';
import { batchJob, runToEnd } from './batch-jobs.ts';
import { type Case, counted, type Finding } from './case.ts';
import { Subject } from './subject.ts';

const ROUNDS = 9;
/** What two agents that are alike may differ by. */
const NOISE = 1.25;

/** Each gives the milliseconds that it took. */
const WORK: Readonly<Record<string, (agent: Subject, round: number) => Promise<number>>> = {
  async 'Start-up'(agent) {
    await agent.leave();
    return agent.start();
  },
  '`job status`': (agent) => timed(agent, 'job', 'status', 'report'),
  '`job run`'(agent, round) {
    const file = join(agent.folder, 'job.json');
    writeFileSync(file, JSON.stringify({ Job: batchJob(`new-${round}`) }));
    return timed(agent, 'job', 'run', '-json', file);
  },
  '`alloc status` by prefix': async (agent) => timed(agent, 'alloc', 'status', await prefixIn(agent)),
  '`alloc status` by name': (agent) => timed(agent, 'alloc', 'status', 'report.group[0]'),
  '`status` by prefix': async (agent) => timed(agent, 'status', await prefixIn(agent)),
  '`job logs`': (agent) => timed(agent, 'job', 'logs', 'report'),
  '`job status` of a parameterized job': (agent) => timed(agent, 'job', 'status', 'parent'),
  '`job logs` of a parameterized job': (agent) => timed(agent, 'job', 'logs', 'parent'),
};

const timed = (agent: Subject, ...words: string[]): Promise<number> => elapsedMs(() => agent.cli(...words));

const prefixIn = async ({ api }: Subject): Promise<string> =>
  shortId((await api.get<AllocationStub[]>('/v1/job/report/allocations'))[0].ID);

export const history: Case = (sized) =>
  Subject.for((fresh) => Subject.for((aged) => compare(fresh, aged, sized(100_000))));

async function* compare(fresh: Subject, aged: Subject, count: number): AsyncGenerator<Finding> {
  for (const { api } of [fresh, aged]) {
    await api.put('/v1/jobs', { Job: { ...batchJob('parent'), ParameterizedJob: {} } });
    await api.put('/v1/job/parent/dispatch', {});
    await runToEnd(api, batchJob('report'));
  }
  await age(aged, count);
  for (const [what, work] of Object.entries(WORK)) {
    const [freshMs, agedMs]: number[][] = [[], []];
    // They take turns, so that a change in the machine's load falls on both.
    for (let round = 0; round < ROUNDS; round++) {
      freshMs.push(await work(fresh, round));
      agedMs.push(await work(aged, round));
    }
    const [without, within] = [median(freshMs), median(agedMs)];
    const times = `${within.toFixed(0)} ms with ${counted(count)}, ${without.toFixed(0)} ms without`;
    yield { what: `${what}: ${times}`, value: within / without, unit: 'times', atMost: NOISE };
  }
}

async function age(agent: Subject, count: number): Promise<void> {
  await agent.leave();
  const store = new Store(openDatabase(agent.home.databaseFile));
  await addHistory(store, 'report', count).finally(() => store.close());
  await agent.start();
}
