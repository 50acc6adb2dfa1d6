import { expect, test } from 'vitest';
import { outcomeOf } from '../../../src/model/jobs/rollout.ts';
import { allocationRow, rolloutStages } from '../../../src/render/rollout/progress.ts';
import { formatSuccess, rolloutError, timeoutError } from '../../../src/render/rollout/rollout-end.ts';
import { suggestWith } from '../../../src/render/text/shell.ts';
import { allocation, blocked, deployment, event, exit, rollout } from '../../support/rollouts.ts';

const textOf = (seen) =>
  rolloutStages(seen, { suggest: suggestWith([]) })
    .flatMap(({ state, title, rows }) => [`[${state}] ${title}`, ...rows.map(({ text }) => text)])
    .join('\n');

const errorOf = (seen, nodes = []) => rolloutError(seen, outcomeOf(seen), { suggest: suggestWith([]), nodes }).fullText;

test('a rollout shows what each allocation waits for, in the order of their indexes', () => {
  const allocations = [
    allocation('pending', [event('Driver', { DisplayMessage: 'Downloading\x1bimage' })], { Name: 'web.app[10]' }),
    allocation('running', [], { Name: 'web.app[2]', DeploymentStatus: { Healthy: true } }),
    allocation('running', [], { JobVersion: 0, DesiredStatus: 'stop' }),
  ];
  expect(textOf(rollout({ deployments: [deployment('running', { HealthyAllocs: 1 })], allocations }))).toBe(`\
[done] Scheduled version 1 of "web" (evaluation eeeeeeee)
[active] Deployment dddddddd running: 1 of 2 healthy
aaaaaaaa  web.app[2] on node1: healthy
aaaaaaaa  web.app[10] on node1: pending (Downloading image)
aaaaaaaa  web.app[0] on node1: stopping`);
});

test.each([
  ['run', ['running', 'pending', 'pending'], 'running (waiting for task "init")'],
  ['run', ['dead', 'running', 'pending'], 'running'],
  ['stop', ['dead', 'running', 'pending'], 'stopping'],
  ['stop', ['dead', 'dead', 'running'], 'stopping (waiting for task "clean")'],
])('an allocation that is to %s, with its tasks %j, is shown as %s', (DesiredStatus, states, shown) => {
  const hooks = Object.entries({ init: 'prestart', server: undefined, clean: 'poststop' });
  const Tasks = hooks.map(([Name, Hook]) => ({ Name, Lifecycle: Hook && { Hook } }));
  const TaskStates = Object.fromEntries(Tasks.map(({ Name }, index) => [Name, { State: states[index] }]));
  const seen = rollout({ allocations: [allocation('running', [], { DesiredStatus, TaskStates })] });
  const job = { ...seen.job, TaskGroups: [{ Name: 'app', Tasks }] };
  expect(textOf({ ...seen, job }).split('on node1: ')[1]).toBe(shown);
});

test('a task that failed while its allocation stopped is named', () => {
  const rowOf = (status) => allocationRow(allocation(status, [], { DesiredStatus: 'stop' }), {}).text;
  expect(rowOf('failed')).toMatch(/: stopped \(task "server" failed\)$/);
  expect(rowOf('complete')).toMatch(/: stopped$/);
});

test('healthy canaries wait for promotion, unless that happens by itself', () => {
  const canaries = (more) => rollout({ deployments: [deployment('running', { DesiredCanaries: 1, ...more })] });
  expect(textOf(canaries({ HealthyAllocs: 1 }))).toMatch(/waiting for promotion.*nomadish job promote web$/s);
  expect(textOf(canaries({ HealthyAllocs: 0 }))).not.toContain('promot');
  expect(textOf(canaries({ HealthyAllocs: 1, AutoPromote: true }))).not.toContain('promot');
});

test('a failed deployment ends with the task that failed and its last words', () => {
  const seen = rollout({
    deployments: [deployment('failed', {}, { StatusDescription: 'Failed due to progress deadline' })],
    allocations: [allocation('pending', [exit(3)])],
  });
  const troubles = [{ ...seen.troubles[0], lastWords: ['\x1b[31mno\bdatabase\x1b[0m'] }];
  expect(errorOf({ ...seen, troubles })).toBe(`\
The deployment failed: Failed due to progress deadline
Task "server" of web.app[0] exited with code 3.
| no database
See more with: nomadish alloc status aaaaaaaa
Nothing was rolled back. Find a version to go back to with: nomadish job history web`);
});

