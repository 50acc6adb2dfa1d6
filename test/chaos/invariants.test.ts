import { describe, expect, test } from 'vitest';
import {
  doubleStarts,
  harmedBystanders,
  logFaults,
  lostWrites,
  needlessFailures,
  orphans,
  silentTasks,
  unsettled,
} from './invariants.ts';
import { runsIn } from './ledger.ts';
import { scheduleOf } from './schedule.ts';

const ID = '11111111-2222-3333-4444-555555555555';
const ledger = (...lines: string[]) => runsIn(`${lines.join('\n')}\n`);
const start = (run: string, driver = 'raw_exec', allocation = ID) => `start ${run} ${allocation} web ${driver}`;
const asking = (run: string, nameServer: string) => `${start(run, 'docker')} ${nameServer}`;
const OUTAGE = ['engine-down', 'engine-up'];
const allocation = { ID, JobID: 'web', JobVersion: 1, ClientStatus: 'running', DesiredStatus: 'run' };
const job = { ID: 'web', Status: 'running', Version: 1, revision: '7', count: 1 };
const task = { pid: 5, command: 'sh', marks: `NOMAD_ALLOC_ID=${ID}` };
const node = { ID: 'n', Name: 'one', Status: 'ready', SchedulingEligibility: 'eligible' };
const view = {
  variables: ['a'],
  jobs: [job],
  allocations: [allocation],
  deployments: [],
  evaluations: [],
  nodes: [node],
};

test('a seed gives one schedule, with as many kills as are asked for and every kind of fault', () => {
  const lives = scheduleOf('1', 13);
  expect(scheduleOf('1', 13)).toEqual(lives);
  expect(scheduleOf('2', 13)).not.toEqual(lives);
  expect(lives.filter(({ end }) => end.startsWith('kill'))).toHaveLength(13);
  for (const fault of ['reboot', 'fill disk', 'restart engine', 'set clock'])
    expect(JSON.stringify(lives)).toContain(fault);
});

test.each([
  [{}, []],
  [{ revisions: { web: ['7', '8'] } }, []],
  [{ variables: ['a', 'b'] }, ['variable b is gone']],
  [{ dispatched: ['once/dispatch-1'] }, ['job once/dispatch-1 is gone']],
  [{ revisions: { web: ['8'] } }, ['job web is at revision 7, not 8']],
  [{ revisions: { web: ['stopped'] } }, ['job web is at revision 7, not stopped']],
  [{ eligibility: { n: ['ineligible'] } }, ['node one is eligible again']],
])('lost writes: %j', (promised, faults) => {
  const kept = { variables: ['a'], dispatched: [], revisions: {}, eligibility: { n: ['eligible'] } };
  expect(lostWrites({ ...kept, ...promised }, view)).toEqual(faults);
});

test.each([
  ['after a reboot', [start('a'), 'power-off', start('b')], undefined],
  ['with its engine', [start('a', 'docker'), 'engine-down', 'engine-up', start('b', 'docker')], undefined],
  ['for a relay that an outage moved', [...OUTAGE, asking('a', 'x'), asking('b', 'y')], undefined],
  ['for a relay that stayed', [...OUTAGE, asking('a', 'x'), asking('b', 'x')], 'no reason'],
  ['for a relay that moved by itself', [asking('a', 'x'), asking('b', 'y')], 'no reason'],
  ['for a relay that moved twice', [...OUTAGE, asking('a', 'x'), asking('b', 'y'), asking('c', 'z')], 'no reason'],
  ['for no reason', [start('a'), start('b')], 'no reason'],
  ['twice for one reboot', [start('a'), 'power-off', start('b'), start('c')], 'no reason'],
  ['with an engine that it is not in', [start('a'), 'engine-down', start('b')], 'no reason'],
  ['beside itself', [start('a', 'docker'), 'engine-down', start('b', 'docker'), 'wrote a 50'], 'twice at once'],
  ['as another allocation, when done', [start('a'), 'done a', start('b', 'raw_exec', 'x'), 'done b'], 'done twice'],
])('a task that starts again %s', (_, lines, fault) => {
  expect(doubleStarts(ledger(...lines))).toEqual(fault ? [expect.stringContaining(fault)] : []);
});

