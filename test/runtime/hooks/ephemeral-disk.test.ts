import { execFileSync } from 'node:child_process';
import { existsSync, lstatSync, readdirSync, readFileSync, readlinkSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { allocationFolders } from '../../../src/runtime/folders.ts';
import { ephemeralDiskHook } from '../../../src/runtime/hooks/ephemeral-disk.ts';
import { temporaryFolder } from '../../support/temporary-folder.ts';
import { withoutRoot } from '../../support/without-root.ts';
import { allocationOf, shell } from '../support/allocations.ts';

/** Allocation `new` follows those in `from`. `script` runs in the folder of `old`. */
function succession(script: string, from = ['old']) {
  const root = temporaryFolder();
  const run = (commands: string, cwd = root) => execFileSync('sh', ['-ec', commands], { cwd });
  run('mkdir -p old/alloc/data old/main/local new/alloc/data');
  run(script, join(root, 'old'));
  const events = [];
  const takeOver = (changes = {}) =>
    ephemeralDiskHook.prestart({
      allocation: allocationOf([shell('true')], {}),
      machine: { allocationsFolder: root },
      folders: allocationFolders(root, 'new'),
      recordsFolder: join(root, 'records'),
      inheritance: { kind: 'data', from },
      unwanted: new AbortController().signal,
      emit: ({ DisplayMessage }) => events.push(DisplayMessage),
      reported: async () => {},
      ...changes,
    });
  const at = (path: string) => join(root, path);
  return { at, run, events, takeOver, read: (path: string) => readFileSync(at(path), 'utf8') };
}

test('modes, owners, times and links are kept, no link is followed, and the predecessor keeps its files', async () => {
  const { at, read, events, takeOver } = succession(`
    mkdir main/secrets; echo no > main/secrets/key; echo local > main/local/file
    cd alloc/data; mkdir -m 750 deep; echo data > deep/file; ln deep/file twin; ln -s ../../main/secrets link
    [ "$(id -u)" != 0 ] || chown -h 1234:5678 deep/file link
    chmod 4640 deep/file; touch -t 200101010000 deep/file deep; mkfifo pipe; touch "$(printf 'odd\\377')"`);
  await takeOver();
  const traits = (path: string) => {
    const { mode, uid, gid, nlink, mtimeMs } = lstatSync(at(path));
    return { mode, uid, gid, nlink, second: Math.floor(mtimeMs / 1000) };
  };
  for (const path of ['deep', 'deep/file', 'twin', 'link'])
    expect(traits(`new/alloc/data/${path}`), path).toEqual(traits(`old/alloc/data/${path}`));
  expect(readlinkSync(at('new/alloc/data/link'))).toBe('../../main/secrets');
  expect(readdirSync(at('new/alloc/data'), 'latin1').sort()).toEqual(['deep', 'link', 'odd\xff', 'twin']);
  expect([read('new/alloc/data/twin'), read('new/main/local/file')]).toEqual(['data\n', 'local\n']);
  expect(readdirSync(at('new/main'))).toEqual(['local']);
  expect(events).toEqual(['Taking over the ephemeral disk of allocation old']);
});

test('a copy that a crash cut short is made again, and a part that had arrived is left', async () => {
  const { at, run, read, takeOver } = succession('echo old > alloc/data/file; echo whole > main/local/file');
  run('echo arrived > new/alloc/data/file; mkdir new/.incoming; echo half > new/.incoming/file');
  await takeOver();
  expect([read('new/alloc/data/file'), read('new/main/local/file')]).toEqual(['arrived\n', 'whole\n']);
  expect(existsSync(at('new/.incoming'))).toBe(false);
});

test('once it is done, what a task has removed does not come back', async () => {
  const { at, takeOver } = succession('echo old > alloc/data/file');
  await takeOver();
  rmSync(at('new/alloc/data/file'));
  await takeOver();
  expect(readdirSync(at('new/alloc/data'))).toEqual([]);
});

test('a stop in the middle leaves nothing half done, and the next start finishes it', async () => {
  const { at, read, takeOver } = succession('echo old > alloc/data/file');
  const stop = new AbortController();
  const copying = takeOver({ unwanted: stop.signal });
  stop.abort();
  await copying;
  expect([readdirSync(at('new')), readdirSync(at('new/alloc/data'))]).toEqual([['alloc'], []]);
  await takeOver();
  expect(read('new/alloc/data/file')).toBe('old\n');
});

test('each part comes from the latest in the line that has it', async () => {
  const { run, read, takeOver } = succession('echo old > alloc/data/file; echo old > main/local/file', ['next', 'old']);
  run('mkdir -p next/alloc/data next/main/local; echo next > next/alloc/data/file');
  await takeOver();
  expect([read('new/alloc/data/file'), read('new/main/local/file')]).toEqual(['next\n', 'old\n']);
});

test('what cannot be copied is moved', async () => {
  // No path reaches the deepest of these folders.
  const { at, run, events, takeOver } = succession('true');
  const room = 4095 - at('old/alloc/data').length;
  const names = Array.from({ length: Math.ceil(room / 200) + 1 }, () => 'd'.repeat(199));
  run(`cd old/alloc/data; for name in ${names.join(' ')}; do mkdir $name; cd -P $name; done`);
  await takeOver();
  const [moved, left] = [readdirSync(at('new/alloc/data')), existsSync(at('old/alloc/data'))];
  run('rm -rf new old');
  expect([moved, left, events.length]).toEqual([[names[0]], false, 1]);
});

test('a sparse file keeps its holes', async () => {
  const { at, takeOver } = succession('dd if=/dev/null of=alloc/data/image bs=1048576 seek=64 2>/dev/null');
  await takeOver();
  expect(lstatSync(at('new/alloc/data/image'))).toMatchObject({ size: 64 * 2 ** 20, blocks: 0 });
});

test("without root, what a container's user closed is moved, unless it is the folder itself", async () => {
  const { at, run, events, takeOver } = succession('mkdir main/local/pg; touch main/local/pg/file alloc/data/file');
  run('chmod 0 old/main/local/pg old/alloc/data');
  await withoutRoot(at('.'), takeOver);
  run('chmod 700 new/main/local/pg old/alloc/data');
  expect(existsSync(at('new/main/local/pg/file'))).toBe(true);
  expect(events.slice(1)).toEqual([expect.stringMatching(/alloc\/data: a task closed the folder itself/)]);
});

test('a link in the place of a folder is not followed, and that is told', async () => {
  const { at, read, events, takeOver } = succession(
    'mkdir other; echo no > other/file; rmdir alloc/data; ln -s ../other alloc/data; echo yes > main/local/file',
  );
  await takeOver();
  expect([readdirSync(at('new/alloc/data')), read('new/main/local/file')]).toEqual([[], 'yes\n']);
  expect(events[1]).toMatch(/Starting without the earlier alloc\/data: .* is no longer a folder/);
});

test('a predecessor whose folder is gone is told of', async () => {
  const { events, takeOver } = succession('true', ['gone']);
  await takeOver();
  expect(events).toEqual(['Starting without the earlier ephemeral disk: the folder of allocation gone is gone']);
});
