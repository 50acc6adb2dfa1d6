import type { SourceFile } from '../../hcl/diagnostic.ts';
import { isJsonSyntax, type Outline } from '../../hcl/json-syntax/parse.ts';
import { attr, block, many, one, type Stored } from '../../jobspec/fields.ts';
import { text, textMap } from '../../jobspec/kinds.ts';
import { mountOptions } from '../../jobspec/schema/storage.ts';
import { outlineOf } from '../../jobspec/vocabulary.ts';
import type { Topology } from '../../model/volumes/csi-calls.ts';
import type { CsiVolumeSpec } from '../../model/volumes/csi-volume.ts';
import { checkCsiVolumeSpec } from '../../model/volumes/csi-volume-rules.ts';
import { byteSize } from './byte-size.ts';
import { type SpecKind, specFromHcl } from './spec-file.ts';

const topologies = block({ each: many('topology', block({ Segments: attr('segments', textMap) })) });

const schema = block({
  type: attr('type', text),
  ID: attr('id', text),
  Name: attr('name', text),
  Namespace: attr('namespace', text),
  PluginID: attr('plugin_id', text),
  ExternalID: attr('external_id', text),
  SnapshotID: attr('snapshot_id', text),
  CloneID: attr('clone_id', text),
  RequestedCapacityMin: attr('capacity_min', byteSize),
  RequestedCapacityMax: attr('capacity_max', byteSize),
  RequestedCapabilities: many(
    'capability',
    block({ AccessMode: attr('access_mode', text), AttachmentMode: attr('attachment_mode', text) }),
  ),
  RequestedTopologies: one(
    'topology_request',
    block({ Required: many('required', topologies), Preferred: many('preferred', topologies) }),
  ),
  MountOptions: one('mount_options', mountOptions),
  Secrets: attr('secrets', textMap),
  Parameters: attr('parameters', textMap),
  Context: attr('context', textMap),
});

const VOLUME: SpecKind<typeof schema> = {
  noun: 'CSI volume',
  schema,
  check: (written) => checkCsiVolumeSpec(specOf(written)),
  next: 'Get a file to start from with: nomadish volume init -type csi',
};

/** Nomad reads these files as HCL1, so nothing in them is evaluated: a secret may hold `${`. */
export const csiVolumeFrom = (file: SourceFile): CsiVolumeSpec =>
  specOf(specFromHcl(VOLUME, file, isJsonSyntax(file) ? { outline: literal(outlineOf(schema)) } : { syntax: 'hcl1' }));

const literal = (outline: Outline): Outline => ({
  stringsOf: () => 'text',
  blockNamed(type) {
    const found = outline.blockNamed(type);
    return found && { ...found, inside: (labels) => literal(found.inside(labels)) };
  },
});

const specOf = ({ type: _, RequestedTopologies: request, ...rest }: Stored<typeof schema>): CsiVolumeSpec => ({
  ...rest,
  RequestedTopologies: request && { Required: flattened(request.Required), Preferred: flattened(request.Preferred) },
});

const flattened = (blocks: readonly Stored<typeof topologies>[] | null): Topology[] | null =>
  blocks?.flatMap(({ each }) => each ?? []).map(({ Segments }) => ({ Segments: Segments ?? {} })) ?? null;
