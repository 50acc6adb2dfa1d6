import { expect, test } from 'vitest';
import { SECOND, toTimestamp } from '../../src/base/time.ts';
import { unsupportedIn } from '../../src/model/jobs/unsupported.ts';
import { formatCsiPlugin, formatCsiPlugins } from '../../src/render/volumes/csi-plugins.ts';
import { controllerOf } from '../../src/server/csi/plugins.ts';
import { registerNode } from '../../src/server/nodes/nodes.ts';
import { buildJob, writtenJob } from '../support/jobs.ts';
import { guardedApi, inNamespace } from './guarded-api.ts';

const plugin = (Type: string, more = {}) => ({ task: { CSIPluginConfig: { ID: 'disks', Type }, ...more } });

/** Two nodes, each with an allocation of a monolith that has not answered yet. */
async function cluster() {
  const api = await guardedApi({ sharesHostAccess: true });
  const { rig } = api;
  await rig.addNode('b');
  rig.access = (id) => ({ csiController: () => `controller on ${id}` });
  await rig.run('storage', { type: 'system', ...plugin('monolith') });
  let reports = 0;
  const report = (nodeId: string, trouble?: string) => {
    const node = rig.state.nodes.get(nodeId);
    const info = {
      PluginID: 'disks',
      AllocID: rig.allocations('storage').find(({ NodeID }) => NodeID === nodeId).ID,
      Healthy: !trouble,
      HealthDescription: trouble ?? 'healthy',
      UpdateTime: toTimestamp(++reports * SECOND),
      Provider: 'disks.example',
      ProviderVersion: '1.2',
      RequiresControllerPlugin: true,
    };
    const CSIControllerPlugins = { disks: { ...info, ControllerInfo: { SupportsCreateDelete: true } } };
    const CSINodePlugins = { disks: { ...info, NodeInfo: { AccessibleTopology: { Segments: { rack: nodeId } } } } };
    return rig.settled(registerNode(rig.server, { ...node, CSIControllerPlugins, CSINodePlugins }, node));
  };
  return { ...api, report };
}

test('a plugin is counted from its jobs and nodes, and a controller is chosen among the healthy', async () => {
  const { rig, owner, report } = await cluster();
  const row = async () =>
    formatCsiPlugins(await owner.json('GET plugins?type=csi'))
      .split('\n')
      .at(-1)
      .split(/ {2,}/);
  const chosen = () => controllerOf(rig.server, 'disks').controller;
  expect(await row()).toEqual(['disks', '<none>', '0/2', '0/2']);
  expect(await owner.json('GET plugin/csi/disks')).toMatchObject({ ControllerRequired: true });
  await report('a', 'no disks');
  expect(chosen).toThrow(expect.objectContaining({ mayPass: true, message: expect.stringContaining('(no disks)') }));
  await report('b');
  expect([await row(), chosen()]).toEqual([['disks', 'disks.example', '1/2', '1/2'], 'controller on b']);
  const text = formatCsiPlugin(await owner.json('GET plugin/csi/disks'), { now: 0, verbose: true });
  for (const part of [/a +controller +no disks/, /\n {2}CREATE_DELETE_VOLUME\n/, /b +rack=b/])
    expect(text).toMatch(part);

  await report('a');
  expect(chosen()).toBe('controller on b');
  await rig.stopNode('a');
  await rig.run('more', { count: 2, ...plugin('controller') });
  expect([await row(), chosen()]).toEqual([['disks', 'disks.example', '1/3', '1/1'], 'controller on b']);
  await rig.stopNode('b');
  for (const job of ['storage', 'more']) await owner.json(`DELETE job/${job}`);
  expect(await owner.call('GET plugin/csi/disks')).toEqual({ status: 404, text: 'plugin not found' });
  expect(chosen).toThrow('CSI plugin "disks" is not running');
});

test('a blocking query ends when a node reports, and a search finds the plugin', async () => {
  const { rig, owner, report, nextArrival } = await cluster();
  const arrival = nextArrival();
  const answer = owner.json(`GET plugin/csi/disks?index=${rig.server.index}`);
  await arrival;
  await report('a');
  expect(await answer).toMatchObject({ NodesHealthy: 1, Version: '1.2' });
  const { Matches } = await owner.json('PUT search', { Prefix: 'di', Context: 'plugins' });
  expect(Matches).toEqual({ plugins: ['disks'] });
});

test('a token needs the plugin rule to see a plugin, and csi-register-plugin to run one', async () => {
  const { holder } = await cluster();
  const [lister, reader] = [await holder('plugin { policy = "list" }'), await holder('plugin { policy = "read" }')];
  expect(await lister.json('GET plugins?type=csi')).toHaveLength(1);
  expect((await lister.call('GET plugin/csi/disks')).status).toBe(403);
  expect((await reader.json('GET plugin/csi/disks')).Allocations).toEqual([]);

  const body = { Job: writtenJob('own', plugin('node')) };
  const writer = await holder(inNamespace('default', 'write'));
  expect((await writer.call('PUT jobs', body)).text).toMatch('"csi-register-plugin" in namespace "default"');
  const trusted = await holder('namespace "default" { capabilities = ["submit-job", "csi-register-plugin"] }');
  expect((await trusted.call('PUT jobs', body)).status).toBe(200);
});

test('a sandbox can run a controller, but no plugin that mounts', () => {
  const refused = (type: string) => unsupportedIn(buildJob('storage', plugin(type, { Driver: 'exec' })));
  expect(refused('controller')).toEqual([]);
  expect(refused('monolith')).toEqual(['csi_plugin type "monolith" with exec in task "main"']);
});
