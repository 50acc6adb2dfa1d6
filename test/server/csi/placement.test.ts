import { describe, expect, test } from 'vitest';
import { HOUR } from '../../../src/base/time.ts';
import { isLive } from '../../../src/model/allocations/allocation.ts';
import { releaseNewsOf } from '../../../src/model/nodes/drain-progress.ts';
import { isHopeless } from '../../../src/model/scheduling/obstacle.ts';
import { awaitsStorage } from '../../../src/model/volumes/csi-obstacle.ts';
import { placementAdvice } from '../../../src/render/scheduling/advice.ts';
import { formatShortExplanation } from '../../../src/render/scheduling/explanation.ts';
import { forecastDrain } from '../../../src/scheduler/explain/drain.ts';
import { explainJob } from '../../../src/scheduler/explain/job.ts';
import { schedule } from '../../../src/scheduler/schedule.ts';
import { stopJob } from '../../../src/server/jobs/jobs.ts';
import { startDrain } from '../../../src/server/nodes/drains.ts';
import { jobView } from '../../../src/server/scheduling/job-view.ts';
import { claiming, failure, never, storageRig } from '../../support/fake-storage.ts';
import type { JobOptions } from '../../support/jobs.ts';
import { keyOf, type ServerRig } from '../../support/server-rig.ts';

const NO_WRITER = 'CSI volume db has exhausted its available writer claims';
const SHARED = { AccessMode: 'multi-node-multi-writer' };

const on = (node: string, options: JobOptions = {}): JobOptions => ({
  ...options,
  constraints: [['${node.unique.name}', '=', node]],
});

const plugin = (Type: string, options: JobOptions = {}): JobOptions => ({
  ...options,
  task: { CSIPluginConfig: { ID: 'disks', Type } },
});

const stop = (rig: ServerRig, job: string) => rig.settled(stopJob(rig.server, keyOf(job), {}));

/** Undefined takes the plugin away. */
function alterPlugin(rig: ServerRig, nodeId: string, fields: object | undefined, role = 'CSINodePlugins') {
  const written = rig.server.write('NodeRegistration', (tx) => {
    const node = tx.nodes.get(nodeId);
    tx.nodes.put({ ...node, [role]: fields ? { disks: { ...node[role]?.disks, ...fields } } : null });
  });
  return rig.settled(written);
}

/** The job's reasons that concern storage, and what `job run` makes of them. */
function blocked(rig: ServerRig, job: string) {
  const failures = rig.evaluations(job).find(({ Status }) => Status === 'blocked')?.FailedTGAllocs;
  if (!failures) return undefined;
  const [metrics] = Object.values(failures);
  const reasons = Object.keys(metrics.ConstraintFiltered).filter((each) => /CSI|topology/.test(each));
  expect(isHopeless(failures)).toBe(!awaitsStorage(metrics));
  return { reasons, passes: awaitsStorage(metrics) };
}

function clusterOf(rig: ServerRig, first = '') {
  const ids = new Set([first, ...rig.state.jobs.find().map(({ ID }) => ID)].filter(Boolean));
  const jobs = [...ids].map((id) => jobView(rig.state, keyOf(id)));
  return { nodes: jobs[0].nodes, volumes: jobs[0].volumes, jobs, bystanders: [], unjudged: [] };
}

function explained(rig: ServerRig, job: string) {
  const cluster = clusterOf(rig, job);
  const bystanders = cluster.jobs.slice(1).flatMap(({ allocations }) => allocations.filter(isLive));
  const explanation = explainJob({ ...cluster, bystanders }, undefined, rig.clock.now());
  const advice = placementAdvice(explanation, [job], { suggest: (...words) => words.flat().join(' ') });
  return [formatShortExplanation(explanation), ...advice].join(' ').replace(/\s+/g, ' ');
}

