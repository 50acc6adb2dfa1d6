import { expect, test } from 'vitest';
import { readConfig } from '../../../src/agent/config.ts';
import { HOUR } from '../../../src/base/time.ts';
import { formatDiagnostic } from '../../../src/hcl/diagnostic.ts';

const ADDRESS = 'address = "http://127.0.0.1:8200"';
const read = (settings: string) => readConfig({ name: 'agent.hcl', text: `vault {\n${settings}\n}` });

test('an address is enough, and enabled = false leaves Vault built in', async () => {
  expect((await read(ADDRESS)).config.machine.vault).toMatchObject({
    authPath: 'jwt-nomad',
    identity: { Audience: ['vault.io'], TTL: HOUR },
  });
  expect((await read(`${ADDRESS}\nenabled = false`)).config.machine.vault).toBeUndefined();
});

test.each([
  ['enabled = true', 'needs an address'],
  ['address = "vault:8200"', 'must be an http:// or https:// URL'],
  [`${ADDRESS}\nname = "second"`, 'There is one Vault cluster'],
  [`${ADDRESS}\ncert_file = "a.pem"`, 'cert_file and key_file go together'],
  [`${ADDRESS}\ntoken = "a"`, 'the agent holds no token'],
])('%s is answered with: %s', async (settings, message) => {
  expect((await read(settings)).diagnostics.map((each) => formatDiagnostic(each)).join()).toContain(message);
});
