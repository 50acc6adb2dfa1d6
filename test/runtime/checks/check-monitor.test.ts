import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, onTestFinished, test, vi } from 'vitest';
import { SECOND } from '../../../src/base/time.ts';
import { CheckMonitor } from '../../../src/runtime/checks/check-monitor.ts';
import { FakeClock } from '../../support/fake-clock.ts';
import { listening } from '../../support/ports.ts';
import { jobOf, shell } from '../support/allocations.ts';
import { serviceWith } from '../support/probes.ts';

test('a check that fails on a task which has just restarted passes again as soon as that listens', async () => {
  const server = createServer((_, response) => response.end());
  const { port } = await listening(server);
  const group = { Services: [serviceWith({ Interval: 60 * SECOND })] };
  const [check] = jobOf([shell('true')], { group }).TaskGroups[0].Services[0].Checks;
  const [clock, onTurn] = [new FakeClock(), vi.fn()];
  const monitor = new CheckMonitor({ check, provider: 'nomad', host: '127.0.0.1', port }, undefined, { clock, onTurn });
  onTestFinished(() => monitor.stop());
  const becomes = (status: string) => expect.poll(() => monitor.state.Status).toBe(status);
  const pass = (seconds: number) => clock.step(clock.now() + seconds * SECOND);
  await becomes('passing');

  pass(59);
  await once(server.close(), 'close');
  monitor.expectStart();
  pass(1);
  await becomes('critical');

  await once(server.listen(port, '127.0.0.1'), 'listening');
  pass(1);
  await becomes('passing');
});
