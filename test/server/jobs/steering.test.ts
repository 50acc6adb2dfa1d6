import { describe, expect, test } from 'vitest';
import { SECOND } from '../../../src/base/time.ts';
import { attemptsOf } from '../../../src/scheduler/reschedule.ts';
import { evaluateJob, stopAllocation } from '../../../src/server/allocations/steering.ts';
import { revertJob, setJobStability } from '../../../src/server/jobs/history.ts';
import { stopJob } from '../../../src/server/jobs/jobs.ts';
import { scaleJob, scaleStatus } from '../../../src/server/jobs/scaling.ts';
import { keyOf, serverRig } from '../../support/server-rig.ts';

const web = keyOf('web');

async function up(options = {}) {
  const rig = await serverRig();
  await rig.run('web', options);
  await rig.wait('1m');
  return rig;
}

const newest = (rig) => rig.allocations('web').find(({ NextAllocation }) => !NextAllocation);

describe('scaling', () => {
  const scale = (rig, count, more = {}) => rig.settled(scaleJob(rig.server, web, { group: 'app', count, ...more }));

  test('makes a version and a deployment, keeps what runs, and waits for that deployment', async () => {
    const rig = await up();
    const { ID } = newest(rig);
    await scale(rig, 2);
    expect(rig.unended('web')).toEqual(['web.app[0] v1 running on a', 'web.app[1] v1 running on a']);
    expect(rig.state.allocations.get(ID).DesiredStatus).toBe('run');
    await expect(scale(rig, 3)).rejects.toThrow('blocked due to active deployment');
    await rig.wait('1m');
    await scale(rig, 0);
    expect(rig.unended('web')).toEqual([]);
  });

  test.for([
    [{ group: { Scaling: { Min: 1, Max: 3 } } }, 4, {}, 'greater than scaling policy maximum: 4 > 3'],
    [{ group: { Scaling: { Min: 1, Max: 3 } } }, 0, {}, 'less than scaling policy minimum: 0 < 1'],
    [{ type: 'system' }, 2, {}, 'between 0 and 1'],
    [{}, 1e9, {}, 'not valid'],
    [{}, 2, { group: 'ap' }, 'Did you mean "app"?'],
    [{}, 2, { checkIndex: 1 }, 'Enforcing job modify index 1'],
    [{}, 2, { isError: true }, 'should not contain count'],
  ])('of %j to %d with %j is refused, and changes nothing', async ([options, count, more, words]) => {
    const rig = await up(options);
    await expect(scale(rig, count, more)).rejects.toThrow(words);
    expect([rig.job('web').Version, scaleStatus(rig.state, web).TaskGroups.app.Events]).toEqual([0, null]);
  });

  test('keeps the latest twenty events, until the job is purged', async () => {
    const rig = await up();
    for (let note = 0; note < 20; note++) await scale(rig, undefined, { message: `note ${note}` });
    const { EvalID } = await scale(rig, 2);
    const { Events, ...counts } = scaleStatus(rig.state, web).TaskGroups.app;
    expect(counts).toEqual({ Desired: 2, Placed: 2, Running: 2, Healthy: 0, Unhealthy: 0 });
    expect([Events.length, Events.at(-1).Message, rig.job('web').Version]).toEqual([20, 'note 1', 1]);
    expect(Events[0]).toMatchObject({ Count: 2, PreviousCount: 1, EvalID });
    await rig.settled(stopJob(rig.server, web, { purge: true }));
    expect(rig.state.scalingLogs.find()).toEqual([]);
  });
});

describe('history', () => {
  test('a revert runs the earlier version under a new number, if the job has not moved on', async () => {
    const rig = await up();
    await rig.run('web', { release: '2' });
    const revert = (version, priorVersion?) => rig.settled(revertJob(rig.server, web, { version, priorVersion }));
    await expect(revert(0, 0)).rejects.toThrow('Current job has version 1; enforcing version 0');
    await expect(revert(1)).rejects.toThrow('current version');
    await expect(revert(7)).rejects.toThrow('version 7 not found');
    await revert(0, 1);
    expect(newest(rig).Job).toMatchObject({ Version: 2, TaskGroups: [{ Tasks: [{ Env: { RELEASE: '1' } }] }] });
    await revert(0);
    expect(rig.job('web').Version).toBe(2);
  });

  test('marking an earlier version stable leaves the current one in place', async () => {
    const rig = await up();
    await rig.run('web', { release: '2' });
    await setJobStability(rig.server, web, 0, true);
    expect(rig.job('web')).toMatchObject({ Version: 1, Stable: false });
  });
});

