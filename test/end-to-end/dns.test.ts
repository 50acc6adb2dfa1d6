import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { shellTask, TestCluster } from '../support/cluster.ts';
import { containerTask, serving } from '../support/container-tasks.ts';
import { describeWithEngine, run, TestEngine } from '../support/docker-engine.ts';

const GATEWAY = '203.0.113.1';
/** The stub that the agent's `resolv.conf` names, and the server that the engine is set to use. */
const [HOST_STUB, ENGINES_SERVER] = ['127.0.0.53', '192.0.2.53'];

/** Each of the two gives its own address for any name under `.test`, which tells who was asked. */
const OUTSIDE_SERVERS = `
  const { decode, encode } = require(${JSON.stringify(createRequire(import.meta.url).resolve('dns-packet'))});
  for (const data of ${JSON.stringify([HOST_STUB, ENGINES_SERVER])}) {
    const socket = require('dgram').createSocket('udp4', (message, { port, address }) => {
      const { id, questions, questions: [{ name, type }] } = decode(message);
      const exists = name.endsWith('.test');
      const answers = exists && type === 'A' ? [{ name, type, data }] : [];
      socket.send(encode({ type: 'response', id, flags: exists ? 0x180 : 0x183, questions, answers }), port, address);
    });
    socket.bind(53, data, () => data === '${ENGINES_SERVER}' && console.log('listening'));
  }`;

class EngineWithOwnServer extends TestEngine {
  prepare() {
    const { command, env } = super.prepare();
    return { command: [...command, '--dns', ENGINES_SERVER], env };
  }
}

const eventually = (look) => vi.waitFor(look, { timeout: 30_000, interval: 100 });

const container = (script: string, config = '') => containerTask('main', script, config);
const IDLE = 'sleep 3600';

const group = (name: string, ...parts: string[]) => `group "${name}" {
  restart { delay = "100ms" }
  ${parts.join('\n')}
}`;

const service = (name: string) => `service {
  name = "${name}"
  port = "http"
  tags = ["blue"]
}`;

const SITE = `job "site" {
  ${group(
    'plain',
    `network {
       port "http" { to = 80 }
       port "dns" { static = 53 }
     }`,
    service('box'),
    container(serving('box', '80'), 'ports = ["http"]'),
  )}
  ${group('process', 'network {\n port "http" {}\n}', service('process'), shellTask('main', serving('process', '$NOMAD_ADDR_http')))}
  ${group('bridged', 'network { mode = "bridge" }', container(IDLE, `dns_servers = ["\${attr.unique.network.ip-address}"]`))}
  ${group('host', container(IDLE, 'network_mode = "host"'))}
  ${group('custom', container(IDLE, 'network_mode = "mine"\n ipv4_address = "198.51.100.2"\n network_aliases = ["alias"]'))}
}`;

