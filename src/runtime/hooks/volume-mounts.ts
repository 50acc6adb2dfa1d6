import { existsSync } from 'node:fs';
import type { Task } from '../../jobspec/types.ts';
import { volumeRequestsOf } from '../../model/host-volume.ts';
import type { Mount } from '../drivers/driver.ts';
import { interpolate } from '../interpolate.ts';
import { StartFailure } from '../start-failure.ts';
import type { TaskContext, TaskHook } from './hook.ts';

type VolumeMount = NonNullable<Task['VolumeMounts']>[number];

export const volumeMountsHook: TaskHook = {
  name: 'volume mounts',
  prestart(context) {
    for (const mount of mountsOf(context)) {
      if (mount instanceof StartFailure) throw mount;
      // An engine would make an empty folder in its place, and the task would take that for its data.
      if (!existsSync(mount.hostPath)) throw new Error(`${mount.hostPath}, for ${mount.taskPath}, does not exist`);
    }
  },
  // A task that runs on is not disturbed by a volume that has left the agent's configuration meanwhile.
  supplies: (context) => ({ mounts: mountsOf(context).flatMap((each) => (each instanceof StartFailure ? [] : each)) }),
};

const mountsOf = (context: TaskContext): (Mount | StartFailure)[] =>
  (context.task.VolumeMounts ?? []).map((each) => mountOf(each, context));

/** It is read-only if the node, the group or the task says so. */
function mountOf(
  { Volume, Destination, ReadOnly, PropagationMode }: VolumeMount,
  { allocation, hostVolumes, variables }: TaskContext,
): Mount | StartFailure {
  const label = interpolate(Volume, variables());
  const request = volumeRequestsOf(allocation).find(({ Label }) => Label === label);
  if (!request) return new StartFailure('validation', `volume_mount names "${label}", which is no volume of the group`);
  const volume = hostVolumes.find(({ Name }) => Name === request.Source);
  if (!volume) return new StartFailure('setup', `the node no longer has the host volume "${request.Source}"`);
  return {
    hostPath: volume.Path,
    taskPath: interpolate(Destination, variables()),
    isReadOnly: volume.ReadOnly || request.ReadOnly || ReadOnly,
    propagation: (PropagationMode || 'private') as Mount['propagation'],
  };
}
