import { createLocalJWKSet, decodeJwt, generateKeyPair, jwtVerify, SignJWT, UnsecuredJWT } from 'jose';
import { describe, expect, test } from 'vitest';
import { HOUR, MILLISECOND } from '../../../src/base/time.ts';
import { withoutIdentities } from '../../../src/model/access/identity.ts';
import { callerOf } from '../../../src/server/acl/callers.ts';
import { identityKeys, signIdentity } from '../../../src/server/acl/identities.ts';
import { deletePolicy, putPolicy } from '../../../src/server/acl/policies.ts';
import { dispatchJob } from '../../../src/server/jobs/dispatch.ts';
import { revertJob } from '../../../src/server/jobs/history.ts';
import { dataFor } from '../../../src/server/templates/task-data.ts';
import { keyOf, serverRig } from '../../support/server-rig.ts';

const DEFAULT = { Name: 'default', Audience: ['nomadproject.io'], TTL: 0 };
const LIMITED = { submitter: 'the accessor of a client token' };

/** The rigs share a key, which is slow to make. */
const keys = new Map();
const keyring = { get: (name) => keys.get(name), add: (name, key) => keys.set(name, key), placeOf: (name) => name };

async function runningWeb(registration = {}) {
  const rig = await serverRig(undefined, { keyring });
  await rig.run('web', {}, registration);
  const [allocation] = rig.allocations('web');
  return {
    rig,
    allocation,
    sign: async (identity = {}, of = allocation) =>
      (await signIdentity(rig.server, of, 'main', { ...DEFAULT, ...identity })).token,
    mayRead: (token: string, path: string) => callerOf(rig.server, token).rights.onVariable('default', path, 'read'),
    attach: (attachment: object) =>
      putPolicy(rig.server, {
        Name: 'shared',
        Description: '',
        Rules: 'namespace "default" { variables { path "shared/*" { capabilities = ["read"] } } }',
        JobACL: { Namespace: 'default', JobID: '', Group: '', Task: '', ...attachment },
      }),
  };
}

async function dispatched(rig, registration = {}) {
  await rig.run('work', { type: 'batch', job: { ParameterizedJob: {} } }, registration);
  const dispatch = dispatchJob(rig.server, keyOf('work'), { meta: {}, payload: Buffer.alloc(0) });
  return rig.allocations((await rig.settled(dispatch)).DispatchedJobID)[0];
}

