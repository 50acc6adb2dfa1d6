import { expect, test } from 'vitest';
import { shellTask, useCluster } from '../support/cluster.ts';

const cluster = useCluster();

test('dynamic meta wakes a blocked job, hides static keys, and outlasts the agent', async () => {
  await cluster.ok('node', 'add', '-meta', 'rack=r1', 'edge');
  await cluster.submit(`job "picky" {
    constraint {
      attribute = "\${meta.disk}"
      value     = "ssd"
    }
    group "g" { ${shellTask('t', 'echo $DISK; exec sleep 600', 'env { DISK = "${meta.disk}" }')} }
  }`);
  await cluster.ok('node', 'meta', 'apply', '-node-id', 'edge', '-unset', 'rack,never', 'disk=ssd');
  expect(await cluster.running('picky')).toMatchObject([{ NodeName: 'edge' }]);
  await expect.poll(() => cluster.ok('alloc', 'logs', 'picky')).toContain('ssd');

  await cluster.crash();
  expect(JSON.parse(await cluster.ok('node', 'meta', 'read', '-json', '-node-id', 'edge'))).toEqual({
    Meta: { disk: 'ssd' },
    Dynamic: { disk: 'ssd', rack: null },
    Static: { rack: 'r1' },
  });
  await expect(cluster.api.put('/v1/client/metadata', { Meta: { 'a b': '1' } })).rejects.toThrow('cannot be a key');
});
