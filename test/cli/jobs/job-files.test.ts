import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { loadJobFiles } from '../../../src/cli/jobs/job-files.ts';
import { assertFlagsSuit } from '../../../src/cli/jobs/run-flags.ts';
import { shellTask } from '../../support/cluster.ts';
import { temporaryFolder } from '../../support/temporary-folder.ts';

const job = (id: string, variable: string) =>
  `variable "${variable}" {}\njob "${id}" {\n meta { value = var.${variable} }\n group "g" {${shellTask('t', 'true')}}\n}`;

/** An undefined text is a file that is not there. */
function load(texts: (string | undefined)[], vars: string[], varFile = '') {
  const folder = temporaryFolder();
  const [varPath, ...paths] = [varFile, ...texts].map((text, at) => {
    if (text !== undefined) writeFileSync(join(folder, `${at}.hcl`), text);
    return join(folder, `${at}.hcl`);
  });
  return loadJobFiles(paths, { var: vars, 'var-file': [varPath], 'hcl2-strict': true }, { beyondNomad: 'error' });
}
const refusalOf = (loading: Promise<unknown>) => loading.catch((error) => error.fullText);

test('a variable need only be declared by one file, and a -var is kept only with the job that declares it', async () => {
  const jobs = await load([job('db', 'password'), job('web', 'port')], ['password=secret'], 'port = "80"');
  expect(jobs).toMatchObject([
    { job: { Meta: { value: 'secret' } }, warnings: [] },
    { job: { Meta: { value: '80' } }, warnings: [] },
  ]);
  expect(jobs.map(({ submission }) => submission.VariableFlags)).toEqual([{ password: 'secret' }, {}]);
});

test('a variable that no file declares is one error, with the nearest name of any file', async () => {
  const text = await refusalOf(load([job('db', 'a'), job('web', 'port')], ['a=1', 'port=1', 'prot=1']));
  expect(text).toContain('The job files have 1 error.');
  expect(text).toContain('Did you mean "port"?');
});

test('the problems of all files come together', async () => {
  const text = await refusalOf(load([undefined, 'job "x" {', job('web', 'a'), job('web', 'a')], ['a=1', 'b=1']));
  expect(text).toContain('The job files have 3 errors.');
  expect(text).toMatch(/Cannot read the job file \S+1\.hcl/);
  expect(text).toMatch(/2\.hcl:1,/);
  expect(text).toMatch(/Job "web" is in both \S+3\.hcl and \S+4\.hcl/);
});

test.each([
  ['check-index', 0],
  ['detach', true],
  ['output', true],
])('-%s is for one file', (name, value) => {
  expect(() => assertFlagsSuit(['a'], { [name]: value })).not.toThrow();
  expect(() => assertFlagsSuit(['a', 'b'], { [name]: value })).toThrow(`-${name} does not go with several files.`);
});
