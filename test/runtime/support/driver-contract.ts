import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { MILLISECOND } from '../../../src/base/time.ts';
import { killTasksOf } from '../../../src/runtime/stopped-node.ts';
import { BATCH, NODE, restarts } from './allocations.ts';
import { checkHistory, checkStatus, serviceRunning } from './probes.ts';
import { AWAIT_TEST, numberedLines } from './test-node.ts';

interface DriverUnderTest {
  openNode(): Promise<Awaited<ReturnType<typeof import('./test-node.ts').testNode>>>;
  /** A task named `main` that runs a shell script. */
  shell(script: string, more?: object): object;
  /** A task whose program is `/no/such/program`. */
  missingProgram: object;
  stopSignal: string;
  /** Ends the task behind the node's back, and leaves no exit code. */
  makeVanish(allocation): Promise<void>;
  /** Whatever of the allocation's task is still on the machine. */
  remains(allocation): Promise<unknown[]>;
  /** Set if CPU time comes in whole seconds, so that a first look may see none. */
  hasCoarseCpuTime?: boolean;
}

const IDLE = 'while :; do sleep 0.05; done';
const PADDING = 'x'.repeat(99);
const QUICK_KILL = { KillTimeout: 50 * MILLISECOND };

/** What every driver must do, seen through a node. */
export function driverContract(driver: DriverUnderTest) {
  const { openNode, shell, missingProgram, stopSignal, makeVanish, remains, hasCoarseCpuTime } = driver;
  test('gives the exit code and both streams, complete by the time that the task is reported dead', async () => {
    const node = await openNode();
    const job = node.assign(
      [shell('echo out; echo err >&2; echo again >/dev/stdout; printf unfinished; exit 7')],
      BATCH,
    );
    await job.becomes('failed');
    expect(job.event('Terminated').ExitCode).toBe(7);
    expect(job.file('alloc/logs/main.stdout.0')).toBe('out\nagain\nunfinished');
    expect(job.file('alloc/logs/main.stderr.0')).toBe('err\n');
    expect(await remains(job)).toEqual([]);
  });

  test("passes arguments and variables unharmed, and gives the task Nomad's folders", async () => {
    const node = await openNode();
    const awkward = `it's "so" $HOME \`id\` \\ é\nsecond line`;
    const script =
      'printf %s "$V" >"$NOMAD_TASK_DIR/a"; echo b >"$NOMAD_SECRETS_DIR/b"; echo c >"$NOMAD_ALLOC_DIR/data/c"';
    const job = node.assign([shell(`${script}; echo '\${node.datacenter}'`, { Env: { V: awkward } })], BATCH);
    await job.becomes('complete');
    expect(['main/local/a', 'main/secrets/b', 'alloc/data/c'].map(job.file)).toEqual([awkward, 'b\n', 'c\n']);
    expect(await job.log()).toBe('dc1\n');
  });

  test('gives the task its identity and the socket of the task API, and neither changes with the agent', async () => {
    const node = await openNode();
    const show = 'echo $NOMAD_TOKEN $(cat "$NOMAD_SECRETS_DIR/nomad_token")';
    const socket = 's=$(echo "$NOMAD_UNIX_ADDR" | cut -c8-); [ -S "$s" ] && [ -w "$s" ] && stat -c %i "$s"';
    const look = `${show} $(${socket})`;
    const Identity = { Env: true, File: true };
    const job = node.assign([shell(`${look}; ${AWAIT_TEST}; ${look}`, { Identity })], BATCH);
    const seen = () => `default.1 default.1 ${statSync(job.taskApiSocket()).ino}\n`;
    await job.prints(/\n/);
    const before = seen();
    node.close();
    await node.open();
    await expect.poll(() => job.askTaskApi('/v1/vars')).toBe('asked for /v1/vars');
    const after = seen();
    job.proceed();
    await job.becomes('complete');
    expect(await job.log()).toBe(before + after);
  });

  test.each([
    [stopSignal, ''],
    ['SIGUSR1', 'SIGUSR1'],
  ])('stops a task with %s when kill_signal is "%s"', async (signal, KillSignal) => {
    const node = await openNode();
    const job = node.assign([shell(`trap 'echo bye; exit 0' ${signal.slice(3)}; echo up; ${IDLE}`, { KillSignal })]);
    await job.prints(/up/);
    job.stop();
    await job.becomes('complete');
    expect(await job.log()).toBe('up\nbye\n');
    expect(job.eventTypes()).toEqual(['Received', 'Task Setup', 'Started', 'Killing', 'Terminated', 'Killed']);
  });

  test('runs a script check inside the task, and leaves nothing of one that outlasts its timeout', async () => {
    const node = await openNode();
    const hangOnce = 'cd "$1"; if [ ! -s pid ]; then sleep 600 & echo $! >pid; wait; fi';
    const check = serviceRunning(`${hangOnce}; ! grep -qs sleep /proc/$(cat pid)/cmdline`, {
      Timeout: 500 * MILLISECOND,
    });
    const job = node.assign([shell(IDLE, QUICK_KILL)], { group: { Services: [check] } });
    await expect.poll(() => checkStatus(job)).toBe('passing');
    expect(job.file('main/local/pid')).toMatch(/^\d+\n$/);
    expect(checkHistory(job).map(({ Status }) => Status)).toContain('critical');
  });

  test('kills a task that outlasts kill_timeout', async () => {
    const node = await openNode();
    const job = node.assign([shell(`trap '' INT TERM; echo up; ${IDLE}`, QUICK_KILL)]);
    await job.prints(/up/);
    expect(await remains(job)).not.toEqual([]);
    job.stop();
    await job.becomes('complete');
    expect(job.event('Terminated').ExitCode).toBe(137);
    expect(await remains(job)).toEqual([]);
  });

  test('a numbered log has no gap and no repeat, however often the agent comes and goes', async () => {
    const node = await openNode();
    const count = 'i=0; until [ -e "$NOMAD_ALLOC_DIR/go" ]; do i=$((i+1)); echo $i; echo $i >&2; sleep 0.002; done';
    const job = node.assign([shell(`${count}; echo $i >"$NOMAD_ALLOC_DIR/last"`)], BATCH);
    for (let round = 0; round < 4; round++) {
      const length = (await job.log()).length;
      await expect.poll(async () => (await job.log()).length).toBeGreaterThan(length + 20);
      node.close();
      await node.open();
    }
    job.proceed();
    await job.becomes('complete');
    const expected = numberedLines(Number(job.file('alloc/last')));
    expect([await job.log(), await job.log({ stream: 'stderr' })]).toEqual([expected, expected]);
    expect(job.eventTypes()).toEqual(['Received', 'Task Setup', 'Started', 'Terminated']);
  });

  test('a task that ends while no agent runs keeps its exit code and its output, across rotation', async () => {
    const node = await openNode();
    const script = `echo up; ${AWAIT_TEST}; seq 12000 | sed 's/^/${PADDING}/'; echo >"$NOMAD_ALLOC_DIR/done"; exit 42`;
    const job = node.assign([shell(script, { LogConfig: { MaxFiles: 5, MaxFileSizeMB: 1 } })], BATCH);
    await job.prints(/up/);
    node.close();
    job.proceed();
    await expect.poll(() => job.file('alloc/done')).toBe('\n');
    await node.open();
    await job.becomes('failed');
    expect(job.event('Terminated').ExitCode).toBe(42);
    expect((await job.log()) === `up\n${numberedLines(12_000).replace(/^(?=\d)/gm, PADDING)}`).toBe(true);
    expect(job.file('alloc/logs/main.stdout.0')).toHaveLength(2 ** 20);
  });

  test('keeps only the newest max_files of a long log', async () => {
    const node = await openNode();
    const script = `yes ${'x'.repeat(999)} | head -n 4500; echo end`;
    const job = node.assign([shell(script, { LogConfig: { MaxFiles: 2, MaxFileSizeMB: 1 } })], BATCH);
    await job.becomes('complete');
    expect(readdirSync(join(job.folder, 'alloc/logs'))).toEqual(['main.stderr.0', 'main.stdout.3', 'main.stdout.4']);
    expect(await job.log({ origin: 'end', offsetBytes: 6 })).toBe('x\nend\n');
  });

  test('keeps no log when logs are disabled', async () => {
    const node = await openNode();
    const job = node.assign([shell('seq 50000', { LogConfig: { Disabled: true } })], BATCH);
    await job.becomes('complete');
    expect(readdirSync(join(job.folder, 'alloc/logs'))).toEqual([]);
  });

  test('a task that vanished while no agent ran starts again without using a restart attempt', async () => {
    const node = await openNode();
    const job = node.assign([shell(`echo up; ${IDLE}`, QUICK_KILL)]);
    await job.prints(/up/);
    node.close();
    await makeVanish(job);
    await node.open();
    await job.prints(/^up\nup\n$/);
    await expect.poll(job.eventTypes).toEqual(['Received', 'Task Setup', 'Started', 'Interrupted', 'Started']);
    expect(job.state()).toMatchObject({ State: 'running', Restarts: 0 });
  });

  test('stopTasks leaves nothing running, and the next agent starts the task in place', async () => {
    const node = await openNode();
    const job = node.assign([shell(`echo up; ${IDLE}`, { ...QUICK_KILL, Services: [{ Name: 'web' }] })]);
    await job.prints(/up/);
    await node.runner.stopTasks();
    expect(job.reports().at(-1)).toMatchObject({ ClientStatus: 'pending', Services: [] });
    expect(await remains(job)).toEqual([]);
    node.close();
    await node.open();
    await job.prints(/^up\nup\n$/);
    await expect.poll(job.services).toHaveLength(1);
    expect(job.state()).toMatchObject({ State: 'running', Restarts: 0, Failed: false });
  });

  test('stopping a node keeps the end of work that is over, however slowly the driver tells of it', async () => {
    const node = await openNode();
    const done = node.assign([shell(`echo up; ${AWAIT_TEST}`)], BATCH);
    const busy = node.assign([shell(`echo up; ${IDLE}`, QUICK_KILL)], BATCH);
    await Promise.all([done.prints(/up/), busy.prints(/up/)]);
    node.runner.close();
    done.proceed();
    const slowly = (driver) => ({
      ...driver,
      async recover(run) {
        const task = await driver.recover(run);
        if (run.allocationId === done.id) await task.exited;
        const exited = task.exited.then((exit) => setTimeout(200, exit));
        exited.catch(() => {});
        return { exited, hasExited: () => task.hasExited(), destroy: () => task.destroy() };
      },
    });
    const drivers = new Map([...node.machine.drivers].map(([name, driver]) => [name, slowly(driver)]));
    await killTasksOf({ ...node.machine, drivers }, NODE);
    node.close();
    await node.open();
    await Promise.all([done.becomes('complete'), busy.prints(/^up\nup\n$/)]);
    expect(await done.log()).toBe('up\n');
  });

  test('kills a task that the server gave up while no agent ran', async () => {
    const node = await openNode();
    const job = node.assign([shell(`echo up; ${IDLE}`)]);
    await job.prints(/up/);
    node.close();
    job.change({ ClientStatus: 'lost' });
    await node.open();
    await expect.poll(() => remains(job)).toEqual([]);
  });

  test('a missing program is named once, and not tried again', async () => {
    const node = await openNode();
    const job = node.assign([missingProgram], { group: { RestartPolicy: restarts(3) } });
    await job.becomes('failed');
    expect(job.eventTypes()).toEqual(['Received', 'Task Setup', 'Driver Failure', 'Not Restarting']);
    expect(job.event('Driver Failure').DisplayMessage).toContain('/no/such/program');
    expect(await remains(job)).toEqual([]);
  });

  test('the first question about usage gets real figures', async () => {
    const node = await openNode();
    const job = node.assign([shell('echo up; while :; do :; done', QUICK_KILL)]);
    await job.prints(/up/);
    const { ResourceUsage, Tasks } = await node.runner.allocationUsage(job.current());
    expect(ResourceUsage).toEqual({ ...Tasks.main.ResourceUsage, DeviceStats: [] });
    if (!hasCoarseCpuTime) {
      expect(ResourceUsage.CpuStats.Percent).toBeGreaterThan(0);
      expect(ResourceUsage.CpuStats.Percent).toBeLessThan(150);
    }
    expect(ResourceUsage.MemoryStats.Measured).toContain('RSS');
    expect(Math.max(ResourceUsage.MemoryStats.RSS, ResourceUsage.MemoryStats.Usage)).toBeGreaterThan(10_000);
  });
}
