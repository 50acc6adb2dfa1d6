import { expect, test } from 'vitest';
import { volumeFrom } from '../../../src/cli/files/volume-file.ts';

const read = (text: string) => volumeFrom({ name: 'v.hcl', text }).spec;
const HEAD = 'type = "host"\nname = "data"\n';

test('sizes, parameters and constraints are read as Nomad reads them', () => {
  const rest =
    'capacity_min = "1GB"\ncapacity_max = "2GiB"\nparameters {\nuid = 12\n}\nconstraint {\nattribute = "${meta.rack}"\nvalue = "r1"\n}';
  expect(read(HEAD + rest)).toMatchObject({
    RequestedCapacityMinBytes: 1_000_000_000,
    RequestedCapacityMaxBytes: 2_147_483_648,
    Parameters: { uid: '12' },
    Constraints: [{ LTarget: '${meta.rack}', Operand: '=', RTarget: 'r1' }],
  });
});

test('in JSON, blocks may be lists of one', () => {
  const text = JSON.stringify({ type: 'host', name: 'data', parameters: [{ mode: '0755' }] });
  expect(read(text).Parameters).toEqual({ mode: '0755' });
});

test.each([
  [`${HEAD}plugin = "mkdir"`, /v\.hcl:3.*"plugin" is not expected/s],
  [`${HEAD}capacity_min = "lots"`, /a size, such as/],
  [`${HEAD}capability {\naccess_mode = "rw"\nattachment_mode = "file-system"\n}`, /Unknown access_mode/],
  ['name = "data"', /must say type = "host"/],
  ['id = "db"\nsecrets { a = "b" }', /volume\.\nIt must say type = "host" or type = "csi"\.\nGet/],
  ['type = "cis"\nexternal_id = "x"', /or type = "csi", not "cis"/],
  ['type = "host"', /needs a name/],
  ['type = "host', /v\.hcl does not describe a volume/],
])('%j is refused with its cause', (text, cause) => {
  expect(() => read(text)).toThrow(expect.objectContaining({ fullText: expect.stringMatching(cause) }));
});