test("a missing driver is explained in the node's own words", () => {
  const seen = rollout({ evaluations: blocked({ ConstraintFiltered: { 'missing drivers': 1 } }) });
  const node = { Drivers: { docker: { Healthy: false, HealthDescription: 'No engine answers' } } };
  expect(errorOf(seen, [node])).toContain('The docker driver is not available: No engine answers');
  expect(errorOf(seen, [{ Drivers: {} }])).toContain('No node has a driver called "docker".');
});

test('success lists addresses, and commands that can be pasted', () => {
  const services = [
    { ID: '_nomad-task-a-group-app-web-http', ServiceName: 'web', Address: '::1', Port: 80 },
    { ID: '_nomad-task-a-group-app-db-sql', ServiceName: 'db', Address: '10.0.0.1', Port: 5432 },
  ];
  const text = formatSuccess(
    rollout({ allocations: [allocation('running')] }),
    services,
    suggestWith(['-namespace', "a b's"]),
  );
  expect(text).toContain('  db   10.0.0.1:5432\n  web  http://[::1]:80\n');
  expect(text).toContain(`nomadish job stop -namespace 'a b'\\''s' web`);
});

test('a job is not blamed when no node accepts work', () => {
  const seen = rollout({ evaluations: blocked({ NodesEvaluated: 0 }) });
  const open = { Status: 'ready', SchedulingEligibility: 'eligible', Drain: false };
  const drained = { ...open, SchedulingEligibility: 'ineligible' };
  expect(errorOf(seen, [drained])).toMatch(
    /No node accepts work. See why with: nomadish node status\n.*job explain web$/,
  );
  expect(errorOf(seen, [drained, open])).toContain('Mend the job');
});

test('a rollback is offered for following, unless the deployment only says that there is none', () => {
  const failed = (StatusDescription) =>
    errorOf(rollout({ deployments: [deployment('failed', {}, { StatusDescription })] }));
  expect(failed('Failed - rolling back to job version 0')).toMatch(/nomadish deployment status -monitor web$/);
  expect(failed('Failed - not rolling back to stable job version 0')).toContain('Nothing was rolled back.');
});

test('whoever follows a paused deployment is told how to resume it', () => {
  const seen = rollout({ deployments: [deployment('paused')] });
  expect(textOf(seen)).toMatch(/It is paused.*nomadish deployment resume web$/s);
  expect(timeoutError(seen, seen, 1e9, { suggest: suggestWith([]) }).fullText).toMatch(
    /after 1s: its deployment is paused.*nomadish deployment resume web$/s,
  );
});

test('a timeout says how to give a verdict, if one is awaited', () => {
  const timedOut = (HealthCheck, allocations) => {
    const seen = rollout({ update: { HealthCheck }, deployments: [deployment('running')], allocations });
    return timeoutError(seen, seen, 1e9, { suggest: suggestWith([]) }).fullText;
  };
  const notAwaited = [allocation('pending'), allocation('running', [], { DeploymentStatus: { Healthy: true } })];
  const text = timedOut('manual', [...notAwaited, allocation('running', [], { ID: 'bbbb', Name: 'web.app[2]' })]);
  expect(text).toContain('after 1s: health_check is "manual", so it waits for a verdict on 1 allocation.');
  expect(text).toContain(`Call web.app[2] healthy with:
  echo '{"DeploymentID":"dddddddd-1111","HealthyAllocationIDs":["bbbb"]}' | nomadish operator api /v1/deployment/allocation-health/dddddddd-1111`);
  expect(timedOut('manual', notAwaited)).not.toContain('verdict');
  expect(timedOut('checks', [allocation('running')])).not.toContain('verdict');
});

test('of checks that fail alike only the first is quoted, and a default name is not spelled out', () => {
  const result = { Check: 'service: "web" check', Service: 'web', Status: 'failure', Output: 'no database' };
  const failingChecks = [0, 1].map((at) => ({ allocation: { ID: `${at}`, Name: `web.app[${at}]` }, result }));
  expect(textOf({ ...rollout({ deployments: [deployment('running')] }), failingChecks })).toMatch(
    /\nThe check of service "web" in web.app\[0\] fails.\n\| no database\nThe check .*\[1\] fails.$/,
  );
});

test('success owns up to what it evicted, but not to the evictions of an earlier day', () => {
  const success = (CreateIndex) => {
    const allocations = [allocation('running', [], { CreateIndex, PreemptedAllocations: ['bbbbbbbb-1111'] })];
    return formatSuccess(rollout({ allocations }), [], suggestWith([]));
  };
  expect(success(11)).toContain('evicted 1 allocation of other jobs.\nSee it with: nomadish alloc status bbbbbbbb');
  expect(success(9)).not.toContain('evicted');
});
