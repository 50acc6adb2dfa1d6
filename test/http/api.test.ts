import { request } from 'node:http';
import { createInterface } from 'node:readline';
import { describe, expect, onTestFinished, test } from 'vitest';
import { listenOnPort } from '../../src/agent/listeners/listeners.ts';
import { networkGate } from '../../src/http/gate.ts';
import { apiHandler } from '../../src/http/handler.ts';
import { allRoutes } from '../../src/http/routes.ts';
import { ownerToken } from '../../src/server/acl/tokens.ts';
import { stopJob } from '../../src/server/jobs/jobs.ts';
import { writtenJob } from '../support/jobs.ts';
import { keyOf, serverRig } from '../support/server-rig.ts';

const routes = allRoutes({ name: 'test', datacenter: 'dc1', address: () => ({ host: '127.0.0.1', port: 4646 }) }, {});

async function serve() {
  const rig = await serverRig();
  const handle = apiHandler(rig.server, routes)(networkGate(['localhost']));
  const { SecretID: token } = await ownerToken(rig.server);
  let arrived = 0;
  const { port, close } = await listenOnPort('127.0.0.1', [0], (...exchange) => {
    arrived++;
    handle(...exchange);
  });
  onTestFinished(close);
  const open = (path, { method = 'GET', body, headers = { 'X-Nomad-Token': token } } = {}) =>
    new Promise((resolve, reject) => {
      const text = typeof body === 'string' ? body : JSON.stringify(body);
      request({ host: '127.0.0.1', port, path, method, headers, agent: false }, resolve).on('error', reject).end(text);
    });
  const call = async (path, options?) => {
    const response = await open(path, options);
    const text = Buffer.concat(await response.toArray()).toString();
    const { statusCode: status, headers } = response;
    return {
      status,
      headers,
      text,
      index: Number(headers['x-nomad-index']),
      json: status === 200 && JSON.parse(text || 'null'),
    };
  };
  /** Sends a request, and returns once the server has it. */
  const begin = async (path) => {
    const before = arrived;
    const reply = call(path);
    await expect.poll(() => arrived).toBe(before + 1);
    return { reply };
  };
  return { rig, token, open, call, begin };
}

describe('the TCP listener', () => {
  test.each([
    [{}, 200],
    [{ Host: 'localhost:4646' }, 200],
    [{ Host: 'rebound.example' }, 403],
    [{ Origin: 'https://page.example' }, 403],
  ])('answers %j with %d', async (more, status) => {
    const { call, token } = await serve();
    expect((await call('/v1/jobs', { headers: { Authorization: `Bearer ${token}`, ...more } })).status).toBe(status);
  });
});

describe('a blocking query', () => {
  test('on a list returns when the list changes', async () => {
    const { rig, call, begin } = await serve();
    const first = await call('/v1/jobs');
    expect(first.headers).toMatchObject({
      'x-nomad-index': '1',
      'x-nomad-knownleader': 'true',
      'x-nomad-lastcontact': '0',
    });
    const { reply } = await begin(`/v1/jobs?index=${first.index}`);
    await rig.addNode('b');
    await rig.run('web');
    expect((await reply).json).toMatchObject([{ ID: 'web' }]);
  });

  test('on a record sleeps through other records, and returns the same index when its wait is over', async () => {
    const { rig, call, begin } = await serve();
    await rig.run('web');
    await rig.wait('1m');
    const { index } = await call('/v1/job/web');
    const [patient, brief] = [
      await begin(`/v1/job/web?index=${index}`),
      await begin(`/v1/job/web?index=${index}&wait=2s`),
    ];
    await rig.run('other');
    await rig.wait('2s');
    expect((await brief.reply).index).toBe(index);
    await stopJob(rig.server, keyOf('web'), { purge: true });
    expect(await patient.reply).toMatchObject({ status: 404, text: 'job not found' });
  });
});

