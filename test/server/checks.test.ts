import { expect, test } from 'vitest';
import { SECOND } from '../../src/base/time.ts';
import { wholeAllocation } from '../../src/http/views.ts';
import { startDrain } from '../../src/server/nodes/drains.ts';
import { serverRig } from '../support/server-rig.ts';

const RULE = { MinHealthyTime: 10 * SECOND, HealthyDeadline: 60 * SECOND };
const WITH_CONSUL = { Attributes: { 'consul.version': '1.20.0' } };

function checked(check = {}, { update = {}, count = 1 } = {}) {
  const Checks = [{ Name: 'alive', Type: 'http', Path: '/', Interval: SECOND, Timeout: SECOND, ...check }];
  const group = { Services: [{ Name: 'web', PortLabel: 'http', Checks }], Migrate: RULE };
  return { count, ports: { http: 0 }, update: { ...RULE, ...update }, group };
}

async function rigWith(status: string) {
  const rig = await serverRig({ a: WITH_CONSUL });
  rig.behaviour.checks = () => status;
  const only = () => rig.allocations('web')[0];
  const turn = (next: string) => {
    rig.behaviour.checks = () => next;
    const running = rig.allocations('web').filter(({ ClientStatus }) => ClientStatus === 'running');
    return rig.settled(Promise.all(running.map((each) => rig.nodes.get(each.NodeID).reportChecks(each))));
  };
  return { rig, only, turn, health: () => only().DeploymentStatus?.Healthy };
}

test('a check must pass for min_healthy_time without a break, across a restart of the agent', async () => {
  const { rig, turn, health } = await rigWith('passing');
  await rig.run('web', checked());
  await rig.wait('9s');
  await turn('critical');
  await turn('passing');
  await rig.wait('5s');
  await rig.restart();
  await rig.wait('4s');
  expect(health()).toBeUndefined();
  await rig.wait('2s');
  expect(health()).toBe(true);
});

test.for([
  ['critical', {}, {}, false],
  ['pending', {}, {}, false],
  ['warning', {}, {}, false],
  ['warning', { OnUpdate: 'ignore_warnings' }, {}, true],
  ['critical', { OnUpdate: 'ignore_warnings' }, {}, false],
  ['critical', { OnUpdate: 'ignore' }, {}, true],
  ['critical', {}, { HealthCheck: 'task_states' }, true],
] as const)('a %s check with %o, under %o: healthy is %s', async ([status, check, update, expected]) => {
  const { rig, health } = await rigWith(status);
  await rig.run('web', checked(check, { update }));
  await rig.wait('61s');
  expect(health()).toBe(expected);
});

test('an event names the check that missed the deadline, and outlasts later reports', async () => {
  const { rig, only, turn } = await rigWith('critical');
  await rig.run('web', checked());
  const { TaskStates } = only();
  await rig.wait('61s');
  await turn('passing');
  await rig.settled(rig.nodes.get(only().NodeID).report(only(), 'running', { TaskStates }));
  expect(only().TaskStates.main.Events).toMatchObject([
    {
      Type: 'Alloc Unhealthy',
      DisplayMessage:
        'Check "alive" of service "web" not passing for min_healthy_time of 10s by healthy_deadline of 1m0s: critical',
    },
  ]);
});

test('a check that is edited in place is not judged by how the old one stood', async () => {
  const { rig, only, health } = await rigWith('passing');
  await rig.run('web', checked());
  await rig.wait('11s');
  const { ID } = only();
  // The node never gets round to the new check, so the old result is all that the server has.
  rig.nodes.get(only().NodeID).reportChecks = async () => {};
  await rig.run('web', checked({ Path: '/other' }));
  await rig.wait('61s');
  expect([only().ID, only().Job.Version, health()]).toEqual([ID, 1, false]);
});

test('a drain moves the next allocation only when the checks of the last one pass', async () => {
  const { rig, only, turn } = await rigWith('passing');
  await rig.run('web', checked({}, { count: 2 }));
  await rig.wait('11s');
  await rig.addNode('b', WITH_CONSUL);
  const { NodeID } = only();
  rig.behaviour.checks = (allocation) => (allocation.NodeID === NodeID ? 'passing' : 'critical');
  await rig.settled(startDrain(rig.server, NodeID, { Deadline: 3600 * SECOND, IgnoreSystemJobs: false }, null));
  const moved = () => rig.unended('web').filter((line) => line.endsWith('on b')).length;
  await rig.wait('30s');
  expect(moved()).toBe(1);
  await turn('passing');
  await rig.wait('11s');
  expect(moved()).toBe(2);
});

test('checks are stored with the allocation, and the API and its events show only the health that follows', async () => {
  const { rig, only } = await rigWith('critical');
  await rig.run('web', checked());
  expect(Object.values(only().Checks)).toMatchObject([{ Status: 'critical' }]);
  const { Events } = rig.server.events.firstAfter(only().ModifyIndex - 1);
  const inEvent = Events.find(({ Topic }) => Topic === 'Allocation').Payload.Allocation;
  for (const shown of [wholeAllocation(only()), inEvent]) {
    expect(shown).not.toHaveProperty('Checks');
    expect(shown.Health).toMatchObject({ Status: 'unhealthy', Concerns: [{ Name: 'alive', Service: 'web' }] });
  }
});
