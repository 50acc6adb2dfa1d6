import { expect, test } from 'vitest';
import { coldCluster, shellTask } from '../support/cluster.ts';
import { inTerminal, KEYS } from '../support/terminal.ts';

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
  const terminal = inTerminal(['dashboard'], { ...cluster.options, env: { ...cluster.options.env, CI: 'true' } });
  await terminal.shows(/Nothing runs here yet[\s\S]*nomadish job init/);
  expect(terminal.isOnAlternateScreen).toBe(true);

  await Promise.all([cluster.submit(web(6)), cluster.submit(FAILING)]);
  await terminal.shows(/2 jobs · 6 running · 1 failing[\s\S]*NAME.*\n› zap\.g\[0] .* failed[\s\S]*Exit Code: 7/);
  expect(terminal.screen.split('\n')).toHaveLength(24);

  terminal.resize(120, 11);
  await terminal.shows('LAST EVENT');
  terminal.type(KEYS.pageDown + KEYS.down);
  await terminal.shows(/7\/7 live[\s\S]*› web\.app\[5]/);
  terminal.resize(80, 24);

  await cluster.crash();
  await terminal.shows(/Stale for \d+s, reconnecting[\s\S]*web\.app\[5]/);
  await cluster.ok('cluster', 'up');
  await cluster.ok('job', 'stop', '-detach', '-purge', 'zap');
  await terminal.shows(/1 job · 6 running\n/);

  terminal.type('q');
  expect(await terminal.exited).toBe(0);
  expect(terminal.isOnAlternateScreen).toBe(false);
  expect(terminal.screen).toMatch(/^Started the local cluster/);
});

test('gives the terminal back when it is ended, and without one prints a snapshot', async () => {
  const cluster = coldCluster();
  await cluster.submit(web(1));
  const [{ ID }] = await cluster.running('web');
  expect(await cluster.ok('dashboard')).toMatch(
    new RegExp(`1 running\nCPU .* allocated\n\nNAME.*\nweb\\.app\\[0] +${ID.slice(0, 8)} +node1 +running .*\n$`),
  );

  for (const end of [(terminal) => terminal.type(KEYS.interrupt), (terminal) => terminal.kill('SIGTERM')]) {
    const terminal = inTerminal(['dashboard'], cluster.options);
    await terminal.shows('web.app[0]');
    terminal.type('a');
    await terminal.shows('in all');
    end(terminal);
    await terminal.exited;
    expect([terminal.isOnAlternateScreen, terminal.screen]).toEqual([false, '']);
    expect(terminal.raw.lastIndexOf('\x1b[?25h')).toBeGreaterThan(terminal.raw.lastIndexOf('\x1b[?25l'));
  }
});
