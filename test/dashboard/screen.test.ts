import { expect, onTestFinished, test } from 'vitest';
import { listenOnPort } from '../../src/agent/listeners/listeners.ts';
import { UserError } from '../../src/base/errors.ts';
import { Api } from '../../src/client/api/api.ts';
import { remoteEndpoint } from '../../src/client/api/endpoint.ts';
import { findView } from '../../src/dashboard/find-view.ts';
import { TextPage } from '../../src/dashboard/pages/text-page.ts';
import { snapshotOf } from '../../src/dashboard/snapshot.ts';
import { socketGate } from '../../src/http/gate.ts';
import { apiHandler } from '../../src/http/handler.ts';
import { allRoutes } from '../../src/http/routes.ts';
import { widthOf } from '../../src/render/text/layout.ts';
import { dashboardOver, subject } from '../support/dashboard.ts';
import { serverRig } from '../support/server-rig.ts';
import { KEYS } from '../support/terminal.ts';

/** `web` on the real server and routes. Each allocation uses 10 MHz for each of its index. */
async function clusterOf(count: number) {
  const rig = await serverRig({ node1: { cpuMhz: 10_000, memoryMb: 10_240 } });
  const measured = new Set<string>();
  rig.access = () => ({
    async allocationUsage({ Name }) {
      measured.add(Name);
      const TotalTicks = 10 * Number(/\d+/.exec(Name));
      return { ResourceUsage: { CpuStats: { TotalTicks }, MemoryStats: { RSS: 64 * 2 ** 20 } } };
    },
  });
  const routes = allRoutes({ name: 'test', datacenter: 'dc1', address: () => ({ host: '127.0.0.1', port: 4646 }) }, {});
  const { port, close } = await listenOnPort('127.0.0.1', [0], apiHandler(rig.server, routes)(socketGate));
  onTestFinished(close);
  await rig.run('web', { count, memoryMb: 128 });
  const api = new Api(remoteEndpoint(`http://127.0.0.1:${port}`, undefined, {}));
  const restart = (name: string, DisplayMessage = 'Task restarting in 5s') => {
    const allocation = rig.state.allocations.find({}).find(({ Name }) => Name === name);
    const main = { State: 'pending', Restarts: 1, Events: [{ Type: 'Restarting', Time: 1, DisplayMessage }] };
    const whole = rig.allocations(allocation.JobID).find(({ ID }) => ID === allocation.ID);
    return rig.nodes.get('node1').report(whole, 'pending', { TaskStates: { main } });
  };
  return { rig, api, measured, restart, open: (setting = {}) => dashboardOver(api, { clock: rig.clock, ...setting }) };
}

const namesOn = (screen: string) => screen.match(/(?<=^..)\w+\.app\[\d+]/gm);

test('at 80x24 it shows capacity and use, and measures only the rows in view, unless it sorts by use', async () => {
  const { open, measured } = await clusterOf(40);
  const view = await open();
  await view.shows(/^ {2}web\.app\[13] .*running .* █ +130 +▅ +64M$/m);
  expect(view.screen()).toMatch(/^CPU ███░░░░░ 40% 4\.0\/10\.0 GHz {3}MEM ████░░░░ 50% 5\.0\/10\.0 GiB allocated$/m);
  expect(view.screen()).toMatch(/ r restart\nCtrl\+K signal {2}Ctrl\+D stop {2}\/ filter .* : view .* \? help$/);
  expect([...measured].sort()).toEqual(namesOn(view.screen()).sort());
  await view.type('C');
  await view.shows(/CPU MHz↓.*\n› web\.app\[39]/);
  await view.type('C');
  await view.shows(/CPU MHz↑.*\n› web\.app\[0]/);
});

test('a failure goes to the top and is marked, and a selection that was moved stays with its row', async () => {
  const { open, restart } = await clusterOf(3);
  const view = await open();
  await restart('web.app[2]');
  await view.shows(/1 failing.*› web\.app\[2]/s);
  await view.type('j');
  await restart('web.app[1]');
  await view.shows(/3\/3 live.*! web\.app\[1].*! web\.app\[2].*› web\.app\[0]/s);
});

test('it filters by words and by an expression, and says what is wrong with one', async () => {
  const { open, rig } = await clusterOf(2);
  await rig.run('db');
  const view = await open();
  await view.type('/WEB ![1]');
  expect(namesOn(view.screen())).toEqual(['web.app[0]']);
  await view.type(`\x15JobId == "db"${KEYS.enter}`);
  expect(view.screen()).toMatch(/Did you mean "JobID"\?\n\/JobId == "db"$/);
  await view.type('\x15JobID == "web" and Nope == 1');
  expect(view.screen()).toContain('no field "Nope"');
  await view.type(`\x15JobID == "db"${KEYS.enter}`);
  expect(namesOn(view.screen())).toEqual(['db.app[0]']);
  await view.type(`/\x15nothing${KEYS.enter}`);
  expect(view.screen()).toContain('Nothing matches');
  await view.type(KEYS.escape);
  expect(namesOn(view.screen())).toHaveLength(3);
});

