import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { shellTask, TestCluster } from '../support/cluster.ts';
import { describeWithEngine, run } from '../support/docker-engine.ts';
import { eventually } from '../support/eventually.ts';

const HOST = '203.0.113.1';

const serving = (page: string, address: string) =>
  shellTask('main', `cd local; echo ${page} >index.html; exec busybox httpd -f -p ${address}`);

/** With a `sidecar_task` block, the proxy has no shutdown delay. */
const meshGroup = (name: string, network: string, service: string, connect: string, rest = '', proxyTask = '') => `
  group "${name}" {
    network {
      ${network}
    }
    service {
      name = "${name}"
      ${service}
      connect {
        ${connect}
        sidecar_task {
          resources {
            cpu    = 50
            memory = 96
          }
          ${proxyTask}
        }
      }
    }
    ${rest}
  }`;

const BRIDGE = 'mode = "bridge"';

/** It listens on loopback, so nothing but its sidecar can reach it. */
const api = (release: string) => `job "api" {
  update {
    canary           = 1
    auto_promote     = true
    min_healthy_time = "10ms"
  }
  ${meshGroup(
    'api',
    BRIDGE,
    `port = "9001"
     check {
       name     = "page"
       type     = "http"
       path     = "/index.html"
       expose   = true
       interval = "10s"
       timeout  = "5s"
     }`,
    'sidecar_service {}',
    serving(release, '127.0.0.1:9001'),
  )}
}`;

const upstream = (name: string, port: number) => `upstreams {
  destination_name = "${name}"
  local_bind_port  = ${port}
}`;

/** Notes what listens when it starts. Then, from its first answer on, it notes each answer or failure. */
const CALLER = `busybox netstat -ltn >local/listening
  ask() { busybox wget -q -O - http://$NOMAD_UPSTREAM_ADDR_api/ 2>&1; }
  until ask | grep -q one; do sleep 0.1; done
  while :; do ask >>local/answers; sleep 0.02; done`;

const SITE = `job "site" {
  ${meshGroup(
    'web',
    BRIDGE,
    '',
    `sidecar_service {
       proxy {
         ${upstream('api', 8001)}
         ${upstream('old-db', 8002)}
       }
     }`,
    shellTask('main', CALLER),
    'env { NODE_OPTIONS = "--require /local/missing.js" }',
  )}
  ${meshGroup(
    'front',
    'mode = "host"',
    '',
    `gateway {
       ingress {
         listener {
           port = 8080
           service { name = "api" }
         }
         listener {
           port     = 8081
           protocol = "http"
           service {
             name  = "api"
             hosts = ["api.test"]
           }
           service { name = "old-db" }
         }
       }
     }`,
  )}
  ${meshGroup('exit', BRIDGE, '', 'gateway {\n terminating {\n service { name = "old-db" }\n }\n }')}
  group "old-db" {
    network {
      port "http" {}
    }
    service {
      name = "old-db"
      port = "http"
    }
    ${serving('outside', '$NOMAD_ADDR_http')}
  }
}`;

