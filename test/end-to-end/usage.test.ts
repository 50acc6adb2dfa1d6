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
  ['job run -timeout 5 web.hcl', '-timeout takes a positive duration of up to 500h, such as 30s or 5m, not "5".'],
  ['job restart -on-error x web', '-on-error takes one of ask, fail, not "x".'],
  ['completion csh', 'The argument is one of bash, zsh, fish, not "csh".'],
  ['var get -item k -json a', '-json does not go with -item.'],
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

test('a topic without a command shows its help, and fails unless help was asked for', async () => {
  const [bare, asked] = await Promise.all([runCli(['job']), runCli(['job', '-help'])]);
  expect([bare.code, asked.code]).toEqual([1, 0]);
  expect(bare.stdout).toBe(asked.stdout);
});

test('help shows every spelling of a flag', async () => {
  expect((await runCli(['node', 'add', '-help'])).stdout).toContain('-pool, -node-pool=VALUE');
});
