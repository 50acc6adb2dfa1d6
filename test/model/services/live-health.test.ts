import { expect, test } from 'vitest';
import { liveHealthOf } from '../../../src/model/services/live-health.ts';

const RUNNING = { State: 'running', Restarts: 0 };
const WAITING = { State: 'pending', Restarts: 0 };
const inContainer = (Status: string) => ({ ...RUNNING, ContainerHealth: { Status, Since: 1, Output: '' } });

const allocation = (main: object | undefined, checks: readonly string[], more = {}) => ({
  DesiredStatus: 'run',
  ClientStatus: 'running',
  AllocatedResources: { TaskLifecycles: { main: null, after: { Hook: 'poststop' } } },
  TaskStates: main && { main, after: WAITING },
  Checks: { ...checks.map((Status) => ({ Name: Status, Status })) },
  ...more,
});

test.for([
  [RUNNING, [], 'healthy', []],
  [RUNNING, ['passing', 'warning'], 'warning', ['warning']],
  [RUNNING, ['warning', 'pending', 'critical'], 'unhealthy', ['critical', 'pending', 'warning']],
  [undefined, [], 'pending', []],
  [WAITING, ['critical'], 'pending', []],
  [{ ...WAITING, Restarts: 1 }, [], 'unhealthy', ['main']],
  [inContainer('starting'), ['passing'], 'pending', ['main']],
  [inContainer('unhealthy'), ['passing'], 'unhealthy', ['main']],
  [inContainer('healthy'), [], 'healthy', []],
] as const)('a task %j with checks %j is %s', ([main, checks, status, names]) => {
  const { Status, Concerns } = liveHealthOf(allocation(main, checks));
  expect([Status, Concerns.map(({ Name }) => Name)]).toEqual([status, names]);
});

test.for([{ DesiredStatus: 'stop' }, { ClientStatus: 'lost' }, { ClientStatus: 'unknown' }])(
  'with %j there is no health to tell',
  (more) => expect(liveHealthOf(allocation(RUNNING, ['passing'], more))).toBeUndefined(),
);