describe('placement', () => {
  test('needs a healthy plugin on the node, and goes ahead when there is one', async () => {
    const { rig } = await storageRig();
    await alterPlugin(rig, 'a', undefined);
    await alterPlugin(rig, 'b', { Healthy: false, HealthDescription: 'the array is offline' });
    await rig.run('web', claiming({ db: {} }));
    expect(blocked(rig, 'web')).toEqual({
      reasons: ['CSI plugin disks is missing from client a', 'CSI plugin disks is unhealthy on client b'],
      passes: false,
    });
    expect(explained(rig, 'web')).toMatch(/it unhealthy: the array is offline.*plugin status -verbose disks/);
    await alterPlugin(rig, 'b', { Healthy: true });
    expect(rig.unended('web')).toEqual(['web.app[0] v0 running on b']);
  });

  test('is worth waiting for while the plugin is starting, and no longer', async () => {
    const { rig } = await storageRig();
    await alterPlugin(rig, 'a', undefined);
    await rig.run('disks', on('a', plugin('node')));
    await rig.run('web', claiming({ db: {} }, on('a')));
    expect(blocked(rig, 'web').passes).toBe(true);
    await stop(rig, 'disks');
    expect(blocked(rig, 'web').passes).toBe(false);
  });

  test('needs a healthy controller, if the plugin has one', async () => {
    const { rig, storage } = await storageRig();
    await storage.setPlugins('c', false);
    await rig.run('web', claiming({ db: {} }));
    expect(blocked(rig, 'web').reasons).toEqual(['CSI volume db is unschedulable or is read-only']);
    expect(explained(rig, 'web')).toContain('controller of CSI plugin "disks": wanted it healthy');
    await storage.setPlugins('c');
    expect(rig.unended('web')).toEqual(['web.app[0] v0 running on a']);
  });

  test('waits for a volume that is being deleted to be registered again', async () => {
    const { rig, storage } = await storageRig();
    await storage.addVolume('doomed', { Deleting: true });
    await rig.run('web', claiming({ doomed: {} }));
    expect(blocked(rig, 'web')).toEqual({
      reasons: ['CSI volume doomed is unschedulable or is read-only'],
      passes: false,
    });
    expect(explained(rig, 'web')).toMatch(/found it being deleted.*volume status doomed/);
    await storage.addVolume('doomed', { Deleting: undefined });
    expect(rig.unended('web')).toEqual(['web.app[0] v0 running on a']);
  });

  test('keeps to the topology and the modes of the volume', async () => {
    const { rig, storage } = await storageRig();
    const RequestedCapabilities = [{ AccessMode: 'single-node-writer', AttachmentMode: 'file-system' }];
    await storage.addVolume('far', { RequestedCapabilities, Topologies: [{ Segments: { zone: 'z2' } }] });
    await rig.run('web', claiming({ far: {} }));
    expect(blocked(rig, 'web').reasons).toEqual(['did not meet topology requirement']);
    await alterPlugin(rig, 'b', { NodeInfo: { ID: 'b', AccessibleTopology: { Segments: { zone: 'z2', rack: '7' } } } });
    expect(rig.unended('web')).toEqual(['web.app[0] v0 running on b']);
    await rig.run('api', claiming({ far: SHARED }, on('b')));
    expect(blocked(rig, 'api').reasons).toEqual(['CSI volume far does not offer multi-node-multi-writer']);
  });

  test("counts each volume once against a node's limit, those of the same plan too", async () => {
    const { rig, storage } = await storageRig();
    await alterPlugin(rig, 'a', { NodeInfo: { ID: 'a', MaxVolumes: 2 } });
    for (const id of ['own[0]', 'own[1]']) await storage.addVolume(id, {});
    await rig.run('api', claiming({ db: SHARED }, on('a', { count: 3 })));
    await rig.run('web', claiming({ own: { PerAlloc: true } }, on('a', { count: 2 })));
    expect([rig.unended('api').length, rig.unended('web').length]).toEqual([3, 1]);
    expect(blocked(rig, 'web').reasons).toEqual(['CSI plugin disks has the maximum number of volumes on client a']);
    await stop(rig, 'api');
    expect(rig.unended('web')).toHaveLength(2);
  });

  test('gives a single-writer volume to one allocation of a plan', async () => {
    const { rig } = await storageRig();
    await rig.run('logs', claiming({ db: {} }, { type: 'system' }));
    expect(rig.unended('logs')).toEqual(['logs.app[0] v0 running on a']);
    expect(blocked(rig, 'logs').reasons).toEqual([NO_WRITER]);
  });

  test("waits for another job's claim to be freed, and says whose it is", async () => {
    const { rig, storage } = await storageRig();
    await rig.run('web', claiming({ db: {} }));
    await rig.run('api', claiming({ db: {} }));
    expect(blocked(rig, 'api')).toEqual({ reasons: [NO_WRITER], passes: false });
    expect(explained(rig, 'api')).toMatch(/found it held by web.app\[0] \(\w{8}\) on a.*job stop web/);
    storage.trouble.set('unpublish db a', failure('UNAVAILABLE', true));
    await stop(rig, 'web');
    expect(blocked(rig, 'api')).toEqual({ reasons: [`${NO_WRITER}; waiting for claim to be released`], passes: true });
    await rig.wait('1m');
    expect(blocked(rig, 'api').passes).toBe(false);
    storage.trouble.clear();
    await rig.wait('1m');
    expect(rig.unended('api')).toEqual(['api.app[0] v0 running on a']);
  });

  test('puts a replacement beside the claim of its predecessor, but no canary', async () => {
    const { rig } = await storageRig();
    rig.behaviour.lingers = () => true;
    await rig.run('web', claiming({ db: {} }));
    await rig.wait('15s');
    await rig.run('web', claiming({ db: {} }, { release: '2', update: { Canary: 1 } }));
    expect(blocked(rig, 'web')).toEqual({ reasons: [NO_WRITER], passes: false });
    expect(explained(rig, 'web')).toContain('Set canary = 0.');
    await rig.run('web', claiming({ db: {} }, { release: '2' }));
    expect(rig.unended('web')).toEqual(['web.app[0] v0 running on a', 'web.app[0] v2 pending on a']);
  });

  test('lets one update share a volume and raise the count', async () => {
    const { rig } = await storageRig();
    await rig.run('web', claiming({ db: {} }));
    await rig.wait('15s');
    await rig.run('web', claiming({ db: SHARED }, { count: 3 }));
    expect(rig.unended('web')).toEqual(Array(3).fill(expect.stringContaining('v1 running')));
  });

  test('updates a system job that its volume keeps off the other nodes', async () => {
    const { rig } = await storageRig();
    const system = { type: 'system', update: { MaxParallel: 1 } } as const;
    await rig.run('logs', claiming({ db: {} }, system));
    await rig.wait('15s');
    await rig.run('logs', claiming({ db: SHARED }, system));
    expect(rig.unended('logs')).toEqual(['logs.app[0] v1 running on a', 'logs.app[0] v1 running on b']);
  });

  test('does not let a reader fix the mode ahead of a writer that is placed', async () => {
    const { rig, storage } = await storageRig();
    const writer = { db: { AccessMode: 'multi-node-single-writer' } };
    await rig.run('web', claiming(writer));
    storage.trouble.set('release db a', failure('UNAVAILABLE', true));
    await rig.run('web', claiming(writer, { release: '2' }));
    await rig.run('api', claiming({ db: { AccessMode: 'multi-node-reader-only', ReadOnly: true } }));
    expect(blocked(rig, 'api').passes).toBe(true);
    storage.trouble.clear();
    await rig.wait('5s');
    expect([...rig.unended('web'), ...rig.unended('api')].join()).toMatch(/v1 running.*v0 running/);
  });

  test('reads nothing of storage for a job without a CSI volume', async () => {
    const { rig } = await storageRig();
    await rig.run('web');
    const view = { ...jobView(rig.state, keyOf('web')), allocations: [] };
    const csi = { volume: expect.unreachable, claims: expect.unreachable };
    const plan = schedule({ ...view, volumes: { ...view.volumes, csi } }, { evaluationId: 'e', now: 0, seed: 's' });
    expect(plan.created).toHaveLength(1);
  });
});

