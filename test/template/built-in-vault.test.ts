import { expect, test } from 'vitest';
import { complaintAboutVariable } from '../../src/model/access/variable.ts';
import { withoutSecrets } from '../../src/runtime/templates/redact.ts';
import { dataFor } from '../../src/server/templates/task-data.ts';
import { putVariable } from '../../src/server/variables/variables.ts';
import { builtInVault } from '../../src/template/built-in-vault.ts';
import { commandFor } from '../../src/template/missing.ts';
import { standInName, standInPath } from '../../src/template/stand-in-path.ts';
import { serverRig } from '../support/server-rig.ts';
import { attempt, render } from './support.ts';

const VARIABLES = {
  'vault/secret/db': { user: 'app', password: 'hunter2' },
  'vault/secret/team/a~2eb': { data: 'item' },
  'vault/pki/issue/web': { certificate: 'CERT', private_key: 'KEY', ca_chain: '-----BEGIN A\na\n-----BEGIN B\n' },
  'nomad/jobs/other': { password: 'theirs' },
};

async function vaultOf(Namespace = 'default') {
  const { server } = await serverRig();
  await Promise.all(
    Object.entries(VARIABLES).map(([Path, Items]) => putVariable(server, { Namespace: 'default', Path, Items })),
  );
  return builtInVault(dataFor(server, { ID: 'a', Namespace }, 'main').standIn('vault'), Namespace);
}

test.for([
  ['{{ with secret "secret/db" }}{{ .Data.user }} {{ .Data.data.user }}{{ end }}', 'app app'],
  ['{{ with secret "/secret/data/db?version=1" }}{{ .Data.data.user }} {{ index .Data "user" }}{{ end }}', 'app app'],
  ['{{ with secret "secret/db" }}{{ .Data | toJSON }}{{ end }}', '{"password":"hunter2","user":"app"}'],
  ['{{ with secret "secret/data/db" }}{{ range $key, $_ := .Data }}{{ $key }} {{ end }}{{ end }}', 'data metadata '],
  ['{{ with secret "secret/db" }}{{ range .Data.data }}{{ toUpper . }} {{ end }}{{ end }}', 'HUNTER2 APP '],
  ['{{ (secret "secret/team/a.b").Data.data }} {{ (secret "secret/data/team/a.b").Data.data.data }}', 'item item'],
  ['{{ secrets "secret/" }} {{ secrets "secret/metadata/team" }} {{ secrets "nomad" }}', '[db team/] [a.b] []'],
  ['{{ with pkiCert "pki/issue/web" "common_name=a" }}{{ .Cert }} {{ .Data.Key }}{{ end }}', 'CERT KEY'],
  ['{{ range (secret "pki/issue/web" "ttl=1h").Data.ca_chain }}<{{ . }}>{{ end }}', '<-----BEGIN A\na><-----BEGIN B>'],
])('%s', async ([text, expected]) => {
  expect(render(text, await vaultOf())).toBe(expected);
});

test.for([
  ['default', '{{ with secret "kv/data/a" }}{{ .Data.data.x }}{{ .Data.y }}{{ end }}', 'vault/kv/a x=VALUE y=VALUE'],
  ['default', '{{ secret "nomad/jobs/other" }}', 'vault/nomad/jobs/other KEY=VALUE'],
  ['default', '{{ index (secret "a/$(b)").Data "c;d" }}', "vault/a/~24~28b~29 'c;d'=VALUE"],
  [
    'default',
    '{{ with secret "pki/a" "b=c" }}{{ range .Data.ca_chain }}{{ end }}{{ .Data.x }}{{ end }}',
    'vault/pki/a ca_chain=VALUE x=VALUE',
  ],
  ['prod', '{{ secret "secret/db" }}', '-namespace=prod vault/secret/db KEY=VALUE'],
  ['prod', '{{ secret "secret/db@default" }}', '-namespace=prod vault/secret/db~40default KEY=VALUE'],
])('in namespace %s, %s waits and says for what', async ([namespace, text, command]) => {
  expect(attempt(text, await vaultOf(namespace)).missing.map(commandFor)).toEqual([`nomadish var put ${command}`]);
});

test.for([
  ['../nomad/jobs/other', 'cannot hold "." or ".."'],
  ['/', 'cannot be empty'],
])('the path %s is refused', async ([path, why]) => {
  const vault = await vaultOf();
  expect(() => render(`{{ secret "${path}" }}`, vault)).toThrow(why);
});

test("an error's text loses the values of a secret", async () => {
  const answers = [(await vaultOf()).secret('secret/data/db')];
  expect(withoutSecrets('bad hunter2 for "app"', answers)).toBe('bad [redacted] for "[redacted]"');
});

test('every name has a valid path of its own, which leads back to it', () => {
  const parts = ['a', '/', '.', '~', '~2e', ' ', 'é', '🔑', '\0', '../'];
  for (const name of parts.flatMap((first) => parts.map((second) => first + second))) {
    const Path = standInPath('vault', name);
    expect(complaintAboutVariable({ Namespace: 'default', Path, Items: { a: 'b' } })).toBeUndefined();
    expect(standInName('vault', Path)).toBe(name);
  }
  for (const path of ['vault/~61', 'vault/~ff', 'vault/a~', 'other/a'])
    expect(standInName('vault', path)).toBeUndefined();
});
