import { expect, test } from 'vitest';
import { formatDiagnostic, textOf } from '../../src/hcl/diagnostic.ts';
import { completeJob } from '../../src/jobspec/complete.ts';
import { jobFromJson } from '../../src/jobspec/from-json.ts';
import { validateJob } from '../../src/jobspec/validate.ts';
import { jobText, read, written } from './support.ts';

const taskOf = (parts) => written(jobText(parts)).TaskGroups[0].Tasks[0];

test('every problem is reported at once, in file order, with a likely fix', () => {
  const { job, diagnostics } = read(`job "a" {
  group "g" {
    task "t" {
      resource {}
      kill_timeout = "soon"
    }
    cuont = 2
  }
}`);
  expect(job).toBeUndefined();
  expect(diagnostics.map(formatDiagnostic)).toEqual([
    'job.hcl:4,7-15: Unsupported block type; Blocks of type "resource" are not expected here. Did you mean "resources"?',
    'job.hcl:5,22-28: Unsuitable value; "kill_timeout" must be a duration such as "30s" or "1h15m", not "soon".',
    'job.hcl:7,5-10: Unsupported argument; An argument named "cuont" is not expected here. Did you mean "count"?',
  ]);
});

test.each([
  ['', /Missing job block/],
  ['job {}', /Missing name for job/],
  ['job "a" {}\njob "b" {}', /Duplicate job block.*job.hcl:1,1/],
  [jobText({ task: 'env "x" {}' }), /Extraneous label for env/],
  [jobText({ task: 'env = {}; env {}' }), /Duplicate env block/],
  [jobText({ task: 'resources = {}' }), /define a block of type "resources"/],
  [jobText({ task: 'service { meta = {} }' }), /define a block of type "meta"/],
  [jobText({ task: 'user {}' }), /define argument "user"/],
  [jobText({ task: 'lifecycle {}' }), /needs "hook"/],
  [jobText({ task: 'env { A = [1] }' }), /"env.A" must be a string, not a list/],
  [jobText({ task: 'env { A = null }' }), /"env.A" must be a string, not null/],
  [jobText({ task: 'leader = 1' }), /must be true or false/],
  [jobText({ group: 'count = 1.5' }), /must be a whole number/],
  [jobText({ task: 'scaling "disk" {}' }), /must be "cpu" or "mem"/],
  [jobText({ task: 'scaling "cpu" {}; scaling "cpu" {}' }), /only one "scaling" block/],
])('refuses %j', (text, message) => {
  const { job, diagnostics } = read(text);
  expect(job).toBeUndefined();
  expect(diagnostics.map(formatDiagnostic)).toEqual([expect.stringMatching(message)]);
});

test.each([
  [{ task: 'resources { disk = 10 }' }, /"disk" has no effect.*ephemeral_disk/],
  [{ group: 'max_client_disconnect = "1h"' }, /lost_after/],
  [{ group: 'constraint { set_contains_any = "a" }' }, /operator = "set_contains_any"/],
  [{ group: 'volume "a" {}; volume "a" {}' }, /A later one of the same name/],
])('warns of what Nomad would silently ignore: %j', (parts, message) => {
  const { job, diagnostics } = read(jobText(parts));
  expect(job).toBeDefined();
  expect(diagnostics.map(formatDiagnostic)).toEqual([expect.stringMatching(message)]);
});

test('numbers and bools become strings without losing a digit', () => {
  expect(taskOf({ task: 'env { A = 1.50; B = true; C = 12345678901234567890123 }' }).Env).toEqual({
    A: '1.5',
    B: 'true',
    C: '12345678901234567890123',
  });
});

test('blocks and objects in a config become lists of objects', () => {
  const config = 'a = {x={y=1}}; b = null; c "d" { e = 1 }; c "f" {}';
  expect(taskOf({ task: `config { ${config} }` }).Config).toStrictEqual({
    a: [{ x: { y: 1 } }],
    c: [{ d: [{ e: 1 }] }, { f: [{}] }],
  });
});

test('the nearest vault block reaches a task, and every secret block does', () => {
  const task = taskOf({
    job: 'vault { role = "job" }; secret "a" {}',
    group: 'vault { role = "group" }; secret "b" {}',
    task: 'secret "c" {}',
  });
  expect(task.Vault.Role).toBe('group');
  expect(task.Secrets.map(({ Name }) => Name)).toEqual(['c', 'b', 'a']);
});

test.each([
  [{ group: 'count = -1' }, 'count = -1'],
  [{ group: 'network { port "a" {}; port "b" { static = 70000 } }' }, 'static = 70000'],
  [{ group: 'constraint { attribute = "a" }' }, 'constraint'],
  [{ task: 'logs { max_files = 99 }' }, 'logs'],
  [{ group: 'ephemeral_disk { size = 50 }' }, 'task "t"'],
  [{ job: 'update { canary = -1 }' }, 'canary = -1'],
  [{ job: 'update { canary = -1 }', group: 'update { max_parallel = 1 }' }, 'canary = -1'],
])('a validation problem points into the file: %j', (parts, source) => {
  const { job, locate } = read(jobText(parts));
  expect(validateJob(completeJob(job)).map(({ path }) => textOf(locate(path)))).toEqual([source]);
});

test('a file gives exactly the job that the API would read from its JSON', () => {
  const job = written(jobText({ job: 'task "alone" {}; vault {}', task: 'config { mount { type = "bind" } }' }));
  expect(job).toStrictEqual(jobFromJson(JSON.parse(JSON.stringify(job))));
});
