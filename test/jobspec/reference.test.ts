// The .json and .txt fixtures are what Nomad 1.11.3 answered for the two job files, without its blank values.

import { describe, expect, test } from 'vitest';
import { sameSpecification } from '../../src/jobspec/compare.ts';
import { completeJob } from '../../src/jobspec/complete.ts';
import { diffJobs } from '../../src/jobspec/diff/diff.ts';
import { jobFromJson, readJobJson } from '../../src/jobspec/from-json.ts';
import { validateJob } from '../../src/jobspec/validate.ts';
import { diffLines, fixture, stored, withoutBlanks, written } from './support.ts';

const linesOf = (name) => fixture(name).trimEnd().split('\n');

const withoutBookkeeping = (job) =>
  JSON.parse(
    JSON.stringify(withoutBlanks(job), (key, value) =>
      /^(ID|Status|SubmitTime|\w+Index)$/.test(key) ? undefined : value,
    ),
  );

describe.each(['service', 'batch'])('a %s job with every field set', (name) => {
  const text = fixture(`${name}.nomad.hcl`);
  const nomadStored = JSON.parse(fixture(`${name}.stored.json`));

  test('reads as it does in Nomad', () => {
    expect(withoutBlanks(written(text))).toEqual(JSON.parse(fixture(`${name}.written.json`)));
  });

  test('is stored as Nomad stores it', () => {
    expect(withoutBookkeeping(stored(text))).toEqual(withoutBookkeeping(nomadStored));
  });

  test('is valid', () => {
    expect(validateJob(stored(text)).filter(({ severity }) => severity === 'error')).toEqual([]);
  });

  test('has the diff that Nomad gives a new job', () => {
    expect(diffLines(diffJobs(undefined, stored(text)))).toEqual(linesOf(`${name}.added.txt`));
  });

  test('comes back from a round trip through JSON unchanged', () => {
    const job = { ...stored(text), Version: 4, Stable: true, Status: 'running' };
    const again = completeJob(jobFromJson(JSON.parse(JSON.stringify(job))));
    expect(again).toEqual(job);
    expect(sameSpecification(stored(text), again)).toBe(true);
  });

  test('has no field in Nomad that the schema lacks', () => {
    expect(readJobJson(nomadStored).warnings).toEqual([]);
  });
});

test('an edited job has the diff that Nomad gives it, context included', () => {
  const before = fixture('service.nomad.hcl');
  const after = JSON.parse(fixture('edits.json')).reduce((text, [from, to]) => text.replace(from, to), before);
  expect(diffLines(diffJobs(stored(before), stored(after)))).toEqual(linesOf('service.edited.txt'));
});
