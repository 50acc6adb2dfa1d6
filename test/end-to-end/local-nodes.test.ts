import { describe, expect, test } from 'vitest';
import { coldCluster, shellTask, useCluster } from '../support/cluster.ts';
import { listening } from '../support/ports.ts';

test('nodes are added as asked, kept across a restart, and removed with their work moved', async () => {
  const cluster = coldCluster();
  await cluster.submit(`job "web" {\n group "g" {${shellTask('t', 'exec sleep 600')}}\n}`);
  await cluster.running('web');
  await cluster.ok(...'node add -datacenter east -class big -meta rack=r2 -memory 256 edge'.split(' '));
  await cluster.crash();
  await cluster.ok('cluster', 'up');
  const [edge] = await cluster.api.get('/v1/nodes', { filter: 'Meta.rack == r2', resources: true });
  expect(edge).toMatchObject({
    Name: 'edge',
    Datacenter: 'east',
    NodeClass: 'big',
    NodeResources: { Memory: { MemoryMB: 256 } },
  });

  expect(await cluster.cli('node', 'add', 'edge')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('already a node'),
  });
  expect(await cluster.cli('node', 'remove', 'node1')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('1 allocation'),
  });
  await cluster.ok('node', 'remove', '-yes', 'node1');
  expect(await cluster.running('web')).toMatchObject([{ NodeName: 'edge' }]);
  expect(await cluster.cli('node', 'remove', '-yes', 'edge')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('only node'),
  });
});

describe('a new node', () => {
  const cluster = useCluster();

  test('is refused a name, datacenter or pool that would mean something else', async () => {
    expect(await cluster.ok('node', 'add', 'big one')).toContain("nomadish node remove 'big one'");
    const { length } = await cluster.api.get('/v1/nodes');
    const misleading = [
      { Name: '-x' },
      { Name: 'a\nb' },
      { Datacenter: 'dc*' },
      { NodePool: 'all' },
      { NodePool: 'a b' },
    ];
    for (const choices of misleading)
      await expect(cluster.api.put('/v1/nomadish/nodes', choices)).rejects.toMatchObject({ code: 'invalid' });
    expect(await cluster.api.get('/v1/nodes')).toHaveLength(length);
  });

  test('never takes its name from standard input', async () => {
    expect((await cluster.cliWith({ input: 'y\n' }, 'node', 'add')).stdout).toMatch(/^Node node\d /);
  });

  test('is added through NOMAD_ADDR only if that is the local cluster', async () => {
    const local = JSON.parse(await cluster.ok('cluster', 'env', '-json'));
    const addWith = (env) => cluster.cliWith({ env }, 'node', 'add');
    const other = await addWith({ NOMAD_ADDR: (await listening()).url });
    expect(other).toMatchObject({ code: 1, stderr: expect.stringContaining('local cluster only') });
    expect(await addWith(local)).toMatchObject({ code: 0, stdout: expect.stringMatching(/^Node node\d /) });
  });

  test('is listed by name among the others', async () => {
    const names = (await cluster.ok('cluster', 'up', '-nodes', '7')).match(/node\d/g);
    expect(names.length).toBeGreaterThan(5);
    expect(names).toEqual(names.toSorted());
  });
});
