import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { coldCluster } from '../support/cluster.ts';
import { describeWithEngine, IMAGE } from '../support/docker-engine.ts';

const EXAMPLE = fileURLToPath(new URL('../../examples/docker.nomad.hcl', import.meta.url));

describeWithEngine('containers through the CLI', (engine) => {
  const clusterBesideEngine = () => coldCluster({ under: engine.under, env: { DOCKER_HOST: engine.host } });

  test('the example serves its page, outlives a killed agent, and is removed by cluster down', async () => {
    const cluster = clusterBesideEngine();
    const [url] = (await cluster.ok('job', 'run', '-var', `image=${IMAGE}`, EXAMPLE)).match(/http:\/\/\S+/);
    expect(await engine.fetch(url)).toBe('Hello from a container\n');
    const [{ ID }] = await cluster.running('site');
    const [{ Id }] = await engine.containers(ID);

    await cluster.crash();
    await engine.fetch(url);
    const requestsLogged = async () =>
      (await cluster.ok('alloc', 'logs', '-stderr', 'site')).match(/response:200/g)?.length;
    await expect.poll(requestsLogged).toBe(2);
    expect(await engine.containers(ID)).toMatchObject([{ Id, State: { Running: true } }]);

    await cluster.ok('cluster', 'down');
    expect(await engine.containers(ID)).toEqual([]);
  });

  test('a podman task of the old style runs on Docker, and is said to have run out of memory', async () => {
    const cluster = clusterBesideEngine();
    const job = cluster.file(`job "greedy" {
      type = "batch"
      group "g" {
        restart { attempts = 0 }
        reschedule { attempts = 0 }
        task "t" {
          driver = "podman"
          config {
            image = "docker://${IMAGE}"
            args  = ["sh", "-c", "echo $NOMAD_PORT_http; x=a; while :; do x=$x$x; done"]
            port_map { http = 80 }
          }
          resources {
            memory = 16
            network {
              port "http" {}
            }
          }
        }
      }
    }`);
    await cluster.ok('job', 'run', '-detach', job);
    await expect
      .poll(async () => (await cluster.cli('alloc', 'status', 'greedy')).stdout)
      .toMatch(/Task "t" failed: .*OOM Killed.*It ran out of memory/);
    expect(await cluster.ok('alloc', 'logs', 'greedy')).toBe('80\n');
    expect(await cluster.ok('node', 'status', '-self')).toContain('podman (through docker)');
  });

  test('an image that cannot be had fails the run, and is named', async () => {
    const cluster = clusterBesideEngine();
    const job = cluster.file(`job "absent" {
      type = "batch"
      group "g" {
        restart { attempts = 0 }
        reschedule { attempts = 0 }
        task "t" {
          driver = "docker"
          config { image = "127.0.0.1:1/absent:1" }
        }
      }
    }`);
    const { code, stderr } = await cluster.cli('job', 'run', job);
    expect([code, stderr]).toEqual([1, expect.stringContaining('127.0.0.1:1/absent:1')]);
    expect(stderr).not.toMatch(/^\s+at /m);
  });
});
