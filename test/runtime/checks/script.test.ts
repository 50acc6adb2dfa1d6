import { renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { HOUR, MILLISECOND } from '../../../src/base/time.ts';
import { runBeside } from '../../../src/runtime/task/run-beside.ts';
import { systemClock } from '../../../src/system/clock.ts';
import { shell } from '../support/allocations.ts';
import { checkHistory, checkStatus, serviceRunning } from '../support/probes.ts';
import { AWAIT_TEST, testNode } from '../support/test-node.ts';

const IDLE = 'exec sleep 600';

test("a script's exit code decides, each change is an event, and flapping leaves the other events", async () => {
  const node = await testNode();
  const job = node.assign([shell(IDLE, { Services: [serviceRunning('cd "$1"; [ ! -e check ] || . ./check')] })]);
  const turn = async (script: string, status: string) => {
    writeFileSync(join(job.folder, 'next'), script);
    renameSync(join(job.folder, 'next'), join(job.folder, 'main/local/check'));
    await expect.poll(() => checkStatus(job)).toBe(status);
    return job.event('Health Changed');
  };
  await expect.poll(() => checkStatus(job)).toBe('passing');
  expect(job.eventTypes()).not.toContain('Health Changed');

  expect(await turn('echo disk; echo full; exit 1', 'warning')).toMatchObject({
    DisplayMessage: 'Check "alive" of service "web" went from passing to warning: sh exited with code 1: disk full',
    Details: { check: 'alive', service: 'web', from: 'passing', to: 'warning' },
  });
  await turn('seq 100000 >&2; exit 2', 'critical');
  const { Output } = checkHistory(job).at(-1);
  expect([Output.length, Output.slice(-7)]).toEqual(['sh exited with code 2: '.length + 3072, '100000\n']);
  for (const code of [0, 3, 0]) await turn(`exit ${code}`, code ? 'critical' : 'passing');
  expect(job.eventTypes()).toEqual(['Received', 'Task Setup', 'Started', ...Array(4).fill('Health Changed')]);
});

test("a group's script waits for its task, hides its token, and is not failed by a new agent", async () => {
  const node = await testNode();
  const first = shell(AWAIT_TEST, { Name: 'first', Lifecycle: { Hook: 'prestart' } });
  const Services = [serviceRunning('echo $NOMAD_TASK_NAME $TOKEN', { Interval: HOUR })];
  const TOKEN = `${Buffer.from('{"alg":"RS256","kid":"1"}').toString('base64url')}.claims.signature`;
  const job = node.assign([first, shell(IDLE, { Env: { TOKEN } })], { group: { Services } });
  const output = () => Object.values(node.runner.allocationChecks(job.current()))[0]?.Output;
  await expect.poll(output).toBe('task "main" is not running');
  job.proceed();
  await expect.poll(() => checkStatus(job)).toBe('passing');
  expect(output()).toBe('main [redacted]\n');

  node.close();
  const reported = job.reports().length;
  await node.open();
  await expect.poll(() => job.reports().length).toBeGreaterThan(reported);
  await expect.poll(output).toBe('main [redacted]\n');
  expect(checkHistory(job).map(({ Status }) => Status)).not.toContain('critical');
});

test('a command that its driver is too slow to start is given up in time, and killed when it comes', async () => {
  let start: (session: object) => void;
  const exec = () => new Promise((resolve) => (start = resolve));
  const ran = await runBeside(
    { exec, machine: { clock: systemClock } },
    ['x'],
    MILLISECOND,
    new AbortController().signal,
  );
  expect(ran).toEqual({ code: undefined, output: '' });
  await new Promise((kill) => start({ kill }));
});
