import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { status } from '@grpc/grpc-js';
import { expect, test } from 'vitest';
import { HOUR } from '../../../src/base/time.ts';
import { suppliesFor } from '../../../src/runtime/csi/plugin-site.ts';
import { PROBE_INTERVAL } from '../../../src/runtime/csi/plugin-watch.ts';
import { STOP_WAVES } from '../../../src/runtime/stopping.ts';
import { parseMountTable } from '../../../src/system/platform/linux.ts';
import { serveCsi } from '../../support/grpc-plugin.ts';
import { restarts, shell } from '../support/allocations.ts';
import { nodeWithClock } from '../support/node-with-clock.ts';

const [HEALTHY, UNHEALTHY] = ['Plugin became healthy', 'Plugin became unhealthy'];
const NO_SERVICES = { GetPluginCapabilities: { capabilities: [] } };

/** Its task only says where the socket goes, and `serve` answers there. An answer that is a text is a failure. */
function pluginOn(node, Type: string, parts = {}) {
  const CSIPluginConfig = { ID: 'disks', Type, HealthTimeout: HOUR };
  const job = node.assign([shell('echo "$CSI_ENDPOINT"; exec sleep 600', { CSIPluginConfig })], parts);
  const answers = {
    Probe: {},
    GetPluginInfo: { name: 'disks.example', vendorVersion: '1.2' },
    GetPluginCapabilities: { capabilities: [{ service: { type: 'CONTROLLER_SERVICE' } }] },
    ControllerGetCapabilities: { capabilities: [{ rpc: { type: 'PUBLISH_UNPUBLISH_VOLUME' } }] },
    NodeGetCapabilities: { capabilities: [{ rpc: { type: 'STAGE_UNSTAGE_VOLUME' } }] },
    NodeGetInfo: { nodeId: 'host-7', maxVolumesPerNode: 3 },
  };
  async function serve(changes = {}) {
    Object.assign(answers, changes);
    const [, socket] = await job.prints(/^unix:\/\/(.*)\n/);
    const answering = (method) => (_call, reply) =>
      typeof answers[method] === 'string'
        ? reply({ code: status.FAILED_PRECONDITION, details: answers[method] })
        : reply(null, answers[method]);
    await serveCsi(socket, Object.fromEntries(Object.keys(answers).map((method) => [method, answering(method)])));
  }
  return { ...job, answers, serve, news: () => job.eventTypes()?.slice(3) };
}

const told = (node) => {
  const { CSIControllerPlugins, CSINodePlugins } = node.server.registrations.at(-1);
  return { controller: CSIControllerPlugins.disks, node: CSINodePlugins.disks };
};

/** A probe that is under way when the clock jumps sets its next timer afterwards. */
const afterProbes = (node, look) =>
  expect.poll(
    () => {
      node.skip(PROBE_INTERVAL);
      return look();
    },
    { interval: 200 },
  );

test('a plugin is reported as it becomes ready, fails, recovers and stops', async () => {
  const node = await nodeWithClock();
  const plugin = pluginOn(node, 'monolith');
  await expect.poll(() => told(node).node?.HealthDescription).toMatch('has not made its socket');
  await plugin.serve({ Probe: { ready: { value: false } } });
  await expect.poll(() => told(node).node.HealthDescription).toMatch('not ready');
  expect(node.runner.csiController('disks')).toBeUndefined();

  plugin.answers.Probe = {};
  await expect.poll(plugin.news).toEqual([HEALTHY]);
  const common = { AllocID: plugin.id, Healthy: true, Provider: 'disks.example', RequiresControllerPlugin: true };
  await expect
    .poll(() => told(node))
    .toMatchObject({
      controller: { ...common, ControllerInfo: { SupportsAttachDetach: true, SupportsCreateDelete: false } },
      node: { ...common, NodeInfo: { ID: 'host-7', MaxVolumes: 3, RequiresNodeStageVolume: true } },
    });
  expect(node.runner.csiController('disks')).toBeDefined();

  plugin.answers.Probe = 'the array is offline';
  await afterProbes(node, () => told(node).node.HealthDescription).toMatch('the array is offline');
  expect(told(node).node).toMatchObject({ Healthy: false, NodeInfo: { ID: 'host-7' } });
  plugin.answers.Probe = {};
  await afterProbes(node, () => plugin.news().at(-1)).toBe(HEALTHY);
  expect(plugin.event(UNHEALTHY).DisplayMessage).toMatch('the array is offline');
  plugin.stop();
  await expect.poll(() => told(node)).toEqual({});
});

