import { expect, test } from 'vitest';
import { shellTask, useCluster } from '../support/cluster.ts';
import { inTerminal, KEYS } from '../support/terminal.ts';

const cluster = useCluster({ nodes: 2 });
const [CTRL_D, CTRL_K] = ['\x04', '\x0b'];

const service = (name: string, { release = 1, ofGroup = '' } = {}) => `job "${name}" {
  group "app" {
    ${ofGroup}
    migrate { min_healthy_time = "1ms" }
    ${shellTask('t', "trap 'echo hup' HUP; echo up; while :; do sleep 600 & wait; done", `kill_signal = "SIGKILL"\nenv { RELEASE = ${release} }`)}
  }
}`;

/** Opens a view, with only the rows that match. */
async function dashboard(view: string, filter: string, ...flags: string[]) {
  const terminal = inTerminal(['dashboard', ...flags, view], { ...cluster.options, columns: 120, rows: 30 });
  await terminal.shows(/\n› /);
  if (filter) terminal.type(`/${filter}${KEYS.enter}`);
  await terminal.shows(new RegExp(`${filter && `/${filter} ·`}.*\n.*\n› `));
  const agree = async (keys: string, question: RegExp | string, outcome: RegExp | string) => {
    terminal.type(keys);
    await terminal.shows(question);
    terminal.type('y');
    await terminal.shows(outcome);
  };
  return { terminal, agree };
}

test('an allocation is signalled, restarted and stopped, though another row takes its place meanwhile', async () => {
  await cluster.submit(service('moss'));
  const [{ ID }] = await cluster.running('moss');
  const logs = () => cluster.ok('alloc', 'logs', ID);
  const { terminal, agree } = await dashboard('allocations', 'moss');
  await terminal.shows('Ctrl+K signal');
  await agree(CTRL_K + KEYS.enter, /Send SIGHUP to moss\.app\[0] .* on the local cluster\?/, 'Sent SIGHUP');
  await agree('r', 'Restart moss.app[0]', 'Restarted moss.app[0]');
  await expect.poll(logs).toBe('up\nhup\nup\n');

  terminal.type(CTRL_D);
  await terminal.shows(`Stop moss.app[0] (${ID.slice(0, 8)})`);
  await cluster.submit(service('a-moss'));
  await terminal.shows(/a-moss\.app\[0].*\n. moss\.app\[0]/);
  terminal.type('y');
  await terminal.shows('Told moss.app[0]');
  expect((await cluster.api.get(`/v1/allocation/${ID}`)).DesiredStatus).toBe('stop');
  expect(await cluster.allocations('a-moss')).toMatchObject([{ DesiredStatus: 'run' }]);
});

test('a shell has the terminal and its size, and the dashboard comes back however the shell ends', async () => {
  await cluster.submit(service('fern'));
  await cluster.running('fern');
  const { terminal } = await dashboard('allocations', 'fern');
  const enter = async () => {
    await terminal.shows('s shell');
    terminal.type('s');
    await expect.poll(() => terminal.isOnAlternateScreen).toBe(false);
  };
  await enter();
  terminal.type('echo in $NOMAD_JOB_NAME; stty size\r');
  await terminal.shows(/Shell in task "t" of fern.*in fern\n30 120/s);
  terminal.resize(110, 20);
  terminal.type('until [ "$(stty size)" = "20 110" ]; do sleep 0.05; done; exit 3\r');
  await terminal.shows(/› fern\.app\[0].*ended with exit code 3/s);
  expect([terminal.isOnAlternateScreen, terminal.screen.split('\n').length]).toEqual([true, 20]);

  await enter();
  terminal.type('\r~.');
  await terminal.shows(/› fern\.app\[0].*Hung up on the shell/s);
  terminal.type('q');
  expect([await terminal.exited, terminal.isOnAlternateScreen]).toEqual([0, false]);
});

