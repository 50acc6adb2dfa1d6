// Real Traefiks, as a job of the cluster, in front of a service of each provider.

import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { shellTask, useCluster } from '../support/cluster.ts';
import { lacks } from '../support/skipping.ts';

/** It answers with its index, and fails its check once there is a file that says so. */
const SERVER = `
  const { NOMAD_ALLOC_INDEX: index, NOMAD_PORT_http: port, NOMAD_IP_http: ip } = process.env;
  require('node:http').createServer(({ url }, response) => {
    const isSick = url === '/health' && require('node:fs').existsSync(__dirname + '/sick-' + index);
    response.writeHead(isSick ? 500 : 200).end(index);
  }).listen(port, ip);`;

/** Nomad's routes list the services of both providers, so its own are told apart by their tags. */
const PREFIXES = { consul: 'traefik', nomad: 'own' };

const webGroup = (provider: string, count: number, script: string) => `
  group "${provider}" {
    count = ${count}
    network {
      port "http" {}
    }
    service {
      provider = "${provider}"
      name     = "web-${provider}"
      port     = "http"
      tags     = ["${PREFIXES[provider]}.enable=true", "${PREFIXES[provider]}.http.routers.web.rule=Path(\`/${provider}\`)"]
      check {
        type     = "http"
        path     = "/health"
        interval = "1s"
        timeout  = "1s"
      }
    }
    ${shellTask('web', `exec "${process.execPath}" "${script}"`)}
  }`;

/** A Traefik that watches is given no time to poll. */
const PACES = { polling: ['refreshInterval=100ms'], watching: ['watch=true', 'refreshInterval=1h'] };
/** Each Traefik has both providers, and the path of a request chooses between their services. */
const CONSUL = ['polling/consul', 'watching/consul'];
const NOMAD = ['polling/nomad', 'watching/nomad'];

function traefikGroup(pace: string, consulAddress: string) {
  const endpoints = { consulcatalog: consulAddress, nomad: 'unix://$NOMAD_SECRETS_DIR/api.sock' };
  const command = [
    'exec traefik --global.checkNewVersion=false --global.sendAnonymousUsage=false',
    '--entrypoints.web.address=$NOMAD_ADDR_http --providers.providersThrottleDuration=10ms',
    `--providers.nomad.prefix=${PREFIXES.nomad}`,
    ...Object.entries(endpoints).flatMap(([provider, address]) =>
      [`endpoint.address=${address}`, 'exposedByDefault=false', ...PACES[pace]].map(
        (setting) => `--providers.${provider}.${setting}`,
      ),
    ),
  ].join(' ');
  return `
    group "${pace}" {
      network {
        port "http" {}
      }
      ${shellTask('traefik', command, 'identity { env = true }')}
    }`;
}

describe.skipIf(lacks('traefik'))('Traefik', () => {
  const cluster = useCluster();
  const urls = new Map<string, string>();
  const script = join(cluster.folder, 'server.cjs');
  const webJob = (count: number) =>
    `job "web" {${webGroup('consul', count, script)}${webGroup('nomad', count, script)}\n}`;

  /** The instances that each of these routes sends requests to, or the status with which it fails to. */
  const reachedBy = (names: string[]) =>
    Promise.all(
      names.map(async (name) => {
        const answers = new Set<string>();
        for (let count = 0; count < 4; count++) {
          const response = await fetch(urls.get(name));
          const text = await response.text();
          answers.add(response.ok ? text : `status ${response.status}`);
        }
        return [...answers].sort().join(' and ');
      }),
    );

  test('starts, and has no route while there is no service', async () => {
    const { ConsulAddress } = await cluster.api.get('/v1/nomadish/agent');
    const groups = Object.keys(PACES).map((pace) => traefikGroup(pace, new URL(ConsulAddress).host));
    await cluster.submit(`job "traefik" {\n${groups.join('\n')}\n}`);
    for (const { ID, TaskGroup } of await cluster.running('traefik', groups.length)) {
      const [{ HostIP, Value }] = (await cluster.api.get(`/v1/allocation/${ID}`)).AllocatedResources.Shared.Ports;
      for (const path of ['consul', 'nomad']) urls.set(`${TaskGroup}/${path}`, `http://${HostIP}:${Value}/${path}`);
    }
    await expect.poll(() => reachedBy([...CONSUL, ...NOMAD])).toEqual(Array(4).fill('status 404'));
  });

  test('finds both instances of a service that comes after it, through either provider', async () => {
    writeFileSync(script, SERVER);
    await cluster.submit(webJob(2));
    await expect.poll(() => reachedBy([...CONSUL, ...NOMAD])).toEqual(Array(4).fill('0 and 1'));
  });

  test("drops an instance that fails its check until it passes again, if it reads Consul's catalog", async () => {
    writeFileSync(join(cluster.folder, 'sick-1'), '');
    await expect.poll(() => reachedBy(CONSUL)).toEqual(['0', '0']);
    // Its nomad provider asks nothing about health.
    expect(await reachedBy(NOMAD)).toEqual(['0 and 1', '0 and 1']);
    rmSync(join(cluster.folder, 'sick-1'));
    await expect.poll(() => reachedBy(CONSUL)).toEqual(['0 and 1', '0 and 1']);
  });

  test('drops an instance that stops', async () => {
    await cluster.submit(webJob(1));
    await expect.poll(() => reachedBy([...CONSUL, ...NOMAD])).toEqual(Array(4).fill('0'));
  });
});