describe('a list', () => {
  test('is filtered and paged, forwards and backwards', async () => {
    const { rig, call } = await serve();
    for (const id of ['c', 'a', 'dé', 'b', 'e']) await rig.run(id, { type: id === 'b' ? 'batch' : 'service' });
    const pages = async (query) => {
      const ids = [];
      for (let token = ''; token !== undefined; ) {
        const { json, headers } = await call(`/v1/jobs?per_page=2&${query}&next_token=${encodeURIComponent(token)}`);
        ids.push(json.map(({ ID }) => ID).join());
        token = headers['x-nomad-nexttoken'] && Buffer.from(headers['x-nomad-nexttoken'], 'latin1').toString();
      }
      return ids;
    };
    expect(await pages('filter=Type+==+service')).toEqual(['a,c', 'dé,e']);
    expect(await pages('reverse=true')).toEqual(['e,dé', 'c,b', 'a']);
    expect(await pages('prefix=d&namespace=*')).toEqual(['dé']);
    expect(await pages('namespace=other')).toEqual(['']);
  });

  test('is filtered on the whole record, fields that are left out for being empty included', async () => {
    const { rig, call } = await serve();
    await rig.run('once', { type: 'batch' });
    const count = async (table, filter) => (await call(`/v1/${table}?${new URLSearchParams({ filter })}`)).json.length;
    expect(await count('allocations', 'Job.Type == batch and DeploymentID is empty')).toBe(1);
    expect(await count('jobs', 'Periodic is nil')).toBe(1);
    expect(await count('evaluations', 'BlockedEval == ""')).toBe(1);
  });

  test('of allocations goes by age, past the tenth index too', async () => {
    const { rig, call } = await serve();
    for (const id of ['z', 'y', 'x']) await rig.run(id);
    expect((await call('/v1/allocations')).json.map(({ JobID }) => JobID)).toEqual(['z', 'y', 'x']);
  });
});

test('a job whose id needs escaping is registered, read and stopped', async () => {
  const { call } = await serve();
  const path = `/v1/job/${encodeURIComponent('a/b%c?')}`;
  expect((await call(path, { method: 'POST', body: { job: writtenJob('a/b%c?') } })).status).toBe(200);
  expect((await call(`${path}/summary`)).json.JobID).toBe('a/b%c?');
  expect((await call(`${path}?purge=true`, { method: 'DELETE' })).json.EvalID).toHaveLength(36);
});

test('the event stream replays from an index, keeps to its topics, and goes on live', async () => {
  const { rig, open } = await serve();
  const { Index } = await rig.run('web');
  await rig.run('other');
  const batches = [];
  const stream = await open(`/v1/event/stream?index=${Index}&topic=Job:web&topic=Node`);
  createInterface({ input: stream })
    .on('line', (line) => batches.push(JSON.parse(line)))
    .on('error', () => {});
  await stopJob(rig.server, keyOf('web'));
  await expect
    .poll(() =>
      batches
        .flatMap(({ Events = [] }) => Events)
        .map(({ Type, Payload }) => `${Type} ${Payload.Job.ID} ${Payload.Job.Status}`),
    )
    .toEqual(['JobRegistered web pending', 'PlanResult web running', 'JobDeregistered web dead']);
  expect(batches[0]).toEqual({});
});

