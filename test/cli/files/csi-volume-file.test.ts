import { expect, test } from 'vitest';
import { exampleVolume } from '../../../src/cli/files/volume-examples.ts';
import { volumeFrom } from '../../../src/cli/files/volume-file.ts';

const read = (text: string, name = 'v.hcl') => volumeFrom({ name, text });
const CAPABILITY = 'capability {\naccess_mode = "single-node-writer"\nattachment_mode = "file-system"\n}\n';
const HEAD = `type = "csi"\nid = "db"\nplugin_id = "disks"\n${CAPABILITY}`;

const WHOLE = {
  ID: 'db',
  Name: 'database',
  Namespace: 'prod',
  PluginID: 'disks',
  ExternalID: 'vol-1',
  SnapshotID: 'snap-1',
  CloneID: '',
  RequestedCapacityMin: 1024,
  RequestedCapacityMax: 2000,
  RequestedCapabilities: [{ AccessMode: 'single-node-writer', AttachmentMode: 'file-system' }],
  RequestedTopologies: {
    Required: [{ Segments: { rack: 'r1', 'example.com/zone': 'a' } }, { Segments: { rack: 'r2' } }],
    Preferred: null,
  },
  MountOptions: { FSType: 'ext4', MountFlags: ['noatime'] },
  Secrets: { password: 'pa${ss}%{' },
  Parameters: { 'example.com/copies': '2', thin: 'true' },
  Context: { server: 'nas' },
};

test('every setting is read from HCL1, where keys may be quoted and nothing is evaluated', () => {
  const text = `${HEAD}
    name = "database"
    namespace = "prod"
    external_id = "vol-1"
    snapshot_id = "snap-1"
    capacity_min = "1KiB"
    capacity_max = 2000
    topology_request {
      required {
        topology { segments { rack = "r1", "example.com/zone" = "a" } }
        topology { segments = { rack = "r2" } }
      }
    }
    mount_options {
      fs_type = "ext4"
      mount_flags = ["noatime"]
    }
    secrets { password = "pa\${ss}%{" }
    parameters = { "example.com/copies" = 2, thin = true }
    context { server = "nas" }`;
  expect(read(text)).toEqual({ type: 'csi', spec: WHOLE });
});

test('and from JSON, where a block may be a list', () => {
  const topology = WHOLE.RequestedTopologies.Required.map(({ Segments }) => ({ topology: { segments: Segments } }));
  const file = {
    ...{ type: 'csi', id: 'db', name: 'database', namespace: 'prod', plugin_id: 'disks', external_id: 'vol-1' },
    ...{ snapshot_id: 'snap-1', capacity_min: '1KiB', capacity_max: '2kB', topology_request: { required: topology } },
    capability: { access_mode: 'single-node-writer', attachment_mode: 'file-system' },
    mount_options: [{ fs_type: 'ext4', mount_flags: ['noatime'] }],
    secrets: [WHOLE.Secrets],
    parameters: WHOLE.Parameters,
    context: WHOLE.Context,
  };
  expect(read(JSON.stringify(file), 'v.json')).toEqual({ type: 'csi', spec: WHOLE });
});

test.each(['host', 'csi'] as const)('the example of a %s volume says the same in either syntax', (type) => {
  expect(read(exampleVolume(type, 'hcl'))).toEqual({ type, spec: read(exampleVolume(type, 'json')).spec });
});

test.each([
  [`${HEAD}externalid = "x"`, /v\.hcl:8.*Did you mean "external_id"/s],
  [`${HEAD}capacity_min = "lots"`, /v\.hcl:8.*a size, such as/s],
  [`${HEAD}capacity_min = "2G"\ncapacity_max = "1G"`, /v\.hcl:9.*must not be less/s],
  [`${HEAD}snapshot_id = "a"\nclone_id = "b"`, /v\.hcl:9.*not both/s],
  [`${HEAD}topology_request { required { topology {} } }`, /v\.hcl:8.*needs segments/s],
  [HEAD.replace('single-node-writer', 'rw'), /v\.hcl:5.*Unknown access_mode.*multi-node-multi-writer/s],
  [HEAD.replace('"db"', '"a/b"'), /v\.hcl:2.*no slash/s],
  ['type = "csi"', /needs an id.*needs a plugin_id.*needs a capability block.*volume init -type csi/s],
  ['type = "csi"\nid = "db', /does not describe a CSI volume.*v\.hcl:2/s],
])('%j is refused with its place and cause', (text, cause) => {
  expect(() => read(text)).toThrow(expect.objectContaining({ fullText: expect.stringMatching(cause) }));
});
