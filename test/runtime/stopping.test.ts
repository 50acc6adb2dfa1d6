import { expect, test } from 'vitest';
import { SECOND } from '../../src/base/time.ts';
import { killTask } from '../../src/runtime/stopping.ts';
import { systemClock } from '../../src/system/clock.ts';
import { FakeClock, neverSet } from '../support/fake-clock.ts';
import { restarts, shell } from './support/allocations.ts';
import { isAlive, testNode } from './support/test-node.ts';

const never = () => new Promise(() => {});

/** The real clock, but a test may leap ahead of it. */
function leapingClock() {
  let lead = 0;
  const timers = new Set<{ arm(): void }>();
  return neverSet({
    now: () => systemClock.now() + lead,
    at(time: number, callback: () => void) {
      let cancel = () => {};
      const timer = {
        arm() {
          cancel();
          cancel = systemClock.at(time - lead, () => timers.delete(timer) && callback());
        },
      };
      timers.add(timer);
      timer.arm();
      return () => void (timers.delete(timer) && cancel());
    },
    leap(seconds: number) {
      lead += seconds * SECOND;
      for (const timer of timers) timer.arm();
    },
  });
}

class Jam {
  isOn = true;
  lasts = async () => void (await expect.poll(() => this.isOn).toBe(false));
}

/** The real `raw_exec`, except that while it is jammed a signal is never answered, and nothing is removed. */
function jammable(jam: Jam) {
  return (machine) => {
    const real = machine.drivers.get('raw_exec');
    const wrap = (task) =>
      task && {
        exited: task.exited,
        hasExited: () => task.hasExited(),
        signal: (name) => (jam.isOn ? never() : task.signal(name)),
        sample: () => task.sample(),
        destroy: () => jam.lasts().then(() => task.destroy()),
      };
    const driver = {
      ...real,
      start: (run, launch) => real.start(run, launch).then(wrap),
      recover: (run) => real.recover(run).then(wrap),
    };
    return { ...machine, drivers: new Map([['raw_exec', driver]]) };
  };
}

test('with a driver that never returns from stop, an allocation is stuck in time, stays so, and ends at last', async () => {
  const [clock, jam] = [leapingClock(), new Jam()];
  const node = await testNode({ clock });
  node.close();
  await node.open(jammable(jam));
  const job = node.assign([shell('echo $$; exec sleep 600', { KillTimeout: 60 * SECOND })]);
  const pid = Number((await job.prints(/\d+(?=\n)/))[0]);
  job.stop();
  await expect.poll(() => job.eventTypes()).toContain('Killing');
  clock.leap(70);
  await expect.poll(() => job.current().Stuck?.Reason).toBe('task "main" is still there after SIGKILL');
  const { Stuck } = job.current();
  const tookSeconds = (Stuck.Since - job.event('Killing').Time) / SECOND;
  expect(tookSeconds).toSatisfy((seconds) => seconds > 60 && seconds < 75);

  node.close();
  const reportsBefore = job.reports().length;
  await node.open(jammable(jam));
  await expect.poll(() => job.reports().length).toBeGreaterThan(reportsBefore);
  expect(job.reports().at(-1)).toMatchObject({ ClientStatus: 'running', Stuck });
  expect(isAlive(pid)).toBe(true);

  jam.isOn = false;
  await expect.poll(() => clock.leap(30) ?? job.current().ClientStatus).toBe('complete');
  expect([isAlive(pid), job.reports().at(-1).Stuck]).toEqual([false, undefined]);
  expect(job.eventTypes().filter((type) => type === 'Stuck')).toHaveLength(1);
});

test('a task that cannot be cleared away for its restart is stuck, and fails its allocation', async () => {
  const [clock, jam] = [leapingClock(), new Jam()];
  const node = await testNode({ clock });
  node.close();
  await node.open(jammable(jam));
  const job = node.assign([shell('exit 3')], { group: { RestartPolicy: restarts(5) } });
  await expect.poll(() => job.eventTypes()).toContain('Terminated');
  await expect.poll(() => clock.leap(10) ?? job.current().Stuck).toBeDefined();
  jam.isOn = false;
  await job.becomes('failed');
  expect(job.eventTypes().slice(-2)).toEqual(['Terminated', 'Stuck']);
});

test('a restart whose kill hangs makes the allocation stuck, and fails it', async () => {
  const [clock, jam] = [leapingClock(), new Jam()];
  const node = await testNode({ clock });
  node.close();
  await node.open(jammable(jam));
  const job = node.assign([shell('exec sleep 600')]);
  await job.becomes('running');
  node.runner.restartTasks(job.current(), {}).catch(() => {});
  await expect.poll(() => clock.leap(5) ?? job.current().Stuck).toBeDefined();
  jam.isOn = false;
  await expect.poll(() => clock.leap(30) ?? job.current().ClientStatus).toBe('failed');
});

test('a task that will not die is killed again, ever less often', async () => {
  const clock = new FakeClock();
  const [start, sent] = [clock.now(), []];
  const signal = async (name) => void sent.push(`${name} at ${Math.round((clock.now() - start) / SECOND)}`);
  void killTask({ exited: never(), signal }, 'SIGINT', 5 * SECOND, clock);
  do await new Promise(setImmediate);
  while (clock.step(start + 100 * SECOND));
  expect(sent).toEqual(['SIGINT at 0', ...[5, 7, 11, 19, 35, 65, 95].map((time) => `SIGKILL at ${time}`)]);
});
