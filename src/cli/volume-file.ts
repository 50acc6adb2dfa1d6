import type { SourceFile } from '../hcl/diagnostic.ts';
import { attr, block, many } from '../jobspec/fields.ts';
import { type Kind, mismatch, text, textMap } from '../jobspec/kinds.ts';
import { must, oneOf, present } from '../jobspec/rules.ts';
import { constraint } from '../jobspec/schema/placement.ts';
import { outlineOf } from '../jobspec/vocabulary.ts';
import { HOST_ACCESS_MODES, type HostVolumeSpec } from '../model/host-volume.ts';
import { readSourceFile } from './source-file.ts';
import { specFromHcl } from './spec-file.ts';
import { csiIsUnsupported } from './volume-flags.ts';

/** `20G` and `20GB` count in thousands, and `20Gi` and `20GiB` in 1024s. */
const size: Kind<number> = {
  form: 'scalar',
  zero: 0,
  read(value, reading) {
    const [, amount, prefix = '', binary] = /^(\d+(?:\.\d+)?) ?(?:([kmgtp])(i)?)?b?$/i.exec(String(value)) ?? [];
    const power = prefix ? 'kmgtp'.indexOf(prefix.toLowerCase()) + 1 : 0;
    const bytes = Math.round(Number(amount) * (binary ? 1024 : 1000) ** power);
    return Number.isSafeInteger(bytes) ? bytes : (mismatch(reading, 'a size, such as "10GiB"', value) ?? 0);
  },
};

const capability = block({
  AccessMode: attr('access_mode', text, { check: oneOf(HOST_ACCESS_MODES, 'Unknown access_mode') }),
  AttachmentMode: attr('attachment_mode', text, {
    check: oneOf(['file-system', 'block-device'], 'Unknown attachment_mode'),
  }),
});

const hostVolumeFile = block({
  type: attr('type', text, { check: must((type) => type === 'host', 'The file must say type = "host"') }),
  ID: attr('id', text),
  Name: attr('name', text, { check: present('A volume needs a name') }),
  Namespace: attr('namespace', text),
  PluginID: attr('plugin_id', text),
  NodeID: attr('node_id', text),
  NodePool: attr('node_pool', text),
  Constraints: many('constraint', constraint),
  RequestedCapabilities: many('capability', capability),
  RequestedCapacityMinBytes: attr('capacity_min', size),
  RequestedCapacityMaxBytes: attr('capacity_max', size),
  Parameters: attr('parameters', textMap),
  HostPath: attr('host_path', text),
  CapacityBytes: attr('capacity', size),
});

const VOLUME = { noun: 'volume', schema: hostVolumeFile, next: 'Get a file to start from with: nomadish volume init' };

export const readVolumeFile = async (path: string): Promise<HostVolumeSpec> =>
  volumeFrom(await readSourceFile(path, 'volume file'));

/** In HCL, or in HCL's JSON syntax. */
export function volumeFrom(file: SourceFile): HostVolumeSpec {
  const { type: _, ...volume } = specFromHcl(VOLUME, file, { outline: outlineOf(hostVolumeFile) }, ({ type }) => {
    if (type === 'csi') throw csiIsUnsupported();
  });
  return volume;
}
