import { describe, expect, test, vi } from 'vitest';
import { HOUR, SECOND } from '../../src/base/time.ts';
import { serverRig } from '../support/server-rig.ts';

describe('when the clock is set back by hours', () => {
  test.each([
    ['under the same agent', false],
    ['and the agent restarts', true],
  ])('%s, a rollout goes on', async (_, restarts) => {
    const rig = await serverRig();
    await rig.run('web', { update: { MinHealthyTime: 10 * SECOND } });
    await rig.wait('1s');
    rig.clock.setBy(-2 * HOUR);
    if (restarts) await rig.restart();
    await rig.wait('11s');
    expect(rig.deployment('web').Status).toBe('successful');
  });

  test('a task that starts afterwards still has to prove itself', async () => {
    const rig = await serverRig();
    rig.behaviour.hangs = () => true;
    await rig.run('web', { update: { MinHealthyTime: 10 * SECOND } });
    rig.clock.setBy(-2 * HOUR);
    await rig.settled(rig.nodes.get('a').report(rig.allocations('web')[0], 'running'));
    await rig.wait('9s');
    expect(rig.deployment('web').Status).toBe('running');
    await rig.wait('2s');
    expect(rig.deployment('web').Status).toBe('successful');
  });

  test.each([
    ['before', 0, -2 * HOUR],
    ['after', -2 * HOUR, 0],
  ])('an allocation whose failure is reported %s that is replaced within its delay', async (_, first, second) => {
    const rig = await serverRig();
    await rig.run('web', { group: { ReschedulePolicy: { Delay: 30 * SECOND } } });
    await rig.wait('1m');
    const reported = rig.nodes.get('a').report(rig.allocations('web')[0], 'failed');
    rig.clock.setBy(first);
    await rig.settled(reported);
    rig.clock.setBy(second);
    await rig.wait('10s');
    expect(rig.unended('web')).toEqual([]);
    await rig.wait('22s');
    expect(rig.unended('web')).toEqual(['web.app[0] v0 running on a']);
  });

  test.each([
    ['before', '10s'],
    ['after', '1m'],
  ])('%s its delay is over, a replacement that found no node comes once there is one', async (_, waited) => {
    const rig = await serverRig();
    await rig.run('web', { group: { ReschedulePolicy: { Delay: 30 * SECOND } } });
    await rig.wait('1m');
    await rig.settled(rig.nodes.get('a').report(rig.allocations('web')[0], 'failed'));
    await rig.stopNode('a');
    await rig.wait(waited);
    rig.clock.setBy(-2 * HOUR);
    await rig.wait('1m');
    expect(rig.unended('web')).toEqual([]);
    await rig.startNode('a');
    expect(rig.unended('web')).toEqual(['web.app[0] v0 running on a']);
  });

  test('what was lost with its node is replaced once there is another, if its node has stopped it', async () => {
    const rig = await serverRig();
    await rig.run('web', { group: { Disconnect: { StopOnClientAfter: 30 * SECOND } } });
    await rig.stopNode('a');
    await rig.wait('1m');
    expect(rig.allocations('web').map(({ ClientStatus }) => ClientStatus)).toEqual(['lost']);
    rig.clock.setBy(-2 * HOUR);
    await rig.addNode('b');
    expect(rig.unended('web')).toEqual(['web.app[0] v0 running on b']);
  });

  test('between a pass of a loop and its commit, the next pass still comes', async () => {
    const rig = await serverRig();
    await rig.run('web', { group: { ReschedulePolicy: { Delay: 30 * SECOND } } });
    await rig.wait('1m');
    await rig.settled(rig.nodes.get('a').report(rig.allocations('web')[0], 'failed'));
    const find = rig.state.evaluations.find.bind(rig.state.evaluations);
    const spy = vi.spyOn(rig.state.evaluations, 'find').mockImplementation((where, order) => {
      if (order?.by?.[0] === 'due_ms') {
        rig.clock.setBy(-2 * HOUR);
        spy.mockRestore();
      }
      return find(where, order);
    });
    await rig.settled(
      rig.server.write('Test', (tx) => tx.evaluations.put(tx.evaluations.find({ status: 'pending' })[0])),
    );
    await rig.wait('32s');
    expect(rig.unended('web')).toEqual(['web.app[0] v0 running on a']);
  });
});
