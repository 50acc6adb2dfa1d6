import { completeJob } from '../../src/jobspec/complete.ts';
import { jobFromJson } from '../../src/jobspec/from-json.ts';

/** Fields in Nomad's JSON shape. */
type Fields = Record<string, unknown>;

export interface JobOptions {
  type?: 'service' | 'batch' | 'system' | 'sysbatch';
  count?: number;
  cpuMhz?: number;
  memoryMb?: number;
  /** Static ports by label. Zero asks for a dynamic one. */
  ports?: Record<string, number>;
  /** Changing it replaces the allocations. */
  release?: string;
  /** Each is `[attribute, operator, value]`. */
  constraints?: (readonly [string, string, string])[];
  update?: Fields;
  job?: Fields;
  group?: Fields;
  task?: Fields;
}

/** A job as its author would write it, with one group, `app`, of one task, `main`. */
export function writtenJob(id: string, options: JobOptions = {}) {
  const { type = 'service', count = 1, cpuMhz = 100, memoryMb = 100, release = '1', ports } = options;
  const task = {
    Name: 'main',
    Driver: 'raw_exec',
    Config: { command: '/bin/sleep', args: ['1000'] },
    Env: { RELEASE: release },
    Resources: { CPU: cpuMhz, MemoryMB: memoryMb },
    ...options.task,
  };
  const group = {
    Name: 'app',
    Count: count,
    Tasks: [task],
    Networks: ports && [network(ports)],
    Constraints: options.constraints?.map(([LTarget, Operand, RTarget]) => ({ LTarget, Operand, RTarget })),
    Update: options.update,
    ...options.group,
  };
  return jobFromJson({ ID: id, Name: id, Type: type, TaskGroups: [group], ...options.job });
}

/** The same job with its defaults. */
export const buildJob = (id: string, options: JobOptions = {}) => completeJob(writtenJob(id, options));

function network(ports: Record<string, number>) {
  const all = Object.entries(ports).map(([Label, Value]) => ({ Label, Value }));
  return {
    ReservedPorts: all.filter(({ Value }) => Value > 0),
    DynamicPorts: all.filter(({ Value }) => Value === 0),
  };
}
