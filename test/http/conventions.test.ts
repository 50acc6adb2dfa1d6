// What holds for every route. The statuses and the first lines of the texts are Nomad 1.11.3's.

import { get } from 'node:http';
import { gunzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { guardedApi, routes } from './guarded-api.ts';

const firstLine = ({ status, text }) => `${status} ${text.split('\n')[0]}`;

test('a known path with another method gets 405, and is told which it takes', async () => {
  const { owner } = await guardedApi();
  const response = await owner.open('PATCH jobs');
  expect([response.status, response.headers.get('allow')]).toEqual([405, 'GET, PUT, POST']);
  for (const signature of ['GET job/web/plan', 'DELETE nodes', 'GET search', 'DELETE operator/snapshot'])
    expect(firstLine(await owner.call(signature)), signature).toBe('405 Invalid method');
});

test("a job's id may hold slashes, escaped or not", async () => {
  const { rig, owner } = await guardedApi();
  await rig.run('team/web/a');
  await rig.run('web/summary');
  for (const id of ['team/web/a', 'team%2Fweb%2Fa']) {
    expect((await owner.json(`GET job/${id}`)).ID).toBe('team/web/a');
    expect((await owner.json(`GET job/${id}/summary`)).JobID).toBe('team/web/a');
    expect((await owner.json(`PUT job/${id}/versions/good/tag`, {})).Name).toBe('good');
  }
  expect((await owner.call('DELETE job/web/summary')).status).toBe(405);
  expect(rig.job('web/summary').Stop).toBe(false);
});

test('every read refuses a malformed index, wait, per_page or stale', async () => {
  const { owner } = await guardedApi();
  const reads = routes.filter(({ method, path }) => method === 'GET' && !path.includes('nomadish'));
  for (const { path } of reads)
    expect(firstLine(await owner.call(`GET ${path.replace(/:id|\*/, 'x')}?wait=5`)), path).toBe(
      '400 Invalid wait time',
    );
  for (const [query, answer] of [
    ['index=x', '400 Invalid index'],
    ['per_page=x', '400 Expect a number for `per_page` query string parameter'],
    ['stale=x', '400 Expect `true` or `false` for `stale` query string parameter'],
    ['stale', '200 []'],
    ['stale=false', '200 []'],
  ])
    expect(firstLine(await owner.call(`GET jobs?${query}`))).toBe(answer);
});

test('a client with the wrong region can learn the right one', async () => {
  expect(await (await guardedApi()).owner.json('GET regions?region=mars')).toEqual(['global']);
});

test.each([
  ['job/x/versions', 'job versions not found'],
  ['job/x/submission?version=0', 'job source not found'],
  ['job/x/services', 'job not found'],
  ['allocation/x/services', 'allocation not found'],
  ['namespace/x', 'Namespace not found'],
  ['client/allocation/x/stats', 'Unknown allocation "x"'],
  ['client/stats?node_id=x', 'Unknown node x'],
  ['scaling/policy/x', 'policy not found'],
])('%s is answered with "%s"', async (path, text) => {
  expect(await (await guardedApi()).owner.call(`GET ${path}`)).toEqual({ status: 404, text });
});

test('pages of all namespaces go by namespace and then by name, and reach the end', async () => {
  const { owner } = await guardedApi();
  for (const [namespace, path] of [
    ['a-b', 'x'],
    ['a', 'z'],
    ['a', 'y'],
  ]) {
    await owner.json('PUT namespace', { Name: namespace });
    await owner.json(`PUT var/${path}?namespace=${namespace}`, { Items: { k: 'v' } });
  }
  const paths = [];
  for (let token = ''; token !== null; ) {
    const response = await owner.open(`GET vars?namespace=*&per_page=1&next_token=${token}`);
    paths.push(...(await response.json()).map(({ Namespace, Path }) => `${Namespace}/${Path}`));
    token = response.headers.get('x-nomad-nexttoken');
  }
  expect(paths).toEqual(['a/y', 'a/z', 'a-b/x']);
});

test('the list of tokens can be narrowed to the global ones', async () => {
  const { owner } = await guardedApi();
  for (const Global of [true, false])
    await owner.json('PUT acl/token', { Name: `${Global}`, Type: 'management', Global });
  const names = (await owner.json('GET acl/tokens?global=true')).map(({ Name }) => Name);
  expect([names.includes('true'), names.includes('false')]).toEqual([true, false]);
});

test('a body that is left out changes nothing, where an empty object would', async () => {
  const { rig, owner } = await guardedApi();
  await rig.run('web');
  const [{ ID, NodeID }, { index }] = [rig.allocations('web')[0], rig.server];
  for (const path of ['operator/scheduler/configuration', `node/${NodeID}/drain`, `client/allocation/${ID}/signal`])
    expect(await owner.call(`PUT ${path}`)).toEqual({ status: 400, text: 'Request body is empty' });
  expect(rig.server.index).toBe(index);
  expect((await owner.call('PUT job/web/evaluate')).status).toBe(200);
});

test.each([
  ['gzip', 'gzip'],
  ['br, gzip;q=0.5', 'gzip'],
  ['gzip;q=0', undefined],
  ['identity', undefined],
])('a long answer to "Accept-Encoding: %s" is encoded as %s', async (accepted, encoding) => {
  const { rig, address, owner } = await guardedApi();
  await rig.run('web');
  const headers = { 'X-Nomad-Token': owner.secret, 'Accept-Encoding': accepted };
  const response = await new Promise((resolve) => get(`${address}/v1/job/web`, { headers, agent: false }, resolve));
  const body = Buffer.concat(await response.toArray());
  expect(response.headers['content-encoding']).toBe(encoding);
  expect(JSON.parse(encoding ? gunzipSync(body) : body).ID).toBe('web');
});