describe('a token', () => {
  test.each([
    [{}, { aud: 'nomadproject.io' }],
    [
      { Name: 'db', Audience: ['a', 'b'], TTL: HOUR },
      { aud: ['a', 'b'], exp: 1_767_229_200 },
    ],
    [{ Name: 'bare', Audience: null }, {}],
  ])("for %j has Nomad's claims, and another library verifies it by the published keys", async (identity, claims) => {
    const { rig, allocation, sign } = await runningWeb();
    const published = await identityKeys(rig.server);
    const currentDate = new Date(rig.clock.now() / MILLISECOND);
    const verified = await jwtVerify(await sign(identity), createLocalJWKSet(published), { currentDate });
    expect(verified.protectedHeader).toEqual({ alg: 'RS256', kid: published.keys[0].kid, typ: 'JWT' });
    expect(Object.keys(published.keys[0])).toEqual(['use', 'kty', 'kid', 'alg', 'n', 'e']);
    expect(verified.payload).toEqual({
      ...claims,
      iat: 1_767_225_600,
      nbf: 1_767_225_600,
      jti: expect.any(String),
      nomad_allocation_id: allocation.ID,
      nomad_job_id: 'web',
      nomad_namespace: 'default',
      nomad_task: 'main',
      sub: `global:default:web:app:main:${identity.Name ?? 'default'}`,
    });
  });

  test("reads its own job's variables and no others, and writes none", async () => {
    const { rig, sign, mayRead } = await runningWeb();
    const token = await sign();
    const own = ['nomad/jobs', 'nomad/jobs/web', 'nomad/jobs/web/app', 'nomad/jobs/web/app/main'];
    const others = ['nomad/jobs/web/app/other', 'nomad/jobs/web/other', 'nomad/jobs/web2', 'shared/db'];
    expect([...own, ...others].filter((path) => mayRead(token, path))).toEqual(own);
    const { rights } = callerOf(rig.server, token);
    expect(rights.onVariable('default', 'nomad/jobs/web', 'write')).toBe(false);
    expect(rights.onVariable('other', 'nomad/jobs/web', 'read')).toBe(false);
  });

  test.each([
    [{}, true],
    [{ JobID: 'web' }, true],
    [{ JobID: 'web', Group: 'app', Task: 'main' }, true],
    [{ JobID: 'web', Group: 'app', Task: 'other' }, false],
    [{ JobID: 'web', Group: 'other' }, false],
    [{ JobID: 'other' }, false],
  ])('gains from a policy attached to %j: %s', async (attachment, gains) => {
    const { sign, mayRead, attach } = await runningWeb();
    const token = await sign();
    await attach(attachment);
    expect(mayRead(token, 'shared/db')).toBe(gains);
  });

  test("of a dispatched job is its parent's", async () => {
    const { rig, sign, mayRead } = await runningWeb();
    const token = await sign({}, await dispatched(rig));
    expect(decodeJwt(token)).toMatchObject({ nomad_job_id: 'work', sub: 'global:default:work:app:main:default' });
    expect(mayRead(token, 'nomad/jobs/work')).toBe(true);
  });

  test('outlasts the agent, but not its ttl or its allocation', async () => {
    const { rig, sign, mayRead } = await runningWeb();
    const [lasting, brief] = [await sign(), await sign({ TTL: HOUR })];
    const using = (token: string) => () => mayRead(token, 'nomad/jobs/web');
    await rig.restart();
    await rig.wait('59m59s');
    expect([using(lasting)(), using(brief)()]).toEqual([true, true]);
    await rig.wait('1s');
    expect(using(brief)).toThrow(expect.objectContaining({ fullText: expect.stringContaining('has expired') }));
    await rig.run('web', { release: '2' });
    expect(using(lasting)).toThrow(expect.objectContaining({ fullText: expect.stringContaining('has ended') }));
  });

  test('is refused unless this cluster signed exactly that', async () => {
    const { sign, mayRead } = await runningWeb();
    const token = await sign();
    const [header, , signature] = token.split('.');
    const claims = decodeJwt(token);
    const edited = Buffer.from(JSON.stringify({ ...claims, nomad_task: 'other' })).toString('base64url');
    const { privateKey } = await generateKeyPair('RS256');
    const sameHeader = JSON.parse(Buffer.from(header, 'base64url').toString());
    const wrong = [
      `${header}.${edited}.${signature}`,
      await new SignJWT(claims).setProtectedHeader(sameHeader).sign(privateKey),
      new UnsecuredJWT(claims).encode(),
      token.slice(0, -1),
      `${token}.`,
    ];
    for (const each of wrong) expect(() => mayRead(each, 'nomad/jobs')).toThrow('Permission denied');
  });

  test('is taken out of an event that quotes it', async () => {
    const { sign } = await runningWeb();
    expect(withoutIdentities({ Message: `no file "${await sign()}"` })).toEqual({ Message: 'no file "[redacted]"' });
  });
});

describe('a template', () => {
  const isAllowed = (rig, allocation, path = 'shared/db', namespace = 'default') =>
    dataFor(rig.server, allocation, 'main').variable(path, namespace)?.denied === undefined;

  test.each([
    ['by-submitter', {}, [true, true, false]],
    ['by-submitter', LIMITED, [true, false, false]],
    ['strict', {}, [true, false, false]],
    ['open', LIMITED, [true, true, true]],
  ])("under %s access, from %j, may read its job's, its namespace's and another's: %j", async (access, from, may) => {
    const { rig, allocation } = await runningWeb(from);
    rig.server.options.templateAccess = access;
    const places = [['nomad/jobs/web'], ['shared/db'], ['shared/db', 'other']];
    expect(places.map((place) => isAllowed(rig, allocation, ...place))).toEqual(may);
  });

  test('follows the submitter of its version, through an update in place, a revert and a dispatch', async () => {
    const { rig, allocation } = await runningWeb(LIMITED);
    await rig.run('web', { task: { KillTimeout: 1 } });
    expect(isAllowed(rig, allocation)).toBe(true);
    await rig.settled(revertJob(rig.server, keyOf('web'), { version: 0 }));
    expect(rig.unended('web')).toEqual(['web.app[0] v2 running on a']);
    expect(isAllowed(rig, allocation)).toBe(false);
    expect(isAllowed(rig, await dispatched(rig, LIMITED))).toBe(false);
  });

  test('is woken when a policy gives or takes its right', async () => {
    const { rig, allocation, attach } = await runningWeb(LIMITED);
    const data = dataFor(rig.server, allocation, 'main');
    const answers = [];
    const ask = () => answers.push(data.variable('shared/db', 'default')?.denied.what);
    ask();
    data.watch(ask);
    await rig.settled(attach({ JobID: 'web' }));
    await rig.settled(deletePolicy(rig.server, 'shared'));
    const denial = 'permission to read variable "shared/db"';
    expect(answers).toEqual([denial, undefined, denial]);
  });
});
