import { UserError } from '../../base/errors.ts';
import { oneNamespace } from '../../model/access/namespace.ts';
import type { CsiVolumeInUse, CsiVolumeStub } from '../../model/volumes/csi-volume.ts';
import type {
  HostVolume,
  HostVolumeInUse,
  HostVolumeSpec,
  HostVolumeStub,
  VolumeClaim,
} from '../../model/volumes/host-volume.ts';
import { type Api, type Query, route } from '../api/api.ts';
import { resolveNode } from '../lookup/resolve.ts';
import { resolveVolume } from '../lookup/resolve-volume.ts';

type VolumeKey = Pick<HostVolume, 'ID' | 'Namespace'>;

export const listHostVolumes = async (api: Api, query?: Query): Promise<HostVolumeStub[]> =>
  (await api.get<HostVolumeStub[] | null>('/v1/volumes', { ...query, type: 'host' })) ?? [];

export const readHostVolume = (api: Api, { ID, Namespace }: VolumeKey): Promise<HostVolumeInUse> =>
  api.get(route`/v1/volume/host/${ID}`, { namespace: Namespace });

export const listCsiVolumes = async (api: Api, query?: Query): Promise<CsiVolumeStub[]> =>
  (await api.get<CsiVolumeStub[] | null>('/v1/volumes', { ...query, type: 'csi' })) ?? [];

export const readCsiVolume = (api: Api, { ID, Namespace }: VolumeKey): Promise<CsiVolumeInUse> =>
  api.get(route`/v1/volume/csi/${ID}`, { namespace: Namespace });

export const listVolumeClaims = async (api: Api, query?: Query): Promise<VolumeClaim[]> =>
  (await api.get<VolumeClaim[] | null>('/v1/volumes/claims', query)) ?? [];

export interface VolumeChange {
  /** The name or id of the volume to change. */
  readonly id?: string | undefined;
  readonly 'policy-override'?: boolean;
}

/** The node may be given by its name. */
export async function submitHostVolume(
  api: Api,
  verb: 'create' | 'register',
  spec: Partial<HostVolumeSpec>,
  change: VolumeChange,
): Promise<HostVolume> {
  const scoped = api.within(spec.Namespace);
  const before = change.id ? (await resolveVolume(scoped, change.id, 'host')).record : undefined;
  const namespace = oneNamespace(before?.Namespace ?? scoped.scope.namespace, 'A volume');
  const ID = before?.ID ?? spec.ID;
  const NodeID = spec.NodeID && (await resolveNode(api, spec.NodeID)).record.ID;
  const { Volume } = await api.put<{ Volume: HostVolume }>(
    `/v1/volume/host/${verb}`,
    { Volume: { ...spec, ID, NodeID }, PolicyOverride: change['policy-override'] },
    { namespace },
  );
  return Volume;
}

/** On Nomad a volume is `pending` until its node has reported it. */
export async function whenReady(api: Api, volume: HostVolume): Promise<void> {
  if (volume.State === 'ready') return;
  const path = route`/v1/volume/host/${volume.ID}`;
  for await (const { State } of api.watch<HostVolume>(path, { namespace: volume.Namespace })) {
    if (State === 'ready') return;
    if (State !== 'pending') throw new UserError(`Volume "${volume.Name}" is ${State}.`, { code: 'failed' });
  }
}
