import { once } from 'node:events';
import { createServer } from 'node:http';
import { describe, expect, test } from 'vitest';
import { HOUR, toTimestamp } from '../../src/base/time.ts';
import { jsonLines } from '../../src/client/api/json-stream.ts';
import { withAclsOff } from '../../src/http/acls-off.ts';
import { socketGate } from '../../src/http/gate.ts';
import { apiHandler } from '../../src/http/handler.ts';
import { aclRoutes } from '../../src/http/routes/acl.ts';
import { eventRoutes } from '../../src/http/routes/events.ts';
import { jobRoutes } from '../../src/http/routes/jobs.ts';
import { nodeRoutes } from '../../src/http/routes/nodes.ts';
import { callerOf, callerOfTask, OWNER } from '../../src/server/acl/callers.ts';
import { ownerToken } from '../../src/server/acl/tokens.ts';
import { listening } from '../support/ports.ts';
import { serverRig } from '../support/server-rig.ts';

const JOBS = 'namespace "default" { policy = "read" }';
const NODES = 'node { policy = "read" }';
const NOBODY = '00000000-0000-4000-8000-000000000000';

async function serve(gate = {}, wrap = (route) => route) {
  const rig = await serverRig();
  const routes = [...aclRoutes, ...eventRoutes, ...jobRoutes, ...nodeRoutes].map(wrap);
  const listener = createServer(apiHandler(rig.server, routes)({ screen() {}, identify: callerOf, ...gate }));
  const { url } = await listening(listener);
  const owner = await ownerToken(rig.server);

  const open = (signature: string, body?, secret = owner.SecretID) => {
    const [method, path] = signature.split(' ');
    const headers = { 'X-Nomad-Token': secret };
    return fetch(`${url}/v1/${path}`, {
      method,
      body: JSON.stringify(body),
      headers,
    });
  };
  const call = async (signature: string, body?, secret?) => {
    const response = await open(signature, body, secret);
    const { status, headers, ok } = response;
    const text = await response.text();
    return { status, headers, text, json: ok && JSON.parse(text || 'null') };
  };
  const ok = async (signature: string, body?, secret?) => {
    const { status, text, json } = await call(signature, body, secret);
    expect(status, `${signature}: ${text}`).toBe(200);
    return json;
  };
  return {
    rig,
    owner,
    listener,
    open,
    call,
    ok,
    policy: (Name, Rules = JOBS, more = {}) => ok(`PUT acl/policy/${Name}`, { Name, Rules, ...more }),
    role: (Name, policy) => ok('PUT acl/role', { Name, Policies: [{ Name: policy }] }),
    token: (fields) => ok('PUT acl/token', { Type: 'client', ...fields }),
    /** Which of jobs and nodes a secret may list. */
    async reach(secret: string) {
      const lists = ['jobs', 'nodes'];
      const replies = await Promise.all(lists.map((list) => call(`GET ${list}`, undefined, secret)));
      return lists.filter((_, index) => replies[index].status === 200);
    },
  };
}

const names = (rows) => rows.map(({ Name }) => Name);

