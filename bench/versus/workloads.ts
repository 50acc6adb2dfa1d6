import { mkdirSync, readdirSync, watch } from 'node:fs';
import { join } from 'node:path';
import { type Api, route } from '../../src/client/api/api.ts';
import type { JobSummary } from '../../src/model/jobs/job-summary.ts';

/** What every task becomes, and so how it is told from the processes of the cluster. */
export const WORKLOAD = ['sleep', '86400'];
const GIVE_UP_AFTER_MS = 600_000;

/** A service of `raw_exec` tasks, each of which first leaves a file in `markers`. */
export const sleepers = (ID: string, Count: number, markers: string) => ({
  ID,
  Type: 'service',
  TaskGroups: [
    {
      Name: 'group',
      Count,
      EphemeralDisk: { SizeMB: 10 },
      Tasks: [
        {
          Name: 'task',
          Driver: 'raw_exec',
          Config: { command: '/bin/sh', args: ['-c', `: >"$0/$$"; exec ${WORKLOAD.join(' ')}`, markers] },
          Resources: { CPU: 1, MemoryMB: 16 },
          LogConfig: { MaxFiles: 1, MaxFileSizeMB: 1 },
        },
      ],
    },
  ],
});

/** By `performance.now()`. */
export interface Milestones {
  readonly submitted: number;
  /** Every process has begun, by its own evidence. */
  readonly started: number;
  /** And the API says so. */
  readonly running: number;
}

/** Submits a job of sleepers, and waits for all of them. */
export async function runSleepers(api: Api, folder: string, id: string, count: number): Promise<Milestones> {
  const markers = join(folder, id);
  mkdirSync(markers);
  const watcher = watch(markers);
  const begun = new Promise<number>((resolve) => {
    let seen = 0;
    watcher.on('change', () => ++seen >= count && readdirSync(markers).length >= count && resolve(performance.now()));
  });
  try {
    const submitted = performance.now();
    await api.put('/v1/jobs', { Job: sleepers(id, count, markers) });
    await untilRunning(api, id, count);
    return { submitted, started: await begun, running: performance.now() };
  } finally {
    watcher.close();
  }
}

export async function stopSleepers(api: Api, id: string): Promise<void> {
  await api.delete(route`/v1/job/${id}`);
  await untilRunning(api, id, 0);
}

async function untilRunning(api: Api, id: string, count: number): Promise<void> {
  const summaries = api.watch<JobSummary>(route`/v1/job/${id}/summary`, {}, AbortSignal.timeout(GIVE_UP_AFTER_MS));
  for await (const { Summary } of summaries) {
    if (Summary.group?.Failed) throw new Error(`A task of ${id} failed.`);
    if (Summary.group?.Running === count) return;
  }
}