test.each([
  ['GET /v1/nodes?os=banana', undefined, 400, 'Failed to parse value of "os" (banana) as a bool'],
  ['GET /v1/jobs?per_page=abc', undefined, 400, '"per_page"'],
  ['GET /v1/jobs?index=1&wait=soon', undefined, 400, '"wait"'],
  ['GET /v1/jobs?filter=ID+===', undefined, 400, 'filter'],
  ['GET /v1/jobs?region=eu', undefined, 400, 'No path to region'],
  ['GET /v1/allocation/nope', undefined, 404, 'alloc not found'],
  ['GET /v1/job/%zz', undefined, 400, 'not a valid path'],
  ['GET /v1/service/web?choose=-1|key', undefined, 400, '"choose" must be of the form <number>|<key>'],
  ['GET /v1/quotas', undefined, 501, 'not supported by nomadish'],
  ['PUT /v1/jobs', '{"Job":', 400, 'not JSON'],
  ['PUT /v1/jobs', '[]', 400, 'must be an object'],
  ['PUT /v1/jobs', '{}', 400, 'Job must be specified'],
  ['PUT /v1/jobs', '{"Job":{"Priority":"high"}}', 400, 'Job.Priority must be a whole number'],
  ['PUT /v1/job/a', '{"Job":{"ID":"b"}}', 400, 'does not match'],
  ['PUT /v1/node/a/drain', '{"DrainSpec":{"Deadline":"1h"}}', 400, 'DrainSpec.Deadline must be'],
  ['PUT /v1/node/a/eligibility', '{"Eligibility":"maybe"}', 400, 'not "maybe"'],
  ['PUT /v1/node/nope/drain', '{}', 404, 'node not found'],
])('%s %s is refused with %d', async (signature, body, status, cause) => {
  const { rig, call } = await serve();
  const [method, path] = signature.split(' ');
  const { index } = rig.server;
  expect(await call(path, { method, body })).toMatchObject({ status, text: expect.stringContaining(cause) });
  expect(rig.server.index).toBe(index);
});

describe('the instances of a service', () => {
  async function serveThree() {
    const served = await serve();
    const { rig, call } = served;
    const Checks = [{ Name: 'alive', Type: 'tcp', Interval: 1e9, Timeout: 1e9 }];
    const group = { Services: [{ Name: 'web', Provider: 'nomad', PortLabel: 'http', Checks }] };
    rig.behaviour.checks = ({ Name }) => (Name.endsWith('[0]') ? 'critical' : 'passing');
    await rig.run('web', { count: 3, ports: { http: 0 }, group });
    const report = (allocation, more?) =>
      rig.settled(rig.nodes.get(allocation.NodeID).report(allocation, 'running', more));
    return { ...served, report, instances: async (query = '') => (await call(`/v1/service/web?${query}`)).json };
  }

  test('have a live health, which `passing` and a filter read', async () => {
    const { rig, report, instances } = await serveThree();
    expect((await instances()).map(({ Health }) => Health).sort()).toEqual(['critical', 'passing', 'passing']);
    expect(await instances('passing')).toEqual(await instances('filter=Health+==+passing'));
    expect(await instances('passing=true')).toHaveLength(2);
    expect(await instances('passing=false')).toHaveLength(3);
    rig.behaviour.checks = () => 'passing';
    for (const allocation of rig.allocations('web')) await report(allocation);
    expect(await instances('passing')).toHaveLength(3);
  });

  test('are ranked by the key of `choose`, among those that the rest of the query leaves', async () => {
    const { instances } = await serveThree();
    const ranked = await instances('choose=9|a');
    expect(ranked).toHaveLength(3);
    expect(await instances('choose=2|a')).toEqual(ranked.slice(0, 2));
    expect(await instances('choose=2|a&passing')).toEqual(ranked.filter(({ Health }) => Health === 'passing'));
    const firsts = await Promise.all([...'abcdefghijklmnop'].map((key) => instances(`choose=1|${key}`)));
    expect(new Set(firsts.map(([{ ID }]) => ID)).size).toBeGreaterThan(1);
  });

  test('stay deleted through reports, until a task restarts', async () => {
    const { rig, call, report, instances } = await serveThree();
    const [{ ID, AllocID }] = await instances();
    const allocation = () => rig.allocations('web').find((each) => each.ID === AllocID);
    expect(await call(`/v1/service/other/${ID}`, { method: 'DELETE' })).toMatchObject({ status: 404 });
    expect(await call(`/v1/service/web/${ID}`, { method: 'DELETE' })).toMatchObject({ status: 200 });
    await report(allocation());
    expect((await instances()).map((each) => each.ID)).not.toContain(ID);
    const [[task, state]] = Object.entries(allocation().TaskStates);
    await report(allocation(), { TaskStates: { [task]: { ...state, Restarts: 1 } } });
    expect(await instances()).toHaveLength(3);
  });
});
