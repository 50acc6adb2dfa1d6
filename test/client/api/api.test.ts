import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { Api } from '../../../src/client/api/api.ts';
import { remoteEndpoint } from '../../../src/client/api/endpoint.ts';
import { parseExactly, stringifyExactly } from '../../../src/client/api/exact-json.ts';
import { MOST_CONNECTIONS } from '../../../src/client/api/transport.ts';
import { followCluster, listCluster } from '../../../src/client/events.ts';
import { mockCluster } from '../../support/mock-cluster.ts';
import { freePort } from '../../support/ports.ts';

async function clientOf(script, { token = undefined, scope = {}, totalMs = 20_000, ...more } = {}) {
  const { address, received } = await mockCluster(script);
  const notes = [];
  const patience = { totalMs, announce: (text) => notes.push(text) };
  return { api: new Api({ ...remoteEndpoint(address, token), patience, ...more }, scope), received, notes };
}

const failureOf = (attempt) =>
  attempt.then(
    () => expect.unreachable(),
    (error) => error.fullText,
  );
const at = (index, body, headers = {}) => ({ body, headers: { 'X-Nomad-Index': index, ...headers } });
const register = (api) => api.put('/v1/jobs', { Job: { ID: 'web' } });

describe('pages', () => {
  const paged = ({ query }) => (query.next_token ? at(9, ['c']) : at(7, ['a', 'b'], { 'X-Nomad-NextToken': 'c' }));

  test('that nobody asked for are followed, without blocking, and have the index of the first', async () => {
    const { api, received } = await clientOf(paged);
    expect(await api.call('/v1/jobs', { query: { index: 3, prefix: 'p' } })).toEqual({
      value: ['a', 'b', 'c'],
      index: 7,
    });
    expect(received[1].query).toEqual({ prefix: 'p', next_token: 'c' });
  });

  test('that were asked for come one by one', async () => {
    const { api } = await clientOf(paged);
    expect(await api.call('/v1/jobs', { query: { per_page: 2 } })).toMatchObject({ value: ['a', 'b'], nextToken: 'c' });
  });

  test('that go in a circle are an error', async () => {
    const { api } = await clientOf(() => at(7, ['a'], { 'X-Nomad-NextToken': 'a' }));
    expect(await failureOf(api.get('/v1/jobs'))).toContain('go in a circle');
  });
});

test('a watch still sees changes behind a proxy that strips the index', async () => {
  let answers = 0;
  const { api } = await clientOf(() => ({ body: [++answers] }));
  const watch = api.watch('/v1/jobs');
  expect([(await watch.next()).value, (await watch.next()).value]).toEqual([[1], [2]]);
});

describe('a setback', () => {
  test.each([
    [429, 'Your IP is issuing too many concurrent connections, please rate limit your calls'],
    [500, 'No cluster leader'],
    [500, 'rpc error: rpc error: No cluster leader'],
    [500, 'no servers'],
  ])('that did nothing is waited out, with one note, even for a write: %i %s', async (status, body) => {
    const { api, received, notes } = await clientOf((_, count) => (count <= 2 ? { status, body } : { body: 1 }));
    expect(await Promise.all([register(api), register(api)])).toEqual([1, 1]);
    expect([received.length, notes.length]).toEqual([4, 1]);
  });
});

