// What a CSI volume's specification must say, and what a later one may change.

import { sortedEntries } from '../../base/collections.ts';
import { oneOf } from '../../jobspec/rules.ts';
import { error, type Finding, inEach } from '../../jobspec/validation/finding.ts';
import type { Topology } from './csi-calls.ts';
import { ATTACHMENT_MODES, CSI_ACCESS_MODES, type CsiVolume, type CsiVolumeSpec } from './csi-volume.ts';
import type { Capability } from './host-volume.ts';

const LONGEST_ID = 512;

/** Both the file's reader and the server ask, so it speaks in the file's words. */
export const checkCsiVolumeSpec = (spec: CsiVolumeSpec): Finding[] => [
  !spec.ID && error('A CSI volume needs an id, which is what a job gives as its source', 'ID'),
  (spec.ID.length > LONGEST_ID || /[/\p{Cc}]/u.test(spec.ID) || /^\.\.?$/.test(spec.ID)) &&
    error(`An id has at most ${LONGEST_ID} characters, no slash or control character, and is not "." or ".."`, 'ID'),
  !spec.PluginID && error("A CSI volume needs a plugin_id: the id in its plugin's csi_plugin block", 'PluginID'),
  !spec.RequestedCapabilities?.length &&
    error('A CSI volume needs a capability block, with an access_mode and an attachment_mode', 'RequestedCapabilities'),
  ...inEach(spec, 'RequestedCapabilities', checkCapability),
  spec.SnapshotID && spec.CloneID && error('Give either a snapshot_id or a clone_id, not both', 'CloneID'),
  spec.RequestedCapacityMax > 0 &&
    spec.RequestedCapacityMax < spec.RequestedCapacityMin &&
    error('capacity_max must not be less than capacity_min', 'RequestedCapacityMax'),
  [spec.RequestedTopologies?.Required, spec.RequestedTopologies?.Preferred].some((topologies) =>
    topologies?.some(({ Segments }) => Object.keys(Segments).length === 0),
  ) && error('A topology needs segments, as in: topology { segments { zone = "a" } }', 'RequestedTopologies'),
];

function checkCapability({ AccessMode, AttachmentMode }: Capability): Finding[] {
  const access = oneOf(CSI_ACCESS_MODES, 'Unknown access_mode')(AccessMode);
  const attachment = oneOf(ATTACHMENT_MODES, 'Unknown attachment_mode')(AttachmentMode);
  return [access && error(access, 'AccessMode'), attachment && error(attachment, 'AttachmentMode')];
}

type Fixed = Pick<
  CsiVolume,
  'Name' | 'PluginID' | 'ExternalID' | 'SnapshotID' | 'CloneID' | 'Parameters' | 'RequestedTopologies'
>;

const segmentsOf = (topologies: readonly Topology[] | null | undefined): unknown[] =>
  (topologies ?? []).map(({ Segments }) => sortedEntries(Segments));

/** By the file's names. Empty stands for a setting that was left out. */
function fixedSettingsOf({ Parameters, RequestedTopologies, ...volume }: Fixed): Record<string, string> {
  const topologies = [RequestedTopologies?.Required, RequestedTopologies?.Preferred].map(segmentsOf);
  return {
    name: volume.Name,
    plugin_id: volume.PluginID,
    external_id: volume.ExternalID,
    snapshot_id: volume.SnapshotID,
    clone_id: volume.CloneID,
    parameters: sortedEntries(Parameters).length > 0 ? JSON.stringify(sortedEntries(Parameters)) : '',
    topology_request: topologies.flat().length > 0 ? JSON.stringify(topologies) : '',
  };
}

/** The settings that can never change and that the specification would. One that it leaves out stays as it is. */
export function fixedSettingsChanged(before: Fixed, spec: Fixed): string[] {
  const settled = fixedSettingsOf(before);
  return Object.entries(fixedSettingsOf(spec)).flatMap(([name, value]) =>
    value && value !== settled[name] ? name : [],
  );
}
