import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { shellTask, TestCluster } from '../support/cluster.ts';
import { containerTask, serving } from '../support/container-tasks.ts';
import { describeWithEngine, run, TestEngine } from '../support/docker-engine.ts';
import { eventually } from '../support/eventually.ts';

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

const container = (script: string, config = '') => containerTask('main', script, config);
const IDLE = 'sleep 3600';

/** Scripts, so that one `docker exec` can do several. This prints a name's address, or NXDOMAIN. */
const lookUp = (host: string) => `busybox nslookup -type=a ${host} | grep -oE 'NXDOMAIN| [0-9.]+$' | tr -d ' '`;
/** Prints the page of a service, which it finds by its SRV record and its tag. */
function visit(name: string) {
  const port = `nslookup -type=srv ${name}.service.consul | awk '/ cb007101.addr.dc1.consul/ { print $6 }'`;
  return `wget -qO- http://blue.${name}.service.consul:$(${port})/`;
}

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
    const addressOf = async (host: string, name: string) => (await inside(name, 'sh', '-c', lookUp(host))).trim();
    const relays = () => engine.containers('nomadish_dns');

    test('the job runs, although one of its groups wants port 53', async () => {
      for (const { TaskGroup, ID } of await cluster.running('site', 5)) ids.set(TaskGroup, ID);
    });

    // On the host's network the former server is the host's, and elsewhere the engine's.
    test.concurrent.for([
      ['plain', ENGINES_SERVER],
      ['custom', ENGINES_SERVER],
      ['host', HOST_STUB],
      ['bridged', ENGINES_SERVER],
    ])('from the %s container they lead to a container and a process, and other names to %s', ([name, former]) =>
      eventually(async () =>
        expect(await inside(name, 'sh', '-c', `${visit('box')}; ${visit('process')}; ${lookUp('a.test')}`)).toBe(
          `box\nprocess\n${former}\n`,
        ),
      ),
    );

    test.concurrent("a network's own names work as before", async () => {
      expect(await addressOf('alias.', 'custom')).toBe('198.51.100.2');
    });

    test.concurrent('a process reaches a container at the same address', async () => {
      const [{ Address, Port }] = await cluster.api.get('/v1/service/box');
      expect(Address).toBe(GATEWAY);
      expect(await eventually(() => engine.fetch(`http://${Address}:${Port}/`))).toBe('box\n');
    });

    test.concurrent('a task has one server, which takes no port of the host', async () => {
      const [{ NetworkSettings }] = await relays();
      const servers = (await inside('bridged', 'cat', '/etc/resolv.conf')).match(/^nameserver.*/gm);
      expect(servers).toEqual([`nameserver ${NetworkSettings.Networks.bridge.IPAddress}`]);
      expect(NetworkSettings.Ports).toEqual({});
    });

    test("another cluster's exec task has answers of its own, from a relay that ends with it", async ({ skip }) => {
      const [{ Drivers }] = await cluster.api.get('/v1/nodes');
      skip(!Drivers.exec.Healthy && !process.env.CI, Drivers.exec.HealthDescription);
      const other = clusterWithStub();
      onTestFinished(() => other.destroy());
      const script = ['consul.service.consul', 'box.service.consul', 'a.test'].map(lookUp).join('; ');
      const task = shellTask('main', `(${script}) >/local/seen`).replace('raw_exec', 'exec');
      await other.submit(`job "other" {\n type = "batch"\n${group('other', task)}\n}`);
      const { ID } = await eventually(async () => {
        const [allocation] = await other.api.get('/v1/allocations');
        expect(allocation.ClientStatus).toBe('complete');
        return allocation;
      });
      const seen = readFileSync(join(other.home.allocationsFolder, ID, 'main/local/seen'), 'utf8');
      expect(seen).toBe(`${GATEWAY}\nNXDOMAIN\n${HOST_STUB}\n`);
      await eventually(async () => expect(await relays()).toHaveLength(1));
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
