import { execFile } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { runCli } from '../support/cli.ts';
import { shellTask, TestCluster } from '../support/cluster.ts';
import { containerTask, serving } from '../support/container-tasks.ts';
import { describeWithEngine } from '../support/docker-engine.ts';
import { eventually } from '../support/eventually.ts';

const run = async (...[file, ...args]: string[]) => (await promisify(execFile)(file, args, { timeout: 50_000 })).stdout;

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
   port "local" {
     host_network = "local"
     to           = 81
   }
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
  containerTask('first', 'true', 'extra_hosts = ["db:10.1.2.3"]', 'lifecycle { hook = "prestart" }'),
  containerTask('web', serving('bridged', '80')),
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
  'port "http" { static = 8080 }',
  service('process'),
  shellTask('web', serving('process', '$NOMAD_ADDR_http')),
);

describeWithEngine("a group's network", (engine) => {
  let cluster: TestCluster;
  beforeAll(async () => {
    cluster = new TestCluster({ under: engine.under, env: { DOCKER_HOST: engine.host } });
    mkdirSync(cluster.home.folder, { recursive: true });
    writeFileSync(cluster.home.configFile, 'client {\n host_network "local" { cidr = "127.0.0.1/32" }\n}');
    await cluster.submit(job('site', BRIDGED));
    await submit(job('peers', PUBLISHED, PROCESS));
    await Promise.all([settled(), serves('published'), serves('process')]);
  });
  afterAll(() => cluster.destroy());

  async function submit(JobHCL: string) {
    await cluster.api.put('/v1/jobs', { Job: await cluster.api.put('/v1/jobs/parse', { JobHCL }) });
  }

  async function allocation(name = 'bridged') {
    const { ID } = (await cluster.api.get('/v1/allocations')).find(({ TaskGroup }) => TaskGroup === name);
    return cluster.api.get(`/v1/allocation/${ID}`);
  }

  const becoming = (ClientStatus: string, name: string) =>
    eventually(async () => {
      const found = await allocation(name);
      expect(found).toMatchObject({ ClientStatus });
      return found;
    });

  const inside = async (name: string, ...command: string[]) =>
    engine.docker('exec', `web-${(await allocation(name)).ID}`, ...command);

  const holderOf = async ({ ID }) => JSON.parse(await engine.docker('inspect', `nomadish_network_${ID}`))[0];

  const eventsOf = ({ TaskStates }, task: string) => TaskStates?.[task].Events.map((event) => event.DisplayMessage);

  const restartsOf = ({ TaskStates: { web, process } }) => [web.Restarts, process.Restarts];

  const portsOf = ({ AllocatedResources }) =>
    Object.fromEntries(AllocatedResources.Shared.Ports.map((each) => [each.Label, each]));

  async function urlOf(name: string) {
    const [{ Address, Port }] = await cluster.api.get(`/v1/service/${name}`);
    return `http://${Address}:${Port}`;
  }

  const serves = (name: string) =>
    eventually(async () => expect(await engine.fetch(await urlOf(name))).toBe(`${name}\n`));

  /** Waits until the bridge group's container and process both serve, at the address that the catalog has. */
  const settled = () =>
    eventually(async () => {
      const bridged = await allocation();
      expect(bridged.TaskStates).toMatchObject({ web: { State: 'running' }, process: { State: 'running' } });
      const urls = [await urlOf('inside'), `http://${bridged.NetworkStatus.Address}:${portsOf(bridged).same.Value}`];
      expect(await Promise.all(urls.map(engine.fetch))).toEqual(['bridged\n', 'inner\n']);
    });

  const firewallRules = () => run(...engine.under, 'iptables', '-t', 'raw', '-S');

  test.concurrent('bridge groups, containers and processes all reach each other at their catalog addresses', async () => {
    const urls = await Promise.all(['bridged', 'published', 'process'].map(urlOf));
    const sibling = `http://127.0.0.1:${portsOf(await allocation()).same.Value}`;
    const everyPage = 'bridged\npublished\nprocess\n';
    expect(await inside('bridged', 'wget', '-qO-', ...urls, sibling)).toBe(`${everyPage}inner\n`);
    expect(await inside('published', 'wget', '-qO-', ...urls)).toBe(everyPage);
    expect(await run(...engine.under, 'busybox', 'wget', '-qO-', ...urls)).toBe(everyPage);
  });

  test.concurrent('the holder publishes each port on its host network, and is labelled as a task is', async () => {
    const bridged = await allocation();
    const { http, same, local } = portsOf(bridged);
    const { NetworkSettings, Config } = await holderOf(bridged);
    const at = (HostIp: string, port: number) => [{ HostIp, HostPort: String(port) }];
    const mapped = Object.entries({
      80: at(http.HostIP, http.Value),
      81: at('127.0.0.1', local.Value),
      53: at(http.HostIP, 8053),
      [same.Value]: at(http.HostIP, same.Value),
    });
    expect(NetworkSettings.Ports).toEqual(
      Object.fromEntries(mapped.flatMap(([to, from]) => ['tcp', 'udp'].map((kind) => [`${to}/${kind}`, from]))),
    );
    const [task] = await engine.containers(`web-${bridged.ID}`);
    expect(Object.keys(Config.Labels)).toEqual(['com.hashicorp.nomad.alloc_id', 'nomadish.cluster']);
    expect(task.Config.Labels).toMatchObject(Config.Labels);
  });

  test.concurrent('a datagram to a published port is answered from inside the namespace', async () => {
    const bridged = await allocation();
    const { NetworkSettings } = await holderOf(bridged);
    const socket = 'const socket = require("dgram").createSocket("udp4");';
    const answering = `${socket} socket.bind(53).once("message", (_, { port, address }) =>
      socket.send("pong", port, address, () => process.exit()));`;
    const asking = `${socket} socket.on("message", (text) => process.stdout.write(text, () => process.exit()));
      setInterval(() => socket.send("ping", 8053, "${portsOf(bridged).fixed.HostIP}"), 50);`;
    const [answer] = await Promise.all([
      run(...engine.under, process.execPath, '-e', asking),
      run(engine.under[0], `--net=${NetworkSettings.SandboxKey}`, process.execPath, '-e', answering),
    ]);
    expect(answer).toBe('pong');
  });

  test.concurrent("its address is in its status, its tasks' variables, and the services and checks that ask for it", async () => {
    const bridged = await allocation();
    const Address = (await holderOf(bridged)).NetworkSettings.Networks.bridge.IPAddress;
    const DNS = { Servers: ['127.0.0.53'], Searches: ['${NOMAD_JOB_NAME}.test'], Options: null };
    expect(bridged.NetworkStatus).toEqual({ InterfaceName: 'eth0', Address, AddressIPv6: '', DNS });
    expect((await inside('bridged', 'env')).match(/^NOMAD_ALLOC_\w+_http=.*/gm).sort()).toEqual([
      `NOMAD_ALLOC_ADDR_http=${Address}:80`,
      'NOMAD_ALLOC_INTERFACE_http=eth0',
      `NOMAD_ALLOC_IP_http=${Address}`,
      'NOMAD_ALLOC_PORT_http=80',
    ]);
    expect(await urlOf('inside')).toBe(`http://${Address}:80`);
    const checks = async () => Object.values(await cluster.api.get(`/v1/client/allocation/${bridged.ID}/checks`));
    await eventually(async () => expect(await checks()).toMatchObject([{ Status: 'success' }]));
  });

  test.concurrent("on the host's network, a container has the group's dns, and its own address under address_mode driver", async () => {
    const published = await allocation('published');
    const [{ NetworkSettings }] = await engine.containers(published.ID);
    expect(await urlOf('own')).toBe(`http://${NetworkSettings.Networks.bridge.IPAddress}:80`);
    expect(await inside('published', 'cat', '/etc/resolv.conf')).toMatch(/^search published\.test$/m);
    expect(published.NetworkStatus).toMatchObject({ Address: '', DNS: { Searches: ['published.test'] } });
  });

  test.concurrent("its tasks share a hostname, name servers, and each other's extra hosts", async () => {
    const seen = await inside('bridged', 'sh', '-c', 'hostname; cat /etc/hosts /etc/resolv.conf');
    const { Address } = (await allocation()).NetworkStatus;
    expect(seen.split('\n')).toEqual(expect.arrayContaining(['box-0', `${Address} box-0`, '10.1.2.3 db']));
    expect(seen.match(/^(nameserver|search) .*/gm)).toEqual(['nameserver 127.0.0.53', 'search site.test']);
  });

  test.concurrent('mode "none" has loopback alone, which lasts from a prestart task to a poststop one and no longer', async () => {
    const listing = (name: string, hook = '') =>
      shellTask(name, 'busybox ip -o address | cut -d" " -f2 | uniq; readlink /proc/self/ns/net', hook);
    const tasks = ['prestart', 'poststop'].map((hook) => listing(hook, `lifecycle { hook = "${hook}" }`));
    await submit(job('alone', 'type = "batch"', group('alone', 'mode = "none"', listing('main'), ...tasks)));
    const ended = await becoming('complete', 'alone');
    const [first, ...others] = ['prestart', 'main', 'poststop'].map((task) =>
      readFileSync(join(cluster.home.allocationsFolder, ended.ID, `alloc/logs/${task}.stdout.0`), 'utf8'),
    );
    expect(first).toMatch(/^lo\nnet:\[\d+\]\n$/);
    expect(others).toEqual([first, first]);
    expect(await engine.containers(ended.ID)).toEqual([]);
  });

  test.concurrent("an exec task has its group's names and namespace, and its dns in either mode", async ({ skip }) => {
    const [{ Drivers }] = await cluster.api.get('/v1/nodes');
    skip(!Drivers.exec.Healthy && !process.env.CI, Drivers.exec.HealthDescription);
    const script = 'cat /etc/resolv.conf /etc/hosts; readlink /proc/self/ns/net';
    const task = shellTask('t', `(${script}) >/local/seen.new; mv /local/seen.new /local/seen; exec sleep 600`);
    const dns = 'dns { servers = ["127.0.0.54"] }';
    const groups = [group('host', dns, task), group('bridge', `mode = "bridge"\nhostname = "sandy"\n${dns}`, task)];
    await submit(job('sandboxed', ...groups).replaceAll('raw_exec', 'exec'));
    const [host, bridge] = await Promise.all(['host', 'bridge'].map((name) => becoming('running', name)));
    const seenBy = ({ ID }) =>
      eventually(() => readFileSync(join(cluster.home.allocationsFolder, ID, 't/local/seen'), 'utf8'));
    const namespaceOf = (text: string) => text.match(/net:\[\d+\]/)[0];
    const ofAgent = await run(...engine.under, 'readlink', '/proc/self/ns/net');
    const ofGroup = await run('readlink', `/proc/${(await holderOf(bridge)).State.Pid}/ns/net`);
    expect([await seenBy(host), await seenBy(bridge)].map(namespaceOf)).toEqual([ofAgent, ofGroup].map(namespaceOf));
    expect(await seenBy(host)).toMatch(/^nameserver 127\.0\.0\.54\n/);
    expect(await seenBy(bridge)).toMatch(/^nameserver 127\.0\.0\.54\n.* sandy\n/s);
    expect(await cluster.ok('alloc', 'exec', bridge.ID, 'sh', '-c', script)).toBe(await seenBy(bridge));
  });

  test.concurrent('alloc exec leads into a container, with its streams and its exit code', async () => {
    const words = ['alloc', 'exec', '-task', 'web', 'site', 'sh', '-c', 'cat; hostname >&2; exit 3'];
    const outcome = await runCli(words, { ...cluster.options, input: 'typed' });
    expect(outcome).toMatchObject({ code: 3, stdout: 'typed', stderr: 'box-0\n' });
  });

  test.concurrent.each([
    [
      'long',
      `mode = "bridge"\nhostname = "${'a'.repeat(40)}.${'b'.repeat(40)}"`,
      '',
      /cannot set up the network: .*hostname/,
    ],
    ['hosted', 'port "http" {}', service('s', 'alloc'), /service "s" uses address_mode = "alloc", but .* "bridge"/],
  ])('a set-up that fails says why, and leaves no container (%s)', async (name, network, services, cause) => {
    await submit(job(name, group(name, network, services, shellTask('t', 'sleep 600'))));
    const failed = await becoming('failed', name);
    expect(eventsOf(failed, 't').join('\n')).toMatch(cause);
    expect(await engine.containers(failed.ID)).toEqual([]);
  });

  test.concurrent('a neighbour with a route reaches what else is on the gateway, but no task or catalog until the rule is gone', async () => {
    const urls = await Promise.all(['bridged', 'process'].map(urlOf));
    const [chain] = (await firewallRules()).match(/NOMADISH-\w+/);
    const gateway = new URL(urls[0]).hostname;
    urls.push(`http://${gateway}:8500/v1/catalog/datacenters`);
    const refused = urls.map((url) => `(busybox timeout 0.5 busybox wget -qO- ${url} || echo nothing) &`).join(' ');
    cluster.file('foreign\n', 'index.html');
    // The neighbour is one more namespace, joined by a cable to the engine's.
    const visit = () =>
      run(
        ...engine.under,
        'sh',
        '-ec',
        `
        unshare --net sleep 60 >/dev/null 2>&1 & neighbour=$!
        busybox httpd -f -p ${gateway}:9000 -h ${cluster.folder} >/dev/null 2>&1 & foreign=$!
        trap 'ip link del cable; kill $neighbour $foreign' EXIT
        until [ "$(readlink /proc/$neighbour/ns/net)" != "$(readlink /proc/self/ns/net)" ]; do :; done
        ip link add cable type veth peer name eth0 netns $neighbour
        ip address add 192.0.2.1/24 dev cable; ip link set cable up
        nsenter -t $neighbour -n sh -ec 'ip address add 192.0.2.2/24 dev eth0; ip link set eth0 up; ip route add default via 192.0.2.1'
        nsenter -t $neighbour -n sh -c '${refused} wait; busybox wget -qO- http://${gateway}:9000'
        iptables -t raw -D PREROUTING -j ${chain}
        nsenter -t $neighbour -n busybox wget -qO- ${urls.join(' ')}
        iptables -t raw -I PREROUTING -j ${chain}`,
      );
    expect(await visit()).toBe('nothing\nnothing\nnothing\nforeign\nbridged\nprocess\n["dc1"]');
  });

  test("a new agent keeps a container's own address in the catalog", async () => {
    const before = await urlOf('own');
    await cluster.crash();
    await cluster.ok('cluster', 'up');
    // A task can be entered only after its services have been registered anew.
    const { ID } = await allocation('published');
    await eventually(() => cluster.ok('alloc', 'exec', ID, 'true'));
    expect(await urlOf('own')).toBe(before);
  });

  test('the next agent finds the holder again, and rebuilds it around the tasks when it dies', async () => {
    const [before, rules] = await Promise.all([holderOf(await allocation()), firewallRules()]);
    // The tests from here on need only the bridge group, and would have to wait for the others at every restart.
    const others = (await cluster.api.get('/v1/jobs')).filter(({ ID }) => ID !== 'site');
    await Promise.all(others.map(({ ID }) => cluster.api.delete(`/v1/job/${ID}`)));
    await cluster.crash();
    await cluster.ok('cluster', 'up');
    await settled();
    expect(await holderOf(await allocation())).toMatchObject({ Id: before.Id, State: { Running: true } });
    expect(restartsOf(await allocation())).toEqual([0, 0]);
    expect(await firewallRules()).toBe(rules);

    await engine.docker('kill', before.Id);
    await settled();
    const after = await allocation();
    expect((await holderOf(after)).Id).not.toBe(before.Id);
    expect(restartsOf(after)).toEqual([1, 1]);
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
    await cluster.api.delete('/v1/job/site', { purge: true });
    expect(await holderOf(bridged)).toMatchObject({ State: { Running: true } });
    await cluster.ok('node', 'start', bridged.NodeID);
    await eventually(async () => expect(await engine.containers()).toEqual([]));
  });

  test('node stop removes a holder', async () => {
    await submit(job('last', group('last', 'mode = "none"', shellTask('t', 'exec sleep 600'))));
    const last = await becoming('running', 'last');
    expect(await holderOf(last)).toMatchObject({ State: { Running: true } });
    await cluster.ok('node', 'stop', last.NodeID);
    expect(await engine.containers()).toEqual([]);
  });
});
