import { describe, expect, test } from 'vitest';
import { dispatchJob } from '../../../src/server/jobs/dispatch.ts';
import { stopJob } from '../../../src/server/jobs/jobs.ts';
import { forceLaunch } from '../../../src/server/jobs/periodic.ts';
import { keyOf, serverRig } from '../../support/server-rig.ts';

const periodic = (cron, more = {}) => ({
  type: 'batch',
  job: { Periodic: { Specs: [cron], SpecType: 'cron', ...more } },
});
const children = (rig, id) => rig.state.jobs.find({ parent: `default/${id}` });
const launchTimes = (rig, id) =>
  children(rig, id).map(({ ID }) => new Date(ID.split('-').at(-1) * 1000).toISOString().slice(5, 19));
const counts = (rig, id) => rig.state.summaries.get(`default/${id}`).Children;
const finish = (rig, { ID }) => rig.settled(rig.nodes.get('a').report(rig.allocations(ID)[0], 'complete'));

describe('a periodic job', () => {
  test('runs nothing itself, and launches a child at each of its times, across a restart', async () => {
    const rig = await serverRig();
    expect((await rig.run('tick', periodic('*/10 * * * *'))).EvalID).toBe('');
    await rig.wait('15m');
    await rig.restart();
    await rig.wait('10m');
    expect(launchTimes(rig, 'tick')).toEqual(['01-01T00:10:00', '01-01T00:20:00']);
    expect([rig.job('tick').Status, rig.allocations('tick')]).toEqual(['running', []]);
    await finish(rig, children(rig, 'tick')[0]);
    expect(counts(rig, 'tick')).toEqual({ Pending: 0, Running: 1, Dead: 1 });
  });

  test('goes by its time zone, through a change of the clocks', async () => {
    const rig = await serverRig();
    await rig.run('tick', periodic('0 9 28,29 3 *', { TimeZone: 'Europe/Berlin' }));
    await rig.wait('2400h');
    expect(launchTimes(rig, 'tick')).toEqual(['03-28T08:00:00', '03-29T07:00:00']);
  });

  test('makes up for only one of the launches that a stopped agent missed', async () => {
    const rig = await serverRig();
    await rig.run('tick', periodic('@hourly'));
    rig.server.stopLoops();
    await rig.wait('5h30m');
    await rig.restart();
    await rig.wait('1h');
    expect(launchTimes(rig, 'tick')).toEqual(['01-01T01:00:00', '01-01T06:00:00']);
  });

  test('with prohibit_overlap skips a launch while a child runs, unless it is forced', async () => {
    const rig = await serverRig();
    await rig.run('tick', periodic('@hourly', { ProhibitOverlap: true }));
    await rig.wait('2h');
    await finish(rig, children(rig, 'tick')[0]);
    await rig.wait('1h');
    await rig.settled(forceLaunch(rig.server, keyOf('tick')));
    expect(launchTimes(rig, 'tick')).toEqual(['01-01T01:00:00', '01-01T03:00:00', '01-01T03:00:01']);
  });

  test('follows a new schedule, and launches nothing once it is stopped, disabled or purged', async () => {
    const rig = await serverRig();
    for (const id of ['stopped', 'disabled', 'purged', 'moved']) await rig.run(id, periodic('@hourly'));
    await rig.settled(stopJob(rig.server, keyOf('stopped')));
    await rig.settled(stopJob(rig.server, keyOf('purged'), { purge: true }));
    await rig.run('disabled', periodic('@hourly', { Enabled: false }));
    await rig.run('moved', periodic('30 1 * * *'));
    await rig.wait('3h');
    expect(['stopped', 'disabled', 'purged', 'moved'].flatMap((id) => launchTimes(rig, id))).toEqual([
      '01-01T01:30:00',
    ]);
    await expect(forceLaunch(rig.server, keyOf('stopped'))).rejects.toThrow('it is stopped');
  });

  test('cannot become an ordinary one', async () => {
    const rig = await serverRig();
    await rig.run('tick', periodic('@hourly'));
    await expect(rig.run('tick', { type: 'batch' })).rejects.toThrow('from "batch/periodic" to "batch"');
  });
});

describe('a parameterized job', () => {
  const parameterized = (wants = {}, job = {}) => ({
    type: 'batch',
    job: {
      Meta: { size: 'small' },
      ParameterizedJob: { MetaRequired: ['who'], MetaOptional: ['size'], ...wants },
      ...job,
    },
  });
  const dispatch = (rig, more = {}) =>
    rig.settled(dispatchJob(rig.server, keyOf('greet'), { meta: { who: 'me' }, payload: Buffer.alloc(0), ...more }));

  test('gives each dispatch a child with its meta and payload', async () => {
    const rig = await serverRig();
    await rig.run('greet', parameterized());
    const { DispatchedJobID: id } = await dispatch(rig, { payload: Buffer.from('hi'), idPrefix: 'x', priority: 70 });
    expect(id).toMatch(/^greet\/dispatch-x-1767225600-[\da-f]{8}$/);
    expect(rig.job(id)).toMatchObject({
      Status: 'running',
      Priority: 70,
      Payload: 'aGk=',
      Meta: { who: 'me', size: 'small' },
    });
    expect([rig.allocations('greet'), counts(rig, 'greet').Running]).toEqual([[], 1]);
  });

  test('is dispatched once for a token, however the requests race', async () => {
    const rig = await serverRig();
    await rig.run('greet', parameterized());
    const results = await Promise.all(
      ['k', 'k', 'other'].map((idempotencyToken) => dispatch(rig, { idempotencyToken })),
    );
    expect(results[1]).toMatchObject({ DispatchedJobID: results[0].DispatchedJobID, EvalID: '' });
    expect(children(rig, 'greet')).toHaveLength(2);
  });

  test('that is periodic too starts its schedule only in a dispatched child', async () => {
    const rig = await serverRig();
    await rig.run('greet', parameterized({}, periodic('@hourly').job));
    await rig.wait('90m');
    const { DispatchedJobID: id } = await dispatch(rig);
    await rig.wait('1h');
    expect([children(rig, 'greet').length, launchTimes(rig, id)]).toEqual([1, ['01-01T02:00:00']]);
    expect(rig.allocations(children(rig, id)[0].ID)).toHaveLength(1);
  });

  test.each([
    [{}, { meta: { x: '1' } }, 'unpermitted metadata keys: [x]\nDispatch did not provide required meta keys: [who]'],
    [{}, { payload: Buffer.alloc(17_000) }, 'Payload exceeds maximum size; 17000 > 16384'],
    [{ Payload: 'required' }, {}, 'Payload is not provided'],
    [{ Payload: 'forbidden' }, { payload: Buffer.from('x') }, 'forbidden'],
    [{}, { idPrefix: 'a b' }, 'no space'],
  ])('with %j refuses a dispatch that does not fit (%#)', async (wants, given, cause) => {
    const rig = await serverRig();
    await rig.run('greet', parameterized(wants));
    await expect(dispatch(rig, given)).rejects.toThrow(cause);
    expect(children(rig, 'greet')).toEqual([]);
  });
});
