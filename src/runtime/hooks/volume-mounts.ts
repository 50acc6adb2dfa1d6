import { existsSync } from 'node:fs';
import { volumeRequestsOf } from '../../model/host-volume.ts';
import type { Mount } from '../drivers/driver.ts';
import { interpolate } from '../interpolate.ts';
import { StartFailure } from '../start-failure.ts';
import type { TaskContext, TaskHook } from './hook.ts';

export const volumeMountsHook: TaskHook = {
  name: 'volume mounts',
  // An engine would make an empty folder in its place, and the task would take that for its data.
  prestart(context) {
    const missing = mountsOf(context).find(({ hostPath }) => !existsSync(hostPath));
    if (missing) throw new Error(`${missing.hostPath}, for ${missing.taskPath}, does not exist`);
  },
  supplies: (context) => ({ mounts: mountsOf(context) }),
};

/** A mount is read-only if the node, the group or the task says so. */
function mountsOf({ allocation, task, hostVolumes, variables }: TaskContext): Mount[] {
  return (task.VolumeMounts ?? []).map(({ Volume, Destination, ReadOnly, PropagationMode }) => {
    const label = interpolate(Volume, variables());
    const request = volumeRequestsOf(allocation).find(({ Label }) => Label === label);
    if (!request)
      throw new StartFailure('validation', `volume_mount names "${label}", which is no volume of the group`);
    const volume = hostVolumes.find(({ Name }) => Name === request.Source);
    if (!volume) throw new StartFailure('setup', `the node no longer has the host volume "${request.Source}"`);
    return {
      hostPath: volume.Path,
      taskPath: interpolate(Destination, variables()),
      isReadOnly: volume.ReadOnly || request.ReadOnly || ReadOnly,
      propagation: (PropagationMode || 'private') as Mount['propagation'],
    };
  });
}
