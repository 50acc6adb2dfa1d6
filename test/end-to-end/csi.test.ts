import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { mountsBeneath } from '../../src/system/mount-table.ts';
import { TestCluster } from '../support/cluster.ts';
import { describeWithEngine, IMAGE, run } from '../support/docker-engine.ts';
import { HostPathPlugin } from '../support/host-path-plugin.ts';
import { noSandbox } from '../support/sandbox.ts';

const SECRET = 'correct-horse-battery';

const UP = ['ControllerPublishVolume', 'NodeStageVolume', 'NodePublishVolume'];
const DOWN = ['NodeUnpublishVolume', 'NodeUnstageVolume', 'ControllerUnpublishVolume'];
const on = (node: string, calls: string[]) => calls.map((call) => `${node} ${call}`);

const modes = (attachment: string) => `access_mode = "single-node-writer"\nattachment_mode = "${attachment}"`;

const volumeFile = (id: string, attachment = 'file-system') => `
  type      = "csi"
  id        = "${id}"
  name      = "${id}"
  plugin_id = "host-path"
  capability {\n${modes(attachment)}\n}
  secrets { password = "${SECRET}" }`;

/** A job whose one task runs `script`, with the volume at `at`. */
function user(name: string, script: string, choices = {}) {
  const { type = 'batch', source = 'files', attachment = 'file-system', at = '/data', readOnly = false } = choices;
  const config =
    choices.driver === 'exec'
      ? 'driver = "exec"\nuser = "root"\nconfig {\ncommand = "/bin/sh"'
      : `driver = "docker"\nconfig {\nimage = "${IMAGE}"\nnetwork_mode = "none"\ncommand = "sh"`;
  return `job "${name}" {
    type = "${type}"
    group "g" {
      restart { attempts = 0 }
      ${type === 'batch' ? 'reschedule { attempts = 0 }' : 'update { min_healthy_time = "10ms" }\nmigrate { min_healthy_time = "10ms" }'}
      volume "v" {
        type      = "csi"
        source    = "${source}"
        read_only = ${readOnly}
        ${modes(attachment)}
      }
      task "t" {
        ${config}
          args = ["-c", ${JSON.stringify(script)}]
        }
        kill_timeout = "10ms"
        volume_mount {
          volume      = "v"
          destination = "${at}"
        }
      }
    }
  }`;
}

