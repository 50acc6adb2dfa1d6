import { type CsiVolumeInUse, type CsiVolumeStub, FOLDER_PLUGIN } from '../model/csi-volume.ts';
import { fields, paragraphs, printable, section, table } from './layout.ts';
import { formatUsers, orNone, type VolumesView } from './volumes.ts';

export function formatCsiVolumes(volumes: readonly CsiVolumeStub[]): string {
  const rows = table(volumes, [
    { title: 'ID', cell: ({ ID }) => printable(ID) },
    { title: 'Name', cell: ({ Name }) => printable(Name) },
    { title: 'Namespace', cell: ({ Namespace }) => Namespace },
    { title: 'Plugin ID', cell: ({ PluginID }) => printable(PluginID) },
    { title: 'Schedulable', cell: ({ Schedulable }) => Schedulable },
    { title: 'Access Mode', cell: ({ AccessMode }) => orNone(AccessMode) },
  ]);
  return section('Container Storage Interface', volumes.length > 0 ? rows : 'No CSI volumes');
}

export const formatCsiVolume = (volume: CsiVolumeInUse, view: VolumesView): string =>
  paragraphs(
    fields({
      ID: printable(volume.ID),
      Name: printable(volume.Name),
      Namespace: volume.Namespace,
      [volume.PluginID === FOLDER_PLUGIN ? 'Folder' : 'External ID']: printable(volume.ExternalID),
      'Plugin ID': printable(volume.PluginID),
      Schedulable: volume.Schedulable,
      'Access Mode': orNone(volume.AccessMode),
      'Attachment Mode': orNone(volume.AttachmentMode),
    }),
    formatUsers(volume.Allocations, view),
  );
