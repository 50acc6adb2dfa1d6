import { messageOf, UserError } from '../../base/errors.ts';
import { CsiError, type Grant } from '../../model/volumes/csi-calls.ts';
import { csiRequestsOf } from '../../model/volumes/csi-volume.ts';
import { LONGEST_WAIT_FOR_UNMOUNT, retryDelay } from '../csi/mount-ledger.ts';
import { taskSetup } from '../task/events.ts';
import { StartFailure } from '../task/start-failure.ts';
import { endsWithin, sleep, whenAborted } from '../waiting.ts';
import type { AllocationContext, AllocationHook, TaskContext } from './hook.ts';

type Context = AllocationContext | TaskContext;

/** Mounts the allocation's volumes before its first task starts, and unmounts them after its last has ended. */
export const csiVolumesHook: AllocationHook = {
  name: 'CSI volumes',
  // Tasks that run on have their mounts, and must not wait for a plugin that is not back yet.
  prestart: (context) => (context.isTakenOver ? undefined : mountCsiVolumes(context)),
  async exited({ allocation, ledger, machine }) {
    if (csiRequestsOf(allocation).length === 0) return;
    await endsWithin(machine.clock, LONGEST_WAIT_FOR_UNMOUNT, ledger.sweep(allocation.ID));
  },
};

/** Mounts those that are not in place. It ends early if the context becomes unwanted. */
export async function mountCsiVolumes(context: Context): Promise<void> {
  const { allocation, csiVolumes: folders, ledger, server } = context;
  const isMissing = (volumeId: string): boolean =>
    !folders.some(({ Name }) => Name === volumeId) && !ledger.published(allocation.ID, volumeId)?.isInPlace();
  if (!csiRequestsOf(allocation).some(({ Source }) => isMissing(Source))) return;
  const grants = await server.claimVolumes(allocation).catch((error) => {
    throw error instanceof UserError ? new StartFailure('setup', error.fullText.replaceAll('\n', ' ')) : error;
  });
  for (const grant of grants) if (isMissing(grant.VolumeID)) await mountPatiently(grant, context);
}

async function mountPatiently(grant: Grant, context: Context): Promise<void> {
  const { allocation, ledger, plugins, machine, unwanted } = context;
  const { VolumeID, PluginID } = grant;
  let lastSaid = '';
  const sayWhy = (why: string): void => {
    if (why === lastSaid) return;
    lastSaid = why;
    context.emit(taskSetup(`Waiting to mount volume "${VolumeID}": ${why}`));
    void context.reported();
  };
  for (let failures = 0; !unwanted.aborted; failures++) {
    const over = new AbortController();
    try {
      if (!plugins.healthy('node', PluginID)) sayWhy(`plugin "${PluginID}" is not healthy on the node`);
      await plugins.whenHealthy('node', PluginID, unwanted);
      return await Promise.race([ledger.mount(allocation.ID, grant), whenAborted(unwanted, over.signal)]);
    } catch (error) {
      if (unwanted.aborted) return;
      if (!(error instanceof CsiError && error.mayPass)) {
        throw new StartFailure('setup', `cannot mount volume "${VolumeID}": ${messageOf(error)}`);
      }
      sayWhy(error.message);
    } finally {
      over.abort();
    }
    await sleep(machine.clock, retryDelay(failures), unwanted);
  }
}