// The tests follow one volume from node to node, so each starts where the one before has left it.
describeWithEngine('a CSI volume of a real plugin', (engine) => {
  let cluster: TestCluster;
  let plugin: HostPathPlugin;
  let callsSeen = 0;

  const newCalls = () => plugin.calls('files').slice(callsSeen);
  async function expectCalls(...calls: string[]) {
    await expect.poll(newCalls).toEqual(calls);
    callsSeen += calls.length;
  }
  /** Each start of `app` adds its node's name to one file, and prints the file. */
  async function expectJourney(...nodes: string[]) {
    const [{ ID, NodeName }] = await cluster.running('app');
    const lastLine = async () => (await cluster.cli('alloc', 'logs', ID)).stdout.trim().split('\n').at(-1);
    await expect.poll(lastLine).toBe(nodes.join(' '));
    expect(NodeName).toBe(nodes.at(-1));
  }
  const expectPlugins = (count: number) =>
    expect.poll(() => cluster.api.get('/v1/plugins?type=csi')).toMatchObject([{ NodesHealthy: count }]);
  const volumeMounts = () => mountsBeneath(cluster.home.folder).filter((path) => /\/(staging|per-alloc)\//.test(path));
  const nodeNamed = async (name) => (await cluster.api.get('/v1/nodes')).find(({ Name }) => Name === name);

  /** Runs a batch job to its end, and gives what its task printed and what befell it. */
  async function outcomeOf(name: string, script: string, choices = {}) {
    await cluster.submit(user(name, script, choices));
    await expect.poll(async () => (await cluster.allocations(name))[0]?.ClientStatus).toMatch(/complete|failed/);
    const [{ ClientStatus, TaskStates }] = await cluster.allocations(name);
    await expect.poll(() => readdirSync(join(plugin.storage, 'attached'))).toEqual([]);
    expect(volumeMounts()).toEqual([]);
    const events = TaskStates.t.Events.map(({ DisplayMessage }) => DisplayMessage).join('\n');
    return { ClientStatus, events, output: (await cluster.cli('alloc', 'logs', name)).stdout };
  }

  beforeAll(async () => {
    cluster = new TestCluster({ under: engine.under, env: { DOCKER_HOST: engine.host } });
    plugin = new HostPathPlugin(cluster.folder);
    await cluster.ok('cluster', 'up');
    await cluster.submit(await plugin.job());
  });
  afterAll(() => cluster.destroy());

  test('is attached, staged and published before its task starts', async () => {
    await expectPlugins(1);
    await cluster.ok('volume', 'create', cluster.file(volumeFile('files')));
    const script = 'echo ${node.unique.name} >> /data/journey; echo $(cat /data/journey); exec sleep 600';
    await cluster.ok('job', 'run', cluster.file(user('app', script, { type: 'service' })));
    await expectJourney('node1');
    await expectCalls(...on('node1', UP));
    expect(volumeMounts()).toHaveLength(2);
    await expect(run('grep', '-rlF', '--devices=skip', SECRET, cluster.home.folder)).rejects.toMatchObject({ code: 1 });
  });

  test('is named before cluster destroy would leave it attached', async () => {
    const { stderr } = await cluster.cli('cluster', 'destroy');
    expect(stderr).toMatch(/may stay attached in their\sstorage:\sfiles\..*-yes/s);
  });

  test('follows a drain, in which the plugin stops last', async () => {
    await cluster.ok('node', 'add');
    await expectPlugins(2);
    await cluster.ok('node', 'drain', '-enable', '-yes', '-deadline', '1h', 'node1');
    await expectJourney('node1', 'node2');
    await expectCalls(...on('node1', DOWN), ...on('node2', UP));
    expect((await nodeNamed('node1')).LastDrain.Status).toBe('complete');
    await expectPlugins(1);
    expect(volumeMounts()).toHaveLength(2);
  });

  test('follows a drain although the agent is killed in every call', async () => {
    await cluster.ok('node', 'drain', '-disable', 'node1');
    await expectPlugins(2);
    for (const call of [...DOWN, ...UP]) plugin.spoilNext(call, 'hang');
    await cluster.ok('node', 'drain', '-enable', '-yes', '-detach', 'node2');
    for (const call of [...on('node2', DOWN), ...on('node1', UP)]) {
      await expect.poll(() => newCalls().at(-1)).toBe(call);
      await cluster.crash();
      await cluster.ok('cluster', 'up');
    }
    await expectJourney('node1', 'node2', 'node1');
    const twice = (calls: string[]) => calls.flatMap((call) => [call, call]);
    await expectCalls(...on('node2', twice(DOWN)), ...on('node1', [...twice(UP.slice(0, 2)), UP[2], ...UP.slice(1)]));
    await expect.poll(async () => (await nodeNamed('node2')).LastDrain.Status).toBe('complete');
    expect(volumeMounts()).toHaveLength(2);
  });

  test('is taken from a node that has stopped, which clears up when it is back', async () => {
    await cluster.ok('node', 'drain', '-disable', 'node2');
    await expectPlugins(2);
    await cluster.ok('node', 'stop', 'node1');
    await expectJourney('node1', 'node2', 'node1', 'node2');
    await expectCalls('node1 ControllerUnpublishVolume', ...on('node2', UP));
    await cluster.ok('node', 'start', 'node1');
    await expectCalls(...on('node1', DOWN.slice(0, 2)));
    expect(volumeMounts()).toHaveLength(2);
  });

  test('is unmounted by cluster down, even after a crash, and mounted again by cluster up', async () => {
    await cluster.crash();
    await cluster.ok('cluster', 'down');
    expect(mountsBeneath(cluster.folder)).toEqual([]);
    await expectCalls(...on('node2', DOWN.slice(0, 2)));
    await cluster.ok('cluster', 'up');
    await expectJourney('node1', 'node2', 'node1', 'node2', 'node2');
    await cluster.ok('job', 'stop', 'app');
    await expectCalls(...on('node2', [...UP.slice(1), ...DOWN]));
    expect(volumeMounts()).toEqual([]);
  });

  test.each(noSandbox ? ['docker'] : ['docker', 'exec'])(
    'cannot be written by a %s task that reads',
    async (driver) => {
      const script = 'head -n 1 /data/journey; touch /data/new 2>&1; true';
      const { output } = await outcomeOf(`reader-${driver}`, script, { driver, readOnly: true });
      expect(output).toMatch(/^node1\n.*Read-only file system\n$/);
    },
  );

  test('may be a block device', async () => {
    await cluster.ok('volume', 'create', cluster.file(volumeFile('disk', 'block-device')));
    const choices = { source: 'disk', attachment: 'block-device', at: '/dev/xvdb' };
    await outcomeOf('writer', 'test -b /dev/xvdb && printf hello > /dev/xvdb', choices);
    const driver = noSandbox ? 'docker' : 'exec';
    expect(await outcomeOf('reader', 'head -c 5 /dev/xvdb', { ...choices, driver })).toMatchObject({ output: 'hello' });
  });

  test.each([
    ['lie', 'but nothing is mounted at'],
    [`the array rejects ${SECRET}`, 'NodePublishVolume failed with INTERNAL: the array rejects'],
  ])('fails its task, and is let go, if publishing ends in: %s', async (mishap, words) => {
    plugin.spoilNext('NodePublishVolume', mishap);
    const outcome = await outcomeOf(`unlucky-${mishap.length}`, 'echo ran');
    expect(outcome).toEqual({ ClientStatus: 'failed', events: expect.stringContaining(words), output: '' });
    expect(outcome.events).not.toContain(SECRET);
  });
});