describe('a write that may have happened', () => {
  test.each([
    [500, 'rpc error: leadership lost while committing log'],
    [500, 'rpc error: EOF'],
    [504, '<html>Gateway Time-out</html>'],
  ])('is not sent again, though a read or a plan is: %i %s', async (status, body) => {
    const script = (_, count) => ([1, 2, 4].includes(count) ? { status, body } : { body: 1 });
    const { api, received } = await clientOf(script, { scope: { namespace: 'shop' } });
    expect(await failureOf(register(api))).toMatch(/may have happened.*nomadish job status -namespace shop web$/);
    expect(received).toHaveLength(1);
    expect([await api.get('/v1/jobs'), await api.put('/v1/job/web/plan', {})]).toEqual([1, 1]);
  });

  test.each([
    ['GET', '/v1/client/gc'],
    ['GET', '/v1/client/allocation/abc/gc'],
    ['DELETE', '/v1/job/team/plan'],
  ])('is not taken for a read: %s %s', async (method, path) => {
    const { api, received } = await clientOf(() => ({ status: 504, body: '' }), { totalMs: 500 });
    expect(await failureOf(api.raw(path, { method }))).toContain('may have happened');
    expect(received).toHaveLength(1);
  });

  test('is not sent again after a reset', async () => {
    const { api, received } = await clientOf(({ socket }) => void socket.resetAndDestroy());
    expect(await failureOf(api.delete('/v1/var/a/b'))).toMatch(/may have happened.*nomadish var get a\/b/);
    expect(received).toHaveLength(1);
  });

  test('never takes an idle connection, whose reset a read survives', async () => {
    const used = new Set();
    const { api, received } = await clientOf(({ socket }) =>
      used.has(socket) ? void socket.resetAndDestroy() : used.add(socket) && { body: 1 },
    );
    for (const step of [() => api.get('/v1/jobs'), () => register(api), () => register(api), () => api.get('/v1/jobs')])
      expect(await step()).toBe(1);
    expect(received.map(({ method }) => method)).toEqual(['GET', 'PUT', 'PUT', 'GET', 'GET']);
  });

  test('has a connection of its own, even after a wait in the queue', async () => {
    const { api, received } = await clientOf(() => ({ body: 1 }));
    await Promise.all(Array.from({ length: 3 * MOST_CONNECTIONS.writes }, () => register(api)));
    expect(new Set(received.map(({ socket }) => socket)).size).toBe(3 * MOST_CONNECTIONS.writes);
  });

  test('is not one that found nobody', async () => {
    const api = new Api(remoteEndpoint(`http://127.0.0.1:${await freePort()}`, undefined));
    expect(await failureOf(register(api))).toMatch(/^Cannot reach (?!.*may have)/s);
  });
});

test('a failure that only quotes those words is no setback', async () => {
  const { api, received } = await clientOf(() => ({ status: 500, body: 'group "No cluster leader" is invalid' }));
  expect([await failureOf(register(api)), received.length]).toEqual(['group "No cluster leader" is invalid', 1]);
});

test.each([
  [{}, 150, 'Nothing was changed. Try again later.'],
  [{ 'Retry-After': 3600 }, 20_000, 'Retry-After: 3600'],
  [{ 'Retry-After': 'Fri, 01 Jan 2100 00:00:00 GMT' }, 20_000, 'Retry-After: Fri'],
])('the wait is bounded: %o', async (headers, totalMs, advice) => {
  const { api } = await clientOf(() => ({ status: 429, headers }), { totalMs });
  expect(await failureOf(register(api))).toContain(advice);
});

test('a region is waited for only if the cluster knows of it', async () => {
  const { api } = await clientOf(({ path }, count) =>
    path === '/v1/regions' || count > 3 ? { body: ['eu', 'us'] } : { status: 500, body: 'No path to region' },
  );
  expect(await failureOf(api.get('/v1/jobs', { region: 'ue' }))).toMatch(/"ue".*knows of: eu, us/s);
  expect(await api.get('/v1/jobs', { region: 'eu' })).toEqual(['eu', 'us']);
});

test('many reads at once keep within the bound on connections', async () => {
  const { api, received } = await clientOf(() => ({ body: 1 }));
  await Promise.all(Array.from({ length: 150 }, (_, id) => api.get(`/v1/job/${id}`)));
  expect(new Set(received.map(({ socket }) => socket)).size).toBe(MOST_CONNECTIONS.reads);
});

test('silence ends a read, half an answer and a write, but not a blocking query', async () => {
  let unblock;
  const blocked = new Promise((resolve) => (unblock = resolve));
  const script = ({ path, query }, _, response) => {
    if (path === '/v1/nodes') response.write('[');
    return query.index && blocked;
  };
  const { api } = await clientOf(script, { longestSilenceMs: 100 });
  const blocking = api.get('/v1/jobs', { index: 5 });
  const failures = await Promise.all([api.get('/v1/jobs'), api.get('/v1/nodes'), register(api)].map(failureOf));
  for (const failure of failures) expect(failure).toMatch(/^No answer from .*\nIt was silent for 0.1 s/);
  expect(failures.map((failure) => failure.includes('may have happened'))).toEqual([false, false, true]);
  unblock({ body: 'true' });
  expect(await blocking).toBe(true);
});

