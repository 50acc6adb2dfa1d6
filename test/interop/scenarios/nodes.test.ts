import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { useCluster } from '../../support/cluster.ts';
import { sleeper } from '../support/jobs.ts';

const cluster = useCluster({ nodes: 2 });
const nodeOf = (id: string) => cluster.api.get(`/v1/node/${id}`);

const VOLUME = `type = "host"
name = "data"
plugin_id = "mkdir"
capability {
  access_mode     = "single-node-writer"
  attachment_mode = "file-system"
}`;

test('a drain moves an allocation to the other node, and is undone', async () => {
  await cluster.ok('job', 'run', cluster.file(sleeper('mover')));
  const [{ NodeID }] = await cluster.running('mover');
  await cluster.ok('node', 'drain', '-enable', '-yes', '-m', 'repair', NodeID);
  const [moved] = await cluster.running('mover');
  expect(moved.NodeID).not.toBe(NodeID);
  const drained = {
    SchedulingEligibility: 'ineligible',
    LastDrain: { Status: 'complete', Meta: { message: 'repair' } },
  };
  await expect.poll(() => nodeOf(NodeID)).toMatchObject(drained);

  await cluster.ok('node', 'eligibility', '-enable', NodeID);
  expect(await nodeOf(NodeID)).toMatchObject({ SchedulingEligibility: 'eligible' });
});

test("a node's meta is changed, and a pool is made", async () => {
  const [{ ID }] = await cluster.api.get('/v1/nodes');
  await cluster.ok('node', 'meta', 'apply', '-node-id', ID, 'rack=r1');
  expect(JSON.parse(await cluster.ok('node', 'meta', 'read', '-json', '-node-id', ID)).Dynamic).toEqual({ rack: 'r1' });
  await cluster.ok('node', 'pool', 'apply', cluster.file('node_pool "gpu" {}', 'gpu.hcl'));
  expect(await cluster.ok('node', 'pool', 'list')).toContain('gpu');
  await cluster.ok('node', 'pool', 'delete', 'gpu');
});

test('a host volume draws its job to its node, and is deleted only once that has stopped', async () => {
  await cluster.ok('volume', 'create', cluster.file(VOLUME, 'data.hcl'));
  const [{ ID, NodeID }] = await cluster.api.get('/v1/volumes', { type: 'host' });
  const { HostPath } = JSON.parse(await cluster.ok('volume', 'status', '-type', 'host', '-json', ID));
  expect(existsSync(HostPath)).toBe(true);

  await cluster.submit(sleeper('keeper', { group: 'volume "data" {\n type = "host"\n source = "data"\n}' }));
  expect(await cluster.running('keeper')).toMatchObject([{ NodeID }]);
  expect((await cluster.cli('volume', 'delete', '-type', 'host', ID)).code).toBe(1);

  await cluster.ok('job', 'stop', '-detach', 'keeper');
  await expect.poll(() => cluster.allocations('keeper')).toMatchObject([{ ClientStatus: 'complete' }]);
  await cluster.ok('volume', 'delete', '-type', 'host', ID);
  expect(existsSync(HostPath)).toBe(false);
});
