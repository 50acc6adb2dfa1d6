import { expect, test } from 'vitest';
import { readJobFile } from '../../src/jobspec/from-hcl.ts';
import { attributesOf, bodyOf } from './reading.ts';

const readTask = (text, syntax) =>
  readJobFile({ name: 'old.nomad', text: `job "j" {\ntask "t" {\n${text}\n}\n}` }, { syntax });

test.each([
  ['resources { cpu = 50 memory = 64 }', 'resources {\ncpu = 50\nmemory = 64\n}'],
  ['env { "MODE" = "x", a.b = 1 }', 'env = { MODE = "x", "a.b" = 1 }'],
  ['resources = { cpu = 50 },', 'resources { cpu = 50 }'],
  [
    'template { data = <<E\n${WAIT:-5} ${meta.4k}\nE\n wait = { min = "1s" } }',
    'template {\ndata = "$${WAIT:-5} $${meta.4k}\\n"\nwait { min = "1s" }\n}',
  ],
  ['config { mounts = [{ opts { a = 1 } }] }', 'config { mounts = [{ opts = [{ a = 1 }] }] }'],
  ['user = "a" user = "b"', 'user = "b"'],
])('%s means what its HCL2 form does', (old, current) => {
  const { job, diagnostics } = readTask(current, 'hcl2');
  expect(diagnostics).toEqual([]);
  expect(readTask(old, 'hcl1').job).toEqual(job);
  const failure = readTask(old, 'hcl2').diagnostics;
  expect(failure.map(({ detail }) => detail).join()).toContain('add -hcl1');
});

test('literals follow the old rules, and nothing is evaluated', () => {
  const text = 'a = "${f("\\n")}\\x41\\t" b = [0x10, 010, -1.5, true] c = <<-E\r\n   x\r\n  E';
  expect(attributesOf(bodyOf(text, { syntax: 'hcl1' }))).toEqual({
    a: '${f("\\n")}A\t',
    b: [16, 8, -1.5, true],
    c: ' x\n',
  });
});

test('the schema is as strict as ever', () => {
  expect(readTask('resource { cpu = 1 }', 'hcl1').diagnostics[0].detail).toContain('Did you mean "resources"?');
});

test('a block stands for an argument that HCL2 takes only with an equals sign', () => {
  const readCni = (text) =>
    readJobFile(
      { name: 'old.nomad', text: `job "j" { group "g" { network { cni { ${text} } } } }` },
      { syntax: 'hcl1' },
    );
  for (const text of ['args { a = "b" }', 'args = { a = "b" }']) {
    expect(readCni(text).job.TaskGroups[0].Networks[0].CNI).toEqual({ Args: { a: 'b' } });
  }
  expect(readCni('args { a = "b" } args { c = "d" }').job).toBeUndefined();
  expect(readTask('user { a = 1 }', 'hcl1').diagnostics).toMatchObject([
    { detail: '"user" must be a string, not an object.' },
  ]);
});
