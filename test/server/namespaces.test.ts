import { expect, test } from 'vitest';
import { plainNamespace } from '../../src/model/access/namespace.ts';
import { revertJob } from '../../src/server/jobs/history.ts';
import { registerJob, stopJob } from '../../src/server/jobs/jobs.ts';
import { namespaceNames, namespacesOf } from '../../src/server/namespace-lookups.ts';
import { deleteNamespace, putNamespace } from '../../src/server/namespaces.ts';
import { deleteVariable, putVariable } from '../../src/server/variables/variables.ts';
import { writtenJob } from '../support/jobs.ts';
import { serverRig } from '../support/server-rig.ts';

const IN_PROD = { job: { Namespace: 'prod' } };
const inProd = (JobID: string) => ({ Namespace: 'prod', JobID });
const saying = (text: string) => ({ fullText: expect.stringContaining(text) });

async function withProd(more = {}) {
  const rig = await serverRig();
  await putNamespace(rig.server, { ...plainNamespace('prod'), ...more });
  return rig;
}

test('default is always there, and can be changed but not deleted', async () => {
  const { server, state } = await withProd();
  expect(namespaceNames(state)).toEqual(['default', 'prod']);
  await putNamespace(server, plainNamespace('default', 'Ours'));
  expect(namespacesOf(state).map(({ Description }) => Description)).toEqual(['Ours', '']);
  await expect(deleteNamespace(server, 'default')).rejects.toThrow('built in');
});

test.each([
  [{ Name: 'a/b' }, '1 to 128 letters'],
  [{ Name: '*' }, '1 to 128 letters'],
  [{ Description: 'x'.repeat(257) }, 'over 256'],
  [{ Quota: 'small' }, 'A quota requires Nomad Enterprise'],
  [{ NodePoolConfiguration: {} }, '"node_pool_config" block requires Nomad Enterprise'],
  [{ VaultConfiguration: {} }, '"vault" block requires'],
  [{ ConsulConfiguration: {} }, '"consul" block requires'],
])('a namespace is refused with its cause: %#', async (spec, cause) => {
  await expect(withProd(spec)).rejects.toMatchObject(saying(cause));
});

const network = (Mode: string) => ({ Networks: [{ Mode }] });

test.each([
  [{ EnabledTaskDrivers: ['raw_exec'] }, {}, undefined],
  [{ EnabledTaskDrivers: ['docker', 'exec'] }, {}, 'namespace "prod", which enables only docker, exec'],
  [{ EnabledTaskDrivers: ['raw_exec'], DisabledTaskDrivers: ['raw_exec'] }, {}, 'driver "raw_exec"'],
  [{ EnabledNetworkModes: ['bridge'] }, {}, undefined],
  [{ EnabledNetworkModes: ['bridge'] }, network(''), 'network mode "host"'],
  [{ DisabledNetworkModes: ['bridge'] }, network('host'), undefined],
  [{ DisabledNetworkModes: ['bridge'] }, network('bridge'), 'which disables it'],
])('capabilities %j judge a group with %j', async (Capabilities, group, cause) => {
  const rig = await withProd({ Capabilities });
  const running = rig.run('web', { ...IN_PROD, group });
  if (cause) await expect(running).rejects.toMatchObject(saying(cause));
  else await expect(running).resolves.toHaveProperty('EvalID');
});

test('what runs outlives a new limit and can be stopped, but no revert brings it back', async () => {
  const rig = await withProd();
  await rig.run('web', IN_PROD);
  await rig.settled(
    putNamespace(rig.server, { ...plainNamespace('prod'), Capabilities: { DisabledTaskDrivers: ['raw_exec'] } }),
  );
  expect(rig.state.jobs.get('prod/web').Status).toBe('running');
  await rig.settled(stopJob(rig.server, inProd('web')));
  await expect(revertJob(rig.server, inProd('web'), { version: 0 })).rejects.toMatchObject(saying('disables it'));
});

test('a job that was reviewed before its namespace went is still refused', async () => {
  const { server } = await withProd();
  const deleted = deleteNamespace(server, 'prod');
  await expect(registerJob(server, { job: writtenJob('web', IN_PROD) })).rejects.toMatchObject(
    saying('nonexistent namespace "prod"'),
  );
  await deleted;
});

test('a namespace says what holds it, and then goes with its history and no other', async () => {
  const rig = await withProd();
  const { server, state } = rig;
  const variable = { Namespace: 'prod', Path: 'a/b', Items: { key: 'value' } };
  await rig.run('web');
  for (const id of ['web', 'purged']) await rig.run(id, IN_PROD);
  await putVariable(server, variable);
  await expect(deleteNamespace(server, 'prod')).rejects.toMatchObject({
    code: 'conflict',
    why: 'It has 2 jobs: purged, web\nIt has 1 variable: a/b',
    next: 'Begin with: nomadish job stop -namespace prod purged',
  });

  await deleteVariable(server, variable);
  await rig.settled(stopJob(server, inProd('purged'), { purge: true }));
  const stopping = stopJob(server, inProd('web'));
  await expect(deleteNamespace(server, 'prod')).rejects.toMatchObject(saying('1 stopping allocation'));
  await rig.settled(stopping);
  await rig.settled(deleteNamespace(server, 'prod'));
  for (const table of [state.jobs, state.versions, state.summaries, state.allocations, state.evaluations])
    expect([...new Set(table.find().map(({ Namespace }) => Namespace))], table.name).toEqual(['default']);
  expect(rig.job('web').Status).toBe('running');
  await expect(putVariable(server, variable)).rejects.toMatchObject(saying('nomadish namespace apply prod'));
});
