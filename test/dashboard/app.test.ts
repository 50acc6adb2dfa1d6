import { stripVTControlCharacters } from 'node:util';
import { render } from 'ink-testing-library';
import { createElement } from 'react';
import { expect, onTestFinished, test } from 'vitest';
import { MINUTE } from '../../src/base/time.ts';
import { Dashboard } from '../../src/dashboard/app.tsx';
import { shortened } from '../../src/dashboard/columns.ts';
import { ClusterModel } from '../../src/dashboard/model.ts';
import { widthOf } from '../../src/render/layout.ts';
import { suggestWith } from '../../src/render/shell.ts';
import { FakeClock } from '../support/fake-clock.ts';
import { buildNode } from '../support/nodes.ts';

const clock = new FakeClock();
const JOB = { ID: 'web', Namespace: 'default', Stop: false };

const allocation = (index, more = {}) => ({
  ID: `id-${index}`,
  Name: `web.app[${index}]`,
  Namespace: 'default',
  JobID: 'web',
  NodeName: 'node1',
  DesiredStatus: 'run',
  ClientStatus: 'running',
  CreateTime: clock.now() - 2.5 * MINUTE,
  ...more,
});

const modelOf = (allocations, job = JOB) =>
  new ClusterModel({ Allocation: allocations, Job: [job], Node: [buildNode('node1')] });
const told = (model, Payload) => model.apply({ kind: 'events', events: [{ Payload }] }, clock.now());

function show(model) {
  const subject = {
    name: 'the test',
    suggest: suggestWith([]),
    suggestFor: ({ Namespace }) => suggestWith(Namespace === 'default' ? [] : ['-namespace', Namespace]),
  };
  const { stdin, stdout, lastFrame, unmount } = render(createElement(Dashboard, { model, subject, clock }));
  onTestFinished(unmount);
  const frame = () => stripVTControlCharacters(lastFrame());
  const shows = (pattern) => expect.poll(frame).toMatch(pattern);
  const resize = (columns, rows) => {
    Object.defineProperties(stdout, {
      columns: { value: columns, configurable: true },
      rows: { value: rows, configurable: true },
    });
    stdout.emit('resize');
  };
  return { frame, shows, resize, type: (keys) => stdin.write(keys) };
}

const restarting = { t: { State: 'pending', Restarts: 1, Events: [] } };

test.each([
  ['a failure', { ClientStatus: 'failed' }, JOB, 'failing'],
  ['a failure that was replaced', { ClientStatus: 'failed', NextAllocation: 'next' }, JOB, 'ended'],
  ['a failure of a stopped job', { ClientStatus: 'failed' }, { ...JOB, Stop: true }, 'ended'],
  ['a lost one', { ClientStatus: 'lost', DesiredStatus: 'stop' }, JOB, 'failing'],
  ['an unhealthy one', { DeploymentStatus: { Healthy: false } }, JOB, 'failing'],
  ['one that has fallen ill', { DeploymentStatus: { Healthy: true }, Health: { Status: 'unhealthy' } }, JOB, 'failing'],
  ['one that has recovered', { DeploymentStatus: { Healthy: false }, Health: { Status: 'healthy' } }, JOB, 'running'],
  ['one between restarts', { ClientStatus: 'pending', TaskStates: restarting }, JOB, 'failing'],
  ['a new one', { ClientStatus: 'pending' }, JOB, 'pending'],
  ['a finished one', { ClientStatus: 'complete' }, JOB, 'ended'],
])('the standing of %s', (_, fields, job, standing) => {
  expect(modelOf([allocation(0, fields)], job).snapshot().rows[0].standing).toBe(standing);
});

test('failures come first, then names in the order that people count', () => {
  const model = modelOf([allocation(10), allocation(2), allocation(11, { ClientStatus: 'failed' })]);
  expect(model.snapshot().rows.map((row) => row.allocation.ID)).toEqual(['id-11', 'id-2', 'id-10']);
});

test('the selection stays with its allocation as rows move, and ended ones show on request', async () => {
  const model = modelOf([allocation(0), allocation(1), allocation(2), allocation(3, { ClientStatus: 'complete' })]);
  const view = show(model);
  view.resize(80, 24);
  await view.shows(/› web\.app\[0] +id-0 +node1 +running +- +0 +2m/);
  view.type('jjk');
  await view.shows(/› web\.app\[1][\s\S]*2\/3 live/);
  told(model, { Allocation: allocation(2, { ClientStatus: 'failed' }) });
  await view.shows(/› web\.app\[1][\s\S]*3\/3 live/);
  view.type('a');
  await view.shows(/web\.app\[3] .* complete[\s\S]*3\/4 in all/);
});

test('wide names and hostile events stay within 80x24', async () => {
  const Events = [{ Type: 'Driver', Time: 1, DisplayMessage: `\x1b]0;title\x07\n${'long '.repeat(50)}` }];
  const many = Array.from({ length: 40 }, (_, index) =>
    allocation(index, { Name: `${'数据库'.repeat(9)}.app[${index}]`, TaskStates: { t: { Restarts: 0, Events } } }),
  );
  const view = show(modelOf(many));
  view.resize(80, 24);
  view.type('G');
  await view.shows(/› 数据库.*….*\[39] +id-39 .* 2m[\s\S]*t: Driver +]0;title long/);
  const lines = view.frame().split('\n');
  expect([lines.length, Math.max(...lines.map(widthOf))]).toEqual([24, 80]);
});

test('a name is shortened in its middle, to any width', () => {
  expect(shortened('a-rather-long-job.app[12]', 16)).toBe('a-rather-l…p[12]');
  for (let width = 1; width < 20; width++)
    expect(widthOf(shortened('数据库数据库.app[12]', width))).toBeLessThanOrEqual(width);
});

test("without the nodes it counts the rest, and its hint is for the allocation's own namespace", async () => {
  const model = new ClusterModel({ Allocation: [allocation(0, { Namespace: 'team' })], Job: [JOB], Node: undefined });
  await show(model).shows(/^1 job · 1 running.*alloc status -namespace team id-0/ms);
});
