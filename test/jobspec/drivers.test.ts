import { expect, test } from 'vitest';
import { MINUTE } from '../../src/base/time.ts';
import { textOf } from '../../src/hcl/diagnostic.ts';
import { checkBeyondNomad } from '../../src/jobspec/check-beyond-nomad.ts';
import { completeJob } from '../../src/jobspec/complete.ts';
import { decodeDockerConfig } from '../../src/jobspec/drivers/docker.ts';
import { decodeRawExecConfig } from '../../src/jobspec/drivers/raw-exec.ts';
import { jobText, jobWith, read } from './support.ts';

test('values are converted, and what is unset has its default', () => {
  expect(decodeRawExecConfig({ command: 'sleep', args: [5, true] })).toMatchObject({
    args: ['5', 'true'],
    work_dir: '',
  });
  expect(decodeDockerConfig({ image: 'a', shm_size: '64', init: 'true' })).toMatchObject({
    shm_size: 64,
    init: true,
    ports: [],
    auth: null,
    image_pull_timeout: 5 * MINUTE,
  });
});

test('a nested part may be an object or a list of objects', () => {
  const expected = {
    labels: { a: '1', b: '2' },
    healthchecks: { disable: true },
    mount: [{ type: 'volume', target: '/a' }],
  };
  expect(
    decodeDockerConfig({
      image: 'a',
      labels: { a: 1, b: 2 },
      healthchecks: { disable: true },
      mount: { target: '/a' },
    }),
  ).toMatchObject(expected);
  expect(
    decodeDockerConfig({
      image: 'a',
      labels: [{ a: 1 }, { b: 2 }],
      healthchecks: [{ disable: true }],
      mount: [{ target: '/a' }],
    }),
  ).toMatchObject(expected);
});

test.each([
  [null, '"image" is required.'],
  [{ image: 'a', port: [] }, '"port" is not a known option. Did you mean "ports"?'],
  [{ image: 'a', args: 'b' }, '"args" must be a list, not "b".'],
  [{ image: 'a', mount: [{ readonly: 'yes' }] }, '"mount[0].readonly" must be true or false, not "yes".'],
  [{ image: 'a', auth: [{}, {}] }, '"auth" may be given only once.'],
])('refuses %j', (config, message) => {
  expect(() => decodeDockerConfig(config)).toThrow(`Invalid docker config: ${message}`);
});

test('a misspelt option is found before submission, at its place in the file', () => {
  const { job, locate } = read(jobText({ driver: 'raw_exec', task: 'config { command = "a"; arg = [] }' }));
  const problems = checkBeyondNomad(completeJob(job));
  expect(problems.map(({ message }) => message)).toEqual([expect.stringContaining('Did you mean "args"?')]);
  expect(textOf(locate(problems[0].path))).toBe('arg = []');
});

test.each([
  [{ task: 'config { image = "a"; shm_size = "${NOMAD_META_shm}" }' }],
  [{ driver: 'qemu', task: 'config { anything = 1 }' }],
])('what cannot be judged yet is let through: %j', (parts) => {
  expect(checkBeyondNomad(jobWith(parts))).toEqual([]);
});
