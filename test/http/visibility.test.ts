import { expect, test } from 'vitest';
import { writtenJob } from '../support/jobs.ts';
import { guardedApi, inNamespace } from './guarded-api.ts';

const variables = (capability: string) =>
  `namespace "*" {\npolicy = "write"\nvariables {\npath "shown*" { capabilities = ["${capability}"] }\n}\n}\n`;
const ALL_BUT_HIDDEN = `${inNamespace('hidden', 'deny')}node { policy = "read" }\nnode_pool "default" { policy = "read" }\n`;

/** One of everything in each of two namespaces, and all of it named after its namespace. */
async function twoOfEverything(capability = 'list') {
  const api = await guardedApi();
  const { rig, owner, holder } = api;
  const client = await holder(variables(capability) + ALL_BUT_HIDDEN);
  for (const Name of ['shown', 'hidden']) {
    await owner.json(`PUT namespace/${Name}`, { Name });
    await owner.json(`PUT var/${Name}?namespace=${Name}`, { Items: { key: 'the-value' } });
    await owner.json(`PUT volume/host/create?namespace=${Name}`, { Volume: { Name, PluginID: 'mkdir' } });
    const group = { Services: [{ Name, Provider: 'nomad' }] };
    await owner.json(`PUT jobs?namespace=${Name}`, { Job: writtenJob(Name, { group }) });
  }
  await owner.json('PUT node/pools', { Name: 'hidden' });
  await rig.settle();
  return { ...api, client };
}

test('a list that is asked for again follows the caller, the query and each write', async () => {
  const { owner, client } = await twoOfEverything();
  const idsFor = async (who, query = 'namespace=*') => (await who.json(`GET jobs?${query}`)).map(({ ID }) => ID);
  expect([await idsFor(owner), await idsFor(owner)]).toEqual(Array(2).fill(['hidden', 'shown']));
  expect(await idsFor(client)).toEqual(['shown']);
  expect(await idsFor(client, 'namespace=*&prefix=x')).toEqual([]);
  expect(await idsFor(client)).toEqual(['shown']);
  await owner.json('DELETE job/shown?namespace=shown&purge=true');
  expect(await idsFor(client)).toEqual([]);
});

test('a list or a search shows only what the token may see', async () => {
  const { rig, owner, client } = await twoOfEverything();
  const paths = `jobs allocations evaluations deployments services vars namespaces node/pool/default/jobs
    node/${rig.state.nodes.find()[0].ID}/allocations`.split(/\s+/);
  for (const [signature, body] of [
    ...paths.map((path) => [`GET ${path}?namespace=*`]),
    ['GET volumes?type=host&namespace=*'],
    ['PUT search?namespace=*', { Context: 'all' }],
  ]) {
    expect((await owner.call(signature, body)).text, signature).toContain('hidden');
    const { text } = await client.call(signature, body);
    expect(text, signature).toContain('shown');
    expect(text, signature).not.toContain('hidden');
  }
  expect((await client.json('GET node/pools')).map(({ Name }) => Name)).toEqual(['default']);
  expect((await client.open('GET jobs?namespace=*&per_page=1&reverse=true')).headers.has('X-Nomad-NextToken')).toBe(
    false,
  );

  const fuzzily = async (who, Text) => {
    const { Matches } = await who.json('PUT search/fuzzy?namespace=*', { Context: 'all', Text });
    return Object.fromEntries(Object.entries(Matches).filter(([, found]) => found.length > 0));
  };
  expect(Object.keys(await fuzzily(owner, 'IDD'))).toEqual([
    'jobs',
    'services',
    'allocs',
    'node_pools',
    'namespaces',
    'vars',
  ]);
  expect(await fuzzily(client, 'IDD')).toEqual({});
  expect((await fuzzily(client, 'how')).services).toEqual([{ ID: 'shown', Scope: ['shown', 'shown', 'app'] }]);
});

