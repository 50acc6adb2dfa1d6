import { statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { groupOf } from '../../../src/model/allocations/allocation.ts';
import { unsupportedIn } from '../../../src/model/jobs/unsupported.ts';
import { volumeMountsHook } from '../../../src/runtime/hooks/volume-mounts.ts';
import { temporaryFolder } from '../../support/temporary-folder.ts';
import { allocationOf, shell } from '../support/allocations.ts';

function contextWith({ mount = {}, request = {}, volume = {} }) {
  const task = shell('true', { VolumeMounts: [{ Volume: 'v', Destination: '/data', ...mount }] });
  const Volumes = { v: { Name: 'v', Type: 'host', Source: 'data', ...request } };
  const allocation = allocationOf([task], { group: { Volumes } });
  return {
    allocation,
    task: groupOf(allocation).Tasks[0],
    hostVolumes: [{ Name: 'data', Path: '/srv', ReadOnly: false, ...volume }],
    csiVolumes: [{ Name: 'data', Path: '/csi', ReadOnly: false, ...volume }],
    unwanted: new AbortController().signal,
    variables: () => new Map([['NOMAD_META_which', 'v']]),
  };
}

test('a mount has its names filled in, and the volume of its index', () => {
  const mount = { Volume: '${NOMAD_META_which}', Destination: '/${NOMAD_META_which}', PropagationMode: 'host-to-task' };
  const context = contextWith({ mount, request: { PerAlloc: true }, volume: { Name: 'data[3]' } });
  expect(volumeMountsHook.supplies(context).mounts).toEqual([
    { hostPath: '/srv', taskPath: '/v', isReadOnly: false, propagation: 'host-to-task' },
  ]);
});

test.each(['mount', 'request', 'volume'])('a mount is read-only if its %s is', (part) => {
  expect(volumeMountsHook.supplies(contextWith({ [part]: { ReadOnly: true } })).mounts[0].isReadOnly).toBe(true);
});

test('a volume that has gone, or whose folder has, prevents the start', async () => {
  const start = (volume) => volumeMountsHook.prestart(contextWith({ volume }));
  await expect(start({ Name: 'other' })).rejects.toThrow('no longer has the host volume "data"');
  await expect(start({ Path: join(temporaryFolder(), 'gone') })).rejects.toThrow('gone, for /data, does not exist');
});

test('a label tells a CSI volume from a host volume of the same name', () => {
  const { mounts } = volumeMountsHook.supplies(contextWith({ request: { Type: 'csi', ReadOnly: true } }));
  expect(mounts).toMatchObject([{ hostPath: '/csi', isReadOnly: true }]);
});

test('a supplied folder is made for any user, inside one that keeps others out', async () => {
  const Path = join(temporaryFolder(), 'node', 'data');
  await volumeMountsHook.prestart(contextWith({ volume: { Path, Supplied: true } }));
  expect([Path, dirname(Path)].map((folder) => statSync(folder).mode & 0o777)).toEqual([0o777, 0o700]);
});

test('what cannot be mounted is refused by name', () => {
  const { allocation } = contextWith({ mount: { SELinuxLabel: 'z' } });
  expect(unsupportedIn(allocation.Job)).toEqual([
    'volume_mount selinux_label in task "main"',
    'volume_mount with raw_exec in task "main"',
  ]);
});
