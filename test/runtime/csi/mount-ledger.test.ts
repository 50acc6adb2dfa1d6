import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { CsiError } from '../../../src/model/volumes/csi-calls.ts';
import { volumesAt } from '../../../src/runtime/csi/holdings.ts';
import { MountLedger } from '../../../src/runtime/csi/mount-ledger.ts';
import { PluginRegistry } from '../../../src/runtime/csi/plugin-registry.ts';
import { unmountStaging } from '../../../src/runtime/csi/staging-folders.ts';
import { csiVolumesHook } from '../../../src/runtime/hooks/csi-volumes.ts';
import { whenAborted } from '../../../src/runtime/waiting.ts';
import { mountHolding, mountsBeneath } from '../../../src/system/mount-table.ts';
import { removeTree } from '../../../src/system/remove-tree.ts';
import { neverSet } from '../../support/fake-clock.ts';
import { describeUnless } from '../../support/skipping.ts';
import { temporaryFolder } from '../../support/temporary-folder.ts';
import { allocationOf, shell } from '../support/allocations.ts';

const GRANT = {
  VolumeID: 'data',
  PluginID: 'disks',
  ExternalID: 'disk-1',
  Secrets: { key: 'hunter2' },
  Context: null,
  PublishContext: { token: 'hunter3' },
  ReadOnly: false,
  Usage: {
    AccessMode: 'multi-node-multi-writer',
    AttachmentMode: 'file-system',
    MountOptions: { FSType: '', MountFlags: ['password=hunter4'] },
  },
};

const failure = (code: string, mayPass = false) => new CsiError(`failed with ${code}`, { code, mayPass });
const isMounted = (path: string) => mountHolding(path).isTheFolder;
const unmount = (path: string) => isMounted(path) && execFileSync('umount', [path]);

function bind(source: string, target: string) {
  mkdirSync(target, { recursive: true });
  if (!isMounted(target)) execFileSync('mount', ['--bind', source, target]);
}

/** A ledger and its hook, with a plugin that makes real mounts. `instead` replaces the next call of a kind. */
function bench() {
  const folder = join(temporaryFolder(), "the node's");
  const [storage, hostPath] = [join(folder, 'storage'), join(folder, '.csi/n/disks')];
  mkdirSync(storage, { recursive: true });
  writeFileSync(join(storage, 'file'), 'precious');
  const onHost = (path: string) => path.replace('/csi', hostPath);
  const work = {
    stage: ({ StagingPath }) => bind(storage, onHost(StagingPath)),
    publish: ({ StagingPath, TargetPath }) => bind(onHost(StagingPath), onHost(TargetPath)),
    unpublish: ({ TargetPath }) => unmount(onHost(TargetPath)),
    unstage: ({ StagingPath }) => unmount(onHost(StagingPath)),
  };
  const [calls, events, timers, inUse, instead] = [[], [], new Set<() => void>(), new Set(['a', 'b']), {}];
  const answer = (name: string) => async (call) => {
    const usual = () => work[name](call);
    const act = instead[name] ?? usual;
    delete instead[name];
    calls.push(name);
    await act(usual, call);
  };
  const node = Object.fromEntries(Object.keys(work).map((name) => [name, answer(name)]));
  const clock = neverSet({
    now: () => 0,
    at(_time, callback) {
      timers.add(callback);
      return () => timers.delete(callback);
    },
  });
  const machine = { allocationsFolder: folder, clock, log: { warn: vi.fn() } };
  let agent = new AbortController();

  const it = {
    ...{ folder, calls, events, inUse, instead, onHost, ledger: undefined, plugins: undefined },
    mounts: () => mountsBeneath(folder),
    path: (id = 'a') => it.ledger.published(id, 'data').path,
    restartAgent() {
      agent.abort();
      agent = new AbortController();
      it.plugins = new PluginRegistry();
      const isInUse = (id: string) => inUse.has(id);
      it.ledger = new MountLedger({ machine, nodeId: 'n', plugins: it.plugins, released: agent.signal, isInUse });
    },
    startPlugin() {
      const [info, staging] = [
        { PluginID: 'disks', Healthy: true },
        { hostPath, pluginPath: '/csi' },
      ];
      it.plugins.set('task', [{ role: 'node', age: 1, info, staging, connection: { node } }]);
    },
    async passTime() {
      await expect.poll(() => timers.size).toBe(1);
      const [callback] = timers;
      timers.clear();
      callback();
    },
    context: (ID: string, more) => ({
      allocation: {
        ...allocationOf([shell('true')], { group: { Volumes: { v: { Type: 'csi', Source: 'data' } } } }),
        ID,
      },
      ...{ machine, ledger: it.ledger, plugins: it.plugins, csiVolumes: [], unwanted: agent.signal, reported() {} },
      server: { claimVolumes: async () => [GRANT] },
      emit: ({ DisplayMessage }) => events.push(DisplayMessage),
      ...more,
    }),
    start: async (id = 'a', more = {}) => csiVolumesHook.prestart(it.context(id, more)),
    end: (id = 'a') => inUse.delete(id) && csiVolumesHook.exited(it.context(id, {})),
  };
  it.restartAgent();
  it.startPlugin();
  onTestFinished(() => {
    agent.abort();
    for (const path of it.mounts()) unmount(path);
    expect(readFileSync(join(storage, 'file'), 'utf8')).toBe('precious');
  });
  return it;
}

const cannotMount = (process.platform !== 'linux' || process.getuid() !== 0) && 'mounting needs root on Linux';

