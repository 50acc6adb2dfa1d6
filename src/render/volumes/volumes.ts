import { sortBy } from '../../base/collections.ts';
import { type NodeVerdict, volumeWanted } from '../../model/scheduling/explanation.ts';
import {
  type Capability,
  DEFAULT_CAPABILITY,
  type HostVolumeInUse,
  type HostVolumeStub,
  type VolumeClaim,
} from '../../model/volumes/host-volume.ts';
import { formatAllocations } from '../allocations/allocations.ts';
import { fields, orNone, paragraphs, printable, section, table } from '../text/layout.ts';
import type { Suggest } from '../text/shell.ts';
import { formatBytes } from '../text/units.ts';
import type { IdView } from '../text/view.ts';
import { formatId, type View } from '../text/view.ts';

export interface VolumesView extends View {
  /** By node id. A token may be allowed to read volumes but not nodes. */
  readonly nodeNames: ReadonlyMap<string, string>;
  readonly short?: boolean;
}

export function formatHostVolumes(volumes: readonly HostVolumeStub[], view: VolumesView): string {
  const rows = table(
    sortBy(volumes, ({ Name }) => Name),
    [
      { title: 'ID', cell: ({ ID }) => formatId(ID, view) },
      { title: 'Name', cell: ({ Name }) => printable(Name) },
      { title: 'Namespace', cell: ({ Namespace }) => Namespace },
      { title: 'Plugin ID', cell: ({ PluginID }) => orNone(PluginID) },
      { title: 'Node ID', cell: ({ NodeID }) => formatId(NodeID, view) },
      { title: 'Node Name', cell: ({ NodeID }) => orNone(view.nodeNames.get(NodeID)) },
      { title: 'Node Pool', cell: ({ NodePool }) => NodePool },
      { title: 'State', cell: ({ State }) => State },
    ],
  );
  return section('Dynamic Host Volumes', volumes.length > 0 ? rows : 'No dynamic host volumes');
}

export const formatHostVolume = ({ Allocations, ...volume }: HostVolumeInUse, view: VolumesView): string =>
  paragraphs(
    fields({
      ID: volume.ID,
      Name: printable(volume.Name),
      Namespace: volume.Namespace,
      'Plugin ID': orNone(volume.PluginID),
      'Node ID': volume.NodeID,
      'Node Name': orNone(view.nodeNames.get(volume.NodeID)),
      'Node Pool': volume.NodePool,
      Capacity: formatBytes(volume.CapacityBytes),
      State: volume.State,
      'Host Path': printable(volume.HostPath),
    }),
    formatCapabilities(volume.RequestedCapabilities),
    formatUsers(Allocations, view),
  );

export const formatCapabilities = (capabilities: readonly Capability[] | null): string =>
  section(
    'Capabilities',
    table(capabilities ?? [], [
      { title: 'Access Mode', cell: ({ AccessMode }) => AccessMode },
      { title: 'Attachment Mode', cell: ({ AttachmentMode }) => AttachmentMode },
    ]),
  );

export const formatUsers = (users: HostVolumeInUse['Allocations'], view: VolumesView): string | false =>
  !view.short && section('Allocations', formatAllocations(users ?? [], view));

export const formatVolumeClaims = (claims: readonly VolumeClaim[], view: IdView): string =>
  claims.length === 0
    ? 'No volume claims'
    : table(claims, [
        { title: 'ID', cell: ({ ID }) => formatId(ID, view) },
        { title: 'Namespace', cell: ({ Namespace }) => Namespace },
        { title: 'Job ID', cell: ({ JobID }) => printable(JobID) },
        { title: 'Claimed By', cell: ({ AllocName, TaskGroupName }) => printable(AllocName ?? TaskGroupName) },
        { title: 'Volume ID', cell: ({ VolumeID }) => formatId(VolumeID, view) },
        { title: 'Volume Name', cell: ({ VolumeName }) => printable(VolumeName) },
      ]);

/** The commands that would give a node the volumes that it lacks, if that is what keeps a group from it. */
export function volumeAdvice(verdicts: readonly NodeVerdict[], suggest: Suggest): string[] {
  const { nodeName = '', volumes = [] } = volumeWanted(verdicts) ?? {};
  return volumes.map(({ Name, AccessMode }) => {
    const mode = AccessMode === DEFAULT_CAPABILITY.AccessMode ? [] : ['-access-mode', AccessMode];
    return `Make the volume, empty, with: ${suggest('volume create', ['-name', Name, '-node', nodeName, ...mode])}`;
  });
}