describe('a drain', () => {
  const drain = (rig: ServerRig, node: string, Deadline = HOUR, IgnoreSystemJobs = false) =>
    rig.settled(startDrain(rig.server, node, { Deadline, IgnoreSystemJobs }));
  const runsOn = (rig: ServerRig, job: string, node: string) =>
    rig.allocations(job).some((each) => isLive(each) && each.NodeID === node);
  const isDraining = (rig: ServerRig, node: string) => rig.state.nodes.get(node).Drain;

  async function mountedOnA(pluginJob: JobOptions, userType: JobOptions['type'] = 'service') {
    const { rig, storage } = await storageRig();
    await rig.run('disks', on('a', pluginJob));
    await rig.run('web', claiming({ db: {} }, on('a', { type: userType })));
    await rig.wait('15s');
    return { rig, storage };
  }

  test.each([
    ['system', 'service', HOUR],
    ['service', 'service', HOUR],
    ['service', 'system', 0],
    ['system', 'system', -1],
    ['system', 'batch', -1],
  ] as const)('stops a %s plugin once its %s user is unmounted (deadline %d)', async (type, userType, deadline) => {
    const { rig, storage } = await mountedOnA(plugin('node', { type }), userType);
    storage.trouble.set('release db a', failure('UNAVAILABLE', true));
    storage.trouble.set('unpublish db a', never);
    await drain(rig, 'a', deadline);
    expect([rig.unended('web'), runsOn(rig, 'disks', 'a'), isDraining(rig, 'a')]).toEqual([[], true, true]);
    storage.trouble.delete('release db a');
    await rig.wait('1s');
    expect([runsOn(rig, 'disks', 'a'), isDraining(rig, 'a')]).toEqual([false, false]);
  });

  test('keeps the only controller until the volume is detached', async () => {
    const { rig, storage } = await mountedOnA(plugin('controller'));
    await storage.setPlugins('a');
    storage.trouble.set('unpublish db a', failure('UNAVAILABLE', true));
    await drain(rig, 'a');
    await rig.wait('5m');
    expect(runsOn(rig, 'disks', 'a')).toBe(true);
    expect(releaseNewsOf(rig.state.nodes.get('a'))).toEqual([
      'Drain cannot release volume "db": it has yet to be detached from a (the plugin said UNAVAILABLE)',
    ]);
    storage.trouble.clear();
    await rig.wait('30s');
    expect([storage.stages(), runsOn(rig, 'disks', 'a'), isDraining(rig, 'a')]).toEqual([[], false, false]);
  });

  test.each([
    [60e9, '50s', '15s'],
    [-1, '10s', '10s'],
  ])('gives up on a release that keeps failing, but only past its deadline (%d)', async (deadline, first, then) => {
    const { rig, storage } = await mountedOnA(plugin('node', { type: 'system' }));
    storage.trouble.set('release db a', failure('UNAVAILABLE', true));
    await drain(rig, 'a', deadline);
    await rig.wait(first);
    expect(isDraining(rig, 'a')).toBe(true);
    await rig.wait(then);
    expect([runsOn(rig, 'disks', 'a'), isDraining(rig, 'a')]).toEqual([false, false]);
  });

  test('does not wait for a user that is stuck', async () => {
    const { rig } = await mountedOnA(plugin('node', { type: 'system' }));
    rig.behaviour.sticks = ({ JobID }) => JobID === 'web';
    await drain(rig, 'a');
    expect([runsOn(rig, 'disks', 'a'), isDraining(rig, 'a')]).toEqual([false, false]);
  });

  test.each([
    ['system', true, 'stays'],
    ['service', false, 'stranded'],
  ] as const)('that ignores system jobs, with a %s user, keeps a service plugin: %s', async (userType, stays, Fate) => {
    const { rig } = await mountedOnA(plugin('node'), userType);
    const spec = { Deadline: HOUR, IgnoreSystemJobs: true };
    const { Steps } = forecastDrain(clusterOf(rig), new Set(['a']), spec, rig.clock.now());
    expect(Steps.find(({ JobID }) => JobID === 'disks')).toMatchObject({ Fate, Step: stays ? null : 2 });
    await drain(rig, 'a', HOUR, true);
    expect([runsOn(rig, 'disks', 'a'), isDraining(rig, 'a')]).toEqual([stays, false]);
  });
});
