import { describe, expect, test } from 'vitest';
import {
  failDeployment,
  pauseDeployment,
  promoteDeployment,
  resumeDeployment,
  setAllocationHealth,
} from '../../../src/server/deployments/steering.ts';
import { setJobStability } from '../../../src/server/jobs/history.ts';
import { registerJob } from '../../../src/server/jobs/jobs.ts';
import { writtenJob } from '../../support/jobs.ts';
import { keyOf, serverRig } from '../../support/server-rig.ts';

/** Version 0 of `web` is up, and version 1 has just been submitted. */
async function updating(update, options = {}) {
  const rig = await serverRig();
  await rig.run('web', { count: 2, update, ...options });
  await rig.wait('1m');
  await rig.run('web', { count: 2, update, release: '2', ...options });
  const { ID } = rig.deployment('web');
  return { rig, steer: (action, ...more) => rig.settled(action(rig.server, ID, ...more)) };
}

const versions = (rig) => rig.unended('web').map((line) => /\[(\d)] (v\d)/.exec(line).slice(1).join(' '));

describe('promotion', () => {
  test('waits for a person, is refused until the canaries are healthy, and tells their nodes', async () => {
    const { rig, steer } = await updating({ Canary: 1 });
    await expect(steer(promoteDeployment)).rejects.toMatchObject({ why: expect.stringContaining('"app" has 0/1') });
    await rig.wait('1h');
    expect([rig.deployment('web').Status, versions(rig)]).toEqual(['running', ['0 v0', '0 v1', '1 v0']]);

    const canariesOnNode = () =>
      rig.nodes.get('a').assignments.assigned.filter(({ allocation }) => allocation.DeploymentStatus?.Canary);
    expect(canariesOnNode()).toHaveLength(1);
    await steer(promoteDeployment);
    expect(canariesOnNode()).toEqual([]);
    await expect(steer(promoteDeployment)).rejects.toThrow('no canaries to promote');
    await rig.wait('1m');
    expect([rig.deployment('web').Status, versions(rig)]).toEqual(['successful', ['0 v1', '1 v1']]);
    await expect(steer(promoteDeployment)).rejects.toThrow("can't promote terminal deployment");
  });

  test('of one group leaves the other waiting', async () => {
    const rig = await serverRig();
    for (const release of ['1', '2']) {
      const job = writtenJob('web', { release, update: { Canary: 1 } });
      const TaskGroups = ['api', 'ui'].map((Name) => ({ ...job.TaskGroups[0], Name }));
      await rig.settled(registerJob(rig.server, { job: { ...job, TaskGroups } }));
      await rig.wait('1m');
    }
    const promote = (group) => rig.settled(promoteDeployment(rig.server, rig.deployment('web').ID, [group]));
    await expect(promote('apo')).rejects.toThrow('Did you mean "api"?');
    await promote('api');
    expect(rig.unended('web').map((line) => line.split(' running')[0])).toEqual([
      'web.api[0] v1',
      'web.ui[0] v0',
      'web.ui[0] v1',
    ]);
    expect(rig.deployment('web').StatusDescription).toContain('requires manual promotion');
    await promote('ui');
    expect(rig.deployment('web').Status).toBe('successful');
  });

  test('is refused once a newer version has been submitted, even before the scheduler has seen it', async () => {
    const { rig, steer } = await updating({ Canary: 1 });
    await rig.wait('1m');
    const newer = registerJob(rig.server, { job: writtenJob('web', { release: '3' }) });
    await expect(steer(promoteDeployment)).rejects.toThrow('terminal deployment');
    await newer;
  });
});

test('a pause holds the rollout past its deadline and a restart, and resuming starts the deadline afresh', async () => {
  const { rig, steer } = await updating({});
  expect((await steer(pauseDeployment)).EvalID).toBe('');
  await rig.restart();
  await rig.wait('1h');
  expect([rig.deployment('web').Status, versions(rig)]).toEqual(['paused', ['0 v1', '1 v0']]);
  await steer(resumeDeployment);
  await rig.wait('1m');
  expect([rig.deployment('web').Status, versions(rig)]).toEqual(['successful', ['0 v1', '1 v1']]);
});

describe('failing a deployment', () => {
  test('stops its canaries and leaves the rest', async () => {
    const { rig, steer } = await updating({ Canary: 1 });
    expect((await steer(failDeployment)).RevertedJobVersion).toBeNull();
    expect([rig.deployment('web').StatusDescription, versions(rig)]).toEqual([
      'Deployment marked as failed',
      ['0 v0', '1 v0'],
    ]);
  });

  test('goes back to the stable version with auto_revert', async () => {
    const { rig, steer } = await updating({ AutoRevert: true });
    expect((await steer(failDeployment)).RevertedJobVersion).toBe(0);
    await rig.wait('1m');
    expect([rig.job('web').TaskGroups[0].Tasks[0].Env.RELEASE, versions(rig)]).toEqual(['1', ['0 v2', '1 v2']]);
  });

  test('does not go back to a version that has been marked unstable', async () => {
    const { rig, steer } = await updating({ AutoRevert: true });
    await setJobStability(rig.server, keyOf('web'), 0, false);
    expect((await steer(failDeployment)).RevertedJobVersion).toBeNull();
    expect(rig.job('web').Version).toBe(1);
  });
});

describe('manual health', () => {
  async function awaitingVerdicts() {
    const rig = await serverRig();
    await rig.run('web', { count: 2, update: { HealthCheck: 'manual' } });
    await rig.wait('6m');
    const judge = (healthy, unhealthy = []) =>
      rig.settled(setAllocationHealth(rig.server, rig.deployment('web').ID, { healthy, unhealthy }));
    return { rig, judge, ids: rig.allocations('web').map(({ ID }) => ID) };
  }

  test('succeeds once every allocation has been called healthy', async () => {
    const { rig, judge, ids } = await awaitingVerdicts();
    await expect(judge([ids[0], 'stranger'])).rejects.toThrow('not part of deployment');
    await expect(judge(ids, ids)).rejects.toThrow('both healthy and unhealthy');
    await judge([ids[0]]);
    expect(rig.deployment('web')).toMatchObject({ Status: 'running', TaskGroups: { app: { HealthyAllocs: 1 } } });
    await judge([ids[1]]);
    expect([rig.deployment('web').Status, rig.job('web').Stable]).toEqual(['successful', true]);
  });

  test('fails at the first that is called unhealthy', async () => {
    const { rig, judge, ids } = await awaitingVerdicts();
    await judge([ids[0]], [ids[1]]);
    expect(rig.deployment('web')).toMatchObject({
      StatusDescription: 'Failed due to unhealthy allocations',
      TaskGroups: { app: { HealthyAllocs: 1, UnhealthyAllocs: 1 } },
    });
  });
});
