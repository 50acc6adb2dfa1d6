import { expect, test } from 'vitest';
import { checkBeyondNomad } from '../../src/jobspec/check-beyond-nomad.ts';
import { completeJob } from '../../src/jobspec/complete.ts';
import { validateJob } from '../../src/jobspec/validate.ts';
import { writtenJob } from '../support/jobs.ts';

const jobWith = (template) =>
  completeJob(writtenJob('web', { task: { Templates: [{ DestPath: 'local/app.conf', ...template }] } }));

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

test("a template is read with its own delimiters, and may name Consul's and Vault's functions", () => {
  const EmbeddedTmpl = '{{ unknown }} [[ key "a" ]] [[ secret "b" ]]';
  expect(checkBeyondNomad(jobWith({ EmbeddedTmpl, LeftDelim: '[[', RightDelim: ']]' }))).toEqual([]);
});

test('a function that only Nomad has is warned of', () => {
  expect(checkBeyondNomad(jobWith({ EmbeddedTmpl: '{{ sockaddr "GetPrivateIP" }}' }))).toMatchObject([
    { severity: 'warning', message: expect.stringContaining('calls sockaddr') },
  ]);
});
