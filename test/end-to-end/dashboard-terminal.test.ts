import { expect, test } from 'vitest';
import { coldCluster, shellTask } from '../support/cluster.ts';
import { dashboardOn } from '../support/dashboard.ts';
import { KEYS } from '../support/terminal.ts';

const WEB = `job "web" {
  group "app" {
    ${shellTask('t', 'exec sleep 600')}
  }
}`;

test('gives the terminal back when it is ended, suspended or crashes, and without one prints a snapshot', async () => {
  const cluster = coldCluster();
  await cluster.submit(WEB);
  const [{ ID }] = await cluster.running('web');
  expect(await cluster.ok('dashboard')).toMatch(
    new RegExp(`1 running.*\nCPU .* allocated\n\nNAME.*\nweb\\.app\\[0] +${ID.slice(0, 8)} +node1 +running .*\n$`),
  );

  expect(await cluster.ok('dashboard', 'nodes')).toMatch(/\nnode1 .*ready/);

  const endings = [
    (terminal) => terminal.type(KEYS.interrupt),
    (terminal) => terminal.kill('SIGTERM'),
    (terminal) => terminal.kill('SIGHUP'),
  ];
  await Promise.all(
    endings.map(async (end) => {
      const terminal = await dashboardOn(cluster);
      end(terminal);
      await terminal.exited;
      expect([terminal.isOnAlternateScreen, terminal.screen]).toEqual([false, '']);
      expect(terminal.raw.lastIndexOf('\x1b[?25h')).toBeGreaterThan(terminal.raw.lastIndexOf('\x1b[?25l'));
    }),
  );

  // A shell with job control, which waits for a line, in the terminal's ordinary mode, before it resumes the job.
  const under = ['/bin/bash', '-mc', '"$@"; echo "stopped"; read line; echo "read $line"; fg', '-'];
  const job = await dashboardOn(cluster, [], { under });
  job.type('\x1a');
  await job.shows('stopped');
  expect(job.isOnAlternateScreen).toBe(false);
  job.resize(100, 30);
  job.type('on\r');
  await job.shows(/^── allocations ─{73} 1\/1 live ──$/m);
  job.type('q');
  expect(await job.exited).toBe(0);
  expect(job.screen).toMatch(/^on\nread on$/m);

  const bug = "data:text/javascript,process.on('SIGUSR2',()=>{throw(Error('planted'))})";
  const crashing = await dashboardOn(cluster, [], { env: { NODE_OPTIONS: `--import=${bug}` } });
  await crashing.kill('SIGUSR2');
  expect([crashing.isOnAlternateScreen, crashing.screen]).toEqual([false, expect.stringContaining('planted')]);
});
