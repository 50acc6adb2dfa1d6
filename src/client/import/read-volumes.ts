import type { Job } from '../../jobspec/types.ts';
import type { ClusterCopy } from '../../model/cluster/rehearsal.ts';
import { strippedCsiVolume, strippedHostVolume } from '../../model/cluster/stripping.ts';
import type { Node } from '../../model/nodes/node.ts';
import { pluginsIn } from '../../model/volumes/csi-plugin.ts';
import { type CsiVolumeInUse, type CsiVolumeStub, csiVolumeBlocks } from '../../model/volumes/csi-volume.ts';
import { type HostVolume, type HostVolumeStub, hostVolumeBlocks } from '../../model/volumes/host-volume.ts';
import { EVERYWHERE, route } from '../api/api.ts';
import type { Source } from './source.ts';

const CSI = 'some CSI volumes, so work that needs them finds no new place';
const HOST = 'some dynamic host volumes, so work that needs them may find no new place';

/** A cluster that shows no sign of a kind of volume is not asked for it: an older one lacks the routes. */
export async function readVolumes(
  source: Source,
  jobs: readonly Job[],
  nodes: readonly Node[],
): Promise<Pick<ClusterCopy, 'csiVolumes' | 'hostVolumes'>> {
  const hasCsi = nodes.some((node) => Object.keys(pluginsIn(node, 'node')).length > 0);
  const hasDynamic = nodes.some(({ HostVolumes }) => Object.values(HostVolumes ?? {}).some(({ ID }) => ID));

  /** A list of all namespaces is silent about those that it leaves out, so the ones that matter are asked by name. */
  async function list<Stub>(type: string, blocksOf: typeof csiVolumeBlocks, what: string): Promise<Stub[]> {
    const users = jobs.filter(({ TaskGroups }) => TaskGroups.some((group) => blocksOf(group).length > 0));
    for (const namespace of new Set(users.map(({ Namespace }) => Namespace)))
      await source.record('/v1/volumes', { type, namespace, per_page: 1 }, what);
    return source.listIfAllowed<Stub>('/v1/volumes', { ...EVERYWHERE, type }, what);
  }

  const usesCsi = jobs.some(({ TaskGroups }) => TaskGroups.some((group) => csiVolumeBlocks(group).length > 0));
  const csi = hasCsi || usesCsi ? await list<CsiVolumeStub>('csi', csiVolumeBlocks, CSI) : [];
  const host = hasDynamic ? await list<HostVolumeStub>('host', hostVolumeBlocks, HOST) : [];
  return {
    csiVolumes: await source.each(csi, async ({ ID, Namespace: namespace }) => {
      const volume = await source.record<CsiVolumeInUse>(route`/v1/volume/csi/${ID}`, { namespace }, CSI);
      return volume && strippedCsiVolume(volume);
    }),
    hostVolumes: await source.each(host, async ({ ID, Namespace: namespace }) => {
      const volume = await source.record<HostVolume>(route`/v1/volume/host/${ID}`, { namespace }, HOST);
      return volume && strippedHostVolume(volume);
    }),
  };
}
