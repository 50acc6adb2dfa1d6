import { randomUUID } from 'node:crypto';
import { MILLISECOND, MINUTE } from '../../../src/base/time.ts';
import { completeJob } from '../../../src/jobspec/complete.ts';
import { jobFromJson } from '../../../src/jobspec/from-json.ts';

export const NODE = { ID: '11111111-2222-3333-4444-555555555555', Name: 'node-1', Ordinal: 1 };

/** A raw_exec task named `main` that runs a shell script. */
export const shell = (script: string, more: object = {}) => ({
  Name: 'main',
  Driver: 'raw_exec',
  Config: { command: '/bin/sh', args: ['-c', script] },
  ...more,
});

export const restarts = (Attempts: number) => ({ Attempts, Delay: MILLISECOND, Interval: 30 * MINUTE, Mode: 'fail' });

/** A job of one group, from parts in the API's shape. Its tasks are not restarted unless the group says so. */
export const jobOf = (tasks: object[], { job = {}, group = {} } = {}) =>
  completeJob(
    jobFromJson({
      ID: 'web',
      Name: 'web',
      ...job,
      TaskGroups: [{ Name: 'app', RestartPolicy: restarts(0), Tasks: tasks, ...group }],
    }),
  );

export const BATCH = { job: { Type: 'batch' } };

export function allocationOf(tasks: object[], { ports = [], cores = null, ...parts } = {}) {
  const Job = jobOf(tasks, parts);
  const held = Job.TaskGroups[0].Tasks.map(({ Name, Resources }) => [
    Name,
    {
      Cpu: { CpuShares: Resources.CPU, ReservedCores: cores },
      Memory: { MemoryMB: Resources.MemoryMB, MemoryMaxMB: Resources.MemoryMaxMB },
    },
  ]);
  return {
    ID: randomUUID(),
    Name: `${Job.ID}.app[3]`,
    Namespace: Job.Namespace,
    JobID: Job.ID,
    TaskGroup: 'app',
    NodeID: NODE.ID,
    DesiredStatus: 'run',
    ClientStatus: 'pending',
    AllocatedResources: { Tasks: Object.fromEntries(held), TaskLifecycles: {}, Shared: { Ports: ports } },
    Job,
  };
}

export const portsAt = (Value: number) => [{ Label: 'http', HostIP: '127.0.0.1', Value }];
