import chalk from 'chalk';
import { sortedEntries } from '../../base/collections.ts';
import { commandLine } from '../../base/words.ts';
import { commandIn } from '../../model/access/namespace.ts';
import type { AllocationDetails } from '../../model/details.ts';
import type { MountOptions, Topology } from '../../model/volumes/csi-calls.ts';
import { describeProgress } from '../../model/volumes/csi-claim-steps.ts';
import {
  type CsiVolumeInUse,
  type CsiVolumeStub,
  csiRequestsOf,
  isFolder,
  REDACTED,
} from '../../model/volumes/csi-volume.ts';
import { formatHoldUps } from '../allocations/stuck.ts';
import { type Cell, type Column, fields, orNone, paragraphs, printable, section, table } from '../text/layout.ts';
import { formatBytes } from '../text/units.ts';
import { formatId } from '../text/view.ts';
import { formatCapabilities, formatUsers, type VolumesView } from './volumes.ts';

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
      [isFolder(volume) ? 'Folder' : 'External ID']: printable(volume.ExternalID),
      'Plugin ID': printable(volume.PluginID),
      Schedulable: volume.Schedulable,
      'Access Mode': orNone(volume.AccessMode),
      'Attachment Mode': orNone(volume.AttachmentMode),
      ...(!isFolder(volume) && pluginFields(volume)),
    }),
    formatTrouble(volume),
    !view.short && formatTopologies(volume.Topologies ?? []),
    !view.short && !isFolder(volume) && formatCapabilities(volume.RequestedCapabilities),
    !view.short && formatClaims(volume, view),
    formatUsers(volume.Allocations, view),
    !view.short && formatHoldUps(volume.Allocations ?? []),
  );

const pluginFields = (volume: CsiVolumeInUse): Record<string, Cell> => ({
  Provider: orNone(volume.Provider),
  Version: orNone(volume.ProviderVersion),
  Capacity: volume.Capacity > 0 ? formatBytes(volume.Capacity) : '<unknown>',
  'Controllers Healthy': volume.ControllersHealthy,
  'Controllers Expected': volume.ControllersExpected,
  'Nodes Healthy': volume.NodesHealthy,
  'Nodes Expected': volume.NodesExpected,
  'Mount Options': formatMountOptions(volume.MountOptions),
});

const formatMountOptions = (options: MountOptions | null): string =>
  orNone(
    [options?.FSType && `fs_type: ${options.FSType}`, options?.MountFlags?.length && `flags: ${REDACTED}`]
      .filter(Boolean)
      .join(' '),
  );

const formatTrouble = (volume: CsiVolumeInUse): string | false =>
  !volume.Schedulable && chalk.yellow(printable(troubleOf(volume)));

function troubleOf({ ID, Namespace, PluginID, Deleting, ...plugin }: CsiVolumeInUse): string {
  if (Deleting)
    return `It is being deleted. If that was cut short, finish it with: ${commandIn(Namespace, 'volume delete', ID)}`;
  if (!plugin.Provider && plugin.ControllersExpected + plugin.NodesExpected === 0)
    return `Its plugin is not running. Run the job that has the csi_plugin block of "${PluginID}".`;
  return `Its plugin is not healthy. See how it is with: ${commandLine('plugin status', PluginID)}`;
}

/** Nomad's may hold a null. */
function formatTopologies(topologies: readonly (Topology | null)[]): string | false {
  const lines = topologies.flatMap((topology) =>
    topology
      ? printable(
          sortedEntries(topology.Segments)
            .map(([key, value]) => `${key}=${value}`)
            .join(', '),
        )
      : [],
  );
  return lines.length > 0 && section('Topologies', lines.join('\n'));
}

function formatClaims({ Claims = [] }: CsiVolumeInUse, view: VolumesView): string | false {
  const rows = table(Claims, [
    { title: 'Alloc ID', cell: ({ AllocID }) => formatId(AllocID, view) },
    { title: 'Node', cell: ({ NodeName }) => printable(NodeName) },
    { title: 'Use', cell: ({ ReadOnly }) => (ReadOnly ? 'read' : 'write') },
    { title: 'Stage', cell: ({ Stage }) => Stage },
    { title: 'Progress', cell: (claim) => printable(describeProgress(claim) ?? claim.Failure?.Message ?? '') },
  ]);
  return Claims.length > 0 && section('Claims', rows);
}

/** The volumes of one allocation, with how each stands where it could be read. */
export function formatCsiRequests({ allocation, csiVolumes }: AllocationDetails): string | false {
  const rows = csiRequestsOf(allocation).map((request) => {
    const volume = csiVolumes?.value?.find(({ ID }) => ID === request.Source);
    return { ...request, volume, claim: volume?.Claims?.find(({ AllocID }) => AllocID === allocation.ID) };
  });
  type Row = (typeof rows)[number];
  const asked: Column<Row>[] = [
    { title: 'Name', cell: ({ Label }) => printable(Label) },
    { title: 'ID', cell: ({ Source }) => printable(Source) },
    { title: 'Read Only', cell: ({ ReadOnly }) => ReadOnly },
  ];
  const found: Column<Row>[] = [
    { title: 'Plugin ID', cell: ({ volume }) => orNone(volume?.PluginID) },
    { title: 'Schedulable', cell: ({ volume }) => volume?.Schedulable ?? false },
  ];
  const claimed: Column<Row> = { title: 'Claim', cell: ({ claim }) => orNone(claim?.Stage) };
  const columns = [
    ...asked,
    ...(csiVolumes?.value ? found : []),
    ...(rows.some(({ claim }) => claim) ? [claimed] : []),
  ];
  return rows.length > 0 && section('CSI Volumes', table(rows, columns));
}

export const formatVolumeWarnings = (warnings: string): string =>
  chalk.yellow(
    warnings
      .split('\n')
      .map((line) => `Warning: ${printable(line)}`)
      .join('\n'),
  );
