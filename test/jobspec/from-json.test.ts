import fc from 'fast-check';
import { expect, test } from 'vitest';
import { UserError } from '../../src/base/errors.ts';
import { checkBeyondNomad } from '../../src/jobspec/check-beyond-nomad.ts';
import { completeJob } from '../../src/jobspec/complete.ts';
import { diffJobs } from '../../src/jobspec/diff/diff.ts';
import { jobFromJson, readJobJson } from '../../src/jobspec/from-json.ts';
import { validateJob } from '../../src/jobspec/validate.ts';
import { fixture, written } from './support.ts';

test.each([
  [null, 'Job must be an object, not null'],
  [{ TaskGroups: {} }, 'Job.TaskGroups must be a list, not an object'],
  [{ TaskGroups: [null] }, 'Job.TaskGroups[0] must be an object'],
  [{ TaskGroups: [{ Count: '2' }] }, 'Job.TaskGroups[0].Count must be a whole number, not "2"'],
  [{ Update: { Stagger: '5s' } }, 'Job.Update.Stagger must be a whole number of nanoseconds'],
  [{ Meta: { a: 1 } }, 'Job.Meta.a must be a string, not 1'],
])('refuses %j by naming the path', (json, message) => {
  expect(() => jobFromJson(json)).toThrow(
    expect.objectContaining({ code: 'invalid', message: expect.stringContaining(message) }),
  );
});

test('refuses a config that is nested without end', () => {
  const Config = JSON.parse(`${'{"a":'.repeat(500)}1${'}'.repeat(500)}`);
  expect(() => jobFromJson({ TaskGroups: [{ Tasks: [{ Config }] }] })).toThrow(/nested more than 100 levels/);
});

test('names match whatever their case', () => {
  expect(jobFromJson({ id: 'a', taskgroups: [{ COUNT: 2 }] })).toMatchObject({ ID: 'a', TaskGroups: [{ Count: 2 }] });
});

test('an unknown field draws a warning, unless it is empty', () => {
  expect(readJobJson({ Priorty: 3, VaultToken: '' }).warnings.map(({ message }) => message)).toEqual([
    'Job.Priorty is not part of the job specification and has no effect in nomadish. Did you mean "Priority"?',
  ]);
});

test('a job with any one part replaced is refused, or else can be completed, checked and compared', () => {
  const original = written(fixture('service.nomad.hcl'));
  const before = completeJob(original);
  const pathsIn = (value) =>
    Object.entries(value instanceof Object ? value : {}).flatMap(([key, each]) => [
      [key],
      ...pathsIn(each).map((path) => [key, ...path]),
    ]);
  const replacement = fc.oneof(fc.constantFrom(null, '', 0, -1, {}, [], [{}], 'constructor'), fc.jsonValue());
  fc.assert(
    fc.property(fc.constantFrom(...pathsIn(original)), replacement, (path, value) => {
      const json = structuredClone(original);
      path.slice(0, -1).reduce((parent, key) => parent[key], json)[path.at(-1)] = value;
      let job;
      try {
        job = completeJob(jobFromJson(json));
      } catch (error) {
        return error instanceof UserError;
      }
      const problems = [...validateJob(job), ...checkBeyondNomad(job)];
      expect(problems.map(({ message }) => message).join()).not.toMatch(/NaN|\[object/);
      return diffJobs(before, job).ID === job.ID;
    }),
    { seed: 1, numRuns: 400 },
  );
});
