import { mkdirSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { coldCluster, shellTask } from '../support/cluster.ts';
import { freePort } from '../support/ports.ts';

test("a job may take the port of Consul's API, and a native task is told where that has gone", async () => {
  const [cluster, port] = [coldCluster(), await freePort()];
  mkdirSync(cluster.home.folder, { recursive: true });
  writeFileSync(cluster.home.configFile, `ports { consul = ${port} }`);
  expect(await cluster.ok('cluster', 'up')).toContain(`Consul API = http://127.0.0.1:${port}\n`);

  const server = `require('node:http').createServer((_, response) => response.end(process.env.CONSUL_HTTP_ADDR)).listen(${port}, '127.0.0.1')`;
  await cluster.submit(`job "own" {
    group "own" {
      network {
        port "http" { static = ${port} }
      }
      restart { attempts = 0 }
      service {
        name = "own"
        port = "http"
        task = "own"
        connect { native = true }
      }
      ${shellTask('own', `exec "${process.execPath}" -e "${server}"`)}
    }
  }`);
  await cluster.running('own');
  const { CONSUL_HTTP_ADDR } = JSON.parse(await cluster.ok('cluster', 'env', '-json'));
  const read = async (url: string) => (await fetch(url)).text();
  await expect.poll(() => read(`http://127.0.0.1:${port}`)).toBe(new URL(CONSUL_HTTP_ADDR).host);
  await expect.poll(() => read(`${CONSUL_HTTP_ADDR}/v1/catalog/services`)).toBe('{"own":[]}');
});
