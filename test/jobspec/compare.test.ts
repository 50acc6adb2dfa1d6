import { expect, test } from 'vitest';
import { mustReplace, sameSpecification } from '../../src/jobspec/compare.ts';
import { annotateDiff } from '../../src/jobspec/diff/annotate.ts';
import { diffJobs } from '../../src/jobspec/diff/diff.ts';
import { jobWith } from './support.ts';

const plain = jobWith({});

const planned = (before, after, updates = {}) =>
  annotateDiff(diffJobs(before, after), { g: updates }, before, after).TaskGroups[0];

test.each([
  [{ job: 'meta { a = 1 }' }],
  [{ group: 'meta { a = 1 }' }],
  [{ group: 'network { port "a" {} }' }],
  [{ group: 'ephemeral_disk { sticky = true }' }],
  [{ group: 'volume "a" {}' }],
  [{ group: 'task "other" {}' }],
  [{ driver: 'raw_exec' }],
  [{ task: 'env { A = 1 }' }],
  [{ task: 'config { image = "a" }' }],
  [{ task: 'resources { memory = 301 }' }],
  [{ task: 'template { data = "a" }' }],
  [{ task: 'logs { disabled = true }' }],
  [{ task: 'restart { render_templates = true }' }],
])('%j replaces the allocation, coming or going', (parts) => {
  expect(mustReplace(plain, jobWith(parts), 'g')).toBe(true);
  expect(mustReplace(jobWith(parts), plain, 'g')).toBe(true);
});

test.each([
  [{ job: 'priority = 10' }],
  [{ job: 'spread { attribute = "a" }' }],
  [{ group: 'count = 5' }],
  [{ group: 'service { tags = ["a"] }' }],
  [{ group: 'restart { attempts = 9 }' }],
  [{ group: 'constraint { distinct_hosts = true }' }],
  [{ task: 'kill_timeout = "9s"; shutdown_delay = "1s"' }],
  [{ task: 'logs { max_files = 2 }' }],
])('%j is a change, made in place', (parts) => {
  const after = jobWith(parts);
  expect(mustReplace(plain, after, 'g')).toBe(false);
  expect(sameSpecification(plain, after)).toBe(false);
  expect(diffJobs(plain, after).Type).toBe('Edited');
});

test('meta that only moves from the job to the task replaces nothing', () => {
  expect(mustReplace(jobWith({ job: 'meta { a = 1 }' }), jobWith({ task: 'meta { a = 1 }' }), 'g')).toBe(false);
});

test('spelling out a default, or reordering a map, is no change', () => {
  const [before, after] = [{ task: 'env { A = 1; B = 2 }' }, { group: 'count = 1', task: 'env { B = 2; A = 1 }' }].map(
    jobWith,
  );
  expect(sameSpecification(before, after)).toBe(true);
  expect(diffJobs(before, after).Type).toBe('None');
});

test('running a stopped job again is a change', () => {
  expect(sameSpecification({ ...plain, Stop: true }, plain)).toBe(false);
});

test.each([
  [undefined, {}, ['forces create']],
  [plain, { task: 'env { A = 1 }' }, ['forces create/destroy update']],
  [plain, { task: 'shutdown_delay = "1s"' }, ['forces in-place update']],
  [plain, { group: 'count = 2' }, null],
])('the note on a task, case %#', (before, parts, notes) => {
  expect(planned(before, jobWith(parts)).Tasks[0].Annotations).toEqual(notes);
});

test("a group's diff carries the scheduler's counts, and says what its count forces", () => {
  const group = planned(jobWith({ group: 'count = 3' }), plain, { Stop: 2, InPlaceUpdate: 1, Place: 0 });
  expect(group.Updates).toEqual({ destroy: 2, 'in-place update': 1 });
  expect(group.Fields).toEqual([
    { Type: 'Edited', Name: 'Count', Old: '3', New: '1', Annotations: ['forces destroy'] },
  ]);
});
