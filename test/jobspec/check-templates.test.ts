import { expect, test } from 'vitest';
import { checkBeyondNomad } from '../../src/jobspec/check-beyond-nomad.ts';
import { completeJob } from '../../src/jobspec/complete.ts';
import { validateJob } from '../../src/jobspec/validate.ts';
import { pitfallsInNomad } from '../../src/template/nomad-pitfalls.ts';
import { parseTemplate } from '../../src/template/parse.ts';
import { writtenJob } from '../support/jobs.ts';
import observed from '../template/fixtures/observed.json' with { type: 'json' };

const jobWith = (template, task = {}) =>
  completeJob(writtenJob('web', { task: { ...task, Templates: [{ DestPath: 'local/app.conf', ...template }] } }));

test("a template's mistake is placed within it, and is none of Nomad's concern", () => {
  const job = jobWith({ EmbeddedTmpl: 'a\nb {{ evn "A" }}' });
  expect(checkBeyondNomad(job)).toEqual([
    {
      severity: 'error',
      message:
        'The template "local/app.conf" of task "main" has an error on its line 2, column 6: function "evn" not defined. Did you mean "env"?',
      path: ['TaskGroups', 0, 'Tasks', 0, 'Templates', 0, 'EmbeddedTmpl'],
    },
  ]);
  expect(validateJob(job)).toEqual([]);
});

test("a template is read with its own delimiters, and may name Consul's functions", () => {
  const EmbeddedTmpl = '{{ unknown }} [[ key "a" ]]';
  expect(checkBeyondNomad(jobWith({ EmbeddedTmpl, LeftDelim: '[[', RightDelim: ']]' }))).toEqual([]);
});

test('a function that only Nomad has is warned of', () => {
  expect(checkBeyondNomad(jobWith({ EmbeddedTmpl: '{{ sockaddr "GetPrivateIP" }}' }))).toMatchObject([
    { severity: 'warning', message: expect.stringContaining('calls sockaddr') },
  ]);
});

test.for([
  ['{{ (nomadVar "a").b }}', 'inside `with`'],
  ['{{ with (nomadVar "a").b.Value }}{{ . }}{{ end }}', 'inside `with`'],
  ['{{ $v := nomadVar "a" }}{{ $v.b }}', 'inside `with`'],
  ['{{ index (nomadVar "a") "b" }}', 'inside `with`'],
  ['{{ indent (add 1 1) "a" }}', 'indent does not take what add gives'],
  ['{{ if true }}{{ sprig_list "a" | join "," }}{{ end }}', 'use sprig_join'],
  ['{{ parseYAML "a: 1" | toJSON }}', 'toJSON does not take what parseYAML gives'],
  ['{{ define "a" }}x{{ end }}{{ executeTemplate "a" }}', 'executeTemplate is disabled'],
])('%s is warned of, since Nomad fails on it', ([EmbeddedTmpl, advice]) => {
  const problems = checkBeyondNomad(jobWith({ EmbeddedTmpl }));
  expect(problems).toMatchObject([{ severity: 'warning', message: expect.stringContaining(advice) }]);
});

test('no template that Nomad was seen to render is said to fail there', () => {
  const rendered = observed.templates.filter((each) => 'output' in each).map(({ template }) => template);
  expect(rendered.length).toBeGreaterThan(100);
  expect(rendered.filter((text) => pitfallsInNomad(parseTemplate(text)).length > 0)).toEqual([]);
});

test('a file that changes under a mount of its own is warned of', () => {
  const problems = (template, config) =>
    checkBeyondNomad(
      jobWith(
        { EmbeddedTmpl: '{{ nomadService "db" }}', ChangeMode: 'noop', ...template },
        { Driver: 'docker', Config: { image: 'proxy', ...config } },
      ),
    );
  const stale = [{ severity: 'warning', message: expect.stringContaining('mounted as a single file') }];
  const alone = { volumes: ['./local/app.conf:/etc/app.conf:ro'] };
  expect(problems({}, alone)).toMatchObject(stale);
  expect(problems({}, { mount: [{ type: 'bind', source: 'local/app.conf', target: '/a' }] })).toMatchObject(stale);
  expect(problems({}, { volumes: ['local:/etc/app'] })).toEqual([]);
  expect(problems({ ChangeMode: 'restart' }, alone)).toEqual([]);
  expect(problems({ EmbeddedTmpl: '{{ env "A" }}' }, alone)).toEqual([]);
  expect(problems({}, { volumes: 5, mount: [7] }).map(({ severity }) => severity)).not.toContain('warning');
});

test('a secret without a vault block is warned of', () => {
  const job = jobWith({ EmbeddedTmpl: '{{ secret "b" }}' });
  expect(checkBeyondNomad(job).map(({ message }) => message)).toEqual([expect.stringMatching(/takes a vault block$/)]);
  const [group] = job.TaskGroups;
  const Tasks = [{ ...group.Tasks[0], Vault: { Cluster: 'default' } }];
  expect(checkBeyondNomad({ ...job, TaskGroups: [{ ...group, Tasks }] })).toEqual([]);
});
