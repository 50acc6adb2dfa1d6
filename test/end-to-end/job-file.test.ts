import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { runCli } from '../support/cli.ts';
import { shellTask } from '../support/cluster.ts';
import { temporaryFolder } from '../support/temporary-folder.ts';

/** A folder with these files, and a CLI that works in it and must never start an agent. */
function withFiles(files = {}) {
  const cwd = temporaryFolder();
  const home = join(cwd, 'home');
  for (const [name, contents] of Object.entries(files)) writeFileSync(join(cwd, name), contents);
  const job = async (args, { env, input } = {}) => {
    const result = await runCli(['job', ...args], { cwd, input, env: { NOMADISH_HOME: home, ...env } });
    expect(existsSync(home)).toBe(false);
    expect(result.stderr).not.toMatch(/^\s+at /m);
    return result;
  };
  return { job, read: (name) => readFileSync(join(cwd, name), 'utf8') };
}

const jobWith = (more = '', groupSetting = '') =>
  `job "web" {\n  group "app" {\n    ${groupSetting}${shellTask('t', 'true', more)}  }\n}\n`;

test.each([
  ['validate', 1],
  ['run', 1],
  ['plan', 255],
])('job %s points at a typo, and exits with %i', async (command, code) => {
  const result = await withFiles({ 'typo.hcl': jobWith('', 'cont = 2') }).job([command, 'typo.hcl']);
  expect(result).toMatchObject({ code, stdout: '' });
  expect(result.stderr).toMatch(/typo\.hcl:3,5-9: error: .*\n +3 \| +cont = 2\n +\| +\^{4}\n.*Did you mean "count"\?/);
});

test('a job that reads well but is invalid is pointed into too, yet -output prints it', async () => {
  const { job } = withFiles({ 'web.hcl': jobWith('', 'count = -1') });
  const result = await job(['run', 'web.hcl']);
  expect(result.code).toBe(1);
  expect(result.stderr).toMatch(/web\.hcl:3,.*error: .*\n +3 \| +count = -1/);
  expect((await job(['run', '-output', 'web.hcl'])).code).toBe(0);
});

test("a driver's misspelt option fails validate and a local run, and elsewhere only warns", async () => {
  const { job } = withFiles({ 'web.hcl': jobWith().replace('args ', 'argz ') });
  for (const command of ['validate', 'run']) {
    expect(await job([command, 'web.hcl'])).toMatchObject({ code: 1, stderr: expect.stringMatching(/error: .*argz/) });
  }
  const remote = await job(['run', '-address', `unix://${temporaryFolder()}/nobody.sock`, 'web.hcl']);
  expect(remote.stderr).toMatch(/warning: .*argz.*Cannot reach/s);
});

test('a flag wins over a variable file, which wins over the environment', async () => {
  const names = ['a', 'b', 'c'];
  const input =
    names.map((name) => `variable "${name}" {}\n`).join('') + jobWith('env { ALL = join("", [var.a, var.b, var.c]) }');
  const env = Object.fromEntries(names.map((name) => [`NOMAD_VAR_${name}`, 'env ']));
  const { job } = withFiles({ 'my.vars': 'b = "file "\nc = "file "' });
  const { stdout } = await job(['run', '-output', '-var-file', 'my.vars', '-var', 'c=x=y', '-'], { env, input });
  expect(JSON.parse(stdout).Job.TaskGroups[0].Tasks[0].Env).toEqual({ ALL: 'env file x=y' });
});

test('-output reads back through -json, and UTF-16 reads as UTF-8 does', async () => {
  const text = jobWith('env { WORD = "é" }');
  const { job } = withFiles({ 'web.hcl': text, 'wide.hcl': Buffer.from(`\uFEFF${text}`, 'utf16le') });
  const { stdout } = await job(['run', '-output', 'web.hcl']);
  expect(stdout).toContain('"WORD": "é"');
  expect((await job(['run', '-output', 'wide.hcl'])).stdout).toBe(stdout);
  expect(JSON.parse((await job(['run', '-output', '-json', '-'], { input: stdout })).stdout)).toEqual(
    JSON.parse(stdout),
  );
});

