import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runCli } from '../support/cli.ts';
import { temporaryFolder } from '../support/temporary-folder.ts';

test('fmt checks, then saves what parses and leaves the rest', async () => {
  const cwd = temporaryFolder();
  mkdirSync(join(cwd, 'sub'));
  const files = { 'broken.hcl': 'a=[', 'notes.txt': 'a=1', 'sub/b.nomad': 'a=1', 'web.hcl': 'a=1' };
  for (const [name, text] of Object.entries(files)) writeFileSync(join(cwd, name), text, { mode: 0o700 });
  const contents = () => Object.keys(files).map((name) => readFileSync(join(cwd, name), 'utf8'));

  expect(await runCli(['fmt', '-check', 'web.hcl'], { cwd })).toMatchObject({ code: 1, stdout: 'web.hcl\n' });
  expect(contents()).toEqual(Object.values(files));

  const { code, stdout, stderr } = await runCli(['fmt', '-recursive'], { cwd });
  expect([code, stdout]).toEqual([1, 'sub/b.nomad\nweb.hcl\n']);
  expect(stderr).toContain('broken.hcl:1');
  expect(contents()).toEqual(['a=[', 'a=1', 'a = 1', 'a = 1']);
  expect(statSync(join(cwd, 'web.hcl')).mode & 0o777).toBe(0o700);
  expect(readdirSync(cwd)).toHaveLength(4);
});

test('fmt - formats standard input', async () => {
  expect(await runCli(['fmt', '-'], { input: 'a=1' })).toMatchObject({ code: 0, stdout: 'a = 1' });
});
