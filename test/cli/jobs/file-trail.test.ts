import { mkdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { FileTrail } from '../../../src/cli/jobs/file-trail.ts';
import { machineHost } from '../../../src/cli/jobs/machine-host.ts';
import { readJobFile } from '../../../src/jobspec/from-hcl.ts';
import { temporaryFolder } from '../../support/temporary-folder.ts';

const never = new AbortController().signal;

/** The trail of a job whose one meta value is `expression`, in a folder with `a.txt`, `link` to it, and `conf/x.ini`. */
function trailOf(expression: string, halfSavedMs = 0) {
  const folder = temporaryFolder();
  const at = (name: string) => join(folder, name);
  mkdirSync(at('conf'));
  for (const name of ['a.txt', 'b.txt', 'conf/x.ini']) writeFileSync(at(name), 'one');
  symlinkSync('a.txt', at('link'));
  const trail = new FileTrail({ pollMs: 1, quietMs: 0, halfSavedMs });
  const text = `job "j" {\n meta { value = ${expression} }\n}`;
  readJobFile({ name: 'j.hcl', text }, { host: trail.through(machineHost(folder)) });
  expect(trail.hasChanged).toBe(false);
  return { trail, at };
}

test.each([
  ['is written in place', 'file("a.txt")', (at) => writeFileSync(at('a.txt'), 'longer'), ['a.txt']],
  ['is replaced by a rename', 'file("a.txt")', (at) => renameSync(at('b.txt'), at('a.txt')), ['a.txt']],
  ['is deleted', 'file("a.txt")', (at) => rmSync(at('a.txt')), ['a.txt']],
  ['is saved behind a link', 'file("link")', (at) => writeFileSync(at('a.txt'), 'longer'), ['link']],
  ['was missing and comes', 'file("new.txt")', (at) => writeFileSync(at('new.txt'), 'x'), []],
  ['was asked after and comes', 'fileexists("new.txt")', (at) => writeFileSync(at('new.txt'), 'x'), []],
  ['joins a set', 'join(",", fileset("conf", "*.ini"))', (at) => writeFileSync(at('conf/y.ini'), 'x'), []],
])('a file that %s is noticed', async (_, expression, change, saved) => {
  const { trail, at } = trailOf(expression);
  change(at);
  expect(await trail.nextSave(never)).toEqual(saved.map(at));
});

test('a file that was not read, or only listed, may change unnoticed', () => {
  const { trail, at } = trailOf('join(file("a.txt"), fileset("conf", "*"))');
  for (const name of ['b.txt', 'conf/x.ini']) writeFileSync(at(name), 'longer');
  expect(trail.hasChanged).toBe(false);
});

test('a file that is emptied first is not taken until it has been written', async () => {
  const { trail, at } = trailOf('file("a.txt")', 60_000);
  writeFileSync(at('a.txt'), '');
  const taken = vi.fn();
  const save = trail.nextSave(never).then(taken);
  await new Promise(setImmediate);
  expect(taken).not.toHaveBeenCalled();
  writeFileSync(at('a.txt'), 'two');
  await save;
  expect(taken).toHaveBeenCalledWith([at('a.txt')]);
});
