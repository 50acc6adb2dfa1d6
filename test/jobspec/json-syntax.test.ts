import { expect, test } from 'vitest';
import { formatDiagnostic } from '../../src/hcl/diagnostic.ts';
import { jobText, read, written } from './support.ts';

const jobOf = (job, rest) => written(JSON.stringify({ ...rest, job: { j: job } }));

test("a job in HCL's JSON syntax is the job that the native syntax gives", () => {
  const task = { driver: 'docker', env: { A: '${NOMAD_X}', B: '${1 + 1}', C: 'a"\\ $${b}' }, config: { args: [-1] } };
  const group = { count: '${1 + 1}', network: { port: [{ b: {} }, { a: { to: 1 } }] }, task: { t: task } };
  expect(jobOf({ '//': 'A comment.', update: null, group: { g: group } })).toEqual(
    written(
      jobText({
        group: 'count = 2; network { port "b" {}; port "a" { to = 1 } }',
        task: 'env { A = "${NOMAD_X}"; B = 2; C = "a\\"\\\\ $${b}" }; config { args = [-1] }',
      }),
    ),
  );
});

test('an object in a config stays an object', () => {
  const config = { logging: { type: 'x' }, mount: [{ type: 'bind' }] };
  expect(jobOf({ task: { t: { config } } }).TaskGroups[0].Tasks[0].Config).toEqual(config);
});

test('variables, locals and dynamic blocks work, and a default is plain text', () => {
  const dynamic = { for_each: '${local.l}', iterator: 'it', labels: ['${it.value}'], content: { update: {} } };
  const declarations = { locals: { l: ['a', 'b'] }, variable: { x: { type: 'list(string)', default: ['${1}'] } } };
  expect(jobOf({ datacenters: '${var.x}', dynamic: { group: dynamic } }, declarations)).toMatchObject({
    Datacenters: ['${1}'],
    TaskGroups: [{ Name: 'a', Update: {} }, { Name: 'b' }],
  });
});

test.each([
  ['{"job":{"j":{"regoin":"a"}}}', /^job.hcl:1,14-22: .*Did you mean "region"/],
  ['{"job":{"j":{"region":"a","region":"b"}}}', /already set at job.hcl:1,14-22/],
  ['{"job":{"j":{"group":{}}}}', /Missing name for group/],
  ['{"job":{"ID":"j"}}', /1,14-17: Incorrect JSON value type/],
  ['{"job":{"j":{},}}', /1,16-16: This is not JSON/],
  ['{"job":{"j":{"region":"${uper(1)}"}}}', /^<string at character 23 of job.hcl>:1,3-7: .*"upper"/],
  ['{"job":{"j":{"region":"${1"}}}', /Unclosed template interpolation/],
  [`{"a":${'['.repeat(300)}${']'.repeat(300)}}`, /Nested too deeply/],
])('%s is refused', (text, message) => {
  expect(read(text).diagnostics.map(formatDiagnostic)).toEqual([expect.stringMatching(message)]);
});
