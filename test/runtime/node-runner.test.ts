import { existsSync, readdirSync, rmSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { HOUR } from '../../src/base/time.ts';
import { listening } from '../support/ports.ts';
import { BATCH, NODE, portsAt, restarts, shell } from './support/allocations.ts';
import { AWAIT_TEST, isAlive, pidOf, SERVER, testNode } from './support/test-node.ts';

/** Runs a short job to its end. By then the node has had its turn at all that it was given before. */
const settle = (node) => node.assign([shell('true')], BATCH).becomes('complete');

describe('restarts', () => {
  test('a service that exits, even with 0, is restarted until its attempts are used', async () => {
    const node = await testNode();
    const job = node.assign([shell('echo run')], { group: { RestartPolicy: restarts(1) } });
    await job.becomes('failed');
    expect(job.eventTypes().slice(2)).toEqual([
      'Started',
      'Terminated',
      'Restarting',
      'Started',
      'Terminated',
      'Not Restarting',
    ]);
    expect(job.state()).toMatchObject({ State: 'dead', Failed: true, Restarts: 1 });
    expect(await job.log()).toBe('run\nrun\n');
    await expect.poll(() => readdirSync(join(node.folder, '.records', NODE.ID))).toEqual([]);
  });

  test('a restart delay holds across agents, and a stop cuts it short', async () => {
    const node = await testNode();
    const RestartPolicy = { Attempts: 1, Delay: HOUR, Interval: 2 * HOUR, Mode: 'fail' };
    const job = node.assign([shell('echo run; exit 1')], { group: { RestartPolicy } });
    await expect.poll(job.eventTypes).toContain('Restarting');
    node.close();
    await node.open();
    await settle(node);
    job.stop();
    await job.becomes('complete');
    expect(await job.log()).toBe('run\n');
  });

  test('a failed task ends its siblings, and the allocation fails only once they are gone', async () => {
    const node = await testNode();
    const job = node.assign([shell(`${AWAIT_TEST}; exit 1`), shell(SERVER, { Name: 'other' })]);
    const pid = await pidOf(job, 'other');
    let wasAliveAtFailure;
    node.server.beforeReport = async ({ ClientStatus }) => {
      if (ClientStatus === 'failed') wasAliveAtFailure ??= isAlive(pid);
    };
    job.proceed();
    await job.becomes('failed');
    expect(wasAliveAtFailure).toBe(false);
    expect(job.eventTypes('other').slice(3)).toEqual(['Sibling Task Failed', 'Killing', 'Terminated', 'Killed']);
    expect(job.state('other').Failed).toBe(false);
  });

  test('after a reboot, the signal that the shutdown sent costs no attempt', async () => {
    const node = await testNode();
    const job = node.assign([shell(SERVER)]);
    const pid = await pidOf(job);
    node.close();
    process.kill(pid, 'SIGTERM');
    await expect.poll(() => job.file(`../.records/${NODE.ID}/${job.id}/main.1/exit`)).toMatch(/^143/);
    await node.open((machine) => ({ ...machine, platform: { ...machine.platform, bootId: 'another' } }));
    await expect.poll(() => job.eventTypes().slice(3)).toEqual(['Terminated', 'Interrupted', 'Started']);
    expect(job.state().Restarts).toBe(0);
  });

  test('a power failure that takes the record, but leaves the folder of the run, costs no attempt', async () => {
    const node = await testNode();
    const job = node.assign([shell(SERVER)]);
    const pid = await pidOf(job);
    await job.becomes('running');
    node.close();
    process.kill(pid, 'SIGKILL');
    await expect.poll(() => job.file(`../.records/${NODE.ID}/${job.id}/main.1/exit`)).toMatch(/^137/);
    truncateSync(join(node.folder, '.records', NODE.ID, job.id, 'main.jsonl'));
    await node.open((machine) => ({ ...machine, platform: { ...machine.platform, bootId: 'another' } }));
    await expect.poll(() => job.eventTypes().slice(3)).toEqual(['Started']);
    expect(job.state()).toMatchObject({ State: 'running', Restarts: 0 });
  });

  test('a batch task that has finished is not run again with its siblings', async () => {
    const node = await testNode();
    const job = node.assign([shell('echo once'), shell(SERVER, { Name: 'other' })], BATCH);
    await expect.poll(() => job.state()?.State).toBe('dead');
    await node.runner.stopTasks();
    node.close();
    rmSync(join(node.folder, '.records'), { recursive: true });
    await node.open();
    await job.becomes('running');
    expect(await job.log()).toBe('once\n');
  });
});

describe('assignments', () => {
  test('nothing starts until it may, and what is stopped first never does', async () => {
    const node = await testNode();
    const [later, never] = [1, 2].map(() => node.assign([shell(SERVER)], {}, { mayStart: false }));
    await settle(node);
    expect([later, never].map((job) => existsSync(job.folder))).toEqual([false, false]);
    never.stop();
    await never.becomes('complete');
    expect(never.eventTypes()).toEqual(['Received']);
    node.server.held.clear();
    node.server.publish();
    await later.becomes('running');
  });

  test('a node applies only views newer than the last it saw: what an older one lacks is never stopped', async () => {
    const node = await testNode();
    const job = node.assign([shell(SERVER)]);
    const pid = await pidOf(job);
    node.server.publish(node.server.index - 1, []);
    await settle(node);
    expect(isAlive(pid)).toBe(true);
    node.server.publish(++node.server.index, []);
    await expect.poll(() => isAlive(pid)).toBe(false);
  });

  test('a view from before its end does not start an allocation again', async () => {
    const node = await testNode();
    const job = node.assign([shell('echo once')], BATCH);
    const before = job.current();
    await job.becomes('complete');
    node.server.publish(++node.server.index, [before]);
    await settle(node);
    expect(await job.log()).toBe('once\n');
  });

  test('a report that cannot be written is sent again, by the next agent if need be', async () => {
    const node = await testNode();
    let refusals = 0;
    node.server.beforeReport = async ({ ClientStatus }) => {
      if (ClientStatus === 'complete' && ++refusals <= 3) throw new Error('database is locked');
    };
    const job = node.assign([shell('echo once')], BATCH);
    await expect.poll(() => refusals).toBeGreaterThanOrEqual(2);
    node.close();
    await node.open();
    await job.becomes('complete');
    expect(await job.log()).toBe('once\n');
  });

  test('a port that another program holds is named, and nothing is started while attempts last', async () => {
    const node = await testNode();
    const ports = portsAt((await listening()).port);
    const job = node.assign([shell(SERVER)], { ports, group: { RestartPolicy: restarts(1) } });
    await job.becomes('failed');
    expect(job.eventTypes()).toEqual(['Received', 'Setup Failure', 'Restarting', 'Setup Failure', 'Not Restarting']);
    expect(job.event('Setup Failure').DisplayMessage).toBe(
      `port "http" (127.0.0.1:${ports[0].Value}) is already in use by another program on this host`,
    );
  });

  test('an allocation whose set-up fails for a while starts, with its services, once that has passed', async () => {
    const node = await testNode();
    const { port, release } = await listening();
    const ports = portsAt(port);
    const RestartPolicy = { ...restarts(1000), Delay: 20_000_000 };
    const Services = [{ Name: 'web', PortLabel: 'http', Provider: 'nomad' }];
    const tasks = ['main', 'side'].map((Name) => shell('exec sleep 600', { Name }));
    const job = node.assign(tasks, { ports, group: { RestartPolicy, Services } });
    await expect.poll(() => job.eventTypes('side')).toContain('Restarting');
    expect(job.services()).toEqual([]);
    await release();
    await expect.poll(() => [job.state().State, job.state('side').State]).toEqual(['running', 'running']);
    expect(job.services()).toMatchObject([{ ServiceName: 'web' }]);
  });

  test('no poststop task runs for an allocation that could never be set up', async () => {
    const node = await testNode();
    const ports = portsAt((await listening()).port);
    const after = shell('true', { Name: 'after', Lifecycle: { Hook: 'poststop' } });
    const job = node.assign([shell('true'), after], { ports });
    await job.becomes('failed');
    await expect.poll(() => job.state('after').State).toBe('dead');
    expect(job.eventTypes('after')).toEqual(['Received']);
  });

  test("no name leads out of the allocation's folder", async () => {
    const node = await testNode();
    const names = ['../../out', '..', 'alloc', '/abs', 'x'.repeat(300)];
    const tasks = names.map((Name) => shell('echo $NOMAD_TASK_NAME', { Name }));
    const job = node.assign(tasks, { job: { Type: 'batch', ID: '../x' } });
    await job.becomes('complete');
    expect(readdirSync(job.folder).sort()).toEqual([
      expect.stringMatching(/^%%\w{64}$/),
      '%2e.',
      '%2e.%2f..%2fout',
      '%2fabs',
      '%61lloc',
      'alloc',
    ]);
    expect(readdirSync(node.folder).sort()).toEqual(['.records', job.id]);
    for (const task of names) expect(await job.log({ task })).toBe(`${task}\n`);
  });
});
