import { Resolver } from 'node:dns/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { readConfig } from '../../../src/agent/config.ts';
import { Discovery } from '../../../src/agent/listeners/discovery.ts';
import { listenOnPort } from '../../../src/agent/listeners/listeners.ts';
import { obstacleToListening } from '../../../src/runtime/host/address.ts';
import { stopJob } from '../../../src/server/jobs/jobs.ts';
import { addLocalNode, ensureLocalNodes } from '../../../src/server/nodes/local-nodes.ts';
import { freePort } from '../../support/ports.ts';
import { keyOf, serverRig } from '../../support/server-rig.ts';

const occupy = () => listenOnPort('127.0.0.1', [0], (_, response) => response.end());
const isTaken = async (host: string, port: number) => (await obstacleToListening(host, port)) === 'EADDRINUSE';
const portOf = ({ consul }: Discovery) => Number(new URL(consul.url).port);
const read = (text: string) => readConfig({ name: 'agent.hcl', text });

/** A machine whose address a test can change. Other addresses of loopback stand for gateways. */
function machineAt(ip: string) {
  const listeners = [];
  return {
    platform: { hasManyLoopbacks: true },
    firewall: { cover: vi.fn(async () => {}) },
    innerAddress: () => ({ ip }),
    onChange(listener) {
      listeners.push(listener);
      return () => {};
    },
    withEngineAt: async () => machineAt('127.0.9.3'),
    moveTo(another: string) {
      ip = another;
      for (const listener of listeners) listener();
    },
  };
}

async function open(rig, text: string, machine = machineAt('127.0.0.1')) {
  const discovery = new Discovery(rig.server, machine as never, (await read(text)).config);
  onTestFinished(() => discovery.close());
  await discovery.settled();
  return discovery;
}

test.runIf(process.platform === 'linux')(
  "it follows the nodes' addresses, and has the firewall cover them",
  async () => {
    const [rig, port, machine] = [await serverRig(), await freePort(), machineAt('127.0.0.1')];
    const discovery = await open(rig, `ports { consul = ${port} }`, machine);
    const hosts = ['127.0.0.1', '127.0.0.2', '127.0.9.1', '127.0.9.3'];
    async function served() {
      await discovery.settled();
      const taken = await Promise.all(hosts.map((host) => isTaken(host, port)));
      return hosts.filter((_, at) => taken[at]);
    }
    expect(discovery.consul.url).toBe(`http://127.0.0.1:${port}`);
    await ensureLocalNodes(rig.server, 2);
    expect(await served()).toEqual(['127.0.0.1', '127.0.0.2']);
    machine.moveTo('127.0.9.1');
    expect(await served()).toEqual(['127.0.0.1', '127.0.9.1']);
    expect(machine.firewall.cover).toHaveBeenCalledWith([{ HostIP: '127.0.9.1', Value: port }]);
    await rig.settled(addLocalNode(rig.server, { DockerHost: 'unix:///another.sock' }));
    expect(await served()).toEqual(['127.0.0.1', '127.0.9.1', '127.0.9.3']);
    expect((await fetch(`http://127.0.9.3:${port}/v1/catalog/services`)).status).toBe(200);
  },
);

test.runIf(process.platform === 'linux')(
  'it keeps off the address of a network_interface, and stays where tasks reach it',
  async () => {
    const [rig, port, dns] = [await serverRig(), await freePort(), await freePort()];
    const machine = { ...machineAt('127.0.9.1'), address: () => ({ ip: '192.0.2.1' }) };
    await open(rig, `ports {\n consul = ${port}\n dns = ${dns}\n}`, machine);
    expect([await isTaken('127.0.9.1', port), await isTaken('127.0.9.1', dns)]).toEqual([true, true]);
    // To try the outside address would be logged, since this machine does not have it.
    expect(rig.logged).toEqual([]);
  },
);

test("Consul's DNS port answers for .consul alone, unless a job has it", async () => {
  const [rig, port, dns] = [await serverRig(), await freePort(), await freePort()];
  const discovery = await open(rig, `ports {\n consul = ${port}\n dns = ${dns}\n}`);
  const resolver = new Resolver();
  resolver.setServers([`127.0.0.1:${dns}`]);
  expect(await resolver.resolveSrv('consul.service.consul')).toMatchObject([{ port }]);
  await expect(resolver.resolve4('a.test')).rejects.toMatchObject({ code: 'EREFUSED' });
  await rig.run('consul', { ports: { dns } });
  await discovery.settled();
  expect(await isTaken('127.0.0.1', dns)).toBe(false);
  await rig.settled(stopJob(rig.server, keyOf('consul')));
  await discovery.settled();
  expect(await resolver.resolve4('consul.service.consul')).toEqual(['127.0.0.1']);
});

test('a DNS port that is taken is logged once, however often it is tried', async () => {
  const [rig, port, other, machine] = [await serverRig(), await freePort(), await occupy(), machineAt('127.0.0.1')];
  onTestFinished(() => other.close());
  const info = vi.spyOn(rig.server.options.log, 'info');
  const discovery = await open(rig, `ports {\n consul = ${port}\n dns = ${other.port}\n}`, machine);
  machine.moveTo('127.0.0.1');
  await discovery.settled();
  expect(info.mock.calls.filter(([text]) => text.includes('DNS is not served'))).toHaveLength(1);
});

test('a taken port sends it to another, which the next agent takes too', async () => {
  const [rig, other] = [await serverRig(), await occupy()];
  onTestFinished(() => other.close());
  const first = await open(rig, `ports { consul = ${other.port} }`);
  const port = portOf(first);
  await first.close();
  expect(portOf(await open(rig, `ports { consul = ${other.port} }`))).toBe(port);
  const said = expect.stringContaining(`:${port}, since another program has port ${other.port}`);
  expect(rig.logged.splice(0)).toEqual([said, said]);
});

test('it leaves its port to a job for as long as that runs', async () => {
  const [rig, port] = [await serverRig(), await freePort()];
  const discovery = await open(rig, `ports { consul = ${port} }`);
  await rig.run('consul', { ports: { http: port } });
  await discovery.settled();
  expect(await isTaken('127.0.0.1', port)).toBe(false);
  expect((await fetch(`${discovery.consul.url}/v1/catalog/services`)).status).toBe(200);
  expect(rig.logged.splice(0)).toEqual([expect.stringContaining(`since consul.app[0] has port ${port}`)]);
  await rig.settled(stopJob(rig.server, keyOf('consul')));
  await discovery.settled();
  expect(portOf(discovery)).toBe(port);
});

test('it can be turned off, and an address that cannot be had is only logged', async () => {
  const rig = await serverRig();
  expect((await open(rig, 'ports { consul = -1 }')).consul.url).toBeUndefined();
  const { consul } = await open(rig, 'addresses { consul = "192.0.2.1" }');
  expect([consul.url, consul.warning]).toEqual([undefined, expect.stringContaining('192.0.2.1 without a token')]);
  expect(rig.logged.splice(0)).toEqual([expect.stringContaining("Cannot serve Consul's catalog API on 192.0.2.1")]);
  expect((await read('ports { consul = 0 }')).diagnostics).toHaveLength(1);
});
