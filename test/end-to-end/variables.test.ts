import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { runCli } from '../support/cli.ts';
import { useCluster } from '../support/cluster.ts';
import { ourAgentTest } from '../support/pairing.ts';

const cluster = useCluster();
const piped = (input: string, ...args: string[]) => runCli(args, { ...cluster.options, input });
const put = (path: string, Items: object, query?) => cluster.api.put(`/v1/var/${path}`, { Items }, query);
const itemsOf = async (path: string, query?) => (await cluster.api.get(`/v1/var/${path}`, query)).Items;

ourAgentTest('values come from words, files and standard input, and return exactly', async () => {
  const pem = '\uFEFFline one\r\nline two\n';
  const words = ['url=a=b', `pem=@${cluster.file(pem, 'web.pem')}`, 'piped=-', 'handle=\\@me'];
  const { stdout } = await piped('hush-hush\n', 'var', 'put', '/in/all/', ...words);
  expect(JSON.parse(stdout)).toMatchObject({ Path: 'in/all', Namespace: 'default' });
  expect(await itemsOf('in/all')).toEqual({ url: 'a=b', pem, piped: 'hush-hush\n', handle: '@me' });
  expect(await cluster.ok('var', 'get', '-item', 'pem', 'in/all')).toBe(pem);
  expect(await cluster.ok('var', 'get', '-out', 'table', 'in/all')).toMatch(/Check Index = \d+\n\nItems\nhandle = @me/);
  expect(readFileSync(cluster.home.logFile, 'utf8')).not.toContain('hush-hush');
});

test('a variable is replaced only by force or at its index, which its printed form carries', async () => {
  const { ModifyIndex } = await put('edit', { a: '1', b: '2' });
  const refused = await cluster.cli('var', 'put', 'edit', 'a=3');
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining(`-check-index=${ModifyIndex}`) });

  const printed = await cluster.ok('var', 'get', '-out=hcl', 'edit');
  const edited = await piped(printed, 'var', 'put', '-in=hcl', '-out=none', '-', 'b=', 'c=3');
  expect(edited.text).toMatch(/^Updated variable "edit"/);
  expect((await piped(printed, 'var', 'put', '-in=hcl', '-')).stderr).toContain('has changed');
  expect((await piped(printed, 'var', 'put', '-in=hcl', '-out=none', 'copy', '-')).text).toMatch(/^Created/);
  expect((await cluster.cli('var', 'purge', `-check-index=${ModifyIndex}`, 'edit')).code).toBe(1);
  expect(await itemsOf('edit')).toEqual({ a: '1', c: '3' });

  await cluster.ok('var', 'put', '-force', 'edit', 'd=4');
  expect(await itemsOf('edit')).toEqual({ d: '4' });
  await cluster.ok('var', 'purge', 'edit');
  await expect(itemsOf('edit')).rejects.toThrow('variable not found');
});

test.each(['hcl', 'json'])('the %s starter file can be stored as it is', async (format) => {
  await cluster.api.put('/v1/namespace', { Name: format });
  await cluster.ok('var', 'init', '-out', format);
  await cluster.ok('var', 'put', '-namespace', format, `@spec.nv.${format}`);
  expect(await itemsOf('nomad/jobs/example', { namespace: format })).toHaveProperty('user', 'admin');
});

ourAgentTest('a list takes a prefix, a filter and pages', async () => {
  for (const name of 'abcd') await put(`list/${name}`, { k: 'v' });
  const first = JSON.parse(await cluster.ok('var', 'list', '-per-page=1', 'list/'));
  expect(first.Data.map(({ Path }) => Path)).toEqual(['list/a']);
  const rest = ['-page-token', first.QueryMeta.NextToken, '-filter', 'Path != "list/c"', 'list/'];
  expect(await cluster.ok('var', 'list', '-out=terse', ...rest)).toBe('list/b\nlist/d\n');
});

test('a Go template sees a variable, or the list', async () => {
  const { ModifyIndex } = await put('filled', { b: '2', a: '1' });
  const template = '{{ printf "%d" .ModifyIndex }}{{ range $key, $value := .Items }} {{ $key }}={{ $value }}{{ end }}';
  expect(await cluster.ok('var', 'get', '-template', template, 'filled')).toBe(`${ModifyIndex} a=1 b=2\n`);
  const listing = ['-out=go-template', '-template={{ range . }}{{ .Path }}{{ end }}', 'fill'];
  expect(await cluster.ok('var', 'list', ...listing)).toBe('filled\n');
  expect((await cluster.cli('var', 'put', '-template={{ if }}', 'unwritten', 'k=v')).stderr).toContain('At line 1');
  await expect(itemsOf('unwritten')).rejects.toThrow('not found');
});

test('a blocking query ends at a change to its own variable, and not to another', async () => {
  const { ModifyIndex } = await put('watched', { n: '1' });
  const waiting = itemsOf('watched', { index: ModifyIndex });
  await put('unwatched', { n: '1' });
  await put('watched', { n: '2' });
  expect(await waiting).toEqual({ n: '2' });
});

ourAgentTest('a bad path is refused with the rule for paths', async () => {
  expect(await cluster.cli('var', 'put', 'a.b', 'k=v')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('A path takes'),
  });
});

test.each([
  [['put', 'a', 'k=v', 'oops'], 'Item 2 is not of the form KEY=VALUE'],
  [['put', 'k=v'], 'needs a path'],
  [['put', 'a', 'k=-', 'l=-'], 'only once'],
  [['put', 'a', 'k=@/bin/sh'], 'not UTF-8 text'],
  [['get', 'absent'], 'Variable not found'],
])('var %j fails with its cause', async (words, cause) => {
  expect(await cluster.cli('var', ...words)).toMatchObject({ code: 1, stderr: expect.stringContaining(cause) });
});
