import { equal } from 'node:assert/strict';
import { finished } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Api } from '../../src/client/api/api.ts';
import { send } from '../../src/client/api/transport.ts';
import type { JobPlanResult } from '../../src/model/jobs/job-requests.ts';
import { median, medianMs, repeat } from './measure.ts';
import type { Round } from './round.ts';
import { type Milestones, sleepers, stopSleepers } from './workloads.ts';

export interface Row {
  readonly name: string;
  readonly title: string;
  readonly unit: 'ms' | 'MB';
  /** The most that our figure may be, as a share of Nomad's. */
  readonly target: number;
  measure(round: Round): Promise<number>;
}

const SINGLES = 7;
const CROWD = 100;
const LISTED = 1 + SINGLES + CROWD;
const PLANNED = 1000;
/** So that no submission is timed behind the last one's work. */
const PAUSE_MS = 100;

/** It is stopped again, to leave the cluster idle. */
const runFirst = (round: Round): Promise<Milestones> =>
  round.once('first', async () => {
    const milestones = await round.run('first', 1);
    await stopSleepers(round.api, 'first');
    return milestones;
  });

const runSingles = (round: Round): Promise<Milestones[]> =>
  round.once('singles', () => repeat(SINGLES, (turn) => sleep(PAUSE_MS).then(() => round.run(`single-${turn}`, 1))));

const runCrowd = (round: Round): Promise<Milestones & { memoryBeforeMb: number }> =>
  round.once('crowd', async () => ({
    memoryBeforeMb: await round.settledMemoryMb(),
    ...(await round.run('crowd', CROWD)),
  }));

/** Reads an answer as any read of our client does, on a connection that is kept open, but does not parse it. */
async function download({ endpoint }: Api, path: string): Promise<void> {
  const response = await send(endpoint, { path });
  equal(response.statusCode, 200);
  await finished(response.resume());
}

async function timeLists(round: Round, queryOf: (turn: number) => string): Promise<number> {
  for (const step of [runFirst, runSingles, runCrowd]) await step(round);
  equal((await round.api.get<unknown[]>('/v1/allocations')).length, LISTED);
  let turn = 0;
  return medianMs(50, () => download(round.api, `/v1/allocations${queryOf(turn++)}`));
}

/** In the order in which a round takes them. Each can also run alone. */
export const ROWS: readonly Row[] = [
  {
    name: 'cold-start',
    title: 'Cold start to the first task running',
    unit: 'ms',
    target: 1 / 3,
    measure: async (round) => (await runFirst(round)).running - round.launched,
  },
  { name: 'idle-memory', title: 'Idle memory', unit: 'MB', target: 1, measure: (round) => round.settledMemoryMb() },
  {
    name: 'submit',
    title: 'Submit to process started',
    unit: 'ms',
    target: 1 / 4,
    measure: async (round) => median((await runSingles(round)).map(({ submitted, started }) => started - submitted)),
  },
  {
    name: 'tasks',
    title: `${CROWD} tasks running`,
    unit: 'ms',
    target: 1 / 10,
    async measure(round) {
      const { submitted, running } = await runCrowd(round);
      return running - submitted;
    },
  },
  {
    name: 'task-memory',
    title: 'Memory for each running task',
    unit: 'MB',
    target: 1 / 50,
    async measure(round) {
      const { memoryBeforeMb } = await runCrowd(round);
      return ((await round.settledMemoryMb()) - memoryBeforeMb) / CROWD;
    },
  },
  {
    name: 'list',
    title: `List ${LISTED} allocations`,
    unit: 'ms',
    target: 1 / 2,
    measure: (round) => timeLists(round, () => ''),
  },
  {
    name: 'fresh-list',
    title: 'The same, never asked twice alike',
    unit: 'ms',
    target: 1 / 2,
    // Both agents ignore the parameter, but ours cannot send its last page again.
    measure: (round) => timeLists(round, (turn) => `?turn=${turn}`),
  },
  {
    name: 'status',
    title: '`job status`, whole process',
    unit: 'ms',
    target: 1.25,
    async measure(round) {
      await runSingles(round);
      return medianMs(15, () => round.cluster.cli('job', 'status', 'single-0'));
    },
  },
  {
    name: 'plan',
    title: `Plan of ${PLANNED.toLocaleString('en')} allocations`,
    unit: 'ms',
    target: 1 / 10,
    measure: ({ api, folder }) =>
      medianMs(5, async () => {
        const request = { Job: sleepers('planned', PLANNED, folder), Diff: true };
        const plan = await api.put<JobPlanResult>('/v1/job/planned/plan', request);
        equal(plan.Annotations?.DesiredTGUpdates.group?.Place, PLANNED);
        equal(Object.keys(plan.FailedTGAllocs ?? {}).length, 0);
      }),
  },
];