describe('rights', () => {
  test('follow each change to a policy or a role', async () => {
    const { ok, policy, role, token, reach } = await serve();
    await Promise.all([policy('jobs'), policy('nodes', NODES)]);
    const { ID } = await role('ops', 'nodes');
    const { SecretID } = await token({ Policies: ['jobs'], Roles: [{ Name: 'ops' }] });
    expect(await reach(SecretID)).toEqual(['jobs', 'nodes']);

    await ok('DELETE acl/policy/nodes');
    expect(await reach(SecretID)).toEqual(['jobs']);
    await ok(`PUT acl/role/${ID}`, { ID, Name: 'renamed', Policies: [{ Name: 'nodes' }] });
    expect((await ok('GET acl/token/self', undefined, SecretID)).Roles).toEqual([{ ID, Name: 'renamed' }]);
    await policy('nodes', `${NODES}\nnamespace "default" { policy = "deny" }`);
    expect(await reach(SecretID)).toEqual(['nodes']);

    await ok(`DELETE acl/role/${ID}`);
    await role('renamed', 'nodes');
    expect(await reach(SecretID)).toEqual(['jobs']);
    expect((await ok('GET acl/token/self', undefined, SecretID)).Roles).toEqual([]);
  });

  test('the anonymous policy is for requests with no token, and no others', async () => {
    const { ok, policy, token, reach } = await serve();
    expect(await reach('')).toEqual([]);
    await Promise.all([policy('anonymous'), policy('nodes', NODES)]);
    const client = await token({ Policies: ['nodes'] });
    expect(await reach('')).toEqual(['jobs']);
    expect(await reach(client.SecretID)).toEqual(['nodes']);
    expect(await reach(client.AccessorID)).toEqual([]);
    expect(await ok('GET acl/token/self', undefined, '')).toMatchObject({ AccessorID: 'anonymous', SecretID: '' });
    expect(names(await ok('GET acl/policies', undefined, ''))).toEqual(['anonymous']);
  });

  test('a token stops at its expiry, across a change, and is forgotten an hour later', async () => {
    const { rig, call, ok, policy, token, reach } = await serve();
    await Promise.all([policy('jobs'), policy('anonymous')]);
    const made = await token({ Policies: ['jobs'], ExpirationTTL: '10m' });
    await rig.wait('9m59s');
    const changed = await ok(`PUT acl/token/${made.AccessorID}`, { ...made, Name: 'ci' });
    expect(changed).toMatchObject({ Name: 'ci', SecretID: made.SecretID, ExpirationTime: made.ExpirationTime });
    expect(await reach(made.SecretID)).toEqual(['jobs']);
    await rig.wait('2s');
    expect(await call('GET jobs', undefined, made.SecretID)).toMatchObject({ status: 403, text: 'ACL token expired' });
    expect(names(await ok('GET acl/tokens'))).toEqual(['Owner Token', 'ci']);
    await rig.wait('1h');
    expect(names(await ok('GET acl/tokens'))).toEqual(['Owner Token']);
  });
});

