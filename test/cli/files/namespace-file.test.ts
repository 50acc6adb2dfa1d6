import { expect, test } from 'vitest';
import { namespaceFromHcl, namespaceFromJson } from '../../../src/cli/files/namespace-file.ts';
import { plainNamespace } from '../../../src/model/access/namespace.ts';

const PROD = {
  ...plainNamespace('prod', 'Live'),
  Meta: { owner: 'web' },
  Capabilities: {
    EnabledTaskDrivers: ['docker'],
    DisabledTaskDrivers: null,
    EnabledNetworkModes: null,
    DisabledNetworkModes: null,
  },
};

test.each([
  [
    namespaceFromHcl,
    'name = "prod"\ndescription = "Live"\nmeta { owner = "web" }\ncapabilities { enabled_task_drivers = ["docker"] }',
  ],
  [
    namespaceFromHcl,
    '{"name": "prod", "description": "Live", "meta": {"owner": "web"}, "capabilities": {"enabled_task_drivers": ["docker"]}}',
  ],
  [namespaceFromJson, JSON.stringify({ ...PROD, Hash: 'abc=', CreateIndex: 3, ModifyIndex: 4 })],
])('each syntax gives the same namespace: %#', (read, text) => {
  expect(read({ name: 'spec', text })).toEqual(PROD);
});

test.each([
  [namespaceFromHcl, 'description = "x"', 'needs a name'],
  [namespaceFromHcl, 'name = "a"\ncapabilities { disabled_drivers = ["exec"] }', 'disabled_drivers'],
  [
    namespaceFromJson,
    '{"Name": "a", "Capabilites": {"DisabledTaskDrivers": ["exec"]}}',
    'Did you mean "Capabilities"?',
  ],
  [namespaceFromJson, '{"Name": 1}', 'Name must be a string'],
  [namespaceFromJson, 'name = "a"', 'It is not JSON'],
])('a bad file is refused with its cause: %#', (read, text, cause) => {
  expect(() => read({ name: 'spec', text })).toThrow(expect.objectContaining({ why: expect.stringContaining(cause) }));
});