test('the prompt completes views, and names the one that was meant', async () => {
  const view = await (await clusterOf(1)).open();
  await view.type(':de');
  expect(view.screen()).toMatch(/\n:deployments$/);
  await view.type(`${KEYS.enter}:jbos${KEYS.enter}`);
  expect(view.screen()).toMatch(/── deployments ─.*There is no view "jbos"\. Did you mean "jobs"\?/s);
});

test('it switches namespaces, and counts what the others have allocated', async () => {
  const { open, api, rig } = await clusterOf(1);
  await api.put('/v1/namespace', { Name: 'team' });
  await rig.run('db', { cpuMhz: 900, job: { Namespace: 'team' } });
  const view = await open();
  await view.shows(/namespace default.*\n.* 1 running.*\n.*10% 1\.0\/10\.0 GHz/);
  await view.type(`:ns te${KEYS.enter}`);
  await view.shows(/namespace team.*\n.*\n.*10% 1\.0\/10\.0 GHz[\s\S]*› db\.app/);
  await view.type('0');
  await view.shows(/all namespaces.*db\.app\[0] +team .*web\.app\[0] +default/s);
  await view.type(`:ns nowhere${KEYS.enter}`);
  await view.shows(/all namespaces.*Error: .*"nowhere"/s);
});

test('the help lists the keys that work, and neither it nor the input has a changing one when read-only', async () => {
  const { open } = await clusterOf(1);
  for (const isReadOnly of [false, true]) {
    const view = await open({ isReadOnly });
    await view.type('?');
    expect(view.screen()).toMatch(/allocations › help.* l +logs.* C +by CPU/s);
    expect(view.screen()).toMatch(/help ─+\n.*:namespaces/s);
    expect(/Ctrl\+D +stop/.test(view.screen())).toBe(!isReadOnly);
    await view.type(`${KEYS.escape}\x04`);
    if (isReadOnly) expect(view.session.bindings().filter(({ changes }) => changes)).toEqual([]);
    else await view.shows('y yes');
  }
});

test('a paste is never taken for keys, and only y agrees to a question', async () => {
  const view = await (await clusterOf(1)).open();
  const details = Array.from({ length: 50 }, (_, at) => `detail ${at}`).join('\n');
  const answers = [
    view.session.confirm({ question: 'First?', details }),
    view.session.confirm({ question: 'Second?' }),
  ];
  view.screen();
  await view.type(`\x1b[200~y\x1b[201~${KEYS.enter}G`);
  expect(view.screen()).toMatch(/│ First\? +│.*detail 49/s);
  await view.type('ny');
  expect(await Promise.all(answers)).toEqual([false, true]);
});

test('a text is searched and refreshed, and a failure to load it takes its place', async () => {
  const view = await (await clusterOf(1)).open();
  let loads = 0;
  const load = () => {
    if (loads++ > 0) throw new UserError('It is gone.', { code: 'not-found' });
    return Array.from({ length: 99 }, (_, at) => (at % 40 === 39 ? `a (needle) at ${at}` : 'hay')).join('\n');
  };
  view.session.open(new TextPage(view.session, { title: 'text', load }));
  await view.shows('lines 1-19 of 99');
  await view.type(`/(Needle${KEYS.enter}`);
  expect(view.screen()).toMatch(/1\/2 ·.* at 39/s);
  await view.type('n');
  expect(view.screen()).toMatch(/2\/2 ·.* at 79/s);
  await view.type('\x12');
  await view.shows('Error: It is gone.');
});

test('at every size, wide names and hostile events fill the screen exactly, with or without a dialog', async () => {
  const { open, rig, restart } = await clusterOf(30);
  const name = '数据库'.repeat(9);
  await rig.run(name);
  await restart(`${name}.app[0]`, `\x1b]0;title\x07\n# $& ${'long '.repeat(50)}`);
  const view = await open();
  await view.shows(/STATUS +HEALTH +RST +AGE +CPU MHz +MEMORY\n› 数据.*….*\[0] .* restarting .*]0;title +# \$& long/s);
  for (const withDialog of [false, true]) {
    if (withDialog) void view.session.confirm({ question: name.repeat(9), details: 'line\n'.repeat(99) });
    view.session.say(withDialog ? 'word '.repeat(99) : '');
    for (const [columns, rows] of [
      [40, 10],
      [61, 15],
      [80, 24],
      [81, 25],
      [200, 50],
    ]) {
      Object.assign(view.size, { columns, rows });
      const lines = view.screen().split('\n');
      expect([Math.max(...lines.map(widthOf)), lines.length]).toEqual([columns, rows]);
    }
  }
  Object.assign(view.size, { columns: 30, rows: 8 });
  expect(view.screen()).toContain('too small');
  await view.type('y');
  expect(view.session.questions).toHaveLength(1);
});

test('the events view opens on what the cluster remembers, as its snapshot does', async () => {
  const { open, api } = await clusterOf(1);
  const past = /Allocation .* web\.app\[0] \w{8} +running.*Job .* web +pending +Version 0/s;
  await (await open({ view: findView('events') })).shows(past);
  expect(await snapshotOf({ api, subject, view: findView('events') })).toMatch(past);
});
