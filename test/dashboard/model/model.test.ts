import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ClusterModel, EVALUATIONS_KEPT } from '../../../src/dashboard/model/model.ts';
import { NEWS_KEPT } from '../../../src/dashboard/model/news.ts';
import { Ordered } from '../../../src/dashboard/model/ordered.ts';
import { capacityOf } from '../../../src/model/nodes/node.ts';
import { buildNode } from '../../support/nodes.ts';

const JOB = { ID: 'web', Namespace: 'default', Stop: false, Status: 'running', Version: 0 };
const OF_WEB = { Namespace: 'default', JobID: 'web' };
const FAILED = { ...OF_WEB, ID: 'a', Name: 'web.app[0]', DesiredStatus: 'run', ClientStatus: 'failed' };
const BLOCKED = { ...OF_WEB, ID: 'e', CreateIndex: 0, Status: 'blocked', FailedTGAllocs: { app: {} } };

const modelOf = (lists = {}) => new ClusterModel({ Allocation: [], Job: [JOB], Node: [], ...lists });
const event = (Topic, record, more = {}) => ({ Topic, Index: 1, Payload: { [Topic]: record }, ...more });
const tell = (model, ...events) => model.apply({ kind: 'events', events }, 0);
const ids = (rows) => rows.map(({ ID }) => ID);

test('rows stay in order through any changes, whenever they are looked at', () => {
  const step = fc.record({ key: fc.nat(12), rank: fc.option(fc.nat(5)), looks: fc.boolean() });
  const property = fc.property(fc.array(step, { size: 'medium' }), (steps) => {
    const ordered = new Ordered(
      ({ key }) => `${10 + key}`,
      (a, b) => a.rank - b.rank,
    );
    const plain = new Map();
    for (const row of steps) {
      if (row.rank === null) {
        ordered.delete(`${10 + row.key}`);
        plain.delete(row.key);
      } else {
        ordered.put(row);
        plain.set(row.key, row);
      }
      if (row.looks) expect(ordered.rows).toEqual([...plain.values()].sort((a, b) => a.rank - b.rank || a.key - b.key));
    }
  });
  fc.assert(property, { seed: 1 });
});

test('one change among 5,000 rows takes a handful of comparisons', () => {
  let comparisons = 0;
  const ordered = new Ordered(
    ({ ID }) => `${ID}`,
    (a, b) => ++comparisons && a.rank - b.rank,
  );
  ordered.replace(Array.from({ length: 5000 }, (_, ID) => ({ ID, rank: ID })));
  expect(ordered.rows).toBe(ordered.rows);
  comparisons = 0;
  ordered.put({ ID: 7, rank: 2500.5 });
  expect(ordered.rows[2500].ID).toBe(7);
  expect(comparisons).toBeLessThanOrEqual(13);
});

test('nothing of a specification is kept from an event', () => {
  const model = modelOf();
  const job = { ...JOB, TaskGroups: [{ Name: 'heavy' }], Meta: { heavy: '' } };
  const node = { ...buildNode('node1'), Attributes: { heavy: '' } };
  tell(model, event('Job', job), event('Node', node), event('Allocation', { ...FAILED, Job: job, Metrics: 'heavy' }));
  expect(JSON.stringify(model.snapshot())).not.toContain('heavy');
  expect(model.snapshot().nodes[0].capacity).toEqual(capacityOf(node));
});

test('a failure matters only while its job is wanted', () => {
  const model = modelOf({ Allocation: [FAILED] });
  const changes = [{ Job: { ...JOB, Stop: true } }, { Job: JOB }, { Job: JOB, Deleted: true }];
  const standings = changes.map((Payload) => {
    tell(model, { Payload });
    return model.allocation('a').standing;
  });
  expect(standings).toEqual(['ended', 'failing', 'ended']);
});

test('a job is unplaced until the last evaluation that waits for it is closed', () => {
  const model = modelOf({ Evaluation: [BLOCKED] });
  const after = (...changes) => {
    tell(model, ...changes.map((change) => event('Evaluation', { ...BLOCKED, ...change })));
    return ids(model.snapshot().unplaced);
  };
  expect(after({ Status: 'pending' })).toEqual(['e']);
  expect(after({ ID: 'next' }, { Status: 'canceled' })).toEqual(['next']);
  expect(after({ ID: 'next', Status: 'complete' })).toEqual([]);
});

test('evaluations and news are bounded, and a blocked evaluation outlasts the rest', () => {
  const model = modelOf({ Evaluation: [BLOCKED] });
  for (let at = 1; at <= 5000; at++)
    tell(
      model,
      event('Evaluation', { ...OF_WEB, ID: `${at}`, CreateIndex: at, Status: 'complete' }, { Key: `${at}`, Index: at }),
    );
  const { evaluations, news } = model.snapshot();
  expect(evaluations.length).toBeLessThanOrEqual(2 * EVALUATIONS_KEPT + 1);
  expect([evaluations[0].ID, evaluations.at(-1).ID]).toEqual(['5000', 'e']);
  expect([news.length, news[0].Index]).toEqual([NEWS_KEPT, 5000]);
});

test('history changes nothing, and is news only once', () => {
  const model = modelOf();
  const history = (...indexes) =>
    model.apply(
      { kind: 'history', events: indexes.map((Index) => event('Allocation', FAILED, { Key: `${Index}`, Index })) },
      0,
    );
  history(1, 2);
  history(1, 2, 3);
  expect(model.snapshot()).toMatchObject({ rows: [], news: [{ Index: 3 }, { Index: 2 }, { Index: 1 }] });
});

test('an event that tells nothing new is no news', () => {
  const model = modelOf();
  tell(
    model,
    ...['pending', 'pending', 'running', 'pending'].map((Status) => event('Job', { ...JOB, Status }, { Key: 'web' })),
  );
  expect(model.snapshot().news.map(({ status }) => status)).toEqual(['pending', 'running', 'pending']);
});

test('nothing of one namespace stays when another is listed', async () => {
  const model = modelOf({ Evaluation: [BLOCKED] });
  await model.loadServices(Promise.resolve([{ ID: 's', ServiceName: 'web' }]));
  tell(model, event('Job', JOB));
  model.apply({ kind: 'listed', lists: { namespace: 'shop', Allocation: [], Job: [], Node: [] } }, 0);
  expect(model.snapshot()).toMatchObject({ jobs: [], unplaced: [], evaluations: [], services: [], news: [] });
});

test('what happens to services while they are listed is not lost', async () => {
  const model = modelOf();
  const service = (ID) => ({ ID, ServiceName: 'web', Address: '127.0.0.1', Port: 80 });
  const loading = model.loadServices(Promise.resolve([service('gone'), service('kept')]));
  tell(model, event('Service', service('gone'), { Type: 'ServiceDeregistration' }), event('Service', service('new')));
  await loading;
  expect(ids(model.snapshot().services)).toEqual(['kept', 'new']);
});
