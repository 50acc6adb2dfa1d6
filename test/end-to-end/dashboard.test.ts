import { expect, test } from 'vitest';
import { coldCluster, shellTask } from '../support/cluster.ts';
import { dashboardOn } from '../support/dashboard.ts';
import { KEYS } from '../support/terminal.ts';

const web = (count) => `job "web" {
  group "app" {
    count = ${count}
    ${shellTask('t', 'exec sleep 600')}
  }
}`;

const FAILING = `job "zap" {
  type = "batch"
  group "g" {
    restart { attempts = 0 }
    reschedule { attempts = 0 }
    ${shellTask('t', 'exit 7')}
  }
}`;

test('follows the cluster from empty, through a failure, a resize and a lost agent', async () => {
  const cluster = coldCluster();
  const terminal = await dashboardOn(cluster, [], { env: { CI: 'true', NO_COLOR: '1' } });
  await terminal.shows(/Nothing runs here yet[\s\S]*nomadish job init/);
  expect(terminal.isOnAlternateScreen).toBe(true);

  await Promise.all([cluster.submit(web(6)), cluster.submit(FAILING)]);
  await terminal.shows(/2 jobs · 6 running · 1 failing[\s\S]*NAME.*\n› zap\.g\[0] .* failed[\s\S]*Exit Code: 7/);
  expect(terminal.screen.split('\n')).toHaveLength(24);

  await terminal.shows(/web\.app\[5] .* [▁-█] +\d+ +[▁-█]+ +[\d.]+M$/m);

  terminal.resize(130, 11);
  await terminal.shows('LAST EVENT');
  terminal.type(KEYS.pageDown + KEYS.pageDown);
  await terminal.shows(/7\/7 live[\s\S]*^! zap[\s\S]*› web\.app\[5]/m);
  terminal.resize(80, 24);
  terminal.type(`:jobs\r:alloc\r/\x1b[200~app[4]\n\x1b[201~\r`);
  await terminal.shows(/\/app\[4] · 1\/1 live ──\n.*MEMORY\n› web\.app\[4].*\n\n/);
  terminal.type(KEYS.escape);
  expect(terminal.raw.split('\x1b[?1049h')[1]).not.toMatch(/\[[\d;]*[mJ]/);

  await cluster.crash();
  await terminal.shows(/Stale for \d+s, reconnecting[\s\S]*web\.app\[5]/);
  await cluster.ok('cluster', 'up');
  await cluster.ok('job', 'stop', '-detach', '-purge', 'zap');
  await terminal.shows(/1 job · 6 running(?! · 1 failing)/);

  terminal.type('q');
  expect(await terminal.exited).toBe(0);
  expect(terminal.isOnAlternateScreen).toBe(false);
  expect(terminal.screen).toMatch(/^Started the local cluster/);
});

test('gives the terminal back when it is ended, suspended or crashes, and without one prints a snapshot', async () => {
  const cluster = coldCluster();
  await cluster.submit(web(1));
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
