import { expect, test } from 'vitest';
import { awaitedBy } from '../../src/jobspec/awaited.ts';
import { completeJob } from '../../src/jobspec/complete.ts';

const jobWith = (task, job = {}) =>
  completeJob({
    ID: 'shop',
    Datacenters: ['east'],
    Meta: { tier: 'gold', host: `\${node.unique.name}` },
    TaskGroups: [
      { Name: 'front', Tasks: [{ Name: 'web', Driver: 'exec', Env: { APP: `\${NOMAD_JOB_NAME}-1` }, ...task }] },
    ],
    ...job,
  });

const awaitedIn = (text, job = {}) => awaitedBy(jobWith({ Templates: [{ EmbeddedTmpl: text, DestPath: 'a' }] }, job));

const outline = ({ what, command, isConditional }) =>
  (isConditional ? 'perhaps ' : '') + (command?.replace('nomadish var put ', '') ?? what);

test.each([
  ['{{ key "/app/nginx.conf@dc2" }}', ['consul/app/nginx~2econf value=VALUE']],
  ['{{ range safeLs "app" }}{{ end }}{{ ls "b" }}{{ keyOrDefault "c" "" }}', ['consul/app/NAME value=VALUE']],
  ['{{ printf "%s/%s" (env "NOMAD_JOB_NAME") (env "NOMAD_TASK_NAME") | key }}', ['consul/shop/web value=VALUE']],
  ['{{ $a := env "APP" | toUpper }}{{ key (print $a "/" (env "NOMAD_DC")) }}', ['consul/SHOP-1/east value=VALUE']],
  ['{{ with env "NOMAD_META_tier" }}{{ key . }}{{ else }}{{ key "never" }}{{ end }}', ['consul/gold value=VALUE']],
  ['{{ key (env "NOMAD_META_host") }}{{ key (env "NOMAD_ALLOC_ID") }}', ['a Consul key computed at run time']],
  ['{{ range $k := ls "a" }}{{ nomadVar $k.Value }}{{ end }}', ['perhaps a variable computed at run time']],
  ['{{ $a := "a" }}{{ if keyExists "b" }}{{ $a = "b" }}{{ end }}{{ key $a }}', ['a Consul key computed at run time']],
  ['{{ $a := "a" }}{{ with "b" }}{{ $a := . }}{{ end }}{{ key $a }}', ['consul/a value=VALUE']],
  ['{{ if keyExists "a" }}{{ key "a" }}{{ end }}', ['perhaps consul/a value=VALUE']],
  ['{{ or (env "X") (key "a") }}{{ key "a" }}', ['consul/a value=VALUE']],
  [
    '{{ with nomadVar "a@ops" }}{{ .b.Value }}{{ index . "c-d" }}{{ .Keys }}{{ end }}',
    ['-namespace=ops a b=VALUE c-d=VALUE'],
  ],
  [
    '{{ with $s := secret "kv/data/db" }}{{ $s.Data.data.a }}{{ .Data.metadata.version }}{{ end }}{{ (secret "kv/db").Data.b }}',
    ['vault/kv/db a=VALUE b=VALUE'],
  ],
  ['{{ pkiCert "pki/issue/a" (env "X") }}', ['vault/pki/issue/a certificate=VALUE private_key=VALUE issuing_ca=VALUE']],
  ['{{ define "a" }}{{ key . }}{{ template "a" . }}{{ end }}{{ template "a" "b" }}', ['consul/b value=VALUE']],
  ['{{ secret "../a" }}{{ key 1 }}', []],
  ['{{ key "a" ', []],
])('%s', (text, expected) => {
  expect(awaitedIn(text).map(outline)).toEqual(expected);
});

test('it tells which variable would do, and for whom', () => {
  expect(awaitedIn('{{ safeTree "a.b/" }}', { Namespace: 'ops' })).toEqual([
    {
      kind: 'key',
      what: 'any Consul key under "a.b/"',
      variable: { namespace: 'ops', path: 'consul/a~2eb/', isPrefix: true },
      items: ['value'],
      command: 'nomadish var put -namespace=ops consul/a~2eb/NAME value=VALUE',
      isConditional: false,
      tasks: ['front.web'],
    },
  ]);
});

test("a dispatched job's name and meta are not its parent's", () => {
  const text = '{{ key (env "NOMAD_JOB_NAME") }}{{ nomadVar (env "NOMAD_META_tier") }}';
  expect(awaitedIn(text, { Type: 'batch', ParameterizedJob: { MetaOptional: ['tier'] } }).map(outline)).toEqual([
    'a Consul key computed at run time',
    'a variable computed at run time',
  ]);
});

test('secret blocks are listed, with the keys that their task refers to', () => {
  const Secrets = [
    { Name: 'db', Provider: 'vault', Path: `kv/data/\${NOMAD_JOB_ID}` },
    { Name: 'own', Provider: 'nomad', Path: 'a', Config: { namespace: 'ops' } },
  ];
  expect(awaitedBy(jobWith({ Secrets, Env: { A: `\${secret.db.user} \${secret.own.Keys}` } })).map(outline)).toEqual([
    'vault/kv/shop user=VALUE',
    '-namespace=ops a Keys=VALUE',
  ]);
});
