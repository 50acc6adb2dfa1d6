import type { JobKey } from '../../model/record.ts';
import { pluginBlocksOf } from '../../model/volumes/csi-plugin.ts';
import type { CsiVolumeStub } from '../../model/volumes/csi-volume.ts';
import { type Api, EVERYWHERE } from '../api/api.ts';
import { ifAvailable } from '../api/unless.ts';
import { readJob } from '../jobs/job-report.ts';
import { listCsiVolumes } from './volumes.ts';

/** The claimed volumes of the plugins that a job runs. */
export const volumesServedBy = (api: Api, { Namespace, JobID }: JobKey): Promise<CsiVolumeStub[]> =>
  forWarning(async () => {
    const { TaskGroups, Stop } = await readJob(api, { Namespace, ID: JobID });
    const pluginIds = Stop ? [] : TaskGroups.flatMap(pluginBlocksOf).map(({ ID }) => ID);
    return pluginIds.length > 0 ? (await claimedVolumes(api)).filter((each) => pluginIds.includes(each.PluginID)) : [];
  });

/** Those that a controller may have attached to a node. */
export const attachedVolumes = (api: Api): Promise<CsiVolumeStub[]> =>
  forWarning(async () => (await claimedVolumes(api)).filter(({ ControllerRequired }) => ControllerRequired));

const claimedVolumes = async (api: Api): Promise<CsiVolumeStub[]> =>
  (await listCsiVolumes(api, EVERYWHERE)).filter(
    ({ CurrentReaders, CurrentWriters }) => CurrentReaders + CurrentWriters > 0,
  );

/** A warning must not stop its command, so what cannot be read is left out. */
const forWarning = async (read: () => Promise<CsiVolumeStub[]>): Promise<CsiVolumeStub[]> =>
  (await ifAvailable(read())) ?? [];
