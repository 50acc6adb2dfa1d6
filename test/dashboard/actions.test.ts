// The cases that a real agent is slow to arrange. test/end-to-end/dashboard-actions.test.ts has the usual ones.

import { expect, test } from 'vitest';
import { UserError } from '../../src/base/errors.ts';
import { Api } from '../../src/client/api/api.ts';
import { allocationActions, taskActions } from '../../src/dashboard/actions/allocation.ts';
import { deploymentActions } from '../../src/dashboard/actions/deployment.ts';
import { jobActions } from '../../src/dashboard/actions/job.ts';
import { nodeActions } from '../../src/dashboard/actions/node.ts';
import { buildJob } from '../support/jobs.ts';

/** A session whose person gives `answers` in turn, and whose cluster answers by path. A function there is called. */
function sessionWith(replies = {}, answers = []) {
  const [asked, said, written] = [[], [], []];
  const api = new Api({ name: 'staging', isLocal: false, options: {} });
  api.call = async (path, { method = 'GET', body, query }) => {
    if (method !== 'GET') written.push({ path, body, query });
    const reply = replies[path] ?? null;
    return { value: typeof reply === 'function' ? reply() : reply, index: 1, nextToken: undefined };
  };
  const answer = async (question) => {
    asked.push(question);
    return answers.shift();
  };
  return {
    ...{ api, asked, said, written, confirm: answer, ask: answer },
    subject: { name: 'staging' },
    clock: { now: () => 0 },
    model: { snapshot: () => ({ deployments: [] }) },
    say: (text) => said.push(text),
    choose: async (choice) => choice.options[await answer(choice)]?.value,
  };
}

const press = (bindings, label) => bindings.find((each) => each.label === label).run();
const labelsOf = (bindings) => bindings.map(({ label }) => label);

const JOB = { ...buildJob('web', { count: 2 }), Namespace: 'shop', Status: 'running', Version: 1, JobModifyIndex: 7 };
const NODE = { ID: 'n1', Name: 'node1', Drain: false, SchedulingEligibility: 'eligible' };
const ALLOCATION = {
  ...{ ID: 'a0', Name: 'web.app[0]', Namespace: 'shop', DesiredStatus: 'run', ClientStatus: 'running' },
  TaskStates: { main: { State: 'running', Restarts: 0 }, init: { State: 'dead' } },
};
const DEPLOYMENT = {
  ...{ ID: 'd1', JobID: 'web', Namespace: 'shop', JobVersion: 1, Status: 'running' },
  TaskGroups: { app: { DesiredCanaries: 1, HealthyAllocs: 1, DesiredTotal: 2, Promoted: false } },
};
const REPLIES = {
  '/v1/job/web': JOB,
  '/v1/job/web/allocations': [ALLOCATION, { ...ALLOCATION, ID: 'a1', Name: 'web.app[1]' }],
  '/v1/job/web/versions': { Versions: [JOB, { ...JOB, Version: 0, Stop: true }], Diffs: null },
  '/v1/allocation/a0': { ...ALLOCATION, Job: { Type: 'batch' } },
};

const ACTIONS = {
  allocation: (session) => allocationActions(session, ALLOCATION),
  task: (session) => taskActions(session, ALLOCATION, 'main'),
  job: (session) => jobActions(session, JOB),
  deployment: (session) => deploymentActions(session, DEPLOYMENT),
  node: (session) => nodeActions(session, NODE),
  'draining node': (session) => nodeActions(session, { ...NODE, Drain: true }),
};

test('every action is one that -readonly drops', () => {
  const all = Object.values(ACTIONS).flatMap((actions) => actions(sessionWith()));
  expect([all.length, all.filter(({ changes }) => !changes)]).toEqual([16, []]);
});

