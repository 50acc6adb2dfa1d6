import { isAbsolute } from 'node:path';
import { UserError } from '../../base/errors.ts';
import { regexpsComplaint } from '../../jobspec/validation/size.ts';
import type { StringMap } from '../../model/record.ts';
import {
  HOST_ACCESS_MODES,
  type HostVolume,
  type HostVolumeSpec,
  MKDIR_PLUGIN,
} from '../../model/volumes/host-volume.ts';

type Complaint = string | false;

/** What the `mkdir` plugin's parameters ask for. An owner that is left out is the agent's. */
export interface FolderRights {
  readonly mode: number;
  readonly uid: number | undefined;
  readonly gid: number | undefined;
}

const isId = (text: string): boolean => /^\d+$/.test(text) && Number(text) < 2 ** 32 - 1;

const PARAMETERS = new Map([
  ['mode', { holds: (text: string) => /^0?[0-7]{1,4}$/.test(text), expected: 'an octal mode, such as "0755"' }],
  ['uid', { holds: isId, expected: "a user's number" }],
  ['gid', { holds: isId, expected: "a group's number" }],
]);

export const folderRightsOf = ({ mode = '0700', uid, gid }: StringMap): FolderRights => ({
  mode: Number.parseInt(mode, 8),
  uid: uid === undefined ? undefined : Number(uid),
  gid: gid === undefined ? undefined : Number(gid),
});

export function assertCreatable(spec: HostVolumeSpec, before: HostVolume | undefined): void {
  const { PluginID, HostPath, Parameters } = spec;
  if (PluginID && PluginID !== MKDIR_PLUGIN) {
    throw new UserError(`The host volume plugin "${PluginID}" is not supported by nomadish.`, {
      code: 'unsupported',
      next: `Set plugin_id = "${MKDIR_PLUGIN}", or offer a folder of your own with "nomadish volume register".`,
    });
  }
  assertNone(spec, [
    ...generalComplaints(spec, before),
    !PluginID && `It needs a plugin_id, which here is "${MKDIR_PLUGIN}".`,
    HostPath !== '' && HostPath !== before?.HostPath && 'The plugin chooses its host_path. To choose one, register it.',
    before?.PluginID === '' && 'It was registered, so "volume register" is what changes it.',
    ...Object.entries(Parameters ?? {}).map(([name, value]) => {
      const parameter = PARAMETERS.get(name);
      if (!parameter)
        return `The ${MKDIR_PLUGIN} plugin takes ${[...PARAMETERS.keys()].join(', ')}, and not "${name}".`;
      return !parameter.holds(value) && `Its ${name} must be ${parameter.expected}, and not "${value}".`;
    }),
  ]);
}

export const assertRegistrable = (spec: HostVolumeSpec, before: HostVolume | undefined): void =>
  assertNone(spec, [
    ...generalComplaints(spec, before),
    !spec.NodeID && !before && 'It needs a node_id.',
    !isAbsolute(spec.HostPath) && 'It needs a host_path that is absolute.',
    before !== undefined && before.HostPath !== spec.HostPath && 'Its host_path cannot change.',
    spec.PluginID !== '' && 'A volume that is registered has no plugin_id.',
    Boolean(before?.PluginID) && 'It was created, so "volume create" is what changes it.',
  ]);

function generalComplaints(spec: HostVolumeSpec, before: HostVolume | undefined): Complaint[] {
  const { Name, Namespace, NodeID, RequestedCapacityMinBytes: least, RequestedCapacityMaxBytes: most } = spec;
  const ofRegexps = regexpsComplaint(spec.Constraints ?? []);
  return [
    !/^\P{Cc}+$/u.test(Name) && 'It needs a name, without control characters.',
    before !== undefined && before.Namespace !== Namespace && `It cannot leave namespace "${before.Namespace}".`,
    most > 0 && most < least && 'Its capacity_max is below its capacity_min.',
    before !== undefined && before.Name !== Name && `Its name cannot change from "${before.Name}".`,
    before !== undefined && NodeID !== '' && NodeID !== before.NodeID && 'It cannot move to another node.',
    ...(spec.RequestedCapabilities ?? []).flatMap(({ AccessMode, AttachmentMode }) => [
      !HOST_ACCESS_MODES.some((mode) => mode === AccessMode) &&
        `An access_mode must be one of ${HOST_ACCESS_MODES.join(', ')}, and not "${AccessMode}".`,
      !['file-system', 'block-device'].includes(AttachmentMode) &&
        `An attachment_mode must be file-system or block-device, and not "${AttachmentMode}".`,
    ]),
    ...(spec.Constraints ?? []).map(
      ({ Operand }) =>
        Operand.startsWith('distinct_') && `${Operand} is for jobs. A node has one volume of a name anyway.`,
    ),
    ofRegexps !== undefined && `${ofRegexps}.`,
  ];
}

function assertNone({ Name }: HostVolumeSpec, complaints: readonly Complaint[]): void {
  const why = complaints.filter(Boolean).join('\n');
  if (why) throw new UserError(`Volume "${Name}" is not valid.`, { code: 'invalid', why });
}
