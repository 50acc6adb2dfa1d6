import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import type { VolumeMount } from '../../jobspec/types.ts';
import { csiRequestsOf } from '../../model/volumes/csi-volume.ts';
import { volumeRequestsOf } from '../../model/volumes/host-volume.ts';
import type { Mount } from '../drivers/driver.ts';
import { makeFolder } from '../folders.ts';
import { interpolate } from '../task/interpolate.ts';
import { StartFailure } from '../task/start-failure.ts';
import { mountCsiVolumes } from './csi-volumes.ts';
import type { TaskContext, TaskHook } from './hook.ts';

const OWNER_ONLY = 0o700;
const ANYBODY = 0o777;

export const volumeMountsHook: TaskHook = {
  name: 'volume mounts',
  async prestart(context) {
    // The allocation's hook has done this, unless it took over tasks that ran or a mount has gone since.
    await mountCsiVolumes(context);
    context.unwanted.throwIfAborted();
    for (const { Path, Supplied } of [...context.hostVolumes, ...context.csiVolumes]) if (Supplied) supplyFolder(Path);
    for (const mount of mountsOf(context)) {
      if (mount instanceof StartFailure) throw mount;
      // An engine would make an empty folder in its place, and the task would take that for its data.
      if (!existsSync(mount.hostPath)) throw new Error(`${mount.hostPath}, for ${mount.taskPath}, does not exist`);
    }
  },
  // A task that runs on is not disturbed by a volume that has left the agent's configuration meanwhile.
  supplies: (context) => ({ mounts: mountsOf(context).flatMap((each) => (each instanceof StartFailure ? [] : each)) }),
};

/** A task of any user can write it through its mount, and the folder above keeps the machine's other users out. */
function supplyFolder(path: string): void {
  makeFolder(dirname(path), OWNER_ONLY);
  makeFolder(path, ANYBODY);
}

const mountsOf = (context: TaskContext): (Mount | StartFailure)[] =>
  (context.task.VolumeMounts ?? []).map((each) => mountOf(each, context));

/** It is read-only if the node, the group or the task says so. */
function mountOf(
  { Volume, Destination, ReadOnly, PropagationMode }: VolumeMount,
  { allocation, hostVolumes, csiVolumes, ledger, variables }: TaskContext,
): Mount | StartFailure {
  const label = interpolate(Volume, variables());
  const request = [
    ...volumeRequestsOf(allocation).map((each) => ({ ...each, type: 'host', offered: hostVolumes })),
    ...csiRequestsOf(allocation).map((each) => ({ ...each, type: 'CSI', offered: csiVolumes })),
  ].find(({ Label }) => Label === label);
  if (!request) return new StartFailure('validation', `volume_mount names "${label}", which is no volume of the group`);
  const folder = request.offered.find(({ Name }) => Name === request.Source);
  const published = request.type === 'CSI' && !folder ? ledger.published(allocation.ID, request.Source) : undefined;
  const hostPath = folder?.Path ?? published?.path;
  if (!hostPath)
    return new StartFailure('setup', `the node no longer has the ${request.type} volume "${request.Source}"`);
  return {
    hostPath,
    taskPath: interpolate(Destination, variables()),
    isReadOnly: folder?.ReadOnly || request.ReadOnly || ReadOnly,
    propagation: (PropagationMode || 'private') as Mount['propagation'],
    ...(published?.isDevice && { isDevice: true }),
  };
}
