import { rolloutOf } from '../../src/model/jobs/rollout.ts';

/** Just enough of each record to tell the story of version 1 of the job "web". */
export const event = (Type, more = {}) => ({
  Type,
  DisplayMessage: '',
  RestartReason: '',
  ExitCode: 0,
  Time: 1,
  ...more,
});
export const exit = (ExitCode) => event('Terminated', { ExitCode });

export const allocation = (ClientStatus, Events = [], { task = {}, ...more } = {}) => ({
  ID: 'aaaaaaaa-1111',
  Name: 'web.app[0]',
  NodeName: 'node1',
  TaskGroup: 'app',
  JobVersion: 1,
  CreateIndex: 11,
  DesiredStatus: 'run',
  ClientStatus,
  TaskStates: {
    server: {
      State: { failed: 'dead', complete: 'dead' }[ClientStatus] ?? ClientStatus,
      Failed: ClientStatus === 'failed',
      Restarts: 0,
      Events,
      ...task,
    },
  },
  ...more,
});

export const evaluation = (more = {}) => ({
  ID: 'eeeeeeee-1111',
  Type: 'service',
  TriggeredBy: 'job-register',
  Status: 'complete',
  CreateIndex: 10,
  ...more,
});

export const deployment = (Status, group = {}, more = {}) => ({
  ID: 'dddddddd-1111',
  JobID: 'web',
  JobVersion: 1,
  JobCreateIndex: 5,
  CreateIndex: 11,
  ModifyIndex: 12,
  Status,
  TaskGroups: { app: { DesiredTotal: 2, HealthyAllocs: 0, DesiredCanaries: 0, ...group } },
  ...more,
});

/** An evaluation that could not place the group, and the one that waits in its stead. */
export function blocked(metrics) {
  const FailedTGAllocs = { app: { NodesEvaluated: 1, CoalescedFailures: 0, ...metrics } };
  return [evaluation({ FailedTGAllocs }), evaluation({ ID: 'waiting', Status: 'blocked', CreateIndex: 11 })];
}

export function rollout({ type = 'service', reschedule = { Unlimited: true }, update = undefined, ...activity } = {}) {
  const group = {
    Name: 'app',
    ReschedulePolicy: reschedule,
    Update: update,
    Tasks: [{ Name: 'server', Driver: 'docker' }],
  };
  const job = { ID: 'web', Type: type, Version: 1, CreateIndex: 5, TaskGroups: [group] };
  return rolloutOf(
    { job, evalId: 'eeeeeeee-1111' },
    { evaluations: [evaluation()], deployments: [], allocations: [], ...activity },
  );
}
