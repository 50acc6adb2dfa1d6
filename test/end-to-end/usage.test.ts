import { expect, test } from 'vitest';
import { runCli } from '../support/cli.ts';

test.each([
  ['job run', 'The argument "file" is missing.\nThe job file, its HTTP(S) URL, or - for standard input.'],
  ['node drain -enable -disable node1', '-disable does not go with -enable.'],
  ['node drain -deadline 1h -force', '-force does not go with -deadline.'],
  ['node drain -keep-ineligible', '-keep-ineligible needs -disable.'],
  ['job tag apply web', '-name is missing.'],
  ['job status -ui', '-ui is not supported by nomadish.\nWatch the cluster with: nomadish dashboard\n'],
  ['cluster up -port 1 -port 2', '-port is given twice.'],
  ['cluster up -nodes x', '-nodes takes a whole number, not "x".'],
  ['cluster up -nodes 0', '-nodes takes a whole number greater than or equal to 1, not "0".'],
  ['scale web 2', '"nomadish" has no command "scale". Did you mean "job scale"?'],
  ['run -detatch web.nomad.hcl', 'There is no flag -detatch. Did you mean -detach?'],
  [
    'volume snapshot create db',
    `"volume snapshot" is not supported by nomadish.\nUse the storage's own tools for that.\n`,
  ],
])('nomadish %s says what is wrong with it', async (line, complaint) => {
  const { code, stderr } = await runCli(line.split(' '));
  const [said] = stderr.split(/\n.*-help\n$/);
  expect([code, said]).toEqual([1, `Error: ${complaint}`]);
});

test('help writes flags as the examples do', async () => {
  const { stdout } = await runCli(['job', 'run', '-help']);
  expect(stdout).toContain('$ nomadish job run [FLAGS] FILE...\n');
  expect(stdout).toMatch(/^ {2}-hcl2-strict\[=false] .*^ {2}-timeout=DURATION .*^ {2}-var=name=value\.\.\. /ms);
  expect(stdout).not.toContain('--');
});
