import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, chmodSync, mkdirSync, readdirSync, renameSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { FolderBrowser } from '../../../src/runtime/browse/folder-browser.ts';
import { allocationFolders } from '../../../src/runtime/folders.ts';
import { makeFolder, removeFolder } from '../../support/temporary-folder.ts';

function setUp() {
  const parent = makeFolder();
  onTestFinished(() => removeFolder(parent));
  const folders = allocationFolders(parent, 'id');
  const at = (path: string) => join(folders.root, path);
  for (const folder of ['alloc/secrets', 't/local/secrets', 't/secrets', 't/private', '../id2'])
    mkdirSync(at(folder), { recursive: true });
  for (const file of ['t/secrets/key', 't/private/key', '../id2/key']) writeFileSync(at(file), 'hidden');
  writeFileSync(at('t/local/note'), 'hello world\n');
  const activity = { isOver: false, ring: () => {} };
  const browser = new FolderBrowser(folders, {
    hasEnded: () => activity.isOver,
    onChange(listener) {
      activity.ring = listener;
      return () => {};
    },
  });
  const open = (path: string, more = {}, signal = new AbortController().signal) =>
    browser.read({ path, origin: 'start', offsetBytes: 0, follow: false, ...more }, signal);
  const read = async (path: string, more = {}) => {
    let text = '';
    for await (const { data } of open(path, more)) text += data;
    return text;
  };
  const follow = (path: string, signal?: AbortSignal) => {
    const chunks = open(path, { follow: true }, signal)[Symbol.asyncIterator]();
    return async () => {
      const { value } = await chunks.next();
      return value && (value.event ?? String(value.data));
    };
  };
  return { at, browser, read, follow, activity };
}

test('a listing shows links as links, and stat follows them', async () => {
  const { at, browser } = setUp();
  symlinkSync('note', at('t/local/link'));
  execFileSync('mkfifo', ['-m', '600', at('t/local/pipe')]);
  writeFileSync(at('t/local/zeros'), Buffer.alloc(9));
  chmodSync(at('t/local/secrets'), 0o1777);
  for (const name of ['note', 'zeros']) chmodSync(at(`t/local/${name}`), 0o640);
  expect((await browser.list('/t/local/')).map(({ FileMode, Name }) => `${FileMode} ${Name}`)).toEqual([
    expect.stringMatching(/^L.{9} link$/),
    '-rw-r----- note',
    'prw------- pipe',
    'dtrwxrwxrwx secrets',
    '-rw-r----- zeros',
  ]);
  expect(browser.stat('t/local/link')).toMatchObject({
    Name: 'link',
    Size: 12,
    ContentType: 'text/plain; charset=utf-8',
  });
  expect(browser.stat('t/local/zeros').ContentType).toBe('application/octet-stream');
  expect(browser.stat('/')).toMatchObject({ Name: 'id', IsDir: true });
});

test.each([
  [{ offsetBytes: 2, limitBytes: 3 }, 'llo'],
  [{ offsetBytes: 99 }, ''],
  [{ origin: 'end', offsetBytes: 3 }, 'ld\n'],
  [{ origin: 'end', offsetBytes: 99 }, 'hello world\n'],
])('reads the part %j', async (part, text) => {
  expect(await setUp().read('t/local/note', part)).toBe(text);
});

test('no spelling and no link leads out, or into secrets', async () => {
  const { at, browser, read } = setUp();
  symlinkSync('../secrets', at('t/local/near'));
  symlinkSync(at('t/private'), at('alloc/far'));
  symlinkSync(at('../id2'), at('t/local/out'));
  symlinkSync('../../..', at('t/local/up'));
  const secret = ['t/secrets', '/t//./secrets', 't/local/../secrets', 't/SECRETS', 't/local/near', 'alloc/far'];
  const outside = ['../id2', 't/../../id2', 't/local/out', 't/local/up/id2'];
  for (const folder of [...secret, ...outside]) {
    const message = expect.stringMatching(secret.includes(folder) ? /secret file prohibited/ : /escapes/);
    for (const attempt of [browser.list(folder), read(`${folder}/key`), (async () => browser.stat(`${folder}/key`))()])
      await expect(attempt, folder).rejects.toMatchObject({ code: 'forbidden', message });
  }
  expect([await browser.list('alloc/secrets'), await browser.list('t/local/secrets')]).toEqual([[], []]);
});

test('what cannot be read is refused by the path that was asked for', async () => {
  const { at, browser, read } = setUp();
  execFileSync('mkfifo', [at('t/pipe')]);
  symlinkSync('loop', at('t/loop'));
  await expect(read('t/pipe')).rejects.toThrow('"t/pipe" is not a plain file');
  await expect(read('t')).rejects.toThrow('"t" is a directory');
  await expect(read('t/loop')).rejects.toThrow('too many links');
  await expect(read('t/\0')).rejects.toThrow('zero byte');
  await expect(read('t/no')).rejects.toMatchObject({ code: 'not-found', message: '"t/no": no such file or directory' });
  await expect(browser.list('t/pipe')).rejects.toThrow('"t/pipe": not a directory');
});

test.runIf(process.platform === 'linux')('a folder that keeps turning into a link gives nothing away', async () => {
  const { at, read } = setUp();
  mkdirSync(at('t/folder'));
  writeFileSync(at('t/folder/key'), 'plain');
  symlinkSync('secrets', at('t/link'));
  const swap = `const { renameSync } = require('fs');
    for (;;) for (const name of ['folder', 'link']) { renameSync(name, 'x'); renameSync('x', name); }`;
  const swapper = spawn(process.execPath, ['-e', swap], { cwd: at('t') });
  const seen = { plain: 0, refused: 0 };
  try {
    while (seen.plain < 50 || seen.refused < 50) seen[await read('t/x/key').catch(() => 'refused')]++;
  } finally {
    swapper.kill();
    await once(swapper, 'exit');
  }
  expect(Object.keys(seen)).toEqual(['plain', 'refused']);
});

test('a followed file may grow, be truncated or be replaced, but not by a link', async () => {
  const { at, follow } = setUp();
  const next = follow('t/local/note');
  expect(await next()).toBe('hello world\n');
  appendFileSync(at('t/local/note'), 'more');
  expect(await next()).toBe('more');
  writeFileSync(at('t/local/note'), 'new');
  expect([await next(), await next()]).toEqual(['file truncated', 'new']);
  writeFileSync(at('t/local/draft'), 'rendered');
  renameSync(at('t/local/draft'), at('t/local/note'));
  expect([await next(), await next()]).toEqual(['file truncated', 'rendered']);
  symlinkSync('../secrets/key', at('t/local/link'));
  renameSync(at('t/local/link'), at('t/local/note'));
  expect([await next(), await next()]).toEqual(['file deleted', undefined]);
});

test('following ends with the allocation or the reader, and leaves no file open', async () => {
  const { at, follow, activity } = setUp();
  const reader = new AbortController();
  const abandoned = follow('t/local/note', reader.signal);
  await abandoned();
  const openFiles = readdirSync('/dev/fd').length;
  reader.abort();
  expect(await abandoned()).toBeUndefined();
  expect(readdirSync('/dev/fd').length).toBeLessThan(openFiles);

  const next = follow('t/local/note');
  await next();
  appendFileSync(at('t/local/note'), 'last');
  activity.isOver = true;
  activity.ring();
  expect([await next(), await next()]).toEqual(['last', undefined]);
});
