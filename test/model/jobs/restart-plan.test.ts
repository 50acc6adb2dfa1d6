import { expect, test } from 'vitest';
import { planRestart } from '../../../src/model/jobs/restart-plan.ts';

const TASKS = { web: ['server', 'logs'], db: ['store', 'logs'] };
const job = {
  TaskGroups: Object.entries(TASKS).map(([Name, tasks]) => ({ Name, Tasks: tasks.map((Name) => ({ Name })) })),
};
const allocations = [
  ['web', 10],
  ['web', 2],
  ['db', 0],
  ['db', 1, 'failed'],
].map(([group, index, status]) => ({
  Name: `${group}[${index}]`,
  TaskGroup: group,
  DesiredStatus: 'run',
  ClientStatus: status ?? 'running',
  TaskStates: Object.fromEntries(TASKS[group].map((name) => [name, {}])),
}));
const plan = (choice) =>
  planRestart(job, allocations, { groups: [], tasks: [], allTasks: false, batchSize: '1', ...choice }).map((batch) =>
    batch.map(({ allocation, requests }) => allocation.Name + requests.map(({ TaskName }) => TaskName ?? '')).join(' '),
  );

test.for([
  [{}, ['db[0]', 'web[2]', 'web[10]']],
  [{ batchSize: '34%' }, ['db[0] web[2]', 'web[10]']],
  [{ batchSize: '9', groups: ['web'] }, ['web[2] web[10]']],
  [{ tasks: ['store'] }, ['db[0]store']],
  [{ tasks: ['store', 'logs'], batchSize: '2' }, ['db[0]store,logs web[2]logs', 'web[10]logs']],
])('%o restarts %o', ([choice, batches]) => {
  expect(plan(choice)).toEqual(batches);
});

test.for([
  [{ groups: ['wep'] }, /no group "wep".*"web"/],
  [{ groups: ['web'], tasks: ['store'] }, /no task "store"/],
  [{ batchSize: '0%' }, /above zero/],
  [{ batchSize: '-1' }, /above zero/],
])('%o is refused', ([choice, message]) => {
  expect(() => plan(choice)).toThrow(message);
});
