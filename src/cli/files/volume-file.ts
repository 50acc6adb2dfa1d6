import { hasErrors, type SourceFile } from '../../hcl/diagnostic.ts';
import { readDocument } from '../../hcl/document.ts';
import { attr, block, many } from '../../jobspec/fields.ts';
import { text, textMap } from '../../jobspec/kinds.ts';
import { oneOf, present } from '../../jobspec/rules.ts';
import { constraint } from '../../jobspec/schema/placement.ts';
import { outlineOf } from '../../jobspec/vocabulary.ts';
import { ATTACHMENT_MODES, type CsiVolumeSpec } from '../../model/volumes/csi-volume.ts';
import { HOST_ACCESS_MODES, type HostVolumeSpec } from '../../model/volumes/host-volume.ts';
import { byteSize } from './byte-size.ts';
import { csiVolumeFrom } from './csi-volume-file.ts';
import { readSourceFile } from './source-file.ts';
import { notASpec, specFromHcl } from './spec-file.ts';

const capability = block({
  AccessMode: attr('access_mode', text, { check: oneOf(HOST_ACCESS_MODES, 'Unknown access_mode') }),
  AttachmentMode: attr('attachment_mode', text, {
    check: oneOf(ATTACHMENT_MODES, 'Unknown attachment_mode'),
  }),
});

const hostVolumeFile = block({
  type: attr('type', text),
  ID: attr('id', text),
  Name: attr('name', text, { check: present('A volume needs a name') }),
  Namespace: attr('namespace', text),
  PluginID: attr('plugin_id', text),
  NodeID: attr('node_id', text),
  NodePool: attr('node_pool', text),
  Constraints: many('constraint', constraint),
  RequestedCapabilities: many('capability', capability),
  RequestedCapacityMinBytes: attr('capacity_min', byteSize),
  RequestedCapacityMaxBytes: attr('capacity_max', byteSize),
  Parameters: attr('parameters', textMap),
  HostPath: attr('host_path', text),
  CapacityBytes: attr('capacity', byteSize),
});

const VOLUME = { noun: 'volume', schema: hostVolumeFile, next: 'Get a file to start from with: nomadish volume init' };

export type VolumeFile =
  { readonly type: 'host'; readonly spec: HostVolumeSpec } | { readonly type: 'csi'; readonly spec: CsiVolumeSpec };

export const readVolumeFile = async (path: string): Promise<VolumeFile> =>
  volumeFrom(await readSourceFile(path, 'volume file'));

/** In HCL, or in HCL's JSON syntax. */
export function volumeFrom(file: SourceFile): VolumeFile {
  if (typeOf(file) === 'csi') return { type: 'csi', spec: csiVolumeFrom(file) };
  const { type: _, ...spec } = specFromHcl(VOLUME, file, { outline: outlineOf(hostVolumeFile) });
  return { type: 'host', spec };
}

/**
 * Without a type, no other setting can be judged. The two differ in syntax too, so a file that does not parse is
 * judged by its text.
 */
function typeOf(file: SourceFile): VolumeFile['type'] {
  const { body, diagnostics } = readDocument(file, { outline: outlineOf(hostVolumeFile) });
  const written = body.attributes.find(({ name }) => name === 'type')?.value;
  const type = typeof written === 'string' ? written : /\btype"?\s*[=:]\s*"(csi|host)"/i.exec(file.text)?.[1];
  if (type?.toLowerCase() === 'csi') return 'csi';
  if (type?.toLowerCase() === 'host' || hasErrors(diagnostics)) return 'host';
  throw notASpec(VOLUME, file, `It must say type = "host" or type = "csi"${type ? `, not "${type}"` : ''}.`);
}