describeWithEngine(
  'names under .consul',
  (engine) => {
    let cluster: TestCluster;
    let outside;
    const ids = new Map<string, string>();

    beforeAll(async () => {
      await run(...engine.under, 'busybox', 'ip', 'address', 'add', `${ENGINES_SERVER}/32`, 'dev', 'lo');
      outside = spawn(engine.under[0], [...engine.under.slice(1), process.execPath, '-e', OUTSIDE_SERVERS]);
      await once(outside.stdout, 'data');
      await engine.docker('network', 'create', '--subnet', '198.51.100.0/24', 'mine');
      cluster = clusterWithStub();
      await cluster.submit(SITE);
    });
    afterAll(async () => {
      outside?.kill();
      await cluster.destroy();
    });

    /** Its agent has a `resolv.conf` of its own, and is like an ordinary user's in that it may not bind port 53. */
    function clusterWithStub() {
      const file = join(engine.folder, 'resolv.conf');
      writeFileSync(file, `nameserver ${HOST_STUB}\n`);
      const withStub = ['unshare', '--mount', 'sh', '-c', 'mount --bind "$0" /etc/resolv.conf && exec "$@"', file];
      const withoutLowPorts = ['setpriv', '--bounding-set', '-net_bind_service'];
      const under = [...engine.under, ...withStub, ...withoutLowPorts];
      return new TestCluster({ under, env: { DOCKER_HOST: engine.host } });
    }

    const inside = (name: string, ...command: string[]) => engine.docker('exec', `main-${ids.get(name)}`, ...command);
    const addressOf = async (host: string, name: string) =>
      /^Name:.*\nAddress: (.*)/m.exec(await inside(name, 'nslookup', '-type=a', host))?.[1];
    const relays = () => engine.containers('nomadish_dns');

    test('the job runs, although one of its groups wants port 53', async () => {
      for (const { TaskGroup, ID } of await cluster.running('site', 5)) ids.set(TaskGroup, ID);
    });

    test.concurrent.for(['plain', 'bridged', 'host', 'custom'])(
      'from the %s container, they lead to a container and to a process',
      async (name) => {
        for (const target of ['box', 'process']) {
          const found = await eventually(() => inside(name, 'nslookup', '-type=srv', `${target}.service.consul`));
          const [, port] = /service = 1 1 (\d+) cb007101\.addr\.dc1\.consul/.exec(found);
          const url = `http://blue.${target}.service.consul:${port}/`;
          expect(await eventually(() => inside(name, 'wget', '-qO-', url))).toBe(`${target}\n`);
        }
      },
    );

    test.concurrent('a process reaches a container at the same address', async () => {
      const [{ Address, Port }] = await cluster.api.get('/v1/service/box');
      expect(Address).toBe(await addressOf('box.service.consul', 'plain'));
      expect(await eventually(() => engine.fetch(`http://${Address}:${Port}/`))).toBe('box\n');
    });

    test.concurrent('other names go where they would have gone', async () => {
      expect(await addressOf('a.test', 'plain')).toBe(ENGINES_SERVER);
      expect(await addressOf('a.test', 'custom')).toBe(ENGINES_SERVER);
      expect(await addressOf('a.test', 'host')).toBe(HOST_STUB);
      expect(await addressOf('alias.', 'custom')).toBe('198.51.100.2');
    });

    test('a task has one server, which takes no port of the host', async () => {
      const [{ NetworkSettings }] = await relays();
      const servers = (await inside('bridged', 'cat', '/etc/resolv.conf')).match(/^nameserver.*/gm);
      expect(servers).toEqual([`nameserver ${NetworkSettings.Networks.bridge.IPAddress}`]);
      expect(NetworkSettings.Ports).toEqual({});
    });

    test('another cluster on the engine has answers of its own', async () => {
      const other = clusterWithStub();
      try {
        await other.submit(`job "other" {\n${group('other', container(IDLE))}\n}`);
        ids.set('other', (await other.running('other'))[0].ID);
        expect(await addressOf('consul.service.consul', 'other')).toBe(GATEWAY);
        await expect(addressOf('box.service.consul', 'other')).rejects.toMatchObject({
          stdout: expect.stringContaining('NXDOMAIN'),
        });
      } finally {
        await other.destroy();
      }
      expect(await relays()).toHaveLength(1);
    });

    test('other names resolve while the agent is dead, and the next agent answers through the same relay', async () => {
      const [{ Id }] = await relays();
      await cluster.crash();
      expect(await addressOf('a.test', 'plain')).toBe(ENGINES_SERVER);
      expect(await addressOf('a.test', 'host')).toBe(ENGINES_SERVER);
      await cluster.ok('cluster', 'up');
      await eventually(async () => expect(await addressOf('box.service.consul', 'plain')).toBe(GATEWAY));
      expect(await relays()).toMatchObject([{ Id }]);
    });

    test('a relay that is removed is made anew', async () => {
      await engine.docker('rm', '--force', (await relays())[0].Id);
      for (const name of ['plain', 'custom'])
        await eventually(async () => expect(await addressOf('process.service.consul', name)).toBe(GATEWAY));
    });

    test('cluster down leaves no relay, and frees the networks that it was on', async () => {
      await cluster.ok('cluster', 'down');
      expect(await engine.containers()).toEqual([]);
      expect(await engine.docker('network', 'rm', 'mine')).toBe('mine\n');
      expect(readFileSync(join(engine.folder, 'resolv.conf'), 'utf8')).toBe(`nameserver ${HOST_STUB}\n`);
    });
  },
  1,
  EngineWithOwnServer,
);