test('a shell that is refused says why, and -readonly has none', async () => {
  await cluster.submit(service('reed'));
  await cluster.running('reed');
  await cluster.ok('acl', 'policy', 'apply', 'look', cluster.file('namespace "default" { policy = "read" }'));
  const { SecretID } = await cluster.api.put('/v1/acl/token', { Type: 'client', Policies: ['look'] });
  const { terminal } = await dashboard('allocations', 'reed', '-token', SecretID);
  terminal.type('s');
  await terminal.shows(/› reed\.app\[0].*Cannot open a shell in task "t".*Permission denied/s);

  const { terminal: readOnly } = await dashboard('allocations', 'reed', '-readonly');
  readOnly.type(`sr${CTRL_D}${CTRL_K}?`);
  await readOnly.shows(/help.*logs/s);
  expect(readOnly.text).not.toMatch(/shell|signal|Restart |Stop /i);
});

test('a job is promoted, reverted after its diff, failed, scaled, restarted and stopped', async () => {
  const ofGroup = 'update {\ncanary = 1\nmin_healthy_time = "1ms"\n}';
  await cluster.ok('job', 'run', cluster.file(service('oak', { ofGroup })));
  await cluster.submit(service('oak', { ofGroup, release: 2 }));
  const deployment = () => cluster.api.get('/v1/job/oak/deployment');
  const { terminal, agree } = await dashboard('jobs', 'oak');
  await expect.poll(deployment).toMatchObject({ JobVersion: 1, TaskGroups: { app: { HealthyAllocs: 1 } } });
  await terminal.shows('p promote');
  await agree('p', /Promote deployment .* of job "oak" \(version 1\)/, 'Promoted deployment');
  await expect.poll(deployment).toMatchObject({ Status: 'successful' });

  await agree('v', /Revert job "oak" to version 0.*RELEASE.*"2" => "1"/s, 'Reverted job "oak"');
  await terminal.shows('p promote');
  await agree('f', /Fail deployment .*\(version 2\)/, 'The job was not reverted');
  expect(await deployment()).toMatchObject({ JobVersion: 2, Status: 'failed' });
  await agree('r', /Restart job "oak"/, /Restarted \d allocations? of job "oak"/);

  terminal.type('x');
  await terminal.shows('from 1 to:');
  await agree(`0${KEYS.enter}`, 'from 1 to 0 on the local cluster?', 'Scaled group "app"');
  await agree(CTRL_D, 'Stop job "oak"', 'Stopped job "oak".');
  expect(await cluster.api.get('/v1/job/oak')).toMatchObject({ Stop: true, TaskGroups: [{ Count: 0 }] });
});

test('a node is drained after its dry run, made eligible again, and has a drain cancelled', async () => {
  const onNode2 = 'constraint {\nattribute = "${node.unique.name}"\nvalue = "node2"\n}';
  await cluster.submit(service('pine', { ofGroup: onNode2 }));
  const [{ NodeID }] = await cluster.running('pine');
  const node = () => cluster.api.get(`/v1/node/${NodeID}`);
  const { terminal, agree } = await dashboard('nodes', 'node2');
  await agree('r', /Drain node node2 .*pine\.app\[0] +stops, with nowhere to go/s, 'Drained node node2');
  await terminal.shows('c make eligible');
  await agree('c', /Make node node2 .* eligible/, /Made node node2/);
  expect(await node()).toMatchObject({ SchedulingEligibility: 'eligible', LastDrain: { Status: 'complete' } });

  // Batch work holds a drain open.
  await cluster.submit(
    `job "slow" {\ntype = "batch"\ngroup "g" {\n${onNode2}\n${shellTask('t', 'exec sleep 600')}}\n}`,
  );
  await cluster.running('slow');
  await agree('r', 'Drain node node2', 'r cancel drain');
  await agree('r', 'Cancel the drain of node node2', 'Cancelled the drain');
  expect(await node()).toMatchObject({ SchedulingEligibility: 'eligible', LastDrain: { Status: 'canceled' } });
});