describe('a stopped allocation', () => {
  const stop = (rig, options?) => rig.settled(stopAllocation(rig.server, newest(rig).ID, options));

  test('of a service is replaced at once, and only once', async () => {
    const rig = await up();
    const { ID } = newest(rig);
    await stop(rig, { noShutdownDelay: true });
    await rig.settled(stopAllocation(rig.server, ID));
    expect([rig.allocations('web').length, rig.unended('web')]).toEqual([2, ['web.app[0] v0 running on a']]);
    expect(newest(rig).RescheduleTracker).toBeUndefined();
    expect(rig.state.allocations.get(ID)).toMatchObject({
      DesiredDescription: 'alloc is being migrated',
      DesiredTransition: { NoShutdownDelay: true },
    });
  });

  test('of a batch job spends a reschedule attempt, and stays stopped without one', async () => {
    const rig = await up({ type: 'batch' });
    await stop(rig);
    expect([rig.unended('web').length, attemptsOf(newest(rig), rig.clock.now())]).toEqual([1, { used: 1, allowed: 1 }]);
    await stop(rig);
    await rig.settled(evaluateJob(rig.server, web));
    expect(rig.unended('web')).toEqual([]);
  });

  test('of a system job comes back at the next evaluation', async () => {
    const rig = await up({ type: 'system' });
    await stop(rig);
    await rig.wait('1h');
    expect(rig.unended('web')).toEqual([]);
    await rig.settled(evaluateJob(rig.server, web));
    expect(rig.unended('web')).toEqual(['web.app[0] v0 running on a']);
  });
});

/** The expected delays, in seconds, are those that Nomad 1.11 recorded for the same policies and lifetimes. */
describe('rescheduling', () => {
  const policy = (fields) => ({
    update: { MaxParallel: 0 },
    group: { ReschedulePolicy: { Delay: 5 * SECOND, Unlimited: !fields.Attempts, ...fields } },
  });
  const delays = (rig) => newest(rig).RescheduleTracker.Events.map(({ Delay }) => Delay / SECOND);

  /** Lets each allocation in turn run for that many seconds, fail, and wait for its replacement if it is to get one. */
  async function afterLives(fields, lives) {
    const rig = await serverRig();
    await rig.run('web', policy(fields));
    for (const seconds of lives) {
      await rig.wait(`${seconds}s`);
      await rig.settled(rig.nodes.get('a').report(newest(rig), 'failed'));
      while (newest(rig).FollowupEvalID) await rig.wait('1s');
    }
    return rig;
  }

  const exponential = (max) => ({ DelayFunction: 'exponential', MaxDelay: max * SECOND });
  const fibonacci = (max) => ({ DelayFunction: 'fibonacci', MaxDelay: max * SECOND });
  const limited = (Attempts, seconds) => ({ Attempts, Interval: seconds * SECOND });

  test.for([
    ['a long life below the ceiling resets nothing', exponential(30), [1, 35, 1, 1], [5, 10, 20, 30]],
    ['a long life at the ceiling starts over', exponential(12), [1, 1, 1, 15, 1], [5, 10, 12, 5, 10]],
    ['fibonacci starts over with two equal delays', fibonacci(12), [1, 1, 1, 1, 15, 1, 1], [5, 10, 12, 5, 5, 10]],
    ['attempts are counted at the failure', { DelayFunction: 'constant', ...limited(1, 15) }, [13, 13], [5]],
    [
      'attempts that expire during the delay are dropped',
      { ...exponential(20), ...limited(2, 25) },
      [13, 13, 13],
      [20],
    ],
  ])('%s', async ([, fields, lives, expected]) => {
    expect(delays(await afterLives(fields, lives))).toEqual(expected);
  });

  test('a forced attempt skips the delay, and the delays go on growing', async () => {
    const rig = await afterLives(exponential(60), [1]);
    await rig.settled(rig.nodes.get('a').report(newest(rig), 'failed'));
    await rig.settled(evaluateJob(rig.server, web));
    expect(rig.unended('web')).toEqual([]);
    await rig.settled(evaluateJob(rig.server, web, { forceReschedule: true }));
    expect([rig.unended('web').length, delays(rig)]).toEqual([1, [5, 10]]);
  });
});
