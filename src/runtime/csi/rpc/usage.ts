import { CsiError, type Usage } from '../../../model/volumes/csi-calls.ts';
import type { VolumeCapability } from './messages.ts';

const ACCESS_MODES = new Map([
  ['single-node-reader-only', 'SINGLE_NODE_READER_ONLY'],
  ['single-node-writer', 'SINGLE_NODE_WRITER'],
  ['single-node-single-writer', 'SINGLE_NODE_SINGLE_WRITER'],
  ['single-node-multi-writer', 'SINGLE_NODE_MULTI_WRITER'],
  ['multi-node-reader-only', 'MULTI_NODE_READER_ONLY'],
  ['multi-node-single-writer', 'MULTI_NODE_SINGLE_WRITER'],
  ['multi-node-multi-writer', 'MULTI_NODE_MULTI_WRITER'],
]);

/** For a call that is not worth sending. */
export const badRequest = (message: string): CsiError =>
  new CsiError(message, { code: 'INVALID_ARGUMENT', mayPass: false });

/** A job file's modes, in the specification's terms. */
export function capabilityFor({ AccessMode, AttachmentMode, MountOptions }: Usage): VolumeCapability {
  const mode = ACCESS_MODES.get(AccessMode);
  if (!mode) throw badRequest(`CSI has no access mode "${AccessMode}"`);
  if (AttachmentMode === 'block-device') return { accessMode: { mode }, block: {}, mount: null };
  if (AttachmentMode !== 'file-system') throw badRequest(`CSI has no attachment mode "${AttachmentMode}"`);
  const mount = { fsType: MountOptions?.FSType ?? '', mountFlags: MountOptions?.MountFlags ?? [] };
  return { accessMode: { mode }, block: null, mount };
}

/** Mount options are not compared, since many plugins confirm a capability without repeating them. */
export function isAmong(usage: Usage, confirmed: readonly VolumeCapability[]): boolean {
  const { accessMode, block } = capabilityFor(usage);
  return confirmed.some((each) => each.accessMode?.mode === accessMode?.mode && !each.block === !block);
}