describeUnless(cannotMount, 'the mounts of a node', () => {
  test('a volume is staged once for two allocations, and unstaged after the last', async () => {
    const it = bench();
    await Promise.all([it.start('a'), it.start('b'), it.start('b')]);
    expect(readdirSync(it.path('b'))).toEqual(['file']);
    await it.end('a');
    expect(it.calls).toEqual(['stage', 'publish', 'publish', 'unpublish']);
    await it.end('b');
    expect(it.calls.slice(4)).toEqual(['unpublish', 'unstage']);
    expect([readdirSync(it.onHost('/csi')), readdirSync(join(it.folder, '.mounts/n'))]).toEqual([[], []]);
  });

  test("we make the staging folder and the target's parent, and record no secret", async () => {
    const it = bench();
    const seen = [];
    it.instead.stage = (usual, { StagingPath }) => {
      seen.push(existsSync(it.onHost(StagingPath)));
      usual();
    };
    it.instead.publish = (usual, { TargetPath }) => {
      seen.push(existsSync(dirname(it.onHost(TargetPath))), existsSync(it.onHost(TargetPath)));
      usual();
    };
    await it.start();
    expect(seen).toEqual([true, true, false]);
    expect(readFileSync(join(it.folder, '.mounts/n/a.data.json'), 'utf8')).not.toContain('hunter');
  });

  test.each(['stage', 'publish', 'unpublish', 'unstage'])('what a killed agent left in %s is undone', async (call) => {
    const it = bench();
    const reached = new Promise<void>((resolve) => {
      it.instead[call] = (usual) => {
        usual();
        resolve();
        return new Promise(() => {});
      };
    });
    void it.start().then(() => call.startsWith('un') && it.end());
    await reached;
    it.restartAgent();
    it.inUse.clear();
    await expect(it.ledger.release('a', ['data'])).rejects.toThrow('plugin "disks" is not healthy on the node');
    it.startPlugin();
    await it.ledger.whenSwept(['disks']);
    expect([it.mounts(), it.calls.at(-1)]).toEqual([[], 'unstage']);
  });

  test('tasks that are taken over keep their mounts, with no plugin', async () => {
    const it = bench();
    await it.start();
    it.restartAgent();
    await it.start('a', { isTakenOver: true });
    await it.start('a');
    await expect(it.ledger.release('a', ['data'])).rejects.toThrow('may still be running');
    expect([readdirSync(it.path()), it.calls, it.events]).toEqual([['file'], ['stage', 'publish'], []]);
  });

  test('a mount that has gone behind the records is undone and made again', async () => {
    const it = bench();
    await it.start();
    for (const path of it.mounts()) unmount(path);
    await it.start();
    expect([readdirSync(it.path()), it.calls.slice(2)]).toEqual([
      ['file'],
      ['unpublish', 'unstage', 'stage', 'publish'],
    ]);
  });

  test('a plugin that is away, and an error that may pass, are waited out and told of', async () => {
    const it = bench();
    it.restartAgent();
    it.instead.publish = () => Promise.reject(failure('ABORTED', true));
    const started = it.start();
    await expect.poll(() => it.events.length).toBe(1);
    it.startPlugin();
    await it.passTime();
    await started;
    expect(it.events).toEqual([
      'Waiting to mount volume "data": plugin "disks" is not healthy on the node',
      'Waiting to mount volume "data": failed with ABORTED',
    ]);
    expect(readdirSync(it.path())).toEqual(['file']);
  });

  test.each([
    ['refuses', 'publish', () => Promise.reject(failure('INTERNAL')), 'failed with INTERNAL'],
    ['mounts nothing', 'publish', () => {}, 'but nothing is mounted at'],
    ['stages nothing', 'stage', () => {}, 'where it has staged nothing'],
  ])('a plugin that %s fails the start for good, and the rest is undone', async (_, call, act, words) => {
    const it = bench();
    it.instead[call] = act;
    await expect(it.start()).rejects.toMatchObject({ mayPass: false, message: expect.stringContaining(words) });
    expect(it.ledger.published('a', 'data')).toBeUndefined();
    await it.end();
    expect([it.mounts(), it.calls.slice(2)]).toEqual([[], ['unpublish', 'unstage']]);
  });

  test('a stop does not wait for a call, and is not undone until that is over', async () => {
    const it = bench();
    const [unwanted, answer] = [new AbortController(), new AbortController()];
    it.instead.stage = async (usual) => {
      unwanted.abort();
      await whenAborted(answer.signal);
      usual();
    };
    await it.start('a', { unwanted: unwanted.signal });
    const ended = it.end();
    await new Promise(setImmediate);
    expect(it.calls).toEqual(['stage']);
    answer.abort();
    await ended;
    expect([it.mounts(), it.calls.at(-1)]).toEqual([[], 'unstage']);
  });

  test.each([
    ['fails', () => Promise.reject(failure('NOT_FOUND'))],
    ['only says that it has worked', () => {}],
  ])('an unpublish that %s is tried again, and nothing is deleted through the mount', async (_, act) => {
    const it = bench();
    await it.start();
    it.instead.unpublish = act;
    await it.end();
    await expect(removeTree(it.folder)).rejects.toThrow('is still mounted');
    await it.passTime();
    await it.ledger.whenSwept(['disks']);
    expect([it.mounts(), it.calls.slice(2)]).toEqual([[], ['unpublish', 'unpublish', 'unstage']]);
  });

  test('what a plugin that has gone left is known by name, and the plugin is told if it comes back', async () => {
    const it = bench();
    await it.start();
    it.restartAgent();
    await it.end();
    expect(volumesAt(it.folder, it.mounts())).toEqual(['volume "data" of plugin "disks"']);
    await unmountStaging(it.folder);
    it.startPlugin();
    await it.ledger.whenSwept(['disks']);
    expect([it.mounts(), it.calls.slice(2)]).toEqual([[], ['unpublish', 'unstage']]);
  });
});
