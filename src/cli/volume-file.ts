import type { SourceFile } from '../hcl/diagnostic.ts';
import { readDocument } from '../hcl/document.ts';
import { attr, block, many } from '../jobspec/fields.ts';
import { text, textMap } from '../jobspec/kinds.ts';
import { must, oneOf, present } from '../jobspec/rules.ts';
import { constraint } from '../jobspec/schema/placement.ts';
import { outlineOf } from '../jobspec/vocabulary.ts';
import { ATTACHMENT_MODES, type CsiVolumeSpec } from '../model/csi-volume.ts';
import { HOST_ACCESS_MODES, type HostVolumeSpec } from '../model/host-volume.ts';
import { byteSize } from './byte-size.ts';
import { csiVolumeFrom } from './csi-volume-file.ts';
import { readSourceFile } from './source-file.ts';
import { specFromHcl } from './spec-file.ts';

const capability = block({
  AccessMode: attr('access_mode', text, { check: oneOf(HOST_ACCESS_MODES, 'Unknown access_mode') }),
  AttachmentMode: attr('attachment_mode', text, {
    check: oneOf(ATTACHMENT_MODES, 'Unknown attachment_mode'),
  }),
});

const hostVolumeFile = block({
  type: attr('type', text, {
    check: must((type) => type === 'host', 'The file must say type = "host" or type = "csi"'),
  }),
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
  if (isCsi(file)) return { type: 'csi', spec: csiVolumeFrom(file) };
  const { type: _, ...spec } = specFromHcl(VOLUME, file, { outline: outlineOf(hostVolumeFile) });
  return { type: 'host', spec };
}

/** The two types differ in syntax too, so one that does not parse is judged by its text. */
function isCsi(file: SourceFile): boolean {
  const { body } = readDocument(file, { outline: outlineOf(hostVolumeFile) });
  const type = body.attributes.find(({ name }) => name === 'type')?.value;
  return typeof type === 'string' ? type.toLowerCase() === 'csi' : /\btype"?\s*[=:]\s*"csi"/i.test(file.text);
}
