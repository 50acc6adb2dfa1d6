import { UserError } from '../base/errors.ts';
import { pluginBlocksOf } from '../model/csi-plugin.ts';
import type { CsiVolumeStub } from '../model/csi-volume.ts';
import { ALL_NAMESPACES, type JobKey } from '../model/record.ts';
import type { Api } from './api.ts';
import { readJob } from './job-report.ts';
import { listCsiVolumes } from './volumes.ts';

/** The claimed volumes of the plugins that a job runs. It is for a warning, so what cannot be read is left out. */
export async function volumesServedBy(api: Api, { Namespace, JobID }: JobKey): Promise<CsiVolumeStub[]> {
  try {
    const { TaskGroups, Stop } = await readJob(api, { Namespace, ID: JobID });
    const pluginIds = Stop ? [] : TaskGroups.flatMap(pluginBlocksOf).map(({ ID }) => ID);
    const volumes = pluginIds.length > 0 ? await listCsiVolumes(api, { namespace: ALL_NAMESPACES }) : [];
    return volumes.filter((each) => pluginIds.includes(each.PluginID) && each.CurrentReaders + each.CurrentWriters > 0);
  } catch (error) {
    if (error instanceof UserError) return [];
    throw error;
  }
}
