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
