import { shortId } from '../../model/record.ts';
import type { CsiVolumeStub } from '../../model/volumes/csi-volume.ts';
import type { HostVolumeStub } from '../../model/volumes/host-volume.ts';
import type { Api } from '../api/api.ts';
import { hint } from '../api/hint.ts';
import { unless } from '../api/unless.ts';
import { findOnlyOne, unknown } from './choose.ts';
import type { Match } from './resolve.ts';

export type VolumeType = 'host' | 'csi';

export type FoundVolume = (HostVolumeStub & { readonly Type: 'host' }) | (CsiVolumeStub & { readonly Type: 'csi' });

/** The volume with this name or id, or else the only one whose id begins so. Without a type, it may be of either. */
export async function resolveVolume(api: Api, wanted: string, type?: VolumeType): Promise<Match<FoundVolume>> {
  const isExact = ({ ID, Name }: FoundVolume): boolean => ID === wanted || Name === wanted;
  const isBegun = ({ ID, Type }: FoundVolume): boolean =>
    wanted !== '' && ID.startsWith(Type === 'host' ? wanted.toLowerCase() : wanted);
  const record = await findOnlyOne(api, { noun: 'volume', wanted, describe }, async (via) => {
    const volumes = await listVolumes(via, type);
    return volumes.filter(volumes.some(isExact) ? isExact : isBegun);
  });
  if (record) return { record, isExact: isExact(record) };
  const names = (await listVolumes(api, type)).map(({ Name }) => Name);
  throw unknown('volume', wanted, names, `List the volumes with: ${hint(api, 'volume status')}`);
}

const describe = (volume: FoundVolume): string =>
  volume.Type === 'host'
    ? `${shortId(volume.ID)}  ${volume.Name} on node ${shortId(volume.NodeID)}`
    : `${volume.ID} (-type csi)`;

/** A token that may not list CSI volumes is refused only if it asks for them by type. */
export async function listVolumes(api: Api, type: VolumeType | undefined): Promise<FoundVolume[]> {
  if (type) {
    const listed = await api.get<FoundVolume[] | null>('/v1/volumes', { type });
    return (listed ?? []).map((volume) => Object.assign(volume, { Type: type }));
  }
  const [host, csi = []] = await Promise.all([listVolumes(api, 'host'), unless('forbidden', listVolumes(api, 'csi'))]);
  return [...host, ...csi];
}
