import type { Command } from '@oclif/core';
import { expect, test } from 'vitest';
import { expectedAfter } from '../../../src/cli/completion/expect.ts';
import { wordsOf } from '../../../src/cli/completion/line.ts';
import { findCommand } from '../../../src/cli/program/find-command.ts';
import { SHORT_FORMS } from '../../../src/cli/program/short-forms.ts';
import { callIn, manifest, refusalsOf } from '../../support/shown-commands.ts';

const commands: Command.Cached[] = Object.values(manifest.commands);
const ids = commands.map(({ id }) => id);
const lacking = (has: (command: Command.Cached) => unknown) =>
  commands.filter((each) => !has(each)).map(({ id }) => id);

/** What follows the program's name, for each run of it in an example. */
const linesIn = (example: unknown) => String(example).split('<%= config.bin %>').slice(1);

/** A command whose last word is not here is taken for one that reads. */
const VERBS_THAT_ACT = `action add agent apply create delete deregister destroy detach dispatch down eligibility eval
  exec fail fmt force import init lock pause promote purge put register remove restart restore resume revert run save
  scale set-config signal start stop summaries unset up use`;
const NOT_DATA = ['alloc:logs', 'complete', 'completion', 'dashboard', 'job:validate', 'operator:api'];

test('every command has a summary and an example of itself, and explains each input', () => {
  const isOwn = (id: string) => (example: unknown) => linesIn(example).some((line) => callIn(line).id === id);
  expect(lacking(({ id, summary, examples }) => summary && examples?.some(isOwn(id)))).toEqual([]);
  expect(lacking(({ args }) => Object.values(args).every((arg) => arg.description))).toEqual([]);
  expect(lacking(({ flags }) => Object.values(flags).every((flag) => flag.summary))).toEqual([]);
});

test('every command that reads prints JSON', () => {
  const acts = (id: string) => VERBS_THAT_ACT.split(/\s+/).includes(id.split(':').at(-1));
  expect(lacking(({ id, flags }) => acts(id) || NOT_DATA.includes(id) || flags.json)).toEqual([]);
  expect(manifest.commands['job:plan'].flags).toHaveProperty('json-output');
});

test('every command that shows or lists records takes -t', () => {
  const shows =
    /\b(allocs|checks|deployments|get|get-config|history|info|inspect|jobs|list|members|nodes|read|self|status)$/;
  expect(lacking(({ id, flags }) => !shows.test(id) || flags.template?.char === 't')).toEqual([]);
});

test('-yes is always -y too, and whatever takes a template also prints JSON', () => {
  expect(lacking(({ flags }) => !flags.yes || flags.yes.char === 'y')).toEqual([]);
  expect(lacking(({ flags }) => !flags.template || flags.json)).toEqual([]);
});

test('only the command that shells call is hidden, and no flag is', () => {
  expect(lacking(({ hidden, flags }) => !hidden && Object.values(flags).every((flag) => !flag.hidden))).toEqual([
    'complete',
  ]);
});

test('every example parses with the flags of its command', async () => {
  expect(await refusalsOf(commands.flatMap(({ examples }) => examples.flatMap(linesIn)))).toEqual([]);
});

test('a short form leads to a command, and hides none', () => {
  for (const [word, id] of SHORT_FORMS) {
    expect(findCommand([word, '-x'], ids)).toEqual({ id, rest: ['-x'] });
    expect(ids).not.toContain(word);
  }
  expect(findCommand(['node-status'], ids).id).toBe('node:status');
});

test.each([
  ['stauts', '"status"'],
  ['dash', '"dashboard"'],
  ['complet', '"completion"'],
  ['valdiate', '"validate"'],
  ['scael', '"job scale"'],
  ['job stat', '"status"'],
  ['job list', '"job status"'],
  ['volume list', '"volume status"'],
  ['node pool lsit', '"list"'],
])('"%s" is taken to mean %s', (line, meant) => {
  expect(() => findCommand(line.split(' '), ids)).toThrow(`Did you mean ${meant}?`);
});

test.each([
  ['run ', { files: true }],
  ['job run -var-file=', { files: true }],
  ['stop web ', { names: ['job'] }],
  ['job status --namespace ', { names: ['namespace'] }],
  ['job status -namespace=p', { names: ['namespace'], lead: '-namespace=' }],
  ['exec -job ', { names: ['job'] }],
  ['alloc logs -n 5 web ', { names: ['task'], given: { allocation: 'web', lines: '5' } }],
  ['volume detach data ', { names: ['node'] }],
  ['var get ', { names: ['variable'] }],
  ['help node p', { choices: expect.arrayContaining([expect.objectContaining({ value: 'pool' })]) }],
  ['eval list -status ', { choices: expect.arrayContaining([{ value: 'blocked' }]) }],
])('Tab after "%s" expects %j', (line, expected) => {
  expect(expectedAfter(wordsOf(line), { commands, topics: [] })).toMatchObject(expected);
});

test.each(['exec web ls -', 'job status web ', 'node add '])('Tab after "%s" offers nothing', (line) => {
  const { given: _, ...offered } = expectedAfter(wordsOf(line), { commands, topics: [] });
  expect(offered).toEqual({});
});