test('the next agent takes a plugin over with no event, and gives it no new health_timeout', async () => {
  const node = await nodeWithClock();
  const plugin = pluginOn(node, 'node');
  await plugin.serve();
  await expect.poll(() => told(node).node?.Healthy).toBe(true);
  const before = told(node);
  node.close();
  await node.open();
  await expect.poll(() => told(node)).toEqual(before);

  node.close();
  plugin.answers.Probe = 'busy';
  await node.open();
  await expect.poll(plugin.news).toEqual([HEALTHY, UNHEALTHY]);
  plugin.answers.Probe = {};
  node.skip(2 * HOUR);
  await expect.poll(plugin.news).toEqual([HEALTHY, UNHEALTHY, HEALTHY]);
});

test('a controller without the service restarts after its health_timeout, and then fails', async () => {
  const node = await nodeWithClock();
  const plugin = pluginOn(node, 'controller', { group: { RestartPolicy: { ...restarts(1), Interval: 24 * HOUR } } });
  await plugin.serve(NO_SERVICES);
  await expect.poll(() => told(node).controller?.HealthDescription).toMatch('does not offer the controller service');
  node.skip(HOUR);
  await expect.poll(plugin.news).toEqual([UNHEALTHY, 'Restart Signaled', 'Terminated', 'Restarting', 'Started']);
  expect(plugin.event('Restart Signaled').DisplayMessage).toMatch(/1h0m0s health timeout: .* controller service/);
  expect(existsSync(join(plugin.folder, 'main/csi/csi.sock'))).toBe(false);
  node.skip(HOUR);
  await plugin.becomes('failed');
});

test('a monolith without the controller service serves as a node plugin', async () => {
  const node = await nodeWithClock();
  await pluginOn(node, 'monolith').serve(NO_SERVICES);
  await expect
    .poll(() => told(node))
    .toMatchObject({
      node: { Healthy: true, RequiresControllerPlugin: false },
      controller: { Healthy: false, HealthDescription: expect.stringContaining('controller service') },
    });
});

test('of two allocations the newer serves once it is healthy, and the end of one does not take the other', async () => {
  const node = await nodeWithClock();
  const older = pluginOn(node, 'node');
  await older.serve();
  await expect.poll(() => told(node).node?.Healthy).toBe(true);
  const reports = node.server.registrations.length;
  const newer = pluginOn(node, 'node');
  await newer.serve();
  await expect.poll(() => told(node).node.AllocID).toBe(newer.id);
  older.stop();
  await older.becomes('complete');
  expect(node.server.registrations.slice(reports)).toMatchObject([{ CSINodePlugins: { disks: { Healthy: true } } }]);
});

test('the plugins of a node can be spared while its other allocations stop', async () => {
  const node = await nodeWithClock();
  const [plugin, other] = [pluginOn(node, 'node'), node.assign([shell('exec sleep 600')])];
  await Promise.all([plugin.becomes('running'), other.becomes('running')]);
  const statuses = [];
  for (const isDue of STOP_WAVES) {
    await node.runner.stopTasks(isDue);
    statuses.push([other, plugin].map((each) => each.current().ClientStatus).join(' '));
  }
  expect(statuses).toEqual(['pending running', 'pending running', 'pending pending']);
});

test.each([
  ['controller', ['/all/a/t/csi /run/csi private']],
  ['node', ['/all/a/t/csi /run/csi private', '/all/.csi/n/%2e.%2fx /stage bidirectional', '/dev /dev private']],
])('a container of type %s gets its mounts', (Type, expected) => {
  const site = {
    task: { Driver: 'docker' },
    taskFolders: { root: '/all/a/t' },
    machine: { allocationsFolder: '/all' },
    node: { ID: 'n' },
  };
  const block = { ID: '../x', Type, MountDir: '/run/csi', StagePublishBaseDir: 'stage' };
  const { environment, mounts } = suppliesFor(site, block);
  expect(environment).toEqual({ CSI_ENDPOINT: 'unix:///run/csi/csi.sock' });
  expect(mounts.map(({ hostPath, taskPath, propagation }) => `${hostPath} ${taskPath} ${propagation}`)).toEqual(
    expected,
  );
});

test('the mount table tells which mounts are shared', () => {
  const table = '1 0 8:1 / / rw shared:1 - ext4 /dev/a rw\n2 1 8:2 / /my\\040disk rw master:1 - ext4 shared:2 rw\n';
  expect(parseMountTable(table)).toEqual([
    { path: '/', isShared: true },
    { path: '/my disk', isShared: false },
  ]);
});
