import { expect, test } from 'vitest';
import { mustReplace, sameSpecification } from '../../../src/jobspec/compare.ts';
import { completeJob } from '../../../src/jobspec/complete.ts';
import { jobFromJson } from '../../../src/jobspec/from-json.ts';
import { validateJob } from '../../../src/jobspec/validate.ts';
import { strippedJob } from '../../../src/model/cluster/stripping.ts';
import { jobWithSecrets } from '../../support/job-with-secrets.ts';

const KEY = Buffer.from('one key');
const stripped = (written: object, key = KEY) => strippedJob(completeJob(jobFromJson(written)), key);

test('no secret of a job is left, and what is kept is as it was', () => {
  const real = completeJob(jobFromJson(jobWithSecrets()));
  expect(JSON.stringify(real).match(/hush/g).length).toBeGreaterThan(20);
  const copy = strippedJob(real, KEY);
  expect(JSON.stringify(copy)).not.toMatch(/hush|987654321/);
  const [task] = copy.TaskGroups[0].Tasks;
  expect(task.Config).toMatchObject({ image: 'shop/web:1', args: ['-v'], mount: [{ target: '/data' }] });
  expect(task.Config.entrypoint).toEqual([
    'serve',
    expect.stringMatching(/^-db=postgres:\/\/stripped-\w+@db\/shop$/),
    'docker://redis:7@sha256:0f',
  ]);
  expect(Object.keys(task.Env)).toEqual(['PASSWORD', 'EMPTY']);
  expect(copy.Meta).toEqual({ team: 'shop' });
  expect(copy.TaskGroups[0].Constraints).toEqual(real.TaskGroups[0].Constraints);
  expect(task.Resources).toEqual(real.TaskGroups[0].Tasks[0].Resources);
});

test('versions differ exactly where they did', () => {
  const before = stripped(jobWithSecrets());
  expect(sameSpecification(before, stripped(jobWithSecrets()))).toBe(true);
  expect(mustReplace(before, stripped({ ...jobWithSecrets(), Priority: 60 }), 'app')).toBe(false);
  expect(mustReplace(before, stripped(jobWithSecrets('hush-another')), 'app')).toBe(true);
});

test('a stripped job can be submitted again, and is then unchanged', () => {
  const copy = stripped(jobWithSecrets());
  expect(validateJob(copy).filter(({ severity }) => severity === 'error')).toEqual([]);
  expect(sameSpecification(copy, stripped(JSON.parse(JSON.stringify(copy))))).toBe(true);
});

test('a mark tells nothing without its key, nor that two jobs share a secret', () => {
  const passwordOf = (job) => job.TaskGroups[0].Tasks[0].Env.PASSWORD;
  const jobs = [
    stripped(jobWithSecrets()),
    stripped(jobWithSecrets(), Buffer.from('another key')),
    stripped({ ...jobWithSecrets(), ID: 'other' }),
  ];
  expect(new Set(jobs.map(passwordOf)).size).toBe(3);
});
