import { expect, test } from 'vitest';
import { diffJobs } from '../../../src/jobspec/diff/diff.ts';
import { explainDiff } from '../../../src/jobspec/diff/explain.ts';
import { formatJobDiff } from '../../../src/render/diff/diff.ts';
import { lineDiffer } from '../../../src/render/diff/line-diff.ts';
import { buildJob } from '../../support/jobs.ts';

/** The lines that a person is shown between two jobs, without their alignment. */
async function shown(from, to, { verbose = false, withJobs = true } = {}) {
  const [before, after] = [buildJob('web', from), buildJob('web', to)];
  const diff = explainDiff(diffJobs(before, after), ...(withJobs ? [before, after] : []));
  return (await formatJobDiff(diff, { verbose })).replace(/^ +| +(?= )/gm, '');
}

const template = (EmbeddedTmpl) => ({ task: { Templates: [{ DestPath: 'local/a', EmbeddedTmpl }] } });
const numbered = (count) => Array.from({ length: count }, (_, at) => `line ${at + 1}\n`).join('');

test('a template is a line diff with context, named by its destination', async () => {
  const sides = [template(numbered(20)), template(numbered(20).replace('line 10', 'ten\x1b '))];
  expect(await shown(...sides)).toContain(`+/- Template {
DestPath: "local/a"
+/- EmbeddedTmpl:
@@ line 7 @@
line 7\nline 8\nline 9\n- line 10\n+ ten\\u001b·\nline 11\nline 12\nline 13\n}`);
  expect(await shown(...sides, { verbose: true })).toMatch(/line 1\n.*line 20\n.*Splay: "5s"/s);
  expect(await shown(template('a\nb\n'), template('a\nb'))).toContain('loses its line break');
});

test('out of time, a text is shown as wholly replaced', () => {
  expect(lineDiffer(3, 0)('a\nb\n', 'a\nc\n')).toEqual([{ line: 1, lines: ['-a', '-b', '+a', '+c'] }]);
});

test('only what the schema calls a duration reads as one', async () => {
  const task = (KillTimeout) => ({ task: { KillTimeout, Config: { KillTimeout: `${KillTimeout}` } } });
  expect(await shown(task(5e9), task(9e10))).toMatch(/"5s" => "1m30s".*"5000000000" => "90000000000"/s);
});

test('of a network, only the port that changed is shown', async () => {
  expect(await shown({ ports: { a: 1, b: 2, c: 0 } }, { ports: { a: 1, b: 3, c: 0 } })).toContain(
    '+/- Network {\n+/- Static Port {\nLabel: "b"\n+/- Value: "2" => "3"\n}\n}',
  );
});

const checked = (argument) => ({
  task: {
    Services: ['a', 'b'].map((Name) => ({ Name, Checks: [{ Name: 'c', Args: [Name === 'b' ? argument : ''] }] })),
  },
});

test.each([
  [{}, { task: { Lifecycle: { Hook: 'prestart' } } }, '+ Lifecycle {\n+ Hook: "prestart"\n}'],
  [{}, { task: { RestartPolicy: { Delay: 1e9 } } }, '+/- RestartPolicy {\n+/- Delay: "15s" => "1s"\n}'],
  [checked('x'), checked('y'), '+/- Service {\nName: "b"\n+/- Check {\nName: "c"\n+/- Args[0]: "x" => "y"\n}\n}'],
])("what Nomad's diff leaves out is named (%#)", async (from, to, lines) => {
  expect(await shown(from, to)).toContain(lines);
  expect(await shown(to, to)).not.toMatch(/[+-] /);
});

test('an edit is never an empty block, even without the jobs to compare', async () => {
  expect(await shown(checked('x'), checked('y'), { withJobs: false })).toContain('names no change');
});

test("a scaling block that differs only by Nomad's id for it is no change", () => {
  const job = buildJob('web');
  const same = diffJobs(job, job);
  const phantom = { Type: 'Edited', Name: 'Scaling', Fields: null, Objects: null };
  const TaskGroups = same.TaskGroups.map((group) => ({ ...group, Type: 'Edited', Objects: [phantom] }));
  expect(explainDiff({ ...same, Type: 'Edited', TaskGroups }, job, job)).toEqual(explainDiff(same, job, job));
});
