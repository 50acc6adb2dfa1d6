import { expect, test } from 'vitest';
import { socketGate, taskGate } from '../../src/http/gate.ts';
import { LOCAL_ROUTES } from '../../src/model/cluster/local-cluster.ts';
import { writtenJob } from '../support/jobs.ts';
import nomadsAnswers from './access-survey.json';
import { survey } from './access-survey.ts';
import { guardedApi, inNamespace, routes } from './guarded-api.ts';

const PUBLIC = [
  'GET /.well-known/jwks.json',
  'GET /.well-known/openid-configuration',
  'GET /v1/agent/health',
  'GET /v1/regions',
  'GET /v1/status/leader',
  'GET /v1/status/peers',
  'PUT /v1/acl/bootstrap',
];

/** Each shows only what the token may see. */
const FILTERED = [
  'GET /v1/acl/policies',
  'GET /v1/acl/roles',
  'GET /v1/namespaces',
  'GET /v1/node/pools',
  'GET /v1/vars',
  'PUT /v1/search',
  'PUT /v1/search/fuzzy',
];

const FOR_ANY_TOKEN = ['GET /v1/acl/policy/self', 'GET /v1/acl/token/self', 'GET /v1/event/stream'];

/** The routes that do not refuse this client. */
async function answering(client, among = routes) {
  const answered = [];
  for (const { method, path } of among) {
    const body = method === 'PUT' ? { Context: 'all' } : undefined;
    const response = await client.open(`${method} ${path.replace(/:id|\*/, 'x')}`, body);
    await response.body?.cancel();
    if (response.status !== 403) answered.push(`${method} ${path}`);
  }
  return answered.sort();
}

test('every route declares a need, and answers nobody who lacks it', async () => {
  expect(routes.filter(({ need }) => typeof need?.lack !== 'function')).toEqual([]);
  const { bearer, holder } = await guardedApi();
  expect(await answering(bearer(''))).toEqual([...PUBLIC, ...FILTERED].sort());
  expect(await answering(bearer('wrong'))).toEqual(PUBLIC);
  expect(await answering(await holder(inNamespace('*', 'deny')))).toEqual(
    [...PUBLIC, ...FILTERED, ...FOR_ANY_TOKEN].sort(),
  );
});

test("no token opens the local cluster's own routes over the network", async () => {
  const local = routes.filter(({ path }) => path.startsWith(LOCAL_ROUTES));
  expect(local).not.toEqual([]);
  expect(await answering((await guardedApi()).owner, local)).toEqual([]);
});

/** Thousands of requests take too long through a socket. */
const withoutSocket = (handle) => (signature, body, token) =>
  new Promise((resolve) => {
    const [method, path] = signature.split(/[ #]/);
    const headers = { host: '127.0.0.1', 'x-nomad-token': token };
    const iterator = () => (body ? [Buffer.from(JSON.stringify(body))] : []);
    const req = { method, url: `/v1/${path}`, headers, iterator };
    const writeHead = (status) => ({ end: (text = '') => resolve({ status, text: String(text) }) });
    handle(req, { req, writeHead, once: () => {} });
  });

test('each token is refused where Nomad refuses it', { timeout: 60_000 }, async () => {
  const { handle, owner } = await guardedApi({ sharesHostAccess: true, nodeAccess: () => undefined });
  expect(await survey(withoutSocket(handle), owner.secret, '/data')).toEqual({
    ...nomadsAnswers,
    'GET metrics': 'management agent:read agent:write',
  });
});

test.each([
  ['DELETE job/web?purge=true', '"purge-job" in namespace "default"'],
  ['GET client/fs/logs/x', `"read-logs" or "read-fs" in the allocation's namespace`],
  ['GET jobs?namespace=other', '"list-jobs" in namespace "other", but has it only in "default"'],
  ['GET job/web?namespace=other', '"read-job" in namespace "other", but has it only in "default"'],
  ['GET nodes', 'node { policy = "read" }'],
  ['GET var/a/b', '"read" on variable "a/b" in namespace "default"'],
  ['DELETE node/pool/gpu', '"delete" on node pool "gpu"'],
  ['PUT system/gc', 'a management token'],
])('%s is refused for want of %s', async (signature, right) => {
  const reader = await (await guardedApi()).holder(inNamespace('default', 'read'));
  expect(await reader.call(signature)).toEqual({ status: 403, text: `Permission denied\nThis needs ${right}.` });
});

test("on the owner's socket no token means every right, and a token means its own", async () => {
  const { bearer, holder } = await guardedApi({}, socketGate);
  const reader = await holder(inNamespace('default', 'read'));
  expect((await bearer('').call('GET nodes')).status).toBe(200);
  expect((await reader.call('GET jobs')).status).toBe(200);
  for (const client of [reader, bearer('wrong')])
    for (const path of ['nodes', `${LOCAL_ROUTES}/agent`]) expect((await client.call(`GET ${path}`)).status).toBe(403);
});

test.each([
  ['the network', undefined, 200],
  ['the task API', taskGate, 403],
])('on %s, a request that only the anonymous policy allows gets its due', async (_, gate, status) => {
  const { bearer, owner } = await guardedApi({}, gate);
  await owner.json('PUT acl/policy/anonymous', { Name: 'anonymous', Rules: inNamespace('default', 'read') });
  expect((await bearer('').call('GET jobs')).status).toBe(status);
  expect((await bearer('wrong').call('GET jobs')).status).toBe(403);
});

test('a token keeps its other rights when a policy or a role of its is deleted, on client routes too', async () => {
  const { rig, owner, holder } = await guardedApi({ nodeAccess: () => ({ files: () => ({ list: () => [] }) }) });
  await rig.run('web');
  const [nodes, agent] = [await holder('node { policy = "read" }'), await holder('agent { policy = "read" }')];
  const role = await owner.json('PUT acl/role', { Name: 'doomed', Policies: [{ Name: agent.policy }] });
  const client = await holder(inNamespace('default', 'write'), { Policies: [nodes.policy, 'policy-2'], Roles: [role] });
  const paths = ['nodes', 'agent/self', `client/fs/ls/${rig.allocations('web')[0].ID}`];
  const statuses = () => Promise.all(paths.map(async (path) => (await client.call(`GET ${path}`)).status));
  expect(await statuses()).toEqual([200, 200, 200]);
  await owner.json(`DELETE acl/policy/${nodes.policy}`);
  await owner.json(`DELETE acl/role/${role.ID}`);
  expect(await statuses()).toEqual([403, 403, 200]);
});

test('while job registration is rejected, only a management token adds work', async () => {
  const { owner, holder } = await guardedApi({ sharesHostAccess: true });
  const client = await holder(inNamespace('default', 'write'));
  const body = { Job: writtenJob('web'), JobVersion: 0 };
  await client.json('PUT jobs', body);
  await owner.json('PUT operator/scheduler/configuration', { RejectJobRegistration: true });
  for (const path of ['jobs', 'job/web', 'job/web/revert', 'job/web/scale', 'job/web/dispatch'])
    expect((await client.call(`PUT ${path}`, body)).text, path).toContain('rejects job registration');
  await owner.json('PUT jobs', body);
  await client.json('DELETE job/web');
});
