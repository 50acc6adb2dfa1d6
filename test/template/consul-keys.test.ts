import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { variableFromWords } from '../../src/cli/variables/variable-input.ts';
import { complaintAboutVariable } from '../../src/model/access/variable.ts';
import { dataFor } from '../../src/server/templates/task-data.ts';
import { putVariable } from '../../src/server/variables/variables.ts';
import { commandFor } from '../../src/template/missing.ts';
import { serverRig } from '../support/server-rig.ts';
import { attempt, render } from './support.ts';

const VARIABLES = {
  'consul/app/colour': { value: 'red', note: 'ignored' },
  'consul/app/db/port': { number: '5432' },
  'consul/app/db~2f': { value: '' },
  'consul/app/empty': { value: '' },
  'consul/app/nginx~2econf': { value: 'a {\n}\n' },
  'consul/apple': { value: 'green' },
  'consul/vague': { a: '1', b: '2' },
  'app/outside': { value: 'hidden' },
};

async function keysOf(Namespace = 'default') {
  const { server } = await serverRig();
  const put = ({ Path, Items }) => putVariable(server, { Namespace: 'default', Path, Items });
  await Promise.all(Object.entries(VARIABLES).map(([Path, Items]) => put({ Path, Items })));
  const { read, names } = dataFor(server, { ID: 'a', Namespace }, 'main').standIn('consul');
  return { put, source: { key: read, keyNames: names, namespace: Namespace } };
}

test('keys are read from the variables beneath consul/', async () => {
  const { source } = await keysOf();
  const cases = {
    '{{ key "app/colour" }} {{ key "/app/colour?ns=team@dc2" }} {{ key "app/db/port" | parseInt | add 1 }}':
      'red red 5433',
    '{{ key "app/nginx.conf" }}[{{ key "app/empty" }}{{ key "" }}]': 'a {\n}\n[]',
    '{{ keyExists "app/empty" }} {{ keyExists "app" }} {{ keyExists "app/outside" }}': 'true false false',
    '{{ keyOrDefault "app/colour" "x" }} {{ keyOrDefault "none" "y" }} {{ keyOrDefault "app/empty" "z" }}': 'red y z',
    '{{ range ls "app/" }}{{ .Key }} {{ end }}': 'colour empty nginx.conf ',
    '{{ range safeLs "/app/db" }}{{ .Path }}:{{ .Key }}={{ .Value }}{{ end }}': 'app/db/port:port=5432',
    '{{ range tree "app" }}{{ .Key }} {{ end }}': 'colour db/port empty nginx.conf le ',
    '{{ safeTree "app/" | explode | toJSON }}':
      '{"colour":"red","db":{"port":"5432"},"empty":"","nginx.conf":"a {\\n}\\n"}',
    '{{ range $top, $pairs := tree "app/" | byKey }}{{ $top }}:{{ range $pairs }}{{ .Key }}{{ end }}{{ end }}':
      'db:port',
    '{{ ls "none" | len }} {{ tree "" | len }}': '0 0',
  };
  for (const [text, expected] of Object.entries(cases)) expect(render(text, source), text).toBe(expected);
});

test.for([
  ['default', '{{ safeTree "none" }}', 'consul/none/NAME value=VALUE'],
  ['default', '{{ keyOrDefault "vague" "" }}', '-force consul/vague value=VALUE'],
  ['prod', '{{ key "app/colour" | parseJSON }}', '-namespace=prod consul/app/colour value=VALUE'],
])('in namespace %s, %s waits and says for what', async ([namespace, text, command]) => {
  const { source } = await keysOf(namespace);
  expect(attempt(text, source).missing.map(commandFor)).toEqual([`nomadish var put ${command}`]);
});

test('whatever a key is called, the command that is given supplies it', async () => {
  const { source, put } = await keysOf();
  const long = 'deep.'.repeat(40);
  const names = [`it's $(a) "b" c=d*`, 'é~2e/../x', 'a//b', `${long}/one`, `${long}/it's two`].map(
    (each) => `odd/${each}`,
  );
  for (const name of [...names, 'odd/folder/']) {
    const text = `{{ key ${JSON.stringify(name)} }}`;
    const [command] = attempt(text, source).missing.map(commandFor);
    const words = execFileSync('sh', ['-c', `nomadish() { printf '%s\\n' "$@"; }; ${command}`], { encoding: 'utf8' });
    await put(await variableFromWords(words.trimEnd().split('\n').slice(2), undefined));
    expect(render(text, source)).toBe('VALUE');
  }
  expect(render('{{ range tree "odd" }}{{ .Path }}\n{{ end }}', source)).toBe(`${names.toSorted().join('\n')}\n`);
  expect(render(`{{ range ls "odd/${long}/o" }}{{ .Key }}{{ end }}`, source)).toBe('ne');
});

test('a key may be empty, and as large as in Consul', async () => {
  expect((await variableFromWords(['consul/a', 'value='], undefined)).Items).toEqual({ value: '' });
  await expect(variableFromWords(['other/a', 'value='], undefined)).rejects.toThrow('at least one item');
  const complaint = (Path, kib) =>
    complaintAboutVariable({ Namespace: 'default', Path, Items: { value: 'a'.repeat(kib * 1024) } });
  expect(complaint('consul/a', 512)).toBeUndefined();
  expect(complaint('consul/a', 520)).toContain('(520 KiB)');
  expect(complaint('other/a', 512)).toContain('(64 KiB)');
});