describe('reading', () => {
  test('a client token sees what is its own, and cannot tell what else exists', async () => {
    const { owner, call, ok, policy, role, token } = await serve();
    await Promise.all(['direct', 'by-role', 'other', 'anonymous'].map((name) => policy(name)));
    const [own, other] = [await role('own', 'by-role'), await role('other', 'other')];
    const { AccessorID, SecretID } = await token({ Policies: ['direct', 'gone'], Roles: [{ ID: own.ID }] });
    const expected = {
      200: [
        'policy/direct',
        'policy/by-role',
        'policy/anonymous',
        `role/${own.ID}`,
        'role/name/own',
        `token/${AccessorID}`,
      ],
      403: [
        'policy/other',
        'policy/absent',
        `role/${other.ID}`,
        `role/${NOBODY}`,
        'role/name/other',
        'tokens',
        `token/${owner.AccessorID}`,
        `token/${NOBODY}`,
      ],
      404: ['policy/gone'],
    };
    for (const [status, paths] of Object.entries(expected))
      for (const path of paths) expect((await call(`GET acl/${path}`, undefined, SecretID)).status, path).toBe(+status);
    for (const list of ['policies', 'policy/self'])
      expect(names(await ok(`GET acl/${list}`, undefined, SecretID))).toEqual(['by-role', 'direct']);
    expect(await ok('GET acl/roles', undefined, SecretID)).toEqual([own]);
    for (const { method, path } of aclRoutes.filter(
      (route) => !route.path.endsWith('bootstrap') && route.method !== 'GET',
    )) {
      const signature = `${method} ${path.replace('/v1/', '').replace(':id', AccessorID)}`;
      expect((await call(signature, { AccessorID, Type: 'management' }, SecretID)).status, signature).toBe(403);
    }
  });

  test('a task sees the policies that are attached to it', async () => {
    const identify = (server, secret) => (secret ? callerOf(server, secret) : callerOfTask(server, allocation, 'main'));
    const { rig, call, ok, policy } = await serve({ identify });
    await rig.run('web');
    const [allocation] = rig.allocations('web');
    const attach = (name, JobACL) => policy(name, JOBS, { JobACL: { Namespace: 'default', ...JobACL } });
    await attach('all', {});
    await attach('task', { JobID: 'web', Group: allocation.TaskGroup, Task: 'main' });
    await attach('other-task', { JobID: 'web', Group: allocation.TaskGroup, Task: 'other' });
    await attach('other-job', { JobID: 'db' });
    await attach('other-namespace', { Namespace: 'prod', JobID: 'web' });
    expect(names(await ok('GET acl/policy/self', undefined, ''))).toEqual(['all', 'task']);
    expect((await call('GET acl/token/self', undefined, '')).status).toBe(404);
  });

  test('lists take a prefix and pages, and block', async () => {
    const { listener, call, ok, policy, role, token } = await serve();
    await Promise.all(['ab', 'b', 'a'].map((name) => policy(name)));
    const policies = await ok('GET acl/policies?prefix=a');
    expect(names(policies)).toEqual(['a', 'ab']);
    expect(policies[0]).not.toHaveProperty('Rules');
    const [{ ID }] = [await role('r', 'a'), await role('s', 'a')];
    expect(names(await ok(`GET acl/roles?prefix=${ID.slice(0, 6)}`))).toEqual(['r']);

    const [{ AccessorID }] = [await token({ Name: 'x', Policies: ['a'] }), await token({ Name: 'y', Policies: ['a'] })];
    expect(names(await ok(`GET acl/tokens?prefix=${AccessorID.slice(0, 6)}`))).toEqual(['x']);
    const { json, headers } = await call('GET acl/tokens?per_page=2');
    expect(names(json)).toEqual(['Owner Token', 'x']);
    const rest = `GET acl/tokens?next_token=${headers.get('x-nomad-nexttoken')}`;
    expect(names(await ok(rest))).toEqual(['y']);

    const blocked = ok(`${rest}&index=${headers.get('x-nomad-index')}`);
    await once(listener, 'request');
    await token({ Name: 'z', Policies: ['a'] });
    expect(names(await blocked)).toEqual(['y', 'z']);
  });

  test("the owner's socket is told of the owner's token, which is made anew once deleted", async () => {
    const { owner, ok } = await serve(socketGate);
    expect(await ok('GET acl/token/self', undefined, '')).toEqual(owner);
    await ok(`DELETE acl/token/${owner.AccessorID}`, undefined, '');
    expect((await ok('GET acl/token/self', undefined, '')).SecretID).not.toBe(owner.SecretID);
  });
});

describe('secrets', () => {
  test('are in no list, filter or event', async () => {
    const { rig, open, call, ok, policy, role, token } = await serve();
    const from = rig.server.index + 1;
    await policy('jobs');
    const { ID } = await role('ops', 'jobs');
    const { AccessorID, SecretID } = await token({ Policies: ['jobs'] });
    expect((await call('GET acl/tokens')).text).not.toContain(SecretID);
    expect((await call(`GET acl/tokens?filter=SecretID=="${SecretID}"`)).text).not.toContain(AccessorID);
    await rig.run('web');

    const firstEvents = async (count, query, secret?) => {
      const events = [];
      for await (const { Events = [] } of jsonLines(
        (await open(`GET event/stream?index=${from}${query}`, undefined, secret)).body,
      ))
        if (events.push(...Events) >= count) break;
      return events;
    };
    expect((await firstEvents(1, '', SecretID))[0].Topic).toBe('Job');
    expect((await call('GET event/stream?topic=ACLToken', undefined, SecretID)).status).toBe(403);
    await ok(`DELETE acl/token/${AccessorID}`);
    const events = await firstEvents(4, '&topic=ACLPolicy&topic=ACLRole:ops&topic=ACLToken');
    expect(events.map(({ Type, Key }) => [Type, Key])).toEqual([
      ['ACLPolicyUpserted', 'jobs'],
      ['ACLRoleUpserted', ID],
      ['ACLTokenUpserted', AccessorID],
      ['ACLTokenDeleted', AccessorID],
    ]);
    expect(JSON.stringify(events)).not.toContain(SecretID);
  });

  test('stay out of the log when a request fails', async () => {
    const { rig, owner, call } = await serve();
    await rig.settle();
    rig.database.exec('ALTER TABLE acl_tokens RENAME TO lost');
    expect((await call(`GET acl/token/${owner.SecretID}`)).status).toBe(500);
    expect((await call(`GET acl/tokens?token=${owner.SecretID}`)).status).toBe(500);
    const logged = rig.logged.splice(0);
    expect(logged).toHaveLength(2);
    expect(logged.join()).not.toContain(owner.SecretID);
  });

  test('are not handed out by a listener that has ACLs off', async () => {
    const { call } = await serve({ identify: () => OWNER }, withAclsOff);
    for (const { method, path } of aclRoutes) {
      const signature = `${method} ${path.replace('/v1/', '')}`;
      expect(await call(signature), signature).toMatchObject(
        signature === 'GET acl/token/self'
          ? { status: 200, json: { AccessorID: 'acls-disabled', SecretID: '' } }
          : { status: 400, text: 'ACL support disabled' },
      );
    }
  });
});

