import { mkdirSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { coldCluster, shellTask, useCluster } from '../support/cluster.ts';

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
  const meta = JSON.parse(await cluster.ok('node', 'meta', 'read', '-json', '-node-id', 'edge'));
  expect(meta.Dynamic).not.toHaveProperty('never');
  expect(meta.Meta).not.toHaveProperty('rack');
  expect(meta).toMatchObject({
    Meta: { disk: 'ssd' },
    Dynamic: { disk: 'ssd', rack: null },
    Static: { rack: 'r1', 'connect.log_level': 'info' },
  });
  await expect(cluster.api.put('/v1/client/metadata', { Meta: { 'a b': '1' } })).rejects.toThrow('cannot be a key');
});

test.runIf(process.platform === 'linux')('a task is pinned to its core, and told of its memory_max', async () => {
  await cluster.ok('operator', 'scheduler', 'set-config', '-memory-oversubscription=true');
  await cluster.ok('operator', 'scheduler', 'set-config', '-preempt-system-scheduler=false');
  expect(await cluster.ok('operator', 'scheduler', 'get-config')).toMatch(
    /Memory Oversubscription += true.*Preemption System Scheduler += false/s,
  );
  const script = 'echo $NOMAD_MEMORY_MAX_LIMIT $NOMAD_CPU_CORES $(grep Cpus_allowed_list /proc/self/status)';
  const task = shellTask('t', script).replace(/cpu += 10/, 'cores = 1\nmemory_max = 64');
  await cluster.submit(`job "pinned" {
    type = "batch"
    group "g" { ${task} }
  }`);
  await expect
    .poll(async () => (await cluster.cli('alloc', 'logs', 'pinned')).stdout)
    .toMatch(/^64 (\d+) Cpus_allowed_list: \1$/m);
});

test('a pool is made from the starter file, shown, and kept while a node is in it', async () => {
  await cluster.ok('node', 'pool', 'init');
  await cluster.ok('node', 'pool', 'apply', 'pool.nomad.hcl');
  await cluster.api.put('/v1/node/pools', { Name: 'brief', NodeIdentityTTL: '1m0s' });
  expect(await cluster.api.get('/v1/node/pool/brief')).toMatchObject({ NodeIdentityTTL: 60e9 });
  await cluster.api.put('/v1/nomadish/nodes', { Name: 'pooled', NodePool: 'example' });
  expect(await cluster.ok('node', 'pool', 'info', 'ex')).toContain('team = platform');
  expect(await cluster.ok('node', 'pool', 'nodes', 'example')).toMatch(/^ID.*\n.* pooled .*\n?$/);
  expect(await cluster.cli('node', 'pool', 'delete', 'example')).toMatchObject({
    code: 1,
    text: expect.stringContaining('It has node pooled.'),
  });
});

test('a port is taken from its host network, and a network with no address is told of', async () => {
  const own = coldCluster();
  mkdirSync(own.home.folder, { mode: 0o700 });
  writeFileSync(
    own.home.configFile,
    `client {
      min_dynamic_port = 23450
      max_dynamic_port = 23452
      host_network "inner" {
        cidr           = "127.0.0.1/32"
        reserved_ports = "23450,23452"
      }
      host_network "absent" { interface = "no-such-device" }
    }`,
  );
  await own.submit(`job "web" {
    group "g" {
      network {
        port "http" { host_network = "inner" }
      }
      ${shellTask('t', 'exec sleep 600')}
    }
  }`);
  const [{ ID, NodeID }] = await own.running('web');
  const { AllocatedResources } = await own.api.get(`/v1/allocation/${ID}`);
  expect(AllocatedResources.Shared.Ports).toMatchObject([{ HostIP: '127.0.0.1', Value: 23_451 }]);
  const { Events } = await own.api.get(`/v1/node/${NodeID}`);
  expect(Events.at(-1).Message).toContain('No address of this machine is in host_network "absent".');
});
