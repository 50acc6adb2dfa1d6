import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { chmodSync, lstatSync, mkdirSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { lacks } from '../../support/skipping.ts';
import { temporaryFolder } from '../../support/temporary-folder.ts';
import { artifactBench, contentsOf } from '../support/artifact-bench.ts';
import { linkTo, serve, tarOf, writeFiles } from '../support/artifact-servers.ts';

const sourceOf = async (name, body) => `${(await serve({ [`/${name}`]: await body })).url}/${name}`;
const tarSource = (entries) => sourceOf('a.tar', tarOf(entries));

const LONG = `app/${'long/'.repeat(30)}é`;
const LARGE = randomBytes(200_000).toString('hex');

/** Runs a script in a folder with a small application, and gives what it prints. */
function packed(script: string) {
  const cwd = temporaryFolder();
  writeFiles(cwd, { 'app/bin/run': 'program', 'app/empty': '', 'app/large': LARGE, [LONG]: 'deep' });
  chmodSync(join(cwd, 'app/bin/run'), 0o4750);
  symlinkSync('bin/run', join(cwd, 'app/start'));
  return execFileSync('sh', ['-c', script], { cwd });
}

const ZIP = 'zip -qry0 a.zip app && cat a.zip';
const FORMATS = [
  ['tar', 'tar', 'tar -cf - app'],
  ['tgz', 'gzip', 'tar -cf - --format=pax ./app | gzip'],
  ['tar.bz2', 'bzip2', 'tar -cf - app | bzip2'],
  ['tar.xz', 'xz', 'tar -cf - app | xz -0'],
  ['tar.zst', 'zstd', 'tar -cf - app | zstd'],
  ['zip', 'zip', 'zip -qry a.zip app -x "*é" && cat a.zip'],
];

for (const [ending, program, script] of FORMATS) {
  test.skipIf(lacks(program))(
    `a ${ending} is unpacked with its modes and links, and not if it is cut short`,
    async () => {
      const [archive, bench] = [packed(script), artifactBench()];
      const half = await sourceOf(`a.${ending}`, archive.subarray(0, archive.length / 2));
      await expect(bench.get(half)).rejects.toThrow(/unexpected|exited with|not found/i);
      expect(bench.everything()).toEqual({});
      expect(await bench.get(await sourceOf(`a.${ending}`, archive))).toEqual({
        ...{ 'app/bin/run': 'program', 'app/empty': '', 'app/large': LARGE, 'app/start': '-> bin/run' },
        ...(ending !== 'zip' && { [LONG]: 'deep' }),
      });
      expect(statSync(join(bench.local, 'app/bin/run')).mode & 0o7777).toBe(0o750);
    },
  );

  test.skipIf(lacks(program))(`a ${ending} is held to the limits on size and count`, async () => {
    const source = await sourceOf(`a.${ending}`, packed(script));
    const size = artifactBench({ maxUnpackedBytes: 1000 }).get(source);
    await expect(size).rejects.toThrow('decompression_size_limit of 1000 bytes');
    const count = artifactBench({ maxUnpackedFiles: 3 }).get(source);
    await expect(count).rejects.toThrow('decompression_file_count_limit of 3 entries');
  });
}

for (const [ending, program] of Object.entries({ gz: 'gzip', bz2: 'bzip2', xz: 'xz', zst: 'zstd' })) {
  test.skipIf(lacks(program))(`a single ${ending} file is unpacked in file mode`, async () => {
    const source = await sourceOf(`f.${ending}`, execFileSync(program, { input: 'payload' }));
    const asFile = { mode: 'file', destination: 'local/f' };
    expect(await artifactBench().get(source, asFile)).toEqual({ f: 'payload' });
    await expect(artifactBench({ maxUnpackedBytes: 6 }).get(source, asFile)).rejects.toThrow(
      'decompression_size_limit',
    );
    await expect(artifactBench().get(source)).rejects.toThrow('needs mode = "file"');
  });
}

test('a program that is missing is named', async () => {
  const bench = artifactBench({ environment: { PATH: temporaryFolder() } });
  await expect(bench.get(await sourceOf('a.txz', 'x'))).rejects.toThrow('needs the program xz');
});

test.skipIf(lacks('zip'))('a zip whose bytes have changed, or whose entry climbs, is refused', async () => {
  const altered = (from, to) =>
    sourceOf('a.zip', Buffer.from(packed(ZIP).toString('latin1').replaceAll(from, to), 'latin1'));
  await expect(artifactBench().get(await altered('program', 'PROGRAM'))).rejects.toThrow('"app/bin/run" is damaged');
  await expect(artifactBench().get(await altered('app/empty', '../../out'))).rejects.toThrow('../../out');
});

test('the archive option overrides the ending', async () => {
  const source = await sourceOf('download', gzipSync(await tarOf({ f: 'payload' })));
  expect(await artifactBench().get(source, { options: { archive: 'tgz' } })).toEqual({ f: 'payload' });
  expect(await artifactBench().get(`${await sourceOf('a.zip', 'as is')}?archive=false`)).toEqual({ 'a.zip': 'as is' });
});

test('a part of an archive is chosen by a pattern, which must fit one', async () => {
  const source = await tarSource({ 'v1.2/bin/run': 'program', 'v1.2/doc/a': 'text', 'v1.2/out': linkTo('..') });
  const asFile = { mode: 'file', destination: 'local/f' };
  expect(await artifactBench().get(`${source}//v*/bin`)).toEqual({ run: 'program' });
  expect(await artifactBench().get(`${source}//*/bin/run`, asFile)).toEqual({ f: 'program' });
  expect(await artifactBench().get(await tarSource({ 'a/only': 'one' }), asFile)).toEqual({ f: 'one' });
  await expect(artifactBench().get(`${source}//*/*`)).rejects.toThrow('expected one folder at "*/*", and found 2');
  await expect(artifactBench().get(`${source}//*/out`)).rejects.toThrow('found 0');
  await expect(artifactBench().get(source, asFile)).rejects.toThrow('expected one file in the archive, and found 2');
});

test('links are kept wherever they point, and nothing is written through one that leads out', async () => {
  const bench = artifactBench();
  const source = await tarSource({
    '/f': 'payload',
    hard: { type: 'link', linkname: 'f' },
    absolute: linkTo(bench.outside),
    climbing: linkTo('../../../outside'),
  });
  const links = { absolute: `-> ${bench.outside}`, climbing: '-> ../../../outside' };
  expect(await bench.get(source)).toEqual({ f: 'payload', hard: 'payload', ...links });
  for (const name of Object.keys(links)) {
    await expect(bench.get(source, { destination: `local/${name}` })).rejects.toThrow('leads outside');
  }
  await bench.get(await tarSource({ 'absolute/f': 'x', 'climbing/f': 'x' }));
  expect(contentsOf(bench.outside)).toEqual({});
});

test.each([
  ['an entry that climbs', () => ({ '../../outside/f': 'x' }), 'leads outside'],
  ['a file beneath a link', (outside) => ({ link: linkTo(outside), 'link/f': 'x' }), 'cannot unpack "link"'],
  ['a link beneath a link', (outside) => ({ link: linkTo(outside), 'link/f': linkTo('x') }), 'cannot unpack "link"'],
  ['a hard link that climbs', () => ({ hard: { type: 'link', linkname: '../download' } }), 'leads outside'],
  [
    'a hard link by way of a link',
    (outside) => ({ link: linkTo(join(outside, '..')), hard: { type: 'link', linkname: 'link/id' } }),
    'cannot unpack "hard": ENOENT',
  ],
  ['a device', () => ({ disk: { type: 'block-device' } }), '"disk" is a block-device'],
])('%s is refused, and nothing is written', async (_name, entries, cause) => {
  const bench = artifactBench();
  await expect(bench.get(await tarSource({ first: 'x', ...entries(bench.outside) }))).rejects.toThrow(cause);
  expect([bench.everything(), contentsOf(bench.outside)]).toEqual([{}, {}]);
});

test('what a task has left is merged with, and its links are replaced rather than followed', async () => {
  const bench = artifactBench();
  writeFiles(bench.local, { 'conf/kept': 'old', 'conf/changed': 'old' });
  writeFiles(bench.outside, { f: 'untouched' });
  symlinkSync(bench.outside, join(bench.local, 'folder'));
  symlinkSync(join(bench.outside, 'f'), join(bench.local, 'conf/file'));
  const entries = { 'conf/changed': 'new', 'conf/file': 'new', 'folder/f': 'new' };
  expect(await bench.get(await tarSource(entries))).toEqual({ 'conf/kept': 'old', ...entries });
  expect(contentsOf(bench.outside)).toEqual({ f: 'untouched' });
});

test('a folder in the way of one file stops all of them', async () => {
  const bench = artifactBench();
  writeFiles(bench.local, { 'm/data': 'kept' });
  await expect(bench.get(await tarSource({ a: 'x', m: 'x', z: 'x' }))).rejects.toThrow('a folder has its name');
  expect(contentsOf(bench.local)).toEqual({ 'm/data': 'kept' });
});

test("a destination may lead through a link only to the task's folder or the shared one", async () => {
  const [bench, source] = [artifactBench(), await tarSource({ f: 'payload' })];
  mkdirSync(join(bench.root, '../sibling'));
  const links = { out: bench.outside, sibling: '../../sibling', shared: '../../alloc' };
  for (const [name, target] of Object.entries(links)) symlinkSync(target, join(bench.local, name));
  for (const destination of ['local/out', 'local/out/new', 'local/sibling', '../sibling', '..', '../../outside']) {
    await expect(bench.get(source, { destination })).rejects.toThrow(`the destination "${destination}" leads outside`);
    await expect(bench.get(source, { destination: `${destination}/f`, mode: 'file' })).rejects.toThrow('leads outside');
  }
  expect(contentsOf(bench.outside)).toEqual({});
  await bench.get(source, { destination: 'local/shared/new' });
  expect(readFileSync(join(bench.shared, 'new/f'), 'utf8')).toBe('payload');
});

test.runIf(process.geteuid() === 0)('an owner is given all that is new, and nothing else', async () => {
  const bench = artifactBench();
  const source = await tarSource({ 'a/f': 'x', 'a/up': linkTo('../..') });
  await bench.get(source, { destination: 'local/new', owner: { uid: 1234, gid: 5678 } });
  const ownerOf = (path) => ['uid', 'gid'].map((id) => lstatSync(join(bench.local, path))[id]).join(':');
  expect(['new', 'new/a', 'new/a/f', 'new/a/up'].map(ownerOf)).toEqual(Array(4).fill('1234:5678'));
  expect(ownerOf('.')).toBe('0:0');
});

test('the one file of an archive is not looked for through a link', async () => {
  const bench = artifactBench();
  writeFiles(bench.outside, { f: 'untouched' });
  const source = await tarSource({ link: linkTo(bench.outside) });
  await expect(bench.get(source, { mode: 'file', destination: 'local/f' })).rejects.toThrow('found 0');
  expect(contentsOf(bench.outside)).toEqual({ f: 'untouched' });
});

test('a file in the way of the destination is reported by the name that the job gave', async () => {
  const bench = artifactBench();
  writeFiles(bench.local, { taken: '' });
  const delivery = bench.get(await tarSource({ f: 'x' }), { destination: 'local/taken' });
  await expect(delivery).rejects.toThrow(/^cannot write to "local\/taken": ENOTDIR: not a directory$/);
});
