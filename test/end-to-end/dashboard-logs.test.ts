import { expect, test } from 'vitest';
import { LogPage } from '../../src/dashboard/logs/log-page.ts';
import { shellTask, template, useCluster } from '../support/cluster.ts';
import { dashboardOn, dashboardOver } from '../support/dashboard.ts';
import { KEYS } from '../support/terminal.ts';

const cluster = useCluster();
const job = (id: string, group: string) => `job "${id}" {\n group "app" {\n ${group}\n }\n}`;

test('logs are followed, paused, searched and narrowed on a terminal that they cannot take over', async () => {
  const hostile = String.raw`printf '\033[?1049l\033[2J\033]0;title\007calm\t日本\n'`;
  const wait = cluster.untilFile('more');
  const script = `seq 100 | sed 's/^/line /'; ${hostile}; ${wait}; echo later; echo oops >&2; exec sleep 600`;
  await cluster.submit(job('web', shellTask('server', script)));
  await cluster.running('web');
  const terminal = await dashboardOn(cluster);
  await terminal.shows('web.app[0]');
  terminal.type('l');
  await terminal.shows(/logs of web\.app\[0\] .* following[\s\S]*line 100\n {2}calm {4}日本\n/);
  expect(terminal.isOnAlternateScreen).toBe(true);
  expect(terminal.raw).not.toContain(']0;title');

  terminal.type(KEYS.up);
  await terminal.shows('paused, 1 below');
  cluster.file('', 'more');
  await terminal.shows('paused, 3 below');
  expect(terminal.screen).not.toContain('later');
  terminal.type(`/LINE 2${KEYS.enter}N`);
  await terminal.shows(/\/LINE 2 10\/11[\s\S]*> line 28\n/);
  terminal.type('G');
  await terminal.shows(/following[\s\S]* {2}later\n/);
  terminal.type('o');
  await terminal.shows(/stderr · following ──\n! oops\n\n/);
  terminal.type('q');
  expect(await terminal.exited).toBe(0);
});

test("a job's page has all of its allocations, and says what holds up a task", async () => {
  const waits = shellTask('waits', 'true', template('{{ with nomadVar "nomad/jobs/pair" }}{{ .key }}{{ end }}'));
  await cluster.submit(job('pair', `count = 2\n${shellTask('talks', 'echo hello; exec sleep 600')}${waits}`));
  const { session, shows } = await dashboardOver(cluster.api);
  session.open(new LogPage(session, { job: { ID: 'pair', Namespace: 'default' } }));
  for (const index of [0, 1]) await shows(new RegExp(String.raw`app\[${index}\] talks \w{8} \| hello`));
  await shows(/app\[0\] waits \w{8} has not started yet: Missing: variable "nomad\/jobs\/pair"/);

  session.open(new LogPage(session, { deployment: { JobID: 'pair', Namespace: 'default', JobVersion: 7 } }));
  await shows(/logs of pair v7[\s\S]*No task has started[\s\S]*nomadish job explain pair/);
});

test('a page that falls far behind skips to the end, and says so', async () => {
  const wait = cluster.untilFile('flood');
  await cluster.submit(job('loud', shellTask('t', `echo ready; ${wait}; seq 2000000; echo last; exec sleep 600`)));
  const { session, shows } = await dashboardOver(cluster.api);
  session.open(new LogPage(session, { job: { ID: 'loud', Namespace: 'default' } }));
  await shows('ready');
  cluster.file('', 'flood');
  await shows(/with gaps · following[\s\S]*\| 2000000\n.*\| last\n/);
});