describeWithEngine('Connect', (engine) => {
  let cluster: TestCluster;
  let webId: string;
  let warnings: string;

  beforeAll(async () => {
    cluster = new TestCluster({ under: engine.under, env: { DOCKER_HOST: engine.host } });
    warnings = (await cluster.cli('job', 'run', '-detach', cluster.file(SITE))).text;
    await submit(api('one'));
    await eventually(async () => {
      webId = (await cluster.allocations('site')).find(({ TaskGroup }) => TaskGroup === 'web').ID;
      expect(answers()).toContain('one');
    });
  });
  afterAll(() => cluster.destroy());

  async function submit(JobHCL: string) {
    await cluster.api.put('/v1/jobs', { Job: await cluster.api.put('/v1/jobs/parse', { JobHCL }) });
  }

  function linesOf(name: string) {
    const path = join(cluster.home.allocationsFolder, webId, 'main/local', name);
    return existsSync(path) ? readFileSync(path, 'utf8').split('\n').slice(0, -1) : [];
  }

  const answers = () => linesOf('answers');
  const sidecar = async () => (await cluster.api.get(`/v1/allocation/${webId}`)).TaskStates['connect-proxy-web'];
  const ask = (port: number, host: string) =>
    run(...engine.under, 'busybox', 'wget', '-q', '-O', '-', '--header', `Host: ${host}`, `http://${HOST}:${port}/`);

  async function moreAnswers() {
    const { length } = answers();
    await eventually(() => expect(answers().slice(length + 2)).toContain('two'));
  }

  test('upstream ports listen before the main task starts, and no image is pulled', async () => {
    expect(linesOf('listening').join('\n')).toMatch(/127\.0\.0\.1:8001/);
    expect((await sidecar()).Events.map(({ DisplayMessage }) => DisplayMessage)).toContain(
      "Running nomadish's built-in proxy in place of Envoy, in a sandbox",
    );
    expect(await engine.docker('images')).not.toMatch(/envoy/);
    expect(warnings).toMatch(/env of task "connect-proxy-web" has no effect/);
  });

  test('a proxy is an unprivileged task with statistics, signals and logs', async () => {
    const { Tasks } = await cluster.api.get(`/v1/client/allocation/${webId}/stats`);
    expect(Tasks['connect-proxy-web'].ResourceUsage.MemoryStats.RSS).toBeGreaterThan(0);
    await cluster.api.put(`/v1/client/allocation/${webId}/signal`, { Task: 'connect-proxy-web', Signal: 'SIGUSR1' });
    const logged = async (stream: string) =>
      readFileSync(join(cluster.home.allocationsFolder, webId, `alloc/logs/connect-proxy-web.${stream}.0`), 'utf8');
    await expect.poll(() => logged('stdout')).toMatch(/listening on 127\.0\.0\.1:8001.*ignoring SIGUSR1/s);
    expect(await logged('stderr')).not.toMatch(/Debugger/);
    expect(await cluster.ok('alloc', 'exec', '-task', 'connect-proxy-web', webId, 'id', '-u')).toBe('65534\n');
  });

  test('an exposed check passes through the sidecar', async () => {
    const [{ ID }] = await cluster.running('api');
    const checks = Object.values(await cluster.api.get(`/v1/client/allocation/${ID}/checks`));
    expect(checks.map(({ Check, Service, Status }) => [Check, Service, Status])).toEqual([
      ['page', 'api', 'success'],
      ['Connect Sidecar Listening', 'api-sidecar-proxy', 'success'],
    ]);
  });

  test('an ingress gateway carries TCP, and HTTP by host, to sidecars and through a terminating gateway', async () => {
    await eventually(async () => expect(await ask(8081, 'old-db.ingress.dc1.consul')).toBe('outside\n'));
    expect(await Promise.all([ask(8080, 'any'), ask(8081, 'api.test')])).toEqual(['one\n', 'one\n']);
    await expect(ask(8081, 'other.test')).rejects.toThrow(/404/);
  });

  test('a proxy that cannot listen fails to start', async () => {
    const listener = 'gateway {\n ingress {\n listener {\n port = 8080\n service { name = "api" }\n }\n }\n }';
    await submit(`job "clash" {\n ${meshGroup('clash', 'mode = "host"', '', listener)}\n }`);
    const tasks = async () => (await cluster.allocations('clash'))[0]?.TaskStates?.['connect-ingress-clash'];
    await eventually(async () => expect(JSON.stringify(await tasks())).toMatch(/ended before it listened/));
    expect((await tasks()).StartedAt).toBeFalsy();
    await cluster.api.delete('/v1/job/clash');
  });

  test('a namespace that does not allow exec gets no view of the host through a proxy', async () => {
    await cluster.api.put('/v1/namespace/strict', { Name: 'strict', Capabilities: { DisabledTaskDrivers: ['exec'] } });
    const gateway = 'gateway {\n terminating {\n service { name = "none" }\n }\n }';
    await submit(`job "strict" {\n namespace = "strict"\n ${meshGroup('strict', BRIDGE, '', gateway)}\n }`);
    const allocations = () => cluster.api.get('/v1/allocations', { namespace: 'strict' });
    await eventually(async () => expect(JSON.stringify(await allocations())).toMatch(/of Envoy, in a container/));
    await cluster.api.delete('/v1/job/strict', { namespace: 'strict' });
  });

  test('no request fails in a rollout', async () => {
    await eventually(async () => expect((await cluster.api.get('/v1/job/api/deployment')).Status).toBe('successful'));
    await submit(api('two'));
    await eventually(async () => {
      const statuses = (await cluster.allocations('api')).map(({ ClientStatus }) => ClientStatus);
      expect(statuses.sort()).toEqual(['complete', 'running']);
    });
    await moreAnswers();
    expect(new Set(answers())).toEqual(new Set(['one', 'two']));
  });

  test('traffic goes on while no agent runs, and the next one takes the proxies over', async () => {
    await cluster.crash();
    await moreAnswers();
    // The next agent cannot make a sandbox, which puts it in the place of one that is not root.
    const programs = join(cluster.folder, 'bin');
    mkdirSync(programs);
    writeFileSync(join(programs, 'bwrap'), '#!/bin/sh\nexit 1\n', { mode: 0o755 });
    cluster.options.env.PATH = `${programs}:${process.env.PATH}`;
    await cluster.ok('cluster', 'up');
    await moreAnswers();
    expect(await sidecar()).toMatchObject({ State: 'running', Restarts: 0 });
    expect(new Set(answers())).toEqual(new Set(['one', 'two']));
  });

  test("without a sandbox, the proxy is a container that has the host's Node.js", async () => {
    await cluster.api.put(`/v1/client/allocation/${webId}/restart`, { TaskName: 'connect-proxy-web' });
    await eventually(async () => expect(await sidecar()).toMatchObject({ State: 'running', Restarts: 1 }));
    await moreAnswers();
    const [{ Config, HostConfig }] = await engine.containers('connect-proxy-web');
    expect([Config.User, HostConfig.Memory]).toEqual(['65534:65534', 96 * 2 ** 20]);
  });
});