test('what is not valid is refused with its cause, and changes nothing', async () => {
  const { rig, call, policy, role, token } = await serve();
  await policy('jobs');
  await role('ops', 'jobs');
  const client = { Type: 'client', Policies: ['jobs'] };
  const made = await token({ ...client, ExpirationTTL: HOUR });
  const { index } = rig.server;
  const refusals = [
    ['policy/a', { Name: 'b', Rules: JOBS }, /path names "a"/],
    ['policy/a_b', { Name: 'a_b', Rules: JOBS }, /letters, digits and -/],
    ['policy/self', { Name: 'self', Rules: JOBS }, /keeps that name/],
    ['policy/jobs', { Name: 'jobs', Rules: '\nnode { policy = "rad" }' }, /jobs:2,17-22: Unknown policy/],
    ['policy/a', { Name: 'a', Rules: JOBS, JobACL: { JobID: 'web' } }, /name the namespace/],
    ['role', { Name: 'ops', Policies: [{ Name: 'jobs' }] }, /already exists/],
    ['role', { Name: 'a', Policies: [{ Name: 'job' }] }, /Did you mean "jobs"/],
    ['role', { Name: 'a', Policies: ['jobs'] }, /Policies.*must be an object/],
    ['role', { Name: 'a' }, /at least one policy/],
    ['token', {}, /client or management/],
    ['token', { Type: 'client' }, /needs a policy or a role/],
    ['token', { ...client, Type: 'management' }, /takes no policy/],
    ['token', { ...client, Roles: [{ Name: 'opps' }] }, /Did you mean "ops"/],
    ['token', { ...client, Roles: 'ops' }, /Roles must be a list/],
    ['token', { ...client, ExpirationTTL: '25h' }, /token_max_expiration_ttl/],
    ['token', { ...client, ExpirationTTL: '-1h' }, /token_min_expiration_ttl/],
    ['token', { ...client, ExpirationTime: toTimestamp(rig.clock.now()) }, /token_min_expiration_ttl/],
    ['token', { ...client, ExpirationTime: 'tomorrow' }, /must be a time/],
    [`token/${made.AccessorID}`, { ...made, ExpirationTTL: '2h' }, /expiry cannot change/],
    [`token/${made.AccessorID}`, client, /path names/],
  ] as const;
  for (const [path, body, cause] of refusals)
    expect(await call(`PUT acl/${path}`, body)).toMatchObject({ status: 400, text: expect.stringMatching(cause) });
  expect((await call('PUT acl/token', { ...client, AccessorID: NOBODY })).status).toBe(404);
  expect(rig.server.index).toBe(index);
});

test("Nomad's other ways to a token are refused by name, to someone who has none", async () => {
  const { call } = await serve();
  for (const [signature, status, words] of [
    ['PUT acl/bootstrap', 400, /^ACL bootstrap already done.*cluster env/s],
    ['GET acl/auth-methods', 501, /^Auth methods/],
    ['PUT acl/binding-rule', 501, /^Binding rules/],
    ['POST acl/oidc/auth-url', 501, /^Logins/],
    ['POST acl/token/onetime', 501, /^One-time tokens/],
  ] as const)
    expect(await call(signature, undefined, '')).toMatchObject({ status, text: expect.stringMatching(words) });
});
