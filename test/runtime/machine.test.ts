import { once } from 'node:events';
import { createServer } from 'node:http';
import os from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { bridgeOf } from '../../src/runtime/drivers/docker/engine-monitor.ts';
import { systemClock } from '../../src/system/clock.ts';
import { neverSet } from '../support/fake-clock.ts';
import { temporaryFolder } from '../support/temporary-folder.ts';
import { testNode } from './support/test-node.ts';

const onLinux = test.runIf(process.platform === 'linux');

const SPEED = 10;
const fastClock = neverSet({
  now: () => systemClock.now() * SPEED,
  at: (time, callback) => systemClock.at(time / SPEED, callback),
});

/** Stands in for an engine as far as probes go, so that it can come, go and freeze at will. */
function probedEngine(Subnet: string) {
  const socket = join(temporaryFolder(), 'engine.sock');
  const server = createServer(({ url }, response) => {
    const reply = url === '/version' ? { Version: '27.0.1', Os: 'linux' } : { IPAM: { Config: [{ Subnet }] } };
    if (!engine.isFrozen) response.end(JSON.stringify(reply));
  });
  const engine = {
    environment: { DOCKER_HOST: `unix://${socket}` },
    isFrozen: false,
    start: () => once(server.listen(socket), 'listening'),
    stop: () => void server.close().closeAllConnections(),
  };
  onTestFinished(engine.stop);
  return engine;
}

const latest = (node) => node.server.registrations.at(-1);
const ipOf = (node) => latest(node).NodeResources.NodeNetworks[0].Addresses[0].Address;

test('a node measures the machine, and says what will not work without Docker', async () => {
  const node = await testNode();
  const { Attributes, Drivers, NodeResources, ...identity } = latest(node);
  expect(identity).toMatchObject({ Name: 'node-1', Datacenter: 'dc1', NodePool: 'default' });
  expect(Attributes).toMatchObject({
    'cpu.numcores': String(os.availableParallelism()),
    'cpu.totalcompute': String(NodeResources.Cpu.CpuShares),
    'kernel.name': process.platform,
    'unique.hostname': os.hostname(),
    'unique.network.ip-address': '127.0.0.1',
    'driver.raw_exec': '1',
  });
  expect(Attributes).not.toHaveProperty(['driver.docker']);
  expect(NodeResources.Memory.MemoryMB).toBeGreaterThan(100);
  expect(NodeResources.Memory.MemoryMB).toBeLessThanOrEqual(os.totalmem() / 2 ** 20);
  expect(NodeResources.Disk.DiskMB).toBeGreaterThan(0);
  expect(Drivers.docker).toMatchObject({
    Detected: false,
    HealthDescription: expect.stringMatching(/^Docker is not running/),
  });
  expect(node.server.nodeEvents).toMatchObject([
    { Message: expect.stringMatching(/^Using loopback.*Containers will not/) },
  ]);
});

onLinux("an operator's choices win over what is measured, and each node has its own loopback address", async () => {
  const node = await testNode({
    settings: { Ordinal: 258, Datacenter: 'east', CPU: 500, MemoryMB: 64 },
    reserved: { cpuMhz: 100, memoryMb: 8, diskMb: 1, ports: '22' },
    dynamicPorts: { min: 5000, max: 5010 },
  });
  expect(ipOf(node)).toBe('127.0.1.2');
  expect(latest(node)).toMatchObject({
    Datacenter: 'east',
    Attributes: { 'cpu.usablecompute': '400', 'memory.totalbytes': String(64 * 2 ** 20) },
    NodeResources: { Cpu: { CpuShares: 500 }, Memory: { MemoryMB: 64 }, MinDynamicPort: 5000, MaxDynamicPort: 5010 },
    ReservedResources: { Memory: { MemoryMB: 8 }, Networks: { ReservedHostPorts: '22' } },
  });
});

onLinux('a named interface is used with no warning, and an unknown one is refused', async () => {
  const node = await testNode({ networkInterface: 'lo' });
  expect([ipOf(node), node.server.nodeEvents]).toEqual(['127.0.0.1', []]);
  await expect(testNode({ networkInterface: 'nope0' })).rejects.toMatchObject({
    name: 'UserError',
    message: 'Cannot use the network interface "nope0".',
  });
});

onLinux('an engine that starts, freezes or stops later is noticed, and its gateway becomes the address', async () => {
  const engine = probedEngine('127.7.0.0/16');
  const node = await testNode({ environment: engine.environment, clock: fastClock });
  const docker = () => latest(node).Drivers.docker;
  await engine.start();
  await expect.poll(docker).toMatchObject({ Healthy: true, Attributes: { 'driver.docker.version': '27.0.1' } });
  expect(ipOf(node)).toBe('127.7.0.1');
  await expect
    .poll(() => node.server.nodeEvents.map(({ Message }) => Message))
    .toContain('New allocations get the address 127.7.0.1.');
  engine.isFrozen = true;
  await expect
    .poll(docker)
    .toMatchObject({ Detected: true, Healthy: false, HealthDescription: expect.stringMatching(/did not answer/) });
  engine.stop();
  await expect.poll(docker).toMatchObject({ Detected: false });
  expect(ipOf(node)).toBe('127.7.0.1');
});

test('a frozen engine does not keep a node from starting', async () => {
  const engine = probedEngine('127.7.0.0/16');
  engine.isFrozen = true;
  await engine.start();
  const node = await testNode({ environment: engine.environment, clock: fastClock });
  expect(latest(node).Drivers).toMatchObject({ docker: { Healthy: false }, raw_exec: { Healthy: true } });
});

test('an engine on another machine is not used, and the node says why', async () => {
  const node = await testNode({ environment: { DOCKER_HOST: 'tcp://127.0.0.1:1' } });
  expect(latest(node).Drivers.docker.HealthDescription).toContain('only a unix:// socket will do');
});

test("the bridge's gateway is the one named, or else the first address of its IPv4 subnet", () => {
  const gatewayOf = (...Config) => bridgeOf({ IPAM: { Config } })?.gateway;
  expect(gatewayOf({ Subnet: '10.1.0.0/16', Gateway: '10.1.0.9' })).toBe('10.1.0.9');
  expect(gatewayOf({ Subnet: 'fd00::/64' }, { Subnet: '10.1.0.128/25' })).toBe('10.1.0.129');
  expect(gatewayOf()).toBeUndefined();
});

test("nodes get the top of the bridge's subnet, unless containers could be there", () => {
  const blockOf = (range) => bridgeOf({ IPAM: { Config: [range] } })?.spareBlock;
  expect(blockOf({ Subnet: '172.17.0.0/16' })).toBe('172.17.252.0/22');
  expect(blockOf({ Subnet: '192.168.16.1/20' })).toBe('192.168.28.0/22');
  expect(blockOf({ Subnet: '10.1.0.0/24' })).toBeUndefined();
  expect(blockOf({ Subnet: '10.1.0.0/16', IPRange: '10.1.255.0/24' })).toBeUndefined();
});

test("the first question about the host's usage gets real figures", async () => {
  const node = await testNode();
  const { CPU, Memory, AllocDirStats } = await node.runner.hostUsage();
  expect(CPU).toHaveLength(os.cpus().length);
  expect(CPU[0].TotalPercent + CPU[0].Idle).toBeCloseTo(100);
  expect(Memory.Used + Memory.Available).toBe(os.totalmem());
  expect(AllocDirStats.Size).toBeGreaterThan(AllocDirStats.Used);
});
