import { expect, test } from 'vitest';
import { SECOND, toTimestamp } from '../../src/base/time.ts';
import type { TaskState } from '../../src/model/allocations/task-state.ts';
import { judgeHealth } from '../../src/scheduler/health.ts';
import { find, run, worldAfter } from './story.ts';

const rule = { HealthCheck: 'task_states', MinHealthyTime: 10 * SECOND, HealthyDeadline: 60 * SECOND };
const at = (seconds: number) => toTimestamp(seconds * SECOND);
const running = { State: 'running', StartedAt: at(5) } as const;
const exited = { State: 'dead', StartedAt: at(1) } as const;

/** What becomes of an allocation whose main task has run since second 5, by the state of a second task. */
function judge(Lifecycle: object | null, other: Partial<TaskState>, seconds: number) {
  const Tasks = [
    { Name: 'main', Driver: 'raw_exec' },
    { Name: 'other', Driver: 'raw_exec', Lifecycle },
  ];
  const placed = find(worldAfter({ a: {} }, [run('web', { group: { Tasks } })]), 'web[0] v0');
  const TaskStates = { main: running, other } as Record<string, TaskState>;
  const allocation = { ...placed, CreateTime: 0, DeploymentStatus: undefined, TaskStates };
  const { judged, wakeAt } = judgeHealth([allocation], rule, 0, seconds * SECOND);
  if (wakeAt !== undefined) return `open until ${wakeAt / SECOND}`;
  return judged[0]?.DeploymentStatus?.Healthy ? 'healthy' : 'unhealthy';
}

test.for([
  ['all run, but not for long', null, running, 14, 'open until 15'],
  ['all have run for long enough', null, running, 15, 'healthy'],
  ['nobody looked until after the deadline', null, running, 500, 'healthy'],
  ['a restart starts the wait again', null, { ...running, LastRestart: at(12) }, 15, 'open until 22'],
  ['a start too late to make the deadline', null, { ...running, StartedAt: at(55) }, 60, 'unhealthy'],
  ['one task is pending', null, { State: 'pending' }, 15, 'open until 60'],
  ['one task has failed', null, { ...exited, Failed: true }, 6, 'unhealthy'],
  ['a main task has exited', null, exited, 15, 'open until 60'],
  ['a prestart task has exited', { Hook: 'prestart' }, exited, 15, 'healthy'],
  ['a sidecar has exited', { Hook: 'prestart', Sidecar: true }, exited, 15, 'open until 60'],
  ['a poststop task has yet to run', { Hook: 'poststop' }, { State: 'pending' }, 15, 'healthy'],
] as const)('%s', ([, lifecycle, state, seconds, expected]) => {
  expect(judge(lifecycle, state, seconds)).toBe(expected);
});