test.each([
  [['nowhere.hcl'], /Cannot read the job file nowhere\.hcl\.\nThere is no such file/],
  [['.'], /job file "\."\.\nIt is a folder/],
  [['binary'], /not valid UTF-8/],
  [['/dev/zero'], /larger than the limit of 16 MiB/],
  [['-var-file', '-', '-'], /Only one file can come from standard input/],
  [['-hcl1', '-var', 'a=1', 'web.hcl'], /-var does not go with -hcl1/],
  [['empty'], /job/],
  [['-json', 'web.hcl'], /not JSON.*leave out -json/s],
  [['-var', 'oops', 'web.hcl'], /-var takes KEY=VALUE/],
  [['-var', 'oops=1', 'web.hcl'], /oops/],
  [['-var-file', 'nowhere.vars', 'web.hcl'], /Cannot read the variable file nowhere\.vars/],
])('job run %j is refused', async (args, message) => {
  const { job } = withFiles({ 'web.hcl': jobWith(), empty: '', binary: Buffer.from([0xc3, 0x28]) });
  expect(await job(['run', ...args])).toMatchObject({ code: 1, stderr: expect.stringMatching(message) });
});

test('job explain names its own flag for a file in JSON', async () => {
  const { job } = withFiles({ 'web.hcl': jobWith(), 'web.json': '{"Job": {"TaskGroups": []}}' });
  const [lacking, surplus] = await Promise.all([
    job(['explain', '-json', 'web.json']),
    job(['explain', '-json-file', 'web.hcl']),
  ]);
  expect(lacking.stderr).toContain('add -json-file.');
  expect(surplus.stderr).toContain('leave out -json-file.');
});

const errorsIn = ({ stderr }) => stderr.match(/(?<=^\S+:)\d+(?=,\S+ error)/gm).map(Number);

test('reading and validation problems come together, without those that only echo another', async () => {
  const text = `job "web" {
    priority = 500
    group "app" {
      cont = 2
      update { healthy_deadline = "soon" }
      task "t" { drivr = "docker" }
      task "u" {
        driver = "raw_exec"
        config {
          command = "true"
          argz    = []
        }
      }
    }
  }`;
  expect(errorsIn(await withFiles().job(['validate', '-'], { input: text }))).toEqual([2, 4, 5, 6, 11]);
});

test('problems in JSON are pointed at too', async () => {
  const { job } = withFiles();
  const validate = (input) => job(['validate', '-json', '-'], { input });
  const task = '{"Name": "t", "Driver": "exec", "Config": {"command": "true"}}';
  const group = (count) => `{"Name": "g",\n"count": ${count},\n"Tasks": [${task}]}`;
  const wrapped = (count) => `{"Job": {"ID": "a", "Datacenters": ["a,]", "b"],\n"TaskGroups": [${group(count)}]}}`;
  expect(errorsIn(await validate(wrapped('"two"')))).toEqual([3]);
  expect(errorsIn(await validate(wrapped(-1)))).toEqual([3]);
  expect(errorsIn(await validate('{"ID": "a",\n}'))).toEqual([2]);
  expect((await job(['validate', '-'], { input: wrapped(1) })).stderr).toMatch(
    /API's JSON\.\nTo read it, add -json\.\n$/,
  );
});

test('-hcl1 evaluates nothing', async () => {
  const { job } = withFiles({ 'my old job.nomad': 'job "a" { meta { "A" = "${1 + 1}" } }' });
  expect(JSON.parse((await job(['run', '-output', '-hcl1', 'my old job.nomad'])).stdout).Job.Meta).toEqual({
    A: '${1 + 1}',
  });
});

test('job validate warns of what the local cluster would refuse, unless the job is for another', async () => {
  const { job } = withFiles({ 'web.hcl': 'job "a" {\n task "t" { driver = "qemu" }\n}' });
  expect(await job(['validate', 'web.hcl'])).toMatchObject({ code: 0, stderr: expect.stringMatching(/refuse.*qemu/s) });
  const env = { NOMAD_ADDR: 'http://127.0.0.1:1' };
  expect(await job(['validate', 'web.hcl'], { env })).toMatchObject({ code: 0, stderr: '' });
});

test('job init never overwrites', async () => {
  const { job, read } = withFiles({ 'example.nomad.hcl': 'mine' });
  expect(await job(['init'])).toMatchObject({ code: 1, stderr: expect.stringContaining('already exists') });
  expect(read('example.nomad.hcl')).toBe('mine');
  await job(['init', '-short', 'short.hcl']);
  expect(read('short.hcl')).not.toContain('#');
  expect((await job(['validate', 'short.hcl'])).code).toBe(0);
});

const EXAMPLES = fileURLToPath(new URL('../../examples', import.meta.url));

test.each(readdirSync(EXAMPLES).filter((name) => name.endsWith('.nomad.hcl')))('examples/%s is valid', async (name) => {
  const result = await withFiles().job(['validate', join(EXAMPLES, name)]);
  expect(result).toMatchObject({ code: 0, stdout: 'Job validation successful\n', stderr: '' });
});
