import { expect, onTestFinished, test } from 'vitest';
import { SECOND } from '../../src/base/time.ts';
import { coldCluster } from '../support/cluster.ts';
import { describeWithEngine, IMAGE } from '../support/docker-engine.ts';

const job = (name: string, release = 1) => `job "${name}" {
  group "app" {
    update { min_healthy_time = "1ms" }
    task "main" {
      driver       = "docker"
      kill_timeout = "1s"
      config {
        image   = "${IMAGE}"
        command = "sleep"
        args    = ["60${release}"]
      }
    }
  }
}`;

const NO_ANSWER = /task "main" cannot be stopped: Docker at unix:\S+ did not answer/;

function define(frozen, sound) {
  test('count means working copies: with one engine frozen, the replacement runs on the other', async () => {
    const cluster = coldCluster({ under: sound.under, env: { DOCKER_HOST: sound.host } });
    onTestFinished(() => void frozen.thaw());
    await cluster.ok('node', 'eligibility', '-disable', 'node1');
    await cluster.ok('node', 'add', '-docker-host', frozen.host, 'cold');
    await cluster.ok('node', 'add', '-docker-host', frozen.host, 'doomed');
    await cluster.ok('node', 'eligibility', '-disable', 'cold');
    await cluster.submit(job('left'));
    await cluster.ok('node', 'eligibility', '-disable', 'doomed');
    await cluster.ok('node', 'eligibility', '-enable', 'cold');
    await Promise.all([cluster.submit(job('web')), cluster.submit(job('idle'))]);
    const [[old], [left]] = await Promise.all(['web', 'left', 'idle'].map((name) => cluster.running(name)));
    expect([old.NodeName, left.NodeName]).toEqual(['cold', 'doomed']);

    // Bin-packing puts the update beside the old copy before any probe can notice, and it must move from there.
    await cluster.ok('node', 'eligibility', '-enable', 'node1');
    frozen.freeze();
    const updating = cluster.cli('job', 'run', cluster.file(job('web', 2)));
    const [stopping, removing] = [
      cluster.cli('job', 'stop', '-purge', 'idle'),
      cluster.cli('node', 'remove', '-yes', 'doomed'),
    ];

    const said = (code: number) => ({ code, text: expect.stringMatching(NO_ANSWER) });
    expect(await Promise.all([updating, stopping, removing])).toMatchObject([said(0), said(1), said(0)]);
    expect((await stopping).stderr).toContain('To purge all the same: nomadish job stop -purge -detach idle');
    const allocations = await cluster.allocations('web');
    const { Stuck, TaskStates } = allocations.find(({ ID }) => ID === old.ID);
    const killing = TaskStates.main.Events.find(({ Type }) => Type === 'Killing');
    expect(Stuck.Since - killing.Time).toBeLessThan(16 * SECOND);
    const replacement = allocations.find(({ DesiredStatus }) => DesiredStatus === 'run');
    expect(await sound.containers(replacement.ID)).toMatchObject([{ State: { Running: true } }]);

    const [drain, ...views] = await Promise.all([
      cluster.ok('node', 'drain', '-enable', '-yes', 'cold'),
      cluster.ok('job', 'status', 'web'),
      cluster.ok('alloc', 'status', old.ID),
      cluster.ok('dashboard'),
    ]);
    expect(drain).toContain('apart from 2 stuck allocations');
    for (const view of [drain, ...views]) expect(view).toMatch(NO_ANSWER);
    for (const view of views) expect(view).toMatch(/ stuck\s/);

    frozen.thaw();
    await expect.poll(() => frozen.containers(), { interval: 300 }).toEqual([]);
    await expect.poll(async () => (await cluster.api.get(`/v1/allocation/${old.ID}`)).ClientStatus).toBe('complete');
    const driverNews = async () =>
      (await cluster.api.get(`/v1/node/${old.NodeID}`)).Events.filter(({ Subsystem }) => Subsystem === 'Driver')
        .slice(-2)
        .map(({ Message }) => Message);
    await expect.poll(driverNews).toEqual([expect.stringContaining('did not answer'), 'Healthy']);
    expect((await cluster.api.get('/v1/nodes')).map(({ Name }) => Name).sort()).toEqual(['cold', 'node1']);
  });
}

describeWithEngine('two engines', define, 2);
