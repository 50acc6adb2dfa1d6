import { type Api, route } from '../../src/client/api/api.ts';
import type { JobSummary } from '../../src/model/jobs/job-summary.ts';

/** A job of one `raw_exec` task, which runs this line of shell. */
export const batchJob = (ID: string, script = 'echo done', MaxFileSizeMB = 1) => ({
  ID,
  Type: 'batch',
  TaskGroups: [
    {
      Name: 'group',
      EphemeralDisk: { SizeMB: 10 + MaxFileSizeMB },
      Tasks: [
        {
          Name: 'task',
          Driver: 'raw_exec',
          Config: { command: '/bin/sh', args: ['-c', script] },
          Resources: { CPU: 1, MemoryMB: 16 },
          LogConfig: { MaxFiles: 1, MaxFileSizeMB },
        },
      ],
    },
  ],
});

export async function runToEnd(api: Api, Job: ReturnType<typeof batchJob>): Promise<void> {
  await api.put('/v1/jobs', { Job });
  for await (const { Summary } of api.watch<JobSummary>(route`/v1/job/${Job.ID}/summary`)) {
    if (Summary.group?.Failed) throw new Error(`The task of ${Job.ID} failed.`);
    if (Summary.group?.Complete) return;
  }
}

/** Runs so many short jobs to their end, `atOnce` at a time. */
export async function runShortJobs(api: Api, prefix: string, count: number, atOnce: number): Promise<void> {
  let begun = 0;
  const work = async (): Promise<void> => {
    while (begun < count) await runToEnd(api, batchJob(`${prefix}-${begun++}`));
  };
  await Promise.all(Array.from({ length: atOnce }, work));
}