test('so does the event stream, whose rights follow their policy', async () => {
  const { owner, client } = await twoOfEverything();
  const stream = (await client.open('GET event/stream?namespace=*&index=1')).body.pipeThrough(new TextDecoderStream());
  const reader = stream.getReader();
  const upTo = async (id: string) => {
    await owner.json('PUT jobs', { Job: writtenJob(id, { count: 0 }) });
    let text = '';
    while (!text.includes(id)) text += (await reader.read()).value ?? expect.unreachable();
    const lines = text.slice(0, text.lastIndexOf('\n')).split('\n');
    return new Set(
      lines.flatMap((line) => JSON.parse(line).Events ?? []).map(({ Topic, Namespace }) => Namespace || Topic),
    );
  };
  expect(await upTo('first-mark')).toEqual(new Set(['Node', 'shown', 'default']));
  await owner.json(`PUT acl/policy/${client.policy}`, { Name: client.policy, Rules: inNamespace('default', 'read') });
  await owner.json('DELETE job/shown?namespace=shown');
  expect(await upTo('second-mark')).toEqual(new Set(['default']));
  await reader.cancel();
  expect((await client.call('GET event/stream?topic=Node')).status).toBe(403);
});

test('a record is judged in its own namespace, whichever the request names', async () => {
  const { rig, owner, client } = await twoOfEverything();
  const [{ ID, EvalID, DeploymentID }] = rig.state.allocations.find({ namespace: 'hidden' });
  for (const path of [`allocation/${ID}`, `evaluation/${EvalID}`, `deployment/${DeploymentID}`])
    expect((await client.call(`GET ${path}?namespace=shown`)).status).toBe(403);

  const volume = rig.state.hostVolumes.find().find(({ Name }) => Name === 'hidden');
  const Volume = { ID: volume.ID, Name: 'hidden', Namespace: 'shown', PluginID: 'mkdir' };
  expect((await client.call('PUT volume/host/create', { Volume })).status).toBe(403);

  await owner.json('PUT jobs?namespace=hidden', { Job: writtenJob('a/b') });
  expect((await client.call('GET job/b?namespace=hidden/a')).status).toBe(400);
});

test.each([
  ['write', undefined],
  ['write", "read', { key: 'the-value' }],
])('a conflict shows the items only to a reader: "%s"', async (capability, items) => {
  const { client } = await twoOfEverything(capability);
  const { status, text } = await client.call('PUT var/shown?namespace=shown&cas=0', { Items: { a: 'b' } });
  expect([status, JSON.parse(text).Items]).toEqual([409, items]);
});

test('without a token, the lists that answer are empty, and the others say that it is missing', async () => {
  const { owner, bearer } = await twoOfEverything();
  await owner.json('PUT acl/role', { Name: 'hidden', Policies: [{ Name: 'policy-0' }] });
  for (const path of ['vars', 'node/pools', 'namespaces', 'volumes', 'services', 'acl/policies', 'acl/roles'])
    expect(await bearer('').json(`GET ${path}?namespace=*&type=host`), path).toEqual([]);
  for (const path of ['search', 'search/fuzzy']) {
    const { Matches } = await bearer('').json(`PUT ${path}?namespace=*`, { Context: 'all', Text: 'de' });
    expect(Object.values(Matches).flat().filter(Boolean), path).toEqual([]);
  }
  expect((await bearer('').call('GET jobs')).text).toContain('No token was given. This needs "list-jobs"');
});

test('a job has events and blocking queries of its own, though another namespace has its id', async () => {
  const { rig, owner, nextArrival } = await twoOfEverything();
  const run = async (namespace: string, count: number) => {
    await owner.json(`PUT jobs?namespace=${namespace}`, { Job: writtenJob('twin', { count }) });
    await rig.settle();
  };
  await run('shown', 1);
  const index = rig.server.index;
  const arrival = nextArrival();
  const blocked = owner.json(`GET job/twin?namespace=shown&index=${index}`);
  await arrival;
  await run('hidden', 3);
  await run('shown', 2);
  expect(await blocked).toMatchObject({ Namespace: 'shown', Version: 1 });

  const { body } = await owner.open(`GET event/stream?namespace=shown&topic=*:twin&index=${index + 1}`);
  let text = '';
  for await (const piece of body.pipeThrough(new TextDecoderStream())) {
    text += piece;
    if (text.includes('"Topic":"Allocation"')) break;
  }
  expect(text).toContain('"Topic":"Job"');
  expect(text).not.toContain('hidden');
});