describe('an older answer', () => {
  test('is dropped, for each resource apart', async () => {
    const answers = [at(50, '"new"'), at(10, '"node"'), at(40, '"old"'), at(50, '"new"')];
    const { api } = await clientOf(() => answers.shift());
    const values = [await api.get('/v1/jobs'), await api.get('/v1/nodes'), await api.get('/v1/jobs')];
    expect([values, answers]).toEqual([['new', 'node', 'new'], []]);
  });

  test('is believed of a leader that keeps to it, but never of a server that lags', async () => {
    const restored = await clientOf(({ query }, count) =>
      count === 1 ? at(50, 50) : query.index === '3' ? at(4, 4) : at(3, 3),
    );
    const lagging = await clientOf((_, count) => (count === 1 ? at(50, 50) : at(3, 3, { 'X-Nomad-LastContact': 900 })));
    const [first, second] = [restored.api.watch('/v1/jobs'), lagging.api.watch('/v1/jobs')];
    await Promise.all([first.next(), second.next()]);
    const [back, failure] = await Promise.all([first.next(), failureOf(second.next())]);
    expect([back.value, (await first.next()).value]).toEqual([3, 4]);
    expect(failure).toMatch(/lags behind.*index 3, and 50/s);
  });

  test('is one from before an event, when the dashboard lists again', async () => {
    const jobs = [at(5, ['first']), at(7, ['before']), at(9, ['after'])];
    const { api } = await clientOf(({ path }) => {
      if (path === '/v1/event/stream') return { body: `${JSON.stringify({ Events: [{ Topic: 'Job', Index: 9 }] })}\n` };
      return path === '/v1/jobs' ? jobs.shift() : at(5, []);
    });
    const pace = { firstRetryMs: 1, longestRetryMs: 1, silenceMs: 30_000, listAgainMs: 0 };
    const updates = followCluster(api, await listCluster(api), new AbortController().signal, pace);
    expect((await updates.next()).value.kind).toBe('events');
    expect((await updates.next()).value.lists.Job).toEqual(['after']);
    await updates.return(undefined);
  });
});

test.each([
  [undefined, undefined, 'No token was given. This needs "list-jobs" in namespace "shop".'],
  ['t', { status: 403, body: 'Permission denied' }, 'does not know this token'],
  ['t', { status: 500, body: 'ACL token expired' }, 'The token has expired.'],
  ['t', { status: 500, body: 'failed to parse signed token: three parts' }, 'neither a secret id'],
  ['t', { status: 404 }, 'This needs "list-jobs" in namespace "shop".\n'],
  ['t', { body: { AccessorID: 'a', Name: 'ci', Policies: ['logs'] } }, '"shop". Token "ci" has policy "logs".'],
])('a bare refusal is explained: %#', async (token, own, explanation) => {
  const script = ({ path }) => (path === '/v1/acl/token/self' ? own : { status: 403, body: 'Permission denied' });
  const { api } = await clientOf(script, { token, scope: { namespace: 'shop' } });
  expect(await failureOf(api.get('/v1/jobs'))).toContain(explanation);
});

test('long integers keep their digits through a copy, unless they are changed', () => {
  const text = '{"a":9007199254740993,"b":[-9007199254740995,9007199254740992],"c":"\\": 9007199254740993,","d":0.5}';
  const value = parseExactly(text);
  expect(JSON.stringify(value)).toBe(JSON.stringify(JSON.parse(text)));
  expect(stringifyExactly({ ...value })).toBe(text);
  expect(stringifyExactly({ ...value, a: 1 })).toMatch(/^{"a":1,/);
});

test('many requests share one signal without a warning from Node', async () => {
  const { api } = await clientOf(() => at(1, []));
  const warn = vi.spyOn(process, 'emitWarning');
  onTestFinished(() => warn.mockRestore());
  const { signal } = new AbortController();
  await Promise.all(Array.from({ length: 20 }, () => api.call('/v1/jobs', { signal })));
  expect(warn).not.toHaveBeenCalled();
});
