import { randomUUID } from 'node:crypto';
import { jobKey } from '../../src/model/record.ts';
import type { Store } from '../../src/state/store.ts';

const ALLOCATIONS_PER_JOB = 10;
const JOBS_PER_WRITE = 500;

/** Fills a store with copies of a batch job that has ended, which are named `past-0` and so on. */
export async function addHistory(store: Store, modelId: string, allocationCount: number): Promise<void> {
  const job = jobKey({ Namespace: 'default', JobID: modelId });
  const { state } = store;
  const [[version], [allocation], [evaluation]] = [state.versions, state.allocations, state.evaluations].map((table) =>
    table.find({ job }),
  );
  const [model, summary] = [state.jobs.get(job), state.summaries.get(job)];
  const jobCount = Math.ceil(allocationCount / ALLOCATIONS_PER_JOB);
  for (let first = 0; first < jobCount; first += JOBS_PER_WRITE) {
    await store.write('JobRegistered', (tables) => {
      for (let number = first; number < Math.min(jobCount, first + JOBS_PER_WRITE); number++) {
        const [JobID, EvalID] = [`past-${number}`, randomUUID()];
        tables.jobs.put({ ...model, ID: JobID, Name: JobID });
        tables.versions.put({ ...version, ID: JobID, Name: JobID });
        tables.summaries.put({ ...summary, JobID });
        tables.evaluations.put({ ...evaluation, ID: EvalID, JobID });
        for (let slot = 0; slot < ALLOCATIONS_PER_JOB; slot++) {
          const Name = `${JobID}.${allocation.TaskGroup}[${slot}]`;
          tables.allocations.put({ ...allocation, ID: randomUUID(), Name, JobID, EvalID });
        }
      }
    });
  }
}
