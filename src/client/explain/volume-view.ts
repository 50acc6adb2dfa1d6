import type { Job } from '../../jobspec/types.ts';
import { hasEnded } from '../../model/allocations/allocation.ts';
import type { Node } from '../../model/nodes/node.ts';
import { type HostVolumeInUse, hostVolumeBlocks } from '../../model/volumes/host-volume.ts';
import type { VolumeView } from '../../scheduler/placement/volumes.ts';
import { readAllocation } from '../allocations/details.ts';
import { type Api, EVERYWHERE } from '../api/api.ts';
import { readEach } from '../api/read-each.ts';
import { listHostVolumes, listVolumeClaims, readHostVolume } from '../volumes/volumes.ts';
import { readCsiView } from './csi-view.ts';

export interface VolumesRead extends VolumeView {
  /** By allocation id, for those that may keep others from a volume. Only its job says how one uses it. */
  readonly jobsOfUsers: ReadonlyMap<string, Job>;
}

/** Reads the dynamic and CSI volumes that these jobs could use. If they use none, it asks nothing. */
export async function readVolumes(api: Api, nodes: readonly Node[], jobs: readonly Job[]): Promise<VolumesRead> {
  const blocks = jobs.flatMap(({ TaskGroups }) => TaskGroups.flatMap(hostVolumeBlocks)).map(([, block]) => block);
  const isWanted = ({ ID, Name }: { readonly ID: string; readonly Name: string }): boolean =>
    Boolean(ID) && blocks.some(({ Source, PerAlloc }) => (PerAlloc ? Name.startsWith(`${Source}[`) : Name === Source));
  const isAnyOffered = nodes.some(({ HostVolumes }) => Object.values(HostVolumes ?? {}).some(isWanted));
  const [listed, claims, csi] = await Promise.all([
    isAnyOffered ? listHostVolumes(api, EVERYWHERE) : [],
    blocks.some(({ Sticky }) => Sticky) ? listVolumeClaims(api, EVERYWHERE) : [],
    readCsiView(api, nodes, jobs),
  ]);
  const volumes = await readEach(listed.filter(isWanted), (stub) => readHostVolume(api, stub));
  const users = volumes.filter(mayHaveSoleWriter).flatMap(({ Allocations }) => Allocations ?? []);
  const inFull = await readEach(
    users.filter((each) => !hasEnded(each)),
    (stub) => readAllocation(api, stub),
  );
  const byId = new Map(volumes.map((volume) => [volume.ID, volume]));
  return {
    dynamic: (id) => byId.get(id),
    claims,
    csi,
    jobsOfUsers: new Map([...inFull, ...csi.allocations].map(({ ID, Job }) => [ID, Job])),
  };
}

const mayHaveSoleWriter = ({ RequestedCapabilities }: HostVolumeInUse): boolean =>
  (RequestedCapabilities ?? []).some(({ AccessMode }) => AccessMode === 'single-node-single-writer');
