import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { shellTask, TestCluster } from '../support/cluster.ts';
import { describeWithEngine, IMAGE } from '../support/docker-engine.ts';

const run = async (...[file, ...args]: string[]) => (await promisify(execFile)(file, args, { timeout: 50_000 })).stdout;

const containerTask = (name: string, script: string, config = '', more = '') => `
  task "${name}" {
    driver = "docker"
    config {
      image = "${IMAGE}"
      args  = ["sh", "-c", ${JSON.stringify(`trap exit TERM; (${script}) & wait`)}]
      ${config}
    }
    resources {
      cpu    = 10
      memory = 32
    }
    ${more}
  }
`;

const serving = (page: string, address: string) =>
  `cd $NOMAD_TASK_DIR; echo ${page} >index.html; exec busybox httpd -f -p ${address}`;

const service = (name: string, mode = 'auto', more = '') => `
  service {
    name         = "${name}"
    provider     = "nomad"
    port         = "http"
    address_mode = "${mode}"
    ${more}
  }
`;

const job = (name: string, ...groups: string[]) => `job "${name}" {
  ${groups.join('\n')}
}`;

const group = (name: string, network: string, ...rest: string[]) => `group "${name}" {
  network {
    ${network}
  }
  restart {
    attempts = 2
    delay    = "100ms"
  }
  reschedule {
    attempts  = 0
    unlimited = false
  }
  ${rest.join('\n')}
}`;

const BRIDGED = group(
  'bridged',
  `mode     = "bridge"
   hostname = "box-\${NOMAD_ALLOC_INDEX}"
   port "http" { to = 80 }
   port "same" { to = -1 }
   port "fixed" {
     static = 8053
     to     = 53
   }
   dns {
     servers  = ["127.0.0.53"]
     searches = ["\${NOMAD_JOB_NAME}.test"]
   }`,
  service('bridged'),
  service(
    'inside',
    'alloc',
    `check {
       type         = "http"
       path         = "/"
       port         = "80"
       address_mode = "alloc"
       interval     = "1s"
       timeout      = "1s"
     }`,
  ),
  containerTask('web', serving('bridged', '80'), 'extra_hosts = ["db:10.1.2.3"]'),
  containerTask('side', 'exec sleep 600'),
  shellTask('process', serving('inner', '$NOMAD_PORT_same')),
);

const PUBLISHED = group(
  'published',
  `port "http" { to = 80 }
   dns { searches = ["published.test"] }`,
  service('published'),
  containerTask('web', serving('published', '80'), 'ports = ["http"]', service('own', 'driver')),
);

const PROCESS = group(
  'process',
  'port "http" {}',
  service('process'),
  shellTask('web', serving('process', '$NOMAD_ADDR_http')),
);

