// What keeps a large cluster fast, as counts. bench/scale has the times.

import { setImmediate as nextTurn } from 'node:timers/promises';
import Database from 'better-sqlite3';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { ofChildren } from '../../src/client/jobs/job-report.ts';
import { DEFAULT_RETENTION, NO_RETENTION } from '../../src/model/cluster/collection.ts';
import { collectGarbage } from '../../src/server/collection.ts';
import { stopJob } from '../../src/server/jobs/jobs.ts';
import { Table } from '../../src/state/table.ts';
import { addHistory } from '../support/long-history.ts';
import { keyOf } from '../support/server-rig.ts';
import { guardedApi } from './guarded-api.ts';

const RETENTION = Object.fromEntries(Object.keys(NO_RETENTION).map((kind) => [kind, DEFAULT_RETENTION]));
const GROWING = /^SELECT .* FROM (allocations|evaluations|deployments|jobs|job_\w+) /;

describe('with a long history', () => {
  async function aged() {
    const api = await guardedApi();
    const { rig } = api;
    await rig.run('report', { type: 'batch' });
    await rig.settled(rig.nodes.values().next().value.report(rig.allocations('report')[0], 'complete'));
    await rig.settled(addHistory(rig.store, 'report', 200));
    return api;
  }

  /** Gives the jobs of the history that any record has been read of since. */
  function watchReads() {
    const get = vi.spyOn(Table.prototype, 'get');
    onTestFinished(() => get.mockRestore());
    const jobs = () => get.mock.results.map(({ value }) => value?.JobID ?? value?.ID ?? '');
    return () => [...new Set(jobs().filter((id) => id.startsWith('past-')))];
  }

  test('a start, a new job and a sweep read none of it', async () => {
    const { rig } = await aged();
    const read = watchReads();
    await rig.restart();
    await rig.run('web');
    await collectGarbage(rig.server, RETENTION);
    expect(read()).toEqual([]);
  });

  test("what is asked of one job reads no other's", async () => {
    const { rig, owner } = await aged();
    const [{ ID }] = rig.allocations('past-7');
    const read = watchReads();
    const Prefix = ID.slice(0, 8);
    expect((await owner.json('PUT search', { Prefix, Context: 'all' })).Matches.allocs).toEqual([ID]);
    expect((await owner.json('PUT search', { Prefix: 'past-7', Context: 'jobs' })).Matches.jobs).toEqual(['past-7']);
    for (const [path, count] of Object.entries({
      [`allocations?prefix=${Prefix}`]: 1,
      'jobs?prefix=past-7': 1,
      'job/past-7/allocations': 10,
      'evaluations?job=past-7': 1,
      'allocations?job_prefix=past-7': 10,
      [`allocations?${new URLSearchParams(ofChildren('parent'))}`]: 0,
    }))
      expect(await owner.json(`GET ${path}`), path).toHaveLength(count);
    expect(read()).toEqual(['past-7']);
  });

  test('an index serves every condition on a table that grows with it', async () => {
    const prepare = vi.spyOn(Database.prototype, 'prepare');
    onTestFinished(() => prepare.mockRestore());
    const { rig, owner } = await aged();
    await rig.restart();
    await rig.run('web');
    await collectGarbage(rig.server, RETENTION);
    await owner.json('PUT search', { Prefix: 'ab', Context: 'all' });
    for (const path of ['allocations?prefix=ab', 'allocations?job_prefix=a', 'evaluations?job=web', 'jobs?prefix=a'])
      await owner.json(`GET ${path}`);
    await rig.settled(stopJob(rig.server, keyOf('web'), { purge: true }));

    const queries = new Set(prepare.mock.calls.map(([sql]) => sql).filter((sql) => GROWING.test(sql)));
    expect(queries.size).toBeGreaterThan(20);
    for (const sql of queries) {
      const [{ detail }] = rig.database.prepare(`EXPLAIN QUERY PLAN ${sql}`).all(...(sql.match(/\?/g) ?? []));
      expect(detail, sql).toMatch(/^SEARCH/);
      // These two only sift what another condition has found.
      for (const [, column] of sql.matchAll(/\b(?!namespace|due_ms)(\w+) [<>=]+ \?/g))
        expect(detail, sql).toMatch(new RegExp(`[( ]${column}[<>=]`));
    }
  });

  test('a collection gives its pages back', async () => {
    const { rig } = await aged();
    const pages = (which: string) => rig.database.pragma(`${which}_count`, { simple: true });
    const before = pages('page');
    await collectGarbage(rig.server, NO_RETENTION);
    expect(pages('freelist')).toBe(0);
    expect(pages('page')).toBeLessThan(before / 2);
  });
});

describe('blocking queries', () => {
  async function blocked(paths: string[]) {
    const { rig, owner, nextArrival } = await guardedApi();
    await rig.run('web');
    const answers = [];
    for (const path of paths) {
      answers.push(owner.json(`GET ${path}${path.includes('?') ? '&' : '?'}index=${rig.server.index}`));
      await nextArrival();
    }
    await nextTurn();
    return { rig, answers };
  }

  test("of one job sleep through another's writes, and wake for its own", async () => {
    const { rig, answers } = await blocked(['job/web/allocations', 'job/web/evaluations', 'job/web']);
    await rig.run('other');
    await rig.settled(stopJob(rig.server, keyOf('web'), {}));
    const [allocations, evaluations, job] = await Promise.all(answers);
    expect(allocations.map(({ DesiredStatus }) => DesiredStatus)).toEqual(['stop']);
    expect(evaluations.map(({ TriggeredBy }) => TriggeredBy)).toContain('job-deregister');
    expect(job.Stop).toBe(true);
  });

  test('that end together are answered in turns of their own', async () => {
    const { rig, answers } = await blocked([
      'jobs',
      'jobs?prefix=w',
      'jobs?prefix=we',
      'jobs?meta=true',
      'jobs?reverse=true',
    ]);
    const turnsOfReads = new Set<number>();
    let turn = 0;
    const find = rig.state.jobs.find.bind(rig.state.jobs);
    rig.state.jobs.find = (where, order) => {
      if ('namespace' in where) turnsOfReads.add(turn);
      return find(where, order);
    };
    const all = Promise.all([...answers, stopJob(rig.server, keyOf('web'), {})]);
    while (!(await Promise.race([all, nextTurn(false)]))) turn++;
    expect(turnsOfReads.size).toBe(5);
  });
});

test('the events that are kept are bounded by the size of their jobs too', async () => {
  const { rig } = await guardedApi();
  await rig.run('web');
  const { events } = rig.server;
  const write = (padding: string) =>
    rig.store.write('JobRegistered', ({ jobs }) => jobs.put({ ...rig.job('web'), Meta: { padding } }));
  for (let turn = 0; turn < 10; turn++) await write('small');
  expect(events.completeAfter).toBe(0);
  const lastSmall = rig.server.index;
  for (let turn = 0; turn < 10; turn++) await write('x'.repeat(2 ** 20));
  expect(events.completeAfter).toBeGreaterThan(lastSmall);
});
