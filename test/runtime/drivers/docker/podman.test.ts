import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { describeWithEngine, IMAGE, LOGIN, PRIVATE_IMAGE } from '../../../support/docker-engine.ts';
import { TestPodman } from '../../../support/podman-engine.ts';
import { BATCH } from '../../support/allocations.ts';
import { container, containerExecContract, OFFLINE, script } from '../../support/containers.ts';
import { AWAIT_TEST, numberedLines, testNode } from '../../support/test-node.ts';

const podmanTask = (config: object, more = {}) => container(config, { Driver: 'podman', ...more });

function define(engine) {
  const openNode = () => testNode({ environment: { CONTAINER_HOST: engine.host } });

  test('a task is taken over with its exit code, and its log has no gap and no repeat', async () => {
    const node = await openNode();
    const line = `seq 3; ${AWAIT_TEST}; seq 4 6; yes ${'x'.repeat(999)} | head -n 4500 >&2; printf end; exit 7`;
    const job = node.assign(
      [podmanTask({ ...script(line), ...OFFLINE }, { LogConfig: { MaxFiles: 2, MaxFileSizeMB: 1 } })],
      BATCH,
    );
    await job.prints(/3/);
    // Only Podman's own file has times finer than a second.
    const [cursor] = readdirSync(node.folder, { recursive: true }).filter((path) => path.endsWith('stdout.cursor'));
    expect(readFileSync(join(node.folder, cursor), 'utf8')).not.toContain('.000000000Z');
    node.close();
    job.proceed();
    await node.open();
    await job.becomes('failed');
    expect([job.event('Terminated').ExitCode, await job.log()]).toEqual([7, `${numberedLines(6)}end`]);
    expect(job.file('alloc/logs/main.stderr.4')).toHaveLength(4_500_000 - 4 * 2 ** 20);
    expect(await engine.containers(job.id)).toEqual([]);
  });

  describe('a command in a running container', () => containerExecContract(openNode, podmanTask));

  test("the driver's own keys are carried out, and its port is published", async () => {
    const node = await openNode();
    const facts = 'pwd; grep -c "^tmpfs /scratch" /proc/mounts; head -c 3 /dev/nothing | wc -c; ulimit -n; tty';
    const config = {
      image: `docker://${IMAGE}`,
      entrypoint: 'sh',
      args: ['-c', `${facts}; echo hello >index.html; exec httpd -f -p 80`],
      working_dir: '/tmp',
      ports: ['http'],
      tmpfs: ['/scratch:size=1m'],
      devices: ['/dev/zero:/dev/nothing:r'],
      ulimit: [{ nofile: '500', nproc: '4096' }],
      tty: true,
      shm_size: '2m',
      memory_reservation: '20m',
    };
    const ports = [{ Label: 'http', HostIP: '127.0.0.1', Value: 18_474, To: 80 }];
    const job = node.assign([podmanTask(config)], { ports });
    // A request made while the network is being set up can go unanswered for long.
    await job.prints(/^\/tmp\r\n1\r\n3\r\n500\r\n\/dev\/pts\/0\r\n$/);
    await expect.poll(() => engine.fetch('http://127.0.0.1:18474')).toBe('hello\n');
    const [{ HostConfig }] = await engine.containers(job.id);
    expect(HostConfig).toMatchObject({ ShmSize: 2 * 2 ** 20, MemoryReservation: 20 * 2 ** 20 });
    await expect
      .poll(() => node.server.registrations.at(-1).Drivers)
      .toMatchObject({
        docker: { Detected: false },
        podman: { Healthy: true, HealthDescription: 'Healthy' },
      });
  });

  test('an image is pulled with a password from a registry that has no certificate', async () => {
    await engine.startRegistry();
    const node = await openNode();
    const pullWith = (auth: object) =>
      node.assign(
        [podmanTask({ image: PRIVATE_IMAGE, force_pull: true, command: 'true', auth: [auth], ...OFFLINE })],
        BATCH,
      );
    const [checked, wrong] = [pullWith(LOGIN), pullWith({ ...LOGIN, password: 'wrong', tls_verify: false })];
    await pullWith({ ...LOGIN, tls_verify: false }).becomes('complete');
    await Promise.all([checked.becomes('failed'), wrong.becomes('failed')]);
    expect(checked.event('Driver Failure').DisplayMessage).toMatch(/HTTPS client/);
    expect(wrong.event('Driver Failure').DisplayMessage).toMatch(/unauthorized|authentication required/);
  });

  test("the docker driver works on Podman's socket, in a bridge network and within its memory", async () => {
    const node = await testNode({ environment: { DOCKER_HOST: engine.host } });
    const task = container(script('grep -o -m 1 shared /etc/hosts; x=a; while :; do x=$x$x; done'), {
      Resources: { MemoryMB: 16 },
    });
    const job = node.assign([task], { ...BATCH, group: { Networks: [{ Mode: 'bridge', Hostname: 'shared' }] } });
    await job.becomes('failed');
    expect([job.event('Terminated').ExitCode, await job.log()]).toEqual([137, 'shared\n']);
  });
}

describeWithEngine('on a real Podman', define, 1, TestPodman);
