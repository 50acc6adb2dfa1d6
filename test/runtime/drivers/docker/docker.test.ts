import { renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { describeWithEngine, IMAGE } from '../../../support/docker-engine.ts';
import { temporaryFolder } from '../../../support/temporary-folder.ts';
import { BATCH, restarts } from '../../support/allocations.ts';
import { container, containerExecContract, OFFLINE, script } from '../../support/containers.ts';
import { driverContract } from '../../support/driver-contract.ts';
import { testNode } from '../../support/test-node.ts';

const PATIENT = { group: { RestartPolicy: restarts(3) } };

test('with no engine, a container task says so, once', async () => {
  const node = await testNode();
  const job = node.assign([container({})], PATIENT);
  await job.becomes('failed');
  expect(job.eventTypes()).toEqual(['Received', 'Task Setup', 'Driver Failure', 'Not Restarting']);
  expect(job.event('Driver Failure').DisplayMessage).toMatch(/^Docker is not running: nothing listens at unix:/);
});

describeWithEngine('on a real engine', (engine) => {
  const openNode = () => testNode({ environment: { DOCKER_HOST: engine.host } });

  describe('the driver contract', () =>
    driverContract({
      openNode,
      shell: (text, more) => container(script(text), { KillTimeout: null, ...more }),
      missingProgram: container({ command: '/no/such/program' }),
      stopSignal: 'SIGTERM',
      makeVanish: ({ id }) => engine.docker('rm', '--force', `main-${id}`),
      remains: ({ id }) => engine.containers(id),
    }));

  test('a container serves on its mapped port, with its volumes, limits and settings', async () => {
    const node = await openNode();
    const site = temporaryFolder();
    writeFileSync(join(site, 'index.html'), 'hello');
    const config = {
      entrypoint: ['sh', '-c'],
      args: ['echo $(hostname) $PWD $NOMAD_PORT_http $NOMAD_TASK_DIR >/out/seen; exec httpd -f -p 80 -h /www'],
      ports: ['http'],
      volumes: [`${site}:/www:ro`, 'local/out:/out'],
      hostname: 'web-${NOMAD_ALLOC_INDEX}',
      work_dir: '/tmp',
      labels: [{ team: 'a' }],
      healthchecks: [{ disable: true }],
      cpu_hard_limit: true,
    };
    const ports = [{ Label: 'http', HostIP: '127.0.0.1', Value: 18_473, To: 80 }];
    const cores = node.machine.facts.coreIds.slice(0, 1);
    const job = node.assign([container(config, { Resources: { CPU: 250, MemoryMB: 48, MemoryMaxMB: 64 } })], {
      ports,
      cores,
    });
    await expect.poll(() => engine.fetch('http://127.0.0.1:18473')).toBe('hello');
    expect(job.file('main/local/out/seen')).toBe('web-3 /tmp 80 /local\n');
    const [{ Name, Config, HostConfig }] = await engine.containers(job.id);
    expect(Name).toBe(`/main-${job.id}`);
    expect(Config).toMatchObject({
      Healthcheck: { Test: ['NONE'] },
      Labels: { team: 'a', 'nomadish.cluster': 'test' },
    });
    expect(HostConfig).toMatchObject({
      Memory: 64 * 2 ** 20,
      MemoryReservation: 48 * 2 ** 20,
      CpuShares: 250,
      CpusetCpus: String(cores[0]),
      CpuQuota: Math.round((100_000 * 250) / node.machine.facts.coreMhz),
    });
    expect(node.server.registrations.at(-1).Attributes).toMatchObject({
      'driver.docker': '1',
      'driver.docker.os_type': 'linux',
    });
  });

  test('a restarted container adds to the same log, as any user and under any task name', async () => {
    const node = await openNode();
    const task = container(script('id -u | tee -a /local/ids; exit 1'), { Name: '../my task', User: '1234' });
    const job = node.assign([task], { group: { RestartPolicy: restarts(1) } });
    await job.becomes('failed');
    expect(await job.log({ task: task.Name })).toBe('1234\n1234\n');
    expect(job.file('%2e.%2fmy task/local/ids')).toBe('1234\n1234\n');
  });

  describe('a command in a running container', () => containerExecContract(openNode, container));

  test("an image's HEALTHCHECK is followed, and a new agent neither misses a change nor repeats one", async () => {
    const node = await openNode();
    const check = 'HEALTHCHECK --interval=50ms --retries=1 CMD ! cat /local/complaint 2>/dev/null';
    await engine.docker('import', '--change', check, join(engine.folder, 'image.tar'), 'checked:1');
    const job = node.assign([container({ ...script('exec sleep 600'), ...OFFLINE, image: 'checked:1' })]);
    const turns = (status: string) => expect.poll(() => job.state()?.ContainerHealth?.Status).toBe(status);
    const complaint = join(job.folder, 'main/local/complaint');
    await turns('healthy');
    await job.becomes('running');
    const firstRunning = node.server.reports.find(({ TaskStates }) => TaskStates?.main?.State === 'running');
    expect(firstRunning.TaskStates.main).toHaveProperty('ContainerHealth');

    node.close();
    writeFileSync(`${complaint}.new`, 'queue is full');
    renameSync(`${complaint}.new`, complaint);
    await expect.poll(async () => (await engine.containers(job.id))[0].State.Health.Status).toBe('unhealthy');
    await node.open();
    await turns('unhealthy');
    node.close();
    await node.open();
    rmSync(complaint);
    await turns('healthy');

    job.stop();
    await job.becomes('complete');
    const changes = job.state().Events.filter(({ Type }) => Type === 'Health Changed');
    expect(changes.map(({ DisplayMessage }) => DisplayMessage)).toEqual([
      'The container went from healthy to unhealthy: queue is full',
      'The container went from unhealthy to healthy',
    ]);
    expect(job.state()).not.toHaveProperty('ContainerHealth');
  });

  test('running out of memory is reported as such', async () => {
    const node = await openNode();
    const job = node.assign(
      [container(script('x=a; while :; do x=$x$x; done'), { Resources: { MemoryMB: 16 } })],
      BATCH,
    );
    await job.becomes('failed');
    expect(job.event('Terminated')).toMatchObject({
      ExitCode: 137,
      Message: 'OOM Killed',
      Details: { oom_killed: 'true' },
    });
  });

  test('an image that cannot be pulled is named with the cause, unless a local `latest` will do', async () => {
    const node = await openNode();
    await engine.docker('tag', IMAGE, '127.0.0.1:1/built-here');
    const missing = node.assign([container({ image: '127.0.0.1:1/missing:1' })]);
    const local = node.assign([container({ image: '127.0.0.1:1/built-here', command: 'true' })], BATCH);
    await missing.becomes('failed');
    expect(missing.event('Driver Failure').DisplayMessage).toMatch(
      /^cannot pull the image "127.0.0.1:1\/missing:1": .*refused/,
    );
    await local.becomes('complete');
    expect(local.event('Driver').DisplayMessage).toMatch(/^Using the local copy/);
  });

  test.each([
    [{ ports: ['nope'] }, `ports names "nope", but the group's network has no such port`],
    [{ volumes: ['data'] }, 'volume "data" is not of the form SOURCE:TARGET[:MODE]'],
    [{ image: '../containers' }, '"../containers" is not a valid name for an image'],
  ])('%j is refused', async (config, cause) => {
    const node = await openNode();
    const job = node.assign([container(config)], PATIENT);
    await job.becomes('failed');
    expect(job.event('Failed Validation').DisplayMessage).toBe(cause);
  });

  test('a task waits out a restart of the engine, and is then restarted with its log whole', async () => {
    const node = await openNode();
    const text = "trap 'echo down; exit 3' TERM; echo up; while :; do sleep 0.05; done";
    const job = node.assign([container(script(text))], PATIENT);
    await job.prints(/up/);
    await engine.stop();
    await engine.start();
    await job.prints(/^up\ndown\nup\n$/);
    expect(job.event('Terminated').ExitCode).toBe(3);
    expect(await engine.containers(job.id)).toHaveLength(1);
  });

  test("a link that a container leaves is not mounted at the task's next start", async () => {
    const node = await openNode();
    const config = {
      ...script(`rmdir /local/out; ln -s ${temporaryFolder()} /local/out; exit 1`),
      volumes: ['local/out:/out'],
    };
    const job = node.assign([container(config)], PATIENT);
    await job.becomes('failed');
    expect(job.event('Failed Validation').DisplayMessage).toContain('"local/out" is a link that leads out');
  });

  test('an engine that is not running does not hold up stopTasks, and no container is doubled', async () => {
    const socket = join(temporaryFolder(), 'engine.sock');
    const plugIn = () => symlinkSync(engine.socket, socket);
    plugIn();
    const node = await testNode({ environment: { DOCKER_HOST: `unix://${socket}` } });
    const job = node.assign([container(script('echo up; exec sleep 600'))]);
    await job.prints(/up/);
    node.close();
    rmSync(socket);
    await node.open();
    await expect.poll(() => job.event('Driver')?.DisplayMessage).toMatch(/^Docker is not running/);
    await node.runner.stopTasks();
    expect(job.current().ClientStatus).toBe('pending');
    node.close();
    plugIn();
    await node.open();
    await job.becomes('running');
    expect(job.eventTypes().filter((type) => type === 'Started')).toHaveLength(1);
    expect(await job.log()).toBe('up\n');
  });
});
