import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { findCommand } from '../../../src/cli/program/find-command.ts';
import { UNSUPPORTED_COMMANDS } from '../../../src/cli/program/unsupported.ts';
import { COMMAND_TABLE } from '../../support/command-table.ts';

const ids = Object.keys(
  JSON.parse(readFileSync(new URL('../../../oclif.manifest.json', import.meta.url), 'utf8')).commands,
);

function outcomeOf(command: string) {
  try {
    return findCommand(command.split(' '), ids)?.rest.length === 0 ? 'Yes' : 'only a part of it is a command';
  } catch (error) {
    return error.code === 'unsupported' ? 'No' : error.message;
  }
}

test("nomadish has each of Nomad's commands, or refuses it by name, as the page says", () => {
  expect(COMMAND_TABLE.map(({ command }) => [command, outcomeOf(command)])).toEqual(
    COMMAND_TABLE.map(({ command, inOurCli }) => [command, inOurCli]),
  );
});

test('every refusal is of a command on the page, and hides none of ours', () => {
  const isUnder = (topic: string) => (command: string) => `${command} `.startsWith(`${topic} `);
  const [theirs, ours] = [COMMAND_TABLE.map(({ command }) => command), ids.map((id) => id.replaceAll(':', ' '))];
  const isStray = (topic: string) => !theirs.some(isUnder(topic)) || ours.some(isUnder(topic));
  expect(Object.keys(UNSUPPORTED_COMMANDS).filter(isStray)).toEqual([]);
});
