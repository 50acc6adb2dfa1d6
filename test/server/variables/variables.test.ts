import { readdirSync, readFileSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { plainNamespace } from '../../../src/model/access/namespace.ts';
import { putNamespace } from '../../../src/server/namespaces.ts';
import { deleteVariable, listVariables, putVariable, readVariable } from '../../../src/server/variables/variables.ts';
import { keyringIn } from '../../../src/state/keyring.ts';
import { serverRig } from '../../support/server-rig.ts';
import { temporaryFolder } from '../../support/temporary-folder.ts';

const SECRET = 'correct-horse-battery-staple';

async function variables() {
  const folder = temporaryFolder();
  const keyring = keyringIn(join(folder, 'keys'));
  const rig = await serverRig({}, { file: join(folder, 'state.db'), keyring });
  return {
    rig,
    folder,
    keyFile: keyring.placeOf('variables'),
    put: (Path, Items = { password: SECRET }, cas?, Namespace = 'default') =>
      putVariable(rig.server, { Namespace, Path, Items }, cas),
    read: (path, namespace = 'default') => readVariable(rig.server, namespace, path),
    purge: (Path, cas?) => deleteVariable(rig.server, { Namespace: 'default', Path }, cas),
  };
}

const failure = (words: string) => expect.objectContaining({ fullText: expect.stringContaining(words) });

test('of writers that saw the same index, one wins and the others learn what it wrote', async () => {
  const { put, read, purge } = await variables();
  const { index } = await put('a', { n: '0' }, 0);
  const outcomes = await Promise.all(['1', '2', '3'].map((n) => put('a', { n }, index)));
  expect(outcomes.map(({ isConflict, variable }) => [isConflict, variable.Items.n])).toEqual([
    [false, '1'],
    [true, '1'],
    [true, '1'],
  ]);
  expect(await purge('a', index)).toMatchObject({ isConflict: true });
  expect(await purge('a', read('a').ModifyIndex)).toMatchObject({ isConflict: false });
  expect(await put('a', { n: '4' }, index)).toMatchObject({ isConflict: true, variable: undefined });
});

test('a list goes by namespace and prefix, and holds nothing of the items', async () => {
  const { rig, put } = await variables();
  await putNamespace(rig.server, plainNamespace('team'));
  await Promise.all([put('app/b'), put('app/a'), put('other'), put('app/c', undefined, 0, 'team')]);
  const listed = listVariables(rig.server, 'default', 'app/');
  expect(listed.map(({ Path }) => Path)).toEqual(['app/a', 'app/b']);
  expect(Object.keys(listed[0]).sort().join()).toBe('CreateIndex,CreateTime,ModifyIndex,ModifyTime,Namespace,Path');
  expect(listVariables(rig.server, undefined, 'app/')).toHaveLength(3);
});

test("paths and sizes have Nomad's limits, and size counts bytes", async () => {
  const { put } = await variables();
  for (const path of ['nomad/jobs', 'nomad/jobs/a/b', 'nomad/job-templates/a', 'nomadic', '~a_B-1', 'a'.repeat(128)])
    expect((await put(path)).variable.Path).toBe(path);
  for (const path of ['nomad', 'nomad/x', 'nomad/jobsx', 'nomad/job-templates', 'nomad/job-templates/a/b'])
    await expect(put(path), path).rejects.toEqual(failure('Under nomad/'));
  for (const path of ['a.b', 'a b', 'a'.repeat(129)]) await expect(put(path)).rejects.toEqual(failure('A path takes'));
  await expect(put('a', undefined, 0, '*')).rejects.toEqual(failure('one namespace'));
  await expect(put('a', {})).rejects.toEqual(failure('no items'));
  await put('a', { k: 'x'.repeat(65_535) });
  await expect(put('a', { k: 'é'.repeat(32_768) })).rejects.toEqual(failure('65537 bytes'));
});

describe('encryption', () => {
  test("no item reaches the database, its log or the event stream, and the key is the owner's alone", async () => {
    const { rig, folder, keyFile, put, read } = await variables();
    await put('a/plain/path');
    const files = readdirSync(folder).filter((name) => name.startsWith('state.db'));
    const stored = files.map((name) => readFileSync(join(folder, name), 'latin1')).join();
    expect(stored).toContain('a/plain/path');
    for (const hidden of [SECRET, 'password', readFileSync(keyFile, 'utf8').trim()])
      expect(stored.includes(hidden), hidden).toBe(false);
    expect(rig.server.events.firstAfter(0)).toBeUndefined();
    expect(statSync(keyFile).mode & 0o777).toBe(0o600);
    await rig.restart();
    expect(read('a/plain/path').Items).toEqual({ password: SECRET });
  });

  test('items that are moved to another path or namespace do not open there', async () => {
    const { rig, put, read } = await variables();
    await put('a');
    await rig.server.write('VariableUpserted', (tx) => {
      tx.variables.put({ ...tx.variables.get('default/a'), Path: 'b' });
      tx.variables.put({ ...tx.variables.get('default/a'), Namespace: 'team' });
    });
    expect(() => read('b')).toThrow('cannot be decrypted');
    expect(() => read('a', 'team')).toThrow('cannot be decrypted');
    await put('b', { mended: 'yes' });
    expect(read('b').Items).toEqual({ mended: 'yes' });
  });

  test('a missing or wrong key stops reads and writes until the right one is back', async () => {
    const { folder, keyFile, put, read } = await variables();
    await put('a');
    renameSync(keyFile, join(folder, 'kept'));
    expect(() => read('a')).toThrow(failure(`${keyFile} is missing`));
    await expect(put('b')).rejects.toEqual(failure(`${keyFile} is missing`));
    expect(readdirSync(join(folder, 'keys'))).toEqual([]);

    writeFileSync(keyFile, Buffer.alloc(32, 1).toString('base64'));
    expect(() => read('a')).toThrow(failure('is not the key'));
    await expect(put('a')).rejects.toEqual(failure('is not the key'));

    renameSync(join(folder, 'kept'), keyFile);
    expect(read('a').Items).toEqual({ password: SECRET });
  });

  test('after a key is lost, purging every variable allows a fresh start', async () => {
    const { folder, keyFile, put, read, purge } = await variables();
    await put('a');
    writeFileSync(keyFile, 'cut sh');
    await purge('a');
    await expect(put('a')).rejects.toThrow('does not hold a key');
    renameSync(keyFile, join(folder, 'damaged'));
    await put('a', { fresh: 'yes' });
    expect(read('a').Items).toEqual({ fresh: 'yes' });
  });
});
