import { get as httpGet } from 'node:http';
import { expect, onTestFinished, test, vi } from 'vitest';
import { listenOnPort } from '../../src/agent/listeners/listeners.ts';
import { consulHandler } from '../../src/discovery/consul/handler.ts';
import { allocationIndex } from '../../src/model/allocations/allocation.ts';
import { consulAttributes } from '../../src/runtime/consul-offer.ts';
import { ensureLocalNodes } from '../../src/server/nodes/local-nodes.ts';
import { serverRig } from '../support/server-rig.ts';

const CHECK = { Name: 'alive', Type: 'tcp', Interval: 1e10, Timeout: 1e9 };

/** Two instances of `web`, one of `db`, and one of `hidden` that is not Consul's. */
async function openCatalog() {
  const rig = await serverRig({ a: { Attributes: consulAttributes({ Name: 'a', Datacenter: 'dc1' }) } });
  const run = (Name: string, count: number, service = {}) =>
    rig.run(Name, { count, ports: { http: 0 }, group: { Services: [{ Name, PortLabel: 'http', ...service }] } });
  await run('web', 2, { Tags: ['Public', 'v1'], Checks: [CHECK] });
  await run('db', 1);
  await run('hidden', 1, { Provider: 'nomad' });
  const listener = await listenOnPort('127.0.0.1', [0], consulHandler(rig.server));
  onTestFinished(() => listener.close());

  const ask = (path: string, init?: RequestInit) => fetch(`http://127.0.0.1:${listener.port}/v1${path}`, init);
  const get = async (path: string) => (await ask(path)).json();
  /** Gives the second instance of `web` this status. */
  async function turn(status) {
    rig.behaviour.checks = (allocation) => (allocationIndex(allocation) === 1 ? status : 'passing');
    for (const allocation of rig.allocations('web')) await rig.settled(rig.nodes.get('a').reportChecks(allocation));
  }
  return { rig, run, ask, get, turn, port: listener.port };
}

const filtered = (path: string, expression: string) => `${path}?filter=${encodeURIComponent(expression)}`;

test("the catalog has the consul provider's services, in Consul's shapes", async () => {
  const { rig, get } = await openCatalog();
  const [{ ID, Port }] = rig.state.services.find({ name: 'db' });
  expect(await get('/catalog/services')).toEqual({ db: [], web: ['Public', 'v1'] });
  expect(await get('/catalog/service/db')).toMatchObject([
    { ID: 'a', Node: 'a', Datacenter: 'dc1', ServiceID: ID, ServiceName: 'db', ServicePort: Port, ServiceKind: '' },
  ]);
  expect(await get('/health/service/db')).toMatchObject([
    {
      Node: { Node: 'a' },
      Service: { ID, Service: 'db', Address: '127.0.0.1', Port, Weights: { Passing: 1, Warning: 1 } },
      Checks: [{ CheckID: 'serfHealth', Status: 'passing' }],
    },
  ]);
  expect(await get('/catalog/nodes')).toMatchObject([{ Node: 'a' }]);
  expect(await get('/catalog/datacenters')).toEqual(['dc1']);
  expect(Object.keys((await get(filtered('/catalog/node/a', 'Service == db'))).Services)).toEqual([ID]);
  expect([await get('/catalog/node/absent'), await get('/health/service/hidden')]).toEqual([null, []]);
});

test('parameters narrow an answer', async () => {
  const { get, turn } = await openCatalog();
  await turn('warning');
  const counts = {
    '/health/service/web': 2,
    '/health/service/web?passing': 1,
    '/health/service/web?passing=1': 1,
    '/health/service/web?passing=false': 2,
    '/health/service/web?tag=public&tag=v1': 2,
    '/catalog/service/web?tag=v1&tag=v2': 0,
    '/catalog/service/web?dc=elsewhere&ns=team&stale&cached&near=_agent': 2,
    '/catalog/nodes?node-meta=rack:r1': 0,
    '/health/checks/web': 2,
    '/health/node/a': 3,
    '/health/state/any': 3,
    '/health/state/warning': 1,
    [filtered('/health/service/web', 'v1 in Service.Tags and Service.Meta.absent != x')]: 2,
    [filtered('/catalog/service/web', 'ServiceMeta.absent == x')]: 0,
    [filtered('/health/state/any', 'ServiceName == web')]: 2,
    [filtered('/catalog/services', 'v1 in ServiceTags')]: 1,
  };
  for (const [path, count] of Object.entries(counts)) expect(Object.keys(await get(path)), path).toHaveLength(count);
});

test('a check that has yet to pass is critical, and its output is not told', async () => {
  const { get, turn } = await openCatalog();
  await turn('pending');
  expect(await get('/health/state/critical')).toMatchObject([{ ServiceName: 'web', Status: 'critical', Output: '' }]);
});

