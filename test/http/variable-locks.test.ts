import { expect, test } from 'vitest';
import { guardedApi } from './guarded-api.ts';

const TERMS = { TTL: '20s', LockDelay: '10s' };

async function locked() {
  const api = await guardedApi();
  const { Lock } = await api.owner.json('PUT var/leader?lock-acquire', { Items: { by: 'a' }, Lock: TERMS });
  const status = async (signature, body?) => (await api.owner.call(signature, body)).status;
  return { ...api, status, own: { Lock: { ID: Lock.ID } }, Lock };
}

test('a lock keeps everyone but its holder from changing the variable, until it is released', async () => {
  const { owner, status, own, Lock } = await locked();
  expect(Lock).toMatchObject(TERMS);
  const other = { Lock: { ID: 'other' } };
  expect([
    await status('PUT var/leader?lock-acquire', { Lock: TERMS }),
    await status('PUT var/leader?lock-renew', other),
    await status('PUT var/leader?lock-release', other),
    await status('PUT var/leader', { Items: { by: 'b' } }),
    await status('DELETE var/leader'),
  ]).toEqual([409, 409, 409, 409, 409]);
  expect(await owner.json('PUT var/leader', { ...own, Items: { by: 'still a' } })).toMatchObject({ Lock });
  await owner.json('PUT var/leader?lock-release', own);
  const released = await owner.json('GET var/leader');
  expect([released.Items, released.Lock]).toEqual([{ by: 'still a' }, undefined]);
  expect(await status('DELETE var/leader')).toBe(204);
});

test('it lasts while it is renewed, and then for its TTL and its delay', async () => {
  const { rig, status, own } = await locked();
  await rig.wait('19s');
  expect(await status('PUT var/leader?lock-renew', own)).toBe(200);
  await rig.wait('21s');
  expect(await status('PUT var/leader?lock-renew', own)).toBe(409);
  expect(await status('PUT var/leader?lock-acquire', {})).toBe(409);
  await rig.wait('10s');
  expect(await status('PUT var/leader?lock-acquire', {})).toBe(200);
  expect(await status('PUT var/leader?lock-release', own)).toBe(409);
});

test('of many who ask at once, one gets it', async () => {
  const { status } = await locked();
  const answers = await Promise.all([1, 2, 3, 4].map(() => status('PUT var/race?lock-acquire', {})));
  expect(answers.sort()).toEqual([200, 409, 409, 409]);
});

test("only a management token reads a lock's id", async () => {
  const { owner, holder, Lock } = await locked();
  const client = await holder(
    'namespace "default" {\nvariables {\npath "*" { capabilities = ["read", "write"] }\n}\n}',
  );
  for (const path of ['var/leader', 'vars']) {
    expect((await owner.call(`GET ${path}`)).text).toContain(Lock.ID);
    expect((await client.call(`GET ${path}`)).text).not.toContain('Lock');
  }
  expect((await client.call(`GET vars?filter=Lock.ID=="${Lock.ID}"`)).text).not.toContain('leader');
  expect((await client.call('PUT var/leader?lock-acquire', {})).text).not.toContain(Lock.ID);
});

test('a request that does not make sense is refused with its cause', async () => {
  const { rig, owner, own } = await locked();
  const { index } = rig.server;
  for (const [path, body, status, text] of [
    ['new?lock-acquire', { Lock: { TTL: '1s' } }, 400, 'TTL must be between 10 seconds and 24 hours'],
    ['new?lock-acquire&cas=0', {}, 400, "CAS can't be used with lock operations"],
    ['new?lock-acquire&lock-renew', {}, 400, 'multiple lock operations'],
    ['new', { Items: { a: 'b' }, Lock: TERMS }, 400, 'variable should not contain lock definition'],
    ['new?lock-renew', own, 404, "variable doesn't exist"],
    ['leader?lock-renew', {}, 400, 'missing lock ID'],
    ['leader?lock-release', { ...own, Items: { a: 'b' } }, 400, "lock release operation doesn't take variable items"],
  ])
    expect(await owner.call(`PUT var/${path}`, body)).toEqual({ status, text });
  expect(rig.server.index).toBe(index);
});
