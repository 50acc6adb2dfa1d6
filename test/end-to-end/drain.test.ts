import { expect, test } from 'vitest';
import { coldCluster, shellTask } from '../support/cluster.ts';
import { inTerminal, KEYS } from '../support/terminal.ts';

const WEB = `job "web" {
  group "app" {
    count = 2
    update { min_healthy_time = "10ms" }
    migrate { min_healthy_time = "10ms" }
    ${shellTask('t', 'exec sleep 600')}
  }
}`;

/** One node that runs both copies of `web`. */
async function busyCluster() {
  const cluster = coldCluster();
  await cluster.ok('job', 'run', cluster.file(WEB));
  const nodeNamed = async (name) => (await cluster.api.get('/v1/nodes')).find(({ Name }) => Name === name);
  const placesOfWeb = async () => (await cluster.running('web', 2)).map(({ NodeName }) => NodeName);
  return { cluster, nodeNamed, placesOfWeb };
}

const UNTOUCHED = { Drain: false, SchedulingEligibility: 'eligible', LastDrain: null };
const UNDO = /Undo it with: nomadish node drain -disable node1\n$/;

test('nothing changes without a yes', async () => {
  const { cluster, nodeNamed } = await busyCluster();
  const shown = await cluster.ok('node', 'drain');
  expect(shown).toMatch(/web\.app\[0] .*nowhere to go\n.*web\.app\[1][\s\S]*nomadish node add/);
  expect(shown).toMatch(/Drain it with: nomadish node drain -enable node1\n$/);

  const named = await cluster.cli('node', 'drain', '-force', 'node1');
  expect(named).toMatchObject({ code: 1, stdout: expect.stringContaining('node drain -enable -force node1') });

  const byPrefix = await cluster.cli('node', 'drain', '-enable', (await nodeNamed('node1')).ID.slice(0, 5));
  expect(byPrefix).toMatchObject({ code: 1, stderr: expect.stringContaining('Add -yes') });

  const terminal = inTerminal(['node', 'drain'], cluster.options);
  await terminal.answer('Add a node now?', 'n');
  await terminal.answer(/Drain node1 \(\w+\) of the local cluster\?/, '');
  expect(await terminal.exited).toBe(1);
  expect(await cluster.api.get('/v1/nodes')).toMatchObject([UNTOUCHED]);
});

test('Ctrl-C at a question asks no more, and a no after a node was added does not deny the node', async () => {
  const { cluster } = await busyCluster();
  const interrupted = inTerminal(['node', 'drain'], cluster.options);
  await interrupted.answer('Add a node now?', '\x03');
  expect(await interrupted.exited).toBe(1);
  expect(interrupted.text).toMatch(/Add a node now\?.*\n+Error: Nothing was changed\.\n$/);

  const declined = inTerminal(['node', 'drain'], cluster.options);
  await declined.answer('Add a node now?', 'y');
  await declined.answer('Drain node1', 'n');
  expect(await declined.exited).toBe(1);
  expect(declined.text).toMatch(/Added node2.*was not drained\.\n$/s);
});

test('on one node it offers another, moves the work there, and can be undone', async () => {
  const { cluster, nodeNamed, placesOfWeb } = await busyCluster();
  const terminal = inTerminal(['node', 'drain'], cluster.options);
  await terminal.answer('Add a node now?', 'y');
  await terminal.answer(/moves to node2[\s\S]*Drain node1/, 'y');
  expect(await terminal.exited).toBe(0);
  expect(terminal.text).toMatch(/web\.app\[0] is complete[\s\S]*All allocations on node node1 .* have stopped\n/);
  expect(terminal.text).toMatch(UNDO);
  expect(await placesOfWeb()).toEqual(['node2', 'node2']);

  await cluster.ok('node', 'drain', '-disable', 'node1');
  expect(await nodeNamed('node1')).toMatchObject({ Drain: false, SchedulingEligibility: 'eligible' });
});

test('among several it asks which, and the undo keeps a node ineligible if it was', async () => {
  const { cluster, nodeNamed } = await busyCluster();
  await cluster.ok('node', 'add');
  await cluster.ok('node', 'eligibility', '-disable', 'node2');
  const terminal = inTerminal(['node', 'drain', '-m', 'new disk', '-meta', 'by=ops'], cluster.options);
  await terminal.answer(/node1 .* web\.app\[0], web\.app\[1]\n2 +node2 .* ineligible +nothing[\s\S]*Which node\?/, '9');
  await terminal.answer('Give its number or name', '2');
  await terminal.answer('Drain node2', 'y');
  expect(await terminal.exited).toBe(0);
  expect(terminal.text).toMatch(/Undo it with: nomadish node drain -disable -keep-ineligible node2\n$/);
  expect((await nodeNamed('node2')).LastDrain.Meta).toEqual({ message: 'new disk', by: 'ops' });
  expect(await nodeNamed('node1')).toMatchObject(UNTOUCHED);
});

test('an interrupted drain goes on, and its watcher learns when it is cancelled', async () => {
  const { cluster, nodeNamed } = await busyCluster();
  const terminal = inTerminal(['node', 'drain', '-enable', 'node1'], cluster.options);
  await terminal.wrote(/nowhere to go[\s\S]*is complete/);
  terminal.type(KEYS.interrupt);
  expect(await terminal.exited).toBe(130);
  expect(terminal.text).toMatch(UNDO);
  expect((await nodeNamed('node1')).Drain).toBe(true);

  const monitor = inTerminal(['node', 'drain', '-monitor', 'node1'], cluster.options);
  await monitor.wrote('Watching');
  await cluster.ok('node', 'drain', '-disable', 'node1');
  expect(await monitor.exited).toBe(1);
  expect(monitor.text).toMatch(/was cancelled\n$/);
});
