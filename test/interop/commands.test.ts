import { spawn } from 'node:child_process';
import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { fromGoFlags } from '../../src/cli/flags/go-flags.ts';
import { usageError } from '../../src/cli/flags/usage-error.ts';
import { findCommand } from '../../src/cli/program/find-command.ts';
import { provokeLogLine } from '../support/agent-log.ts';
import { WithNomadsCli } from '../support/cluster.ts';
import { COMMAND_TABLE } from '../support/command-table.ts';
import { filesFor } from './commands/files.ts';
import { commandsOfNomad } from './commands/help.ts';
import { PLACEHOLDERS, REFUSED, WORKING } from './commands/tour.ts';
import { findNomad, nomadEnvironment } from './support/nomad-program.ts';

const MANY_COMMANDS_MS = 300_000;

const commandsThat = (holds: (row: (typeof COMMAND_TABLE)[number]) => boolean) =>
  COMMAND_TABLE.filter(holds)
    .map(({ command }) => command)
    .sort();

describe("Nomad's help", () => {
  let flagsByCommand: Map<string, string[]>;
  beforeAll(async () => {
    flagsByCommand = new Map(await commandsOfNomad());
  }, MANY_COMMANDS_MS);

  test('leads to exactly the commands that the page lists', () => {
    expect(commandsThat(() => true)).toEqual([...flagsByCommand.keys()].sort());
  });

  test('has no flag that the same command of ours neither takes nor refuses by name', () => {
    const { commands } = JSON.parse(readFileSync(new URL('../../oclif.manifest.json', import.meta.url), 'utf8'));
    const unknown = [];
    for (const command of commandsThat(({ inOurCli }) => inOurCli === 'Yes')) {
      const { id } = findCommand(command.split(' '), Object.keys(commands));
      for (const flag of flagsByCommand.get(command)) {
        try {
          fromGoFlags([`-${flag}=true`], commands[id].flags);
        } catch (error) {
          if (usageError(id.replaceAll(':', ' '), error).code !== 'unsupported') unknown.push(`${command} -${flag}`);
        }
      }
    }
    expect(unknown).toEqual([]);
  });
});

test('the tour has every command that calls an agent, on the side that the page says', () => {
  const longestFirst = commandsThat(() => true).reverse();
  const commandsIn = (lines: readonly string[]) =>
    [...new Set(lines.map((line) => longestFirst.find((command) => `${line} `.startsWith(`${command} `))))].sort();
  const working = Object.values(WORKING).flatMap((steps) => steps.map(([line]) => line));
  expect(commandsIn([...working, 'monitor', 'operator snapshot restore'])).toEqual(
    commandsThat(({ onOurAgent }) => onOurAgent === 'Works'),
  );
  expect(commandsIn(REFUSED)).toEqual(commandsThat(({ onOurAgent }) => onOurAgent === 'Refused'));
});

describe("Nomad's CLI on our agent", { timeout: MANY_COMMANDS_MS }, () => {
  const cluster = new WithNomadsCli();
  beforeAll(async () => {
    await cluster.up(1);
    mkdirSync(join(cluster.folder, 'given'));
    const files = filesFor(cluster.folder, await PLACEHOLDERS.NODE(cluster.api));
    for (const [name, text] of Object.entries(files)) cluster.file(text, name);
  });
  afterAll(() => cluster.destroy());

  async function fill(word: string) {
    if (!(word in PLACEHOLDERS)) return word;
    let value: string;
    await expect.poll(async () => (value = await PLACEHOLDERS[word](cluster.api)), { message: word }).toBeDefined();
    return value;
  }
  const run = async (line: string) => cluster.cli(...(await Promise.all(line.split(' ').map(fill))));

  test.for(Object.entries(WORKING))('works for %s', async ([, steps]) => {
    for (const [line, prints, code = 0] of steps)
      expect.soft(await run(line), line).toMatchObject({ code, text: expect.stringMatching(prints) });
  });

  test('follows the log', async () => {
    const env = { ...nomadEnvironment(), ...cluster.options.env };
    const monitor = spawn(findNomad(), ['monitor', '-log-level', 'debug'], { env });
    onTestFinished(() => void monitor.kill());
    let printed = '';
    monitor.stdout.on('data', (chunk) => (printed += chunk));
    await expect
      .poll(() => provokeLogLine(cluster).then(() => printed), { interval: 200 })
      .toContain('Removed the folder');
  });

  test('restores what it saved', async () => {
    await cluster.ok('operator', 'snapshot', 'save', 'before.snap');
    await cluster.ok('namespace', 'apply', 'later');
    expect(await cluster.ok('operator', 'snapshot', 'restore', 'before.snap')).toContain('Snapshot Restored');
    await expect.poll(async () => (await run('namespace status later')).text).toMatch(/not found|matched no/i);
  });

  test('is refused the rest by name', async () => {
    await cluster.ok('job', 'run', '-detach', 'web.hcl');
    for (const line of REFUSED)
      expect.soft(await run(line), line).toMatchObject({ text: expect.stringContaining('not supported by nomadish') });
  });
});
