import { posix } from 'node:path';
import type { Artifact, Job, Task, TaskGroup, Volume } from '../types.ts';
import { error, type Finding, quote } from './finding.ts';

const HOST_ACCESS_MODES = [
  '',
  'single-node-reader-only',
  'single-node-writer',
  'single-node-single-writer',
  'single-node-multi-writer',
];

export const checkVolume = (volume: Volume, { Update, Count }: TaskGroup, { Type }: Job): Finding[] => [
  ...(volume.PerAlloc
    ? [
        (Update?.Canary ?? 0) > 0 && error('volume cannot be per_alloc when canaries are in use', 'PerAlloc'),
        volume.Sticky && error('volume cannot be per_alloc and sticky at the same time', 'PerAlloc'),
        Type.startsWith('sys') && error('volume cannot be per_alloc for system or sysbatch jobs', 'PerAlloc'),
      ]
    : []),
  volume.AccessMode.endsWith('reader-only') &&
    !volume.ReadOnly &&
    error(`${volume.AccessMode} volumes must be read-only`, 'AccessMode'),
  ...(volume.Type === 'host' ? checkHostVolume(volume) : []),
  ...(volume.Type === 'csi' ? checkCsiVolume(volume, Count) : []),
];

const checkHostVolume = ({ MountOptions, AccessMode }: Volume): Finding[] => [
  MountOptions && error('host volumes cannot have mount options', 'MountOptions'),
  !HOST_ACCESS_MODES.includes(AccessMode) &&
    error(`host volumes cannot be mounted with ${AccessMode} access mode`, 'AccessMode'),
];

const isForOne = (mode: string, isReadOnly: boolean): boolean =>
  mode === 'single-node-reader-only' ||
  mode === 'single-node-writer' ||
  (mode === 'multi-node-single-writer' && !isReadOnly);

const checkCsiVolume = (
  { AccessMode, AttachmentMode, MountOptions, PerAlloc, ReadOnly }: Volume,
  count: number,
): Finding[] => [
  AttachmentMode === '' && error('CSI volumes must have an attachment mode'),
  AccessMode === '' && error('CSI volumes must have an access mode'),
  AttachmentMode === 'block-device' && MountOptions && error('block devices cannot have mount options', 'MountOptions'),
  isForOne(AccessMode, ReadOnly) &&
    count > 1 &&
    !PerAlloc &&
    error(`volume with ${AccessMode} access mode allows only one reader or writer`, 'AccessMode'),
];

export const checkCsiPlugin = ({ MountDir, StagePublishBaseDir }: NonNullable<Task['CSIPluginConfig']>): Finding[] => [
  posix.join(StagePublishBaseDir, '/').startsWith(posix.join(MountDir, '/')) &&
    error(`stage_publish_base_dir (${StagePublishBaseDir}) must not be inside mount_dir (${MountDir})`, 'MountDir'),
];

const CHECKSUM_DIGITS = new Map([
  ['md5', 32],
  ['sha1', 40],
  ['sha256', 64],
  ['sha512', 128],
]);

export function checkChecksum({ GetterOptions }: Artifact): Finding[] {
  const checksum = GetterOptions?.checksum?.trim();
  if (checksum === undefined || /\$\{[\w.-]+\}/.test(checksum)) return [];
  const refuse = (reason: string): Finding[] => [error(reason, 'GetterOptions')];
  const [type = '', value, ...more] = checksum.split(':');
  if (value === undefined || more.length > 0) {
    return refuse(`checksum must be given as "type:value"; got ${quote(checksum)}`);
  }
  const digits = CHECKSUM_DIGITS.get(type);
  if (!digits) return refuse(`unsupported checksum type: ${quote(type)} (must be one of: md5, sha1, sha256, sha512)`);
  const isValid = value.length === digits && /^[\da-f]*$/i.test(value);
  return isValid ? [] : refuse(`invalid ${type} checksum: it must be ${digits} hexadecimal digits`);
}
