import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { copyFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { MINUTE } from '../../../../src/base/time.ts';
import { decodeDockerConfig } from '../../../../src/jobspec/drivers/docker.ts';
import { Engine } from '../../../../src/runtime/drivers/docker/engine.ts';
import { dockerAt } from '../../../../src/runtime/drivers/docker/find-engine.ts';
import { ensureImage } from '../../../../src/runtime/drivers/docker/images.ts';
import { Pulls } from '../../../../src/runtime/drivers/docker/pulls.ts';
import { systemClock } from '../../../../src/system/clock.ts';
import {
  describeWithEngine,
  IMAGE,
  LOGIN,
  loginFile,
  PRIVATE_IMAGE,
  REGISTRY,
  run,
} from '../../../support/docker-engine.ts';
import { FakeClock } from '../../../support/fake-clock.ts';
import { temporaryFolder } from '../../../support/temporary-folder.ts';
import { allocationOf, BATCH, restarts } from '../../support/allocations.ts';
import { container, OFFLINE, script } from '../../support/containers.ts';
import { AWAIT_TEST, testNode } from '../../support/test-node.ts';

const PATIENT = { job: BATCH.job, group: { RestartPolicy: restarts(3) } };

/** Passes port 5001 on to the registry, but holds a reply after its first MiB until there is input. */
const STALLING_RELAY = `
  const opened = events.once(process.stdin, 'data');
  net.createServer((client) => {
    const registry = net.connect(5000, '127.0.0.1');
    client.on('error', () => {}).pipe(registry).on('error', () => {}).on('end', () => client.end());
    registry.on('data', (data) => {
      client.write(data);
      if (registry.bytesRead < 2 ** 20) return;
      registry.pause();
      opened.then(() => registry.resume());
    });
  }).listen(5001, '127.0.0.1', () => console.log('up'));`;

describeWithEngine("a container's options", (engine) => {
  const openNode = (environment = {}) => testNode({ environment: { DOCKER_HOST: engine.host, ...environment } });

  test('mounts, devices, limits, a security profile and a network of its own are all felt inside', async () => {
    const node = await openNode();
    await engine.docker('network', 'create', '--subnet', '10.77.0.0/24', 'backend');
    const profile = join(temporaryFolder(), 'profile.json');
    const refusal = { names: ['mkdir', 'mkdirat'], action: 'SCMP_ACT_ERRNO' };
    writeFileSync(profile, JSON.stringify({ defaultAction: 'SCMP_ACT_ALLOW', syscalls: [refusal] }));
    const probes = {
      'echo a >/local/f; cat /mirror/f; touch /mirror/g 2>&1': 'a\ntouch: /mirror/g: Read-only file system',
      "df -k /scratch | awk 'END { print $1, $2 }'": 'tmpfs 1024',
      'head -c 3 /dev/nothing | wc -c': '3',
      'echo $(ulimit -Sn) $(ulimit -Hn) $(cat /proc/self/oom_score_adj)': '500 600 321',
      'mkdir /tmp/a 2>&1 | grep -o "not permitted"': 'not permitted',
      'cat /sys/class/net/eth0/address; hostname -i': '02:00:00:00:00:07\n10.77.0.9',
    };
    const config = {
      ...script(`${Object.keys(probes).join('; ')}; echo end; ${AWAIT_TEST}`),
      mount: [
        { type: 'bind', source: 'local', target: '/mirror', readonly: true },
        { type: 'tmpfs', target: '/scratch', tmpfs_options: [{ size: 2 ** 20 }] },
      ],
      mounts: [{ source: 'kept', target: '/kept', volume_options: { labels: { team: 'a' } } }],
      devices: [{ host_path: '/dev/zero', container_path: '/dev/nothing' }],
      ulimit: [{ nofile: '500:600' }],
      oom_score_adj: 321,
      security_opt: [`seccomp=${profile}`],
      network_mode: 'backend',
      ipv4_address: '10.77.0.9',
      mac_address: '02:00:00:00:00:07',
      network_aliases: ['db'],
      cgroupns: 'host',
      userns_mode: 'host',
      logging: [{ type: 'local', config: [{ 'max-file': '2' }] }],
    };
    const job = node.assign([container(config)], BATCH);
    await job.prints(/end/);
    expect(await job.log()).toBe(`${Object.values(probes).join('\n')}\nend\n`);
    const [{ HostConfig, NetworkSettings }] = await engine.containers(job.id);
    expect(HostConfig).toMatchObject({
      CgroupnsMode: 'host',
      UsernsMode: 'host',
      LogConfig: { Type: 'local', Config: { 'max-file': '2' } },
    });
    expect(NetworkSettings.Networks.backend.Aliases).toContain('db');
    expect(await engine.docker('volume', 'ls', '--quiet', '--filter', 'label=team=a')).toBe('kept\n');
  });

  test("a terminal's output is kept whole, and a `logging` type that cannot be read back holds nothing up", async () => {
    const node = await openNode();
    const config = { ...script("tty; head -c 40000 /dev/zero | tr '\\0' x; echo; printf last >&2"), tty: true };
    const jobs = [config, { ...script('echo lost'), logging: [{ type: 'none' }] }].map((each) =>
      node.assign([container({ ...each, ...OFFLINE })], BATCH),
    );
    await Promise.all(jobs.map((job) => job.becomes('complete')));
    expect(await Promise.all(jobs.map((job) => job.log()))).toEqual([
      `/dev/pts/0\r\n${'x'.repeat(40_000)}\r\nlast`,
      '',
    ]);
  });

  test("a task's own ports are published, where port_map leads, though another task has the same label", async () => {
    const node = await openNode();
    const serve = (Name: string, more = {}) => {
      const line = `echo ${Name} $NOMAD_PORT_http >/tmp/index.html; exec httpd -f -p $NOMAD_PORT_http -h /tmp`;
      return container({ ...script(line), ...more }, { Name, Services: [{ Name, PortLabel: 'http' }] });
    };
    const tasks = [serve('main', { port_map: [{ http: 80 }] }), serve('other')];
    const { AllocatedResources } = allocationOf(tasks);
    for (const [name, Value] of Object.entries({ main: 18_001, other: 18_002 })) {
      AllocatedResources.Tasks[name].Networks = [{ IP: '127.0.0.1', DynamicPorts: [{ Label: 'http', Value }] }];
    }
    const job = node.assign(tasks, {}, { AllocatedResources });
    await expect.poll(() => engine.fetch('http://127.0.0.1:18001')).toBe('main 80\n');
    await expect.poll(() => engine.fetch('http://127.0.0.1:18002')).toBe('other 18002\n');
    const ports = () => Object.fromEntries(job.services().map(({ ServiceName, Port }) => [ServiceName, Port]));
    await expect.poll(ports).toEqual({ main: 18_001, other: 18_002 });
  });

  test.each([
    [{ port_map: [{ http: 80 }] }, /^port_map names "http", but the task's resources have no port/],
    [{ ulimit: [{ nofile: 'many' }] }, /^ulimit nofile is "many", which is not SOFT or SOFT:HARD/],
    [{ security_opt: ['seccomp=local/none.json'] }, /^cannot read the seccomp profile "local\/none.json"/],
    [{ mount: [{ type: 'bind', source: '/no/such', target: '/a' }] }, /does not exist: \/no\/such/],
    [{ load: 'none.tar' }, /^cannot load the image from "none.tar": there is no file at/],
    [{ load: import.meta.filename }, /^cannot load the image from ".*": .*tar/],
  ])('%j fails once, with its cause', async (config, cause) => {
    const node = await openNode();
    const job = node.assign([container({ command: 'true', ...config })], PATIENT);
    await job.becomes('failed');
    expect(job.state().Events.at(-2).DisplayMessage).toMatch(cause);
    expect(job.state().Restarts).toBe(0);
  });

  test("an image is loaded from an archive in the task's folder", async () => {
    const node = await openNode();
    const archive = join(temporaryFolder(), 'app.tar');
    await engine.docker('tag', IMAGE, 'archived:1');
    await engine.docker('save', '--output', archive, 'archived:1');
    await engine.docker('rmi', 'archived:1');
    const ID = crypto.randomUUID();
    mkdirSync(join(node.folder, ID, 'main/local'), { recursive: true });
    copyFileSync(archive, join(node.folder, ID, 'main/local/app.tar'));
    const job = node.assign([container({ image: 'archived:1', load: 'app.tar', command: 'true', ...OFFLINE })], BATCH, {
      ID,
    });
    await job.becomes('complete');
  });

  test("a new agent removes this cluster's leftovers, a removed node's too, and nothing else", async () => {
    const node = await testNode({ environment: { DOCKER_HOST: engine.host }, hasNode: (id) => id !== 'removed' });
    const job = node.assign([container({ ...script('exec sleep 600'), ...OFFLINE })]);
    await job.becomes('running');
    node.close();
    const plant = (name: string, ...labels: string[]) => {
      const options = [...labels, `com.hashicorp.nomad.alloc_id=${name}`].flatMap((label) => ['--label', label]);
      return engine.docker('create', '--name', `planted-${name}`, ...options, IMAGE, 'true');
    };
    for (const folder of ['removed/of-removed-node', 'stopped/of-stopped-node']) {
      mkdirSync(join(node.folder, '.records', folder), { recursive: true });
    }
    await Promise.all([
      ...['forgotten', 'of-removed-node', 'of-stopped-node'].map((name) => plant(name, 'nomadish.cluster=test')),
      plant('of-another-cluster', 'nomadish.cluster=test2'),
      plant('of-nomad'),
    ]);
    await node.open();
    const names = async () => (await engine.containers()).map(({ Name }) => Name).sort();
    await expect
      .poll(names)
      .toEqual([`/main-${job.id}`, '/planted-of-another-cluster', '/planted-of-nomad', '/planted-of-stopped-node']);
  });

  test('a container is taken over where it runs, though the next agent prefers another engine', async () => {
    const environment = { DOCKER_HOST: engine.host };
    const node = await testNode({ environment });
    const job = node.assign([container({ ...script(`echo up; ${AWAIT_TEST}`), ...OFFLINE })], BATCH);
    await job.prints(/up/);
    node.close();
    environment.DOCKER_HOST = `${engine.host}.other`;
    await node.open();
    job.proceed();
    await job.becomes('complete');
    expect(await engine.containers(job.id)).toEqual([]);
  });

  test('with no Podman, a podman task runs on Docker, and the node says so', async () => {
    const node = await openNode();
    const config = { ...script('pwd'), image: `docker://${IMAGE}`, working_dir: '/tmp', ...OFFLINE };
    const job = node.assign([container(config, { Driver: 'podman' })], BATCH);
    await job.becomes('complete');
    expect(await job.log()).toBe('/tmp\n');
    expect(node.server.registrations.at(-1).Drivers.podman).toMatchObject({
      Healthy: true,
      HealthDescription: expect.stringMatching(/^Podman is not running: .*Its tasks go to Docker/),
      Attributes: { 'driver.podman.stand_in': 'docker' },
    });
  });

  describe('an image in a private registry', () => {
    beforeAll(() => engine.startRegistry());

    /** The driver's own step, without the cost of a container. */
    function pull(more: object, settings = {}, clock = systemClock) {
      const folder = temporaryFolder();
      const answer = JSON.stringify({ Username: LOGIN.username, Secret: LOGIN.password });
      const helper = `#!/bin/sh\n[ "$1 $(cat)" = "get ${REGISTRY}" ] && echo '${answer}'`;
      writeFileSync(join(folder, 'docker-credential-safe'), helper, { mode: 0o755 });
      writeFileSync(join(folder, 'config.json'), JSON.stringify(settings));
      const news = [];
      const outcome = ensureImage({
        engine: new Engine(dockerAt(engine.host), clock),
        pulls: new Pulls(clock),
        clock,
        config: decodeDockerConfig({ image: PRIVATE_IMAGE, force_pull: true, ...more }),
        environment: { DOCKER_CONFIG: folder, PATH: `${folder}:${process.env.PATH}` },
        signal: new AbortController().signal,
        announce: (text) => news.push(text),
      });
      return { news, outcome: outcome.catch((error) => error) };
    }

    test("is pulled for a task with the agent's stored login", async () => {
      const folder = temporaryFolder();
      writeFileSync(join(folder, 'config.json'), JSON.stringify(loginFile()));
      const node = await openNode({ DOCKER_CONFIG: folder });
      const job = node.assign([container({ image: PRIVATE_IMAGE, command: 'true', ...OFFLINE })], BATCH);
      await job.becomes('complete');
      expect(job.event('Driver').DisplayMessage).toBe('Downloading image');
    });

    test('is asked for again until its registry is up, and a slow download tells how far it is', async () => {
      const folder = temporaryFolder();
      writeFileSync(join(folder, 'noise'), randomBytes(2 ** 21));
      await run('tar', '-C', folder, '-cf', join(folder, 'image.tar'), 'noise');
      await engine.docker('import', join(folder, 'image.tar'), `${REGISTRY}/large:1`);
      await engine.push(`${REGISTRY}/large:1`);
      await engine.docker('rmi', `${REGISTRY}/large:1`);

      const clock = new FakeClock();
      const image = '127.0.0.1:5001/large:1';
      const { news, outcome } = pull({ image, auth: [LOGIN], image_pull_timeout: '1000h' }, {}, clock);
      await expect.poll(() => news.at(-1)).toMatch(/refused. Trying again in 500ms.$/);
      const [file, ...args] = [...engine.under, process.execPath, '-e', STALLING_RELAY];
      const relay = spawn(file, args);
      onTestFinished(() => void relay.kill());
      await once(relay.stdout, 'data');
      const latestNews = () => clock.step(clock.now() + 2 * MINUTE) && news.at(-1);
      await expect.poll(latestNews).toMatch(/^Downloading image: 0 of 1 layer, [01]\.\d of 2\.0 MiB$/);
      relay.stdin.write('\n');
      expect(await outcome).toBe(image);
    });

    test.each([
      ['`auth`, before a stored login', { auth: [LOGIN] }, loginFile('stale')],
      ["the registry's helper", {}, { credHelpers: { [REGISTRY]: 'safe' }, credsStore: 'absent' }],
    ])('is pulled with %s', async (_, config, settings) => {
      const { news, outcome } = pull(config, settings);
      expect([await outcome, news]).toEqual([PRIVATE_IMAGE, ['Downloading image']]);
    });

    test.each([
      [{ auth: [{ ...LOGIN, password: 'wrong' }] }, {}, 'Downloading image', /unauthorized/],
      [{ auth: [{ ...LOGIN, password: 'wrong' }], auth_soft_fail: true }, {}, 'Trying without them', /unauthorized/],
      [{}, { credsStore: 'absent' }, 'docker-credential-absent is not on', /no credentials for 127.0.0.1:5000/],
      [{ auth: [LOGIN], image: `${REGISTRY}/team/app:2` }, {}, 'Downloading image', /not found/],
    ])('is not asked for again after %j %j', async (config, settings, lastNews, cause) => {
      const { news, outcome } = pull(config, settings);
      expect(await outcome).toMatchObject({ mayPass: false, message: expect.stringMatching(cause) });
      expect(news.at(-1)).toContain(lastNews);
    });
  });
});