test('the mesh reaches a service through its sidecar, which has its checks', async () => {
  const { rig, get } = await openCatalog();
  const [allocation] = rig.allocations('web');
  const [web] = rig.state.services.find({ allocation: allocation.ID });
  const Connect = { Role: 'proxy', Destinations: ['web'], DestinationID: web.ID };
  const sidecar = { ...web, ID: 'sidecar', ServiceName: 'web-sidecar-proxy', Connect };
  await rig.settled(rig.nodes.get('a').report(allocation, 'running', { Services: [web, sidecar] }));
  const ServiceProxy = { DestinationServiceName: 'web', DestinationServiceID: web.ID };
  expect(await get('/catalog/connect/web')).toMatchObject([{ ServiceKind: 'connect-proxy', ServiceProxy }]);
  expect(await get('/health/connect/web')).toMatchObject([{ Checks: [{ ServiceID: '' }, { ServiceID: 'sidecar' }] }]);
  const ids = (await get('/health/node/a')).map(({ CheckID }) => CheckID);
  expect(new Set(ids).size).toBe(4);
});

test('a blocking query ends when its answer changes or its wait is over, and not for other writes', async () => {
  const { rig, run, ask, turn } = await openCatalog();
  const indexOf = (response: Response) => Number(response.headers.get('X-Consul-Index'));
  const until = vi.spyOn(rig.server, 'until');
  async function block(path: string) {
    const index = indexOf(await ask(path));
    until.mockClear();
    const response = ask(`${path}&index=${index}&wait=60000ms`);
    await expect.poll(() => until.mock.calls).toHaveLength(1);
    return { index, response };
  }

  const passing = await block('/health/service/web?passing');
  await run('other', 1);
  await turn('critical');
  const changed = await passing.response;
  expect(await changed.json()).toHaveLength(1);
  expect(indexOf(changed)).toBeGreaterThan(passing.index);
  expect(Object.fromEntries(changed.headers)).toMatchObject({
    'x-consul-knownleader': 'true',
    'x-consul-lastcontact': '0',
  });

  const quiet = await block('/catalog/service/db?stale');
  await rig.wait('1m');
  expect(await (await quiet.response).json()).toHaveLength(1);
  // Such is the index of a client that outlived another cluster.
  expect(indexOf(await ask('/catalog/services?index=999999'))).toBeLessThan(999_999);
});

test('the agent is that of the first node', async () => {
  const { rig, get } = await openCatalog();
  await ensureLocalNodes(rig.server, 1);
  const [{ ID }] = rig.state.localNodes.find();
  await rig.addNode(ID, { Datacenter: 'east' });
  expect((await get('/agent/self')).Config).toMatchObject({ Datacenter: 'east', NodeID: ID });
  expect(await get('/status/peers')).toEqual([await get('/status/leader')]);
});

test('all else is refused, with the reason', async () => {
  const { rig, ask } = await openCatalog();
  const refusals = [
    ['GET /kv/a/b', 501, /not supported by nomadish.*keys are variables/s],
    ['PUT /agent/service/register', 501, /service block/],
    ['DELETE /catalog/service/web', 501, /not supported by nomadish/],
    ['GET /agent/connect/ca/roots', 501, /connectAware/],
    ['GET /agent/connect/ca/leaf/traefik', 501, /connectAware/],
    ['GET /jobs', 501, /only the reads of Consul's catalog/],
    ['GET /catalog/services?peer=other', 501, /"peer"/],
    ['GET /catalog/service/', 400, /lacks the name/],
    ['GET /health/state/ill', 400, /any, passing, warning, critical/],
    ['GET /health/service/web?passing=maybe', 400, /"passing"/],
    ['GET /catalog/nodes?stale&consistent', 400, /stale with \?consistent/],
    ['GET /catalog/nodes?index=x', 400, /"index"/],
    ['GET /catalog/nodes?filter=Nod==a', 400, /no field "Nod"/],
  ] as const;
  for (const [signature, status, reason] of refusals) {
    const [method, path] = signature.split(' ');
    const response = await ask(path, { method });
    expect([response.status, await response.text()], signature).toEqual([status, expect.stringMatching(reason)]);
  }
  expect(rig.logged.splice(0).filter((line) => line.includes('connectAware'))).toHaveLength(1);
});

test("it answers to Consul's names with any token, and never to a web page", async () => {
  const { port } = await openCatalog();
  const statusWith = (headers) =>
    new Promise((resolve) =>
      httpGet({ host: '127.0.0.1', port, path: '/v1/catalog/nodes', headers }, (response) =>
        resolve(response.resume().statusCode),
      ),
    );
  for (const Host of ['localhost', 'consul.service.consul:8500', 'host.docker.internal:8500', '172.17.0.1:8500'])
    expect(await statusWith({ Host, Authorization: 'Bearer of-consul' }), Host).toBe(200);
  for (const headers of [
    { Host: 'consul.example.com' },
    { Host: 'a.consul.example' },
    { Origin: 'http://example.com' },
  ])
    expect(await statusWith(headers), JSON.stringify(headers)).toBe(403);
});