test.each([
  ['allocation', 'restart', [], 'Restart shop/web.app[0] (a0)'],
  ['allocation', 'stop', [], 'Stop shop/web.app[0] (a0)'],
  ['task', 'signal', [7, 'winch'], 'Send SIGWINCH to task "main" of shop/web.app[0] (a0)'],
  ['job', 'restart', [], 'Restart job "shop/web"'],
  ['job', 'stop', [], 'Stop job "shop/web"'],
  ['job', 'scale', ['0'], 'Scale group "app" of job "shop/web" from 2 to 0'],
  ['job', 'revert', [], 'Revert job "shop/web" to version 0'],
  ['deployment', 'promote', [], 'Promote deployment d1 of job "shop/web" (version 1)'],
  ['deployment', 'fail', [], 'Fail deployment d1 of job "shop/web" (version 1)'],
  ['node', 'make ineligible', [], 'Make node node1 (n1) ineligible'],
  ['draining node', 'cancel drain', [], 'Cancel the drain of node node1 (n1)'],
])('%s: %s names its target and the cluster, and a no changes nothing', async (kind, label, answers, deed) => {
  const session = sessionWith(REPLIES, [...answers, false]);
  await press(ACTIONS[kind](session), label);
  expect([session.asked.at(-1).question, session.written]).toEqual([`${deed} on staging?`, []]);
});

test('only what can be done is offered', () => {
  const session = sessionWith();
  const pending = { ...ALLOCATION, ClientStatus: 'pending', TaskStates: null };
  expect(labelsOf(allocationActions(session, pending))).toEqual(['stop']);
  expect(allocationActions(session, { ...pending, ClientStatus: 'failed' })).toEqual([]);
  expect(taskActions(session, ALLOCATION, 'init')).toEqual([]);
  expect(labelsOf(jobActions(session, { ...JOB, Stop: true }))).toEqual(['revert']);
  expect(labelsOf(deploymentActions(session, { ...DEPLOYMENT, TaskGroups: {} }))).toEqual(['fail']);
  expect(deploymentActions(session, { ...DEPLOYMENT, Status: 'successful' })).toEqual([]);
});

test.each([
  ['job', 'scale', ['3'], { body: { Count: 3, JobModifyIndex: 7 } }],
  ['job', 'revert', [], { body: { JobVersion: 0, EnforcePriorVersion: 1 } }],
  ['allocation', 'stop', [], { query: { reschedule: true } }],
  ['task', 'signal', [0], { body: { Task: 'main', Signal: 'SIGHUP' } }],
])("%s: %s sends what was shown, to the record's namespace", async (kind, label, answers, request) => {
  const session = sessionWith(REPLIES, [...answers, true]);
  await press(ACTIONS[kind](session), label);
  expect(session.written).toMatchObject([{ ...request, query: { ...request.query, namespace: 'shop' } }]);
});

test('to stop a storage plugin that has users, or to revert to a stopped version, draws a warning', async () => {
  const plugin = { ...JOB, TaskGroups: [{ Tasks: [{ CSIPluginConfig: { ID: 'disks' } }] }] };
  const volume = { ID: 'data', Namespace: 'default', PluginID: 'disks', CurrentReaders: 0, CurrentWriters: 1 };
  const session = sessionWith({ ...REPLIES, '/v1/job/web': plugin, '/v1/volumes': [volume] });
  await press(ACTIONS.job(session), 'stop');
  await press(ACTIONS.job(session), 'revert');
  expect(session.asked.map(({ details }) => details)).toEqual([
    expect.stringContaining('volumes that are in use: data'),
    expect.stringContaining('this stops the job'),
  ]);
});

test("a job's restart ends at the first failure, and says how far it came", async () => {
  const refuse = () => {
    throw new UserError('Permission denied', { code: 'forbidden' });
  };
  const session = sessionWith({ ...REPLIES, '/v1/client/allocation/a0/restart': refuse }, [true]);
  await expect(press(ACTIONS.job(session), 'restart')).rejects.toMatchObject({
    message: 'Restarted only 0 of 2 allocations of job "shop/web".',
    why: 'web.app[0]: Permission denied',
  });
  expect(session.written).toHaveLength(1);
});

test('a key that is pressed again while its work goes on does not ask again', async () => {
  const session = sessionWith(REPLIES);
  const first = press(ACTIONS.job(session), 'stop');
  await expect(press(ACTIONS.job(session), 'stop')).rejects.toThrow('already under way');
  await first;
  await press(ACTIONS.job(session), 'stop');
  expect(session.asked).toHaveLength(2);
});