describeWithEngine("a group's network", (engine) => {
  let cluster: TestCluster;
  beforeAll(async () => {
    cluster = new TestCluster({ under: engine.under, env: { DOCKER_HOST: engine.host } });
    await cluster.submit(job('site', BRIDGED, PUBLISHED, PROCESS));
    await settled();
  });
  afterAll(() => cluster.destroy());

  async function allocation(name = 'bridged', jobName = 'site') {
    const { ID } = (await cluster.allocations(jobName)).find(({ TaskGroup }) => TaskGroup === name);
    return cluster.api.get(`/v1/allocation/${ID}`);
  }

  const inside = async (name: string, task: string, ...command: string[]) =>
    engine.docker('exec', `${task}-${(await allocation(name)).ID}`, ...command);

  const holderOf = async ({ ID }) => (await engine.containers(`nomadish_network_${ID}`))[0];

  const eventsOf = ({ TaskStates }, task: string) => TaskStates?.[task].Events.map((event) => event.DisplayMessage);

  async function urlOf(name: string) {
    const [{ Address, Port }] = await cluster.api.get(`/v1/service/${name}`);
    return `http://${Address}:${Port}`;
  }

  /** Waits until every task of the bridge group runs and serves, in the namespace whose address the catalog has. */
  async function settled() {
    const pages = async () => {
      const { NetworkStatus, AllocatedResources } = await allocation();
      const same = AllocatedResources.Shared.Ports.find(({ Label }) => Label === 'same');
      const urls = await Promise.all(['inside', 'published', 'process'].map(urlOf));
      urls.push(`http://${NetworkStatus.Address}:${same.Value}`);
      return Promise.all([...urls.map(engine.fetch), inside('bridged', 'side', 'wget', '-qO-', 'http://127.0.0.1')]);
    };
    await vi.waitFor(
      async () => expect(await pages()).toEqual(['bridged\n', 'published\n', 'process\n', 'inner\n', 'bridged\n']),
      { timeout: 30_000, interval: 200 },
    );
  }

  const firewallRules = () => run(...engine.under, 'iptables', '-t', 'raw', '-S');

  test('bridge groups, containers and processes all reach each other at their catalog addresses', async () => {
    const names = ['bridged', 'published', 'process'];
    const urls = await Promise.all(names.map(urlOf));
    const everyPage = 'bridged\npublished\nprocess\n';
    expect(await inside('bridged', 'side', 'wget', '-qO-', ...urls)).toBe(everyPage);
    expect(await inside('published', 'web', 'wget', '-qO-', ...urls)).toBe(everyPage);
    expect(await run(...engine.under, 'busybox', 'wget', '-qO-', ...urls)).toBe(everyPage);
  });

  test('the holder publishes each port for TCP and UDP, and is labelled as a task is', async () => {
    const bridged = await allocation();
    const port = Object.fromEntries(bridged.AllocatedResources.Shared.Ports.map((each) => [each.Label, each]));
    const { NetworkSettings, Config } = await holderOf(bridged);
    const at = (hostPort: number) => [{ HostIp: port.http.HostIP, HostPort: String(hostPort) }];
    const mapped = Object.entries({ 80: port.http.Value, 53: 8053, [port.same.Value]: port.same.Value });
    expect(NetworkSettings.Ports).toEqual(
      Object.fromEntries(mapped.flatMap(([to, from]) => ['tcp', 'udp'].map((kind) => [`${to}/${kind}`, at(from)]))),
    );
    const [task] = await engine.containers(`web-${bridged.ID}`);
    expect(Object.keys(Config.Labels)).toEqual(['com.hashicorp.nomad.alloc_id', 'nomadish.cluster']);
    expect(task.Config.Labels).toMatchObject(Config.Labels);
  });

  test('a datagram to a published port is answered from inside the namespace', async () => {
    const bridged = await allocation();
    const { NetworkSettings } = await holderOf(bridged);
    const socket = 'const socket = require("dgram").createSocket("udp4");';
    const answering = `${socket} socket.bind(53).once("message", (_, { port, address }) =>
      socket.send("pong", port, address, () => process.exit()));`;
    const asking = `${socket} socket.on("message", (text) => process.stdout.write(text, () => process.exit()));
      setInterval(() => socket.send("ping", 8053, "${bridged.AllocatedResources.Shared.Ports[0].HostIP}"), 50);`;
    const [answer] = await Promise.all([
      run(...engine.under, process.execPath, '-e', asking),
      run(engine.under[0], `--net=${NetworkSettings.SandboxKey}`, process.execPath, '-e', answering),
    ]);
    expect(answer).toBe('pong');
  });

  test("its address is in its status, its tasks' variables, and the services and checks that ask for it", async () => {
    const bridged = await allocation();
    const Address = (await holderOf(bridged)).NetworkSettings.Networks.bridge.IPAddress;
    const DNS = { Servers: ['127.0.0.53'], Searches: ['${NOMAD_JOB_NAME}.test'], Options: null };
    expect(bridged.NetworkStatus).toEqual({ InterfaceName: 'eth0', Address, AddressIPv6: '', DNS });
    expect((await inside('bridged', 'side', 'env')).match(/^NOMAD_ALLOC_\w+_http=.*/gm).sort()).toEqual([
      `NOMAD_ALLOC_ADDR_http=${Address}:80`,
      'NOMAD_ALLOC_INTERFACE_http=eth0',
      `NOMAD_ALLOC_IP_http=${Address}`,
      'NOMAD_ALLOC_PORT_http=80',
    ]);
    expect(await urlOf('inside')).toBe(`http://${Address}:80`);
    const checks = async () => Object.values(await cluster.api.get(`/v1/client/allocation/${bridged.ID}/checks`));
    await expect.poll(checks).toMatchObject([{ Status: 'success' }]);
  });

  test("on the host's network, a container has the group's dns, and its own address under address_mode driver", async () => {
    const published = await allocation('published');
    const [{ NetworkSettings }] = await engine.containers(published.ID);
    expect(await urlOf('own')).toBe(`http://${NetworkSettings.Networks.bridge.IPAddress}:80`);
    expect(await inside('published', 'web', 'cat', '/etc/resolv.conf')).toMatch(/^search published\.test$/m);
    expect(published.NetworkStatus).toMatchObject({ Address: '', DNS: { Searches: ['published.test'] } });
  });

  test("its tasks share a hostname, name servers, and each other's extra hosts", async () => {
    const seen = await inside('bridged', 'side', 'sh', '-c', 'hostname; cat /etc/hosts /etc/resolv.conf');
    const { Address } = (await allocation()).NetworkStatus;
    expect(seen.split('\n')).toEqual(expect.arrayContaining(['box-0', `${Address} box-0`, '10.1.2.3 db']));
    expect(seen.match(/^(nameserver|search) .*/gm)).toEqual(['nameserver 127.0.0.53', 'search site.test']);
  });

  test('mode "none" has loopback alone, which lasts from a prestart task to a poststop one and no longer', async () => {
    const listing = (name: string, hook = '') =>
      shellTask(name, 'busybox ip -o address | cut -d" " -f2 | uniq; readlink /proc/self/ns/net', hook);
    const tasks = ['prestart', 'poststop'].map((hook) => listing(hook, `lifecycle { hook = "${hook}" }`));
    await cluster.submit(job('alone', 'type = "batch"', group('g', 'mode = "none"', listing('main'), ...tasks)));
    await expect.poll(() => allocation('g', 'alone')).toMatchObject({ ClientStatus: 'complete' });
    const ended = await allocation('g', 'alone');
    const [first, ...others] = await Promise.all(
      ['prestart', 'main', 'poststop'].map((task) => cluster.ok('alloc', 'logs', ended.ID, task)),
    );
    expect(first).toMatch(/^lo\nnet:\[\d+\]\n$/);
    expect(others).toEqual([first, first]);
    expect(await engine.containers(ended.ID)).toEqual([]);
  });

  test("an exec task has its group's names and namespace, and its dns in either mode", async ({ skip }) => {
    const [{ Drivers }] = await cluster.api.get('/v1/nodes');
    skip(!Drivers.exec.Healthy && !process.env.CI, Drivers.exec.HealthDescription);
    const script = 'cat /etc/resolv.conf /etc/hosts; grep -c eth0 /proc/net/dev; true';
    const task = shellTask('t', script).replace('raw_exec', 'exec');
    const dns = 'dns { servers = ["127.0.0.54"] }';
    const groups = [group('host', dns, task), group('bridge', `mode = "bridge"\nhostname = "sandy"\n${dns}`, task)];
    await cluster.submit(job('sandboxed', 'type = "batch"', ...groups));
    const outputOf = async (name: string) => {
      await expect.poll(() => allocation(name, 'sandboxed')).toMatchObject({ ClientStatus: 'complete' });
      return cluster.ok('alloc', 'logs', (await allocation(name, 'sandboxed')).ID);
    };
    expect(await outputOf('host')).toMatch(/^nameserver 127\.0\.0\.54\n.*\n0\n$/s);
    expect(await outputOf('bridge')).toMatch(/^nameserver 127\.0\.0\.54\n.* sandy\n1\n$/s);
  });

  test.each([
    [
      'long',
      `mode = "bridge"\nhostname = "${'a'.repeat(40)}.${'b'.repeat(40)}"`,
      '',
      /cannot set up the network: .*hostname/,
    ],
    ['hosted', 'port "http" {}', service('s', 'alloc'), /service "s" uses address_mode = "alloc", but .* "bridge"/],
  ])('a set-up that fails says why, and leaves no container (%s)', async (name, network, services, cause) => {
    await cluster.submit(job(name, group('g', network, services, shellTask('t', 'sleep 600'))));
    await expect.poll(() => allocation('g', name)).toMatchObject({ ClientStatus: 'failed' });
    const failed = await allocation('g', name);
    expect(eventsOf(failed, 't').join('\n')).toMatch(cause);
    expect(await engine.containers(failed.ID)).toEqual([]);
  });

  test('a neighbour with a route reaches no task through the gateway, until the rule is taken away', async () => {
    const urls = await Promise.all(['bridged', 'process'].map(urlOf));
    const [chain] = (await firewallRules()).match(/NOMADISH-\w+/);
    const fetching = urls.map((url) => `busybox timeout 0.5 busybox wget -qO- ${url} || echo nothing`).join('; ');
    // The neighbour is one more namespace, joined by a cable to the engine's.
    const visit = () =>
      run(
        ...engine.under,
        'sh',
        '-ec',
        `
        unshare --net sleep 60 >/dev/null 2>&1 & neighbour=$!
        trap 'ip link del cable; kill $neighbour' EXIT
        until [ "$(readlink /proc/$neighbour/ns/net)" != "$(readlink /proc/self/ns/net)" ]; do :; done
        ip link add cable type veth peer name eth0 netns $neighbour
        ip address add 192.0.2.1/24 dev cable; ip link set cable up
        nsenter -t $neighbour -n sh -ec 'ip address add 192.0.2.2/24 dev eth0; ip link set eth0 up; ip route add default via 192.0.2.1'
        nsenter -t $neighbour -n sh -c '${fetching}'
        iptables -t raw -D PREROUTING -j ${chain}
        nsenter -t $neighbour -n sh -c '${fetching.replaceAll('0.5', '20')}'
        iptables -t raw -I PREROUTING -j ${chain}`,
      );
    expect(await visit()).toBe('nothing\nnothing\nbridged\nprocess\n');
  });

  test('the next agent finds the holder again, and rebuilds it around the tasks when it dies', async () => {
    const before = await holderOf(await allocation());
    await cluster.crash();
    await cluster.ok('cluster', 'up');
    await settled();
    expect(await holderOf(await allocation())).toMatchObject({ Id: before.Id, State: { Running: true } });
    expect(Object.values((await allocation()).TaskStates).map(({ Restarts }) => Restarts)).toEqual([0, 0, 0]);
    expect((await firewallRules()).match(/PREROUTING -j NOMADISH/g)).toHaveLength(1);

    await engine.docker('kill', before.Id);
    await settled();
    const after = await allocation();
    expect((await holderOf(after)).Id).not.toBe(before.Id);
    expect(Object.values(after.TaskStates).map(({ Restarts }) => Restarts)).toEqual([1, 1, 1]);
    expect(eventsOf(after, 'process').join('\n')).toContain("The group's network is gone");
  });

  test('it is rebuilt after a restart of the engine, and no node offers a bridge meanwhile', async () => {
    const attributes = async () => (await cluster.api.get(`/v1/node/${(await allocation()).NodeID}`)).Attributes;
    expect(await attributes()).toMatchObject({ 'plugins.cni.version.portmap': '1.0.0+builtin' });
    await engine.stop();
    await expect.poll(attributes).not.toHaveProperty(['plugins.cni.version.portmap']);
    const wanting = cluster.file(job('wanting', group('g', 'mode = "bridge"', shellTask('t', 'sleep 600'))));
    const { code, stderr } = await cluster.cli('job', 'run', wanting);
    expect([code, stderr]).toEqual([2, expect.stringMatching(/bridge network.*Docker is not running/s)]);
    const lastEvent = async () => eventsOf(await allocation(), 'process').at(-1);
    await expect.poll(lastEvent).toMatch(/^Waiting to set up the network\. Docker is not running/);
    await engine.start();
    await settled();
  });

  test('cluster down leaves no container and no rule, and cluster up brings the network back', async () => {
    await cluster.ok('cluster', 'down');
    expect(await engine.containers()).toEqual([]);
    expect(await firewallRules()).not.toContain('NOMADISH');
    await cluster.ok('cluster', 'up');
    await settled();
  });

  test('the holder of an allocation that the server gave up meanwhile is removed', async () => {
    const bridged = await allocation();
    await cluster.ok('node', 'stop', '-keep-tasks', bridged.NodeID);
    await cluster.ok('job', 'stop', '-purge', '-detach', 'site');
    expect(await holderOf(bridged)).toMatchObject({ State: { Running: true } });
    await cluster.ok('node', 'start', bridged.NodeID);
    await expect.poll(() => engine.containers()).toEqual([]);
  });
});