test.each([
  ['failed', [], 1],
  ['lost', ['engine-down'], 1],
  ['failed', ['power-off'], 0],
  ['failed', ['disk-full'], 0],
  ['complete', [], 0],
])('an allocation that is %s after %j gives %d faults', (ClientStatus, faults, count) => {
  const ended = { ...view, allocations: [{ ...allocation, ClientStatus }] };
  expect(needlessFailures(ended, ledger(start('a'), ...faults))).toHaveLength(count);
});

test('a task that runs must go on printing', () => {
  const [before, later] = [ledger(start('a'), 'wrote a 50'), ledger(start('a'), 'wrote a 100')];
  expect(silentTasks(view, before, later)).toEqual([]);
  expect(silentTasks(view, before, before)).toHaveLength(1);
  expect(silentTasks(view, [], [])).toHaveLength(1);
});

test('a process, a wrapper or a container is an orphan once its allocation has ended', () => {
  const processes = [task, { pid: 6, command: 'split', marks: `/home/allocations/.records/${ID}/main.1` }];
  const containers = [{ name: 'main', allocation: ID }];
  const ended = { ...view, allocations: [{ ...allocation, ClientStatus: 'complete' }] };
  expect(orphans(view, processes, containers)).toEqual([]);
  expect(orphans(ended, processes, containers)).toHaveLength(3);
});

test('a bystander must still be there', () => {
  expect(harmedBystanders([4, 5, 6], [{ ...task, pid: 4, command: 'sleep infinity' }, task])).toHaveLength(2);
});

describe('a log', () => {
  const lines = (from: number, to: number) =>
    Array.from({ length: to - from + 1 }, (_, index) => `a ${from + index} --.\n`).join('');
  const steady = ['wrote a 900'];
  const full = ['wrote a 300', 'disk-full', 'wrote a 400', 'disk-free', 'wrote a 450', 'wrote a 900'];

  test.each([
    ['that is whole', steady, lines(1, 910), undefined],
    ['without its start', steady, lines(2, 900), 'lacks lines 1 to 1'],
    ['with a gap', steady, lines(1, 310) + lines(400, 900), 'lacks lines 311 to 399'],
    ['without its end', steady, lines(1, 899), 'lacks lines 900 to 900'],
    ['with a line twice', steady, lines(1, 5) + lines(5, 900), 'has line 5 after line 5'],
    ['with a gap from a full disk', full, lines(1, 310) + lines(400, 900), undefined],
    ['with a gap before the disk filled', full, lines(1, 10) + lines(400, 900), 'lacks lines 11 to 399'],
    ['with a gap after it was freed', full, lines(1, 310) + lines(600, 900), 'lacks lines 311 to 599'],
    ['whose end a power cut took', [...steady, 'power-off'], lines(1, 890), undefined],
  ])('%s', (_, history, log, fault) => {
    const [run] = ledger(start('a'), ...history);
    expect(logFaults(run, log)).toEqual(fault ? [expect.stringContaining(fault)] : []);
  });
});

test.each([
  [{ jobs: [{ ...job, count: 2 }] }, 'wants 2'],
  [{ jobs: [{ ...job, Version: 2 }] }, 'of version 2'],
  [{ jobs: [{ ID: 'once/dispatch-1', Status: 'dead' }] }, 'has not done its work'],
  [{ allocations: [{ ...allocation, DesiredStatus: 'stop' }] }, 'is to stop'],
  [{ allocations: [{ ...allocation, ID: 'other' }] }, 'has no process'],
  [{ deployments: [{ JobID: 'web', Status: 'running' }] }, 'is being deployed'],
  [{ evaluations: [{ JobID: 'web', Status: 'pending' }] }, 'is pending'],
  [{ nodes: [{ ...node, SchedulingEligibility: 'ineligible' }] }, 'is not ready'],
])('not settled: %j', (change, fault) => {
  expect(unsettled(view, [], [task])).toEqual([]);
  expect(unsettled({ ...view, ...change }, [], [task])).toEqual([expect.stringContaining(fault)]);
});
